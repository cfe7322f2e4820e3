//! The platform's enums under their GraphQL names. A variant that is missing here does not compile.

use async_graphql::Enum;

/// What a member may do. Each role includes the ones before it.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_platform::Role")]
pub enum Role {
    /// Reads.
    Viewer,
    /// Also scans and triages.
    Analyst,
    /// Also manages the organisation.
    Admin,
}

/// What an API key may do.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_platform::Scope")]
pub enum Scope {
    /// Start scans, and read the verdicts of its own.
    ScanRun,
    /// Read scans and findings.
    ScanRead,
    /// Triage findings.
    FindingsWrite,
    /// Read reports.
    ReportsRead,
}

/// An organisation's plan, which sets its daily scan quota.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_platform::plans::Plan")]
pub enum Plan {
    /// By default, 5 scans a day.
    Free,
    /// By default, 100 scans a day, and every feature but the audit log and single sign-on.
    Pro,
    /// By default, 1,000 scans a day, and every feature.
    Enterprise,
}

/// How far a scan goes.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::Depth")]
pub enum Depth {
    /// Crawls and reads, with no probes and no form submissions.
    Quick,
    /// Also probes inputs and submits forms.
    Standard,
    /// Also probes headers and cookies, and waits for delays and callbacks.
    Full,
}

/// How bad a weakness is.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::Severity")]
pub enum Severity {
    /// Worth knowing; nothing to fix.
    Info,
    /// A missing safeguard that matters only beside another weakness.
    Low,
    /// Exploitable with some help from the victim or the network.
    Medium,
    /// Gives an attacker accounts, files or source code.
    High,
    /// Gives an attacker the application's data or its secrets.
    Critical,
}

/// How sure a finding is.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::Confidence")]
pub enum Confidence {
    /// A sign only. It never fails the gate.
    Tentative,
    /// Strong evidence.
    Firm,
    /// Proven.
    Confirmed,
}

/// Where a scan stands. The last four are endings.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_platform::scan_records::ScanStatus")]
pub enum ScanStatus {
    /// Waiting for a worker.
    Queued,
    /// Under way.
    Running,
    /// It ran to its end and got into the application; `coverage` says what it tested.
    Completed,
    /// Something kept it from testing everything.
    Incomplete,
    /// Parapet itself could not go on.
    Failed,
    /// Someone stopped it.
    Cancelled,
}

/// What the organisation has decided about a finding.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_platform::findings::FindingStatus")]
pub enum FindingStatus {
    /// Still to be dealt with.
    Open,
    /// A known risk that the organisation carries.
    Accepted,
    /// Not a weakness after all.
    FalsePositive,
    /// A scan reached it and found it gone, or someone said so of a finding from elsewhere.
    Fixed,
}

/// Where a phase of a scan stands.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::ToolState")]
pub enum ToolState {
    /// Under way.
    Running,
    /// Ran to its end.
    Completed,
    /// Did not run.
    Skipped,
    /// Stopped early.
    Failed,
}

/// Whether a check reached an endpoint or input.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::CoverageStatus")]
pub enum CoverageStatus {
    /// The check ran and reached a verdict.
    Tested,
    /// Left out, for the reason that is given.
    Skipped,
    /// Tried, without a verdict.
    Failed,
    /// Discovered, and still waiting for its turn when the scan ended.
    Pending,
}

/// The part that a request played in a proof.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::ExchangeRole")]
pub enum ExchangeRole {
    /// A plain read that shows the weakness.
    Observation,
    /// The application's ordinary answer.
    Baseline,
    /// The request that brings the weakness out.
    Probe,
    /// A similar request that must not.
    Control,
    /// The probe again, with a fresh marker.
    Repeat,
}

/// The least severity that fails a build.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_platform::judgement::FailOn")]
pub enum FailOn {
    /// Only critical findings fail it.
    Critical,
    /// High and critical findings fail it.
    High,
    /// Medium, high and critical findings fail it.
    Medium,
    /// Nothing does, not even a scan that did not complete.
    Never,
}

/// Whether the build may go on.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_platform::judgement::Verdict")]
pub enum Verdict {
    /// The build may go on.
    Pass,
    /// The build should stop: a finding blocks it, or the scan did not complete.
    Fail,
}

/// Where a finding comes from.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_platform::findings::Source")]
pub enum FindingSource {
    /// A scan of Parapet's.
    Scan,
    /// A scan of a preview deployment, or one that ran on a CI runner. It is listed only when asked for.
    Preview,
    /// Someone entered it by hand.
    Manual,
    /// An imported SARIF file, from any tool.
    Sarif,
    /// An imported report of ZAP's.
    Zap,
    /// An imported file of Nuclei's results.
    Nuclei,
    /// An imported export from DefectDojo.
    Defectdojo,
    /// A refresh of the attack surface.
    Asm,
}
