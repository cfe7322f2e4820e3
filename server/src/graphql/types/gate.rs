//! The CI gate: what it is asked, its answer and its policy.

use async_graphql::{ID, InputObject, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::{gate, judgement, workflows};

use super::{
    CoverageSummary, Depth, Expectations, FailOn, JournalSummary, LeftAlone, ScanStatus, Severity,
    SeverityCounts, TargetAuthInput, Verdict, Writes, each,
};

/// A scan to run and judge. What is left out comes from the playbook, or else from the gate's policy.
#[derive(InputObject)]
pub struct RunGateInput {
    /// The URL to scan. Needed unless the playbook or the description names one.
    target: Option<String>,
    /// How far the scan goes.
    depth: Option<Depth>,
    /// What the scan may write. Unless given, the playbook's setting, the target's, or else `CREATE`.
    writes: Option<Writes>,
    /// Up to 100 patterns of all that is scanned, in place of the playbook's and the target's.
    include: Option<Vec<String>>,
    /// Patterns of what is never requested or probed, besides the playbook's and the target's.
    exclude: Option<Vec<String>>,
    /// Up to 100 values for the parameters of operations, such as `owner=alice`.
    values: Option<Vec<String>>,
    /// What the scan must achieve, in place of what the playbook or the target expects.
    expect: Option<Expectations>,
    /// Credentials for the target.
    auth: Option<TargetAuthInput>,
    /// The least severity that fails the build.
    fail_on: Option<FailOn>,
    /// `false` answers at once, and `gateResult` gives the verdict later.
    wait: Option<bool>,
    /// Up to four further users, whose access is compared with that of `auth`.
    other_users: Option<Vec<TargetAuthInput>>,
    /// A playbook's id or name.
    playbook: Option<String>,
    /// A description's address, or its path on the target.
    spec_url: Option<String>,
    /// The deployment that `target` is a preview of. Its findings and triage are used, and not changed.
    as_target: Option<String>,
    /// The seconds to wait for a deployment that is still starting.
    ready_timeout: Option<u32>,
    /// Only findings that were not known before fail the build.
    new_only: Option<bool>,
    /// A scan. Only findings that it did not have fail the build.
    baseline: Option<ID>,
    /// The same, as the signatures of findings.
    known_signatures: Option<Vec<String>>,
    /// Recorded with the verdict, as is `branch`.
    commit: Option<String>,
    /// The branch that was built. It is recorded with the scan and the verdict.
    branch: Option<String>,
}

impl From<RunGateInput> for gate::GateRequest {
    fn from(it: RunGateInput) -> Self {
        Self {
            target: it.target,
            depth: it.depth.map(Into::into),
            writes: it.writes.map(Into::into),
            include: it.include,
            exclude: it.exclude,
            values: it.values,
            expect: it.expect.map(Into::into),
            auth: it.auth.map(Into::into),
            fail_on: it.fail_on.map(Into::into),
            wait: it.wait,
            other_users: it.other_users.map(each),
            playbook: it.playbook,
            spec_url: it.spec_url,
            as_target: it.as_target,
            ready_timeout: it.ready_timeout,
            new_only: it.new_only,
            baseline: it.baseline.map(Into::into),
            known_signatures: it.known_signatures,
            commit: it.commit,
            branch: it.branch,
        }
    }
}

/// A scan that ran elsewhere, to keep and judge.
#[derive(InputObject)]
pub struct UploadScanInput {
    /// The text that `parapet scan --format json` writes.
    report: String,
    /// The deployment whose findings and triage it is judged against.
    as_target: String,
    /// The least severity that fails the build.
    fail_on: Option<FailOn>,
    /// Only findings that `asTarget` does not have fail the build.
    new_only: Option<bool>,
    /// A scan. Only findings that it did not have fail the build.
    baseline: Option<ID>,
    /// The same, as the signatures of findings.
    known_signatures: Option<Vec<String>>,
    /// Recorded with the verdict, as is `branch`.
    commit: Option<String>,
    /// The branch that was built. It is recorded with the scan and the verdict.
    branch: Option<String>,
}

impl From<UploadScanInput> for workflows::GateUpload {
    fn from(it: UploadScanInput) -> Self {
        Self {
            report: it.report,
            as_target: it.as_target,
            fail_on: it.fail_on.map(Into::into),
            new_only: it.new_only,
            baseline: it.baseline.map(Into::into),
            known_signatures: it.known_signatures,
            commit: it.commit,
            branch: it.branch,
        }
    }
}

/// The CI gate's answer.
#[derive(SimpleObject)]
pub struct GateResult {
    /// Null until the scan has ended. Later triage does not change it.
    verdict: Option<Verdict>,
    /// What the verdict rests on.
    reason: String,
    /// The scan, which may since have been deleted.
    scan_id: ID,
    /// Where the scan stands, or how it ended.
    status: ScanStatus,
    /// The least severity that fails this build.
    fail_on: FailOn,
    /// Whether only findings that were not known before count.
    new_only: bool,
    /// All that the scan found, whether or not it fails the build.
    severity_counts: SeverityCounts,
    /// What the scan wrote to the target, and what of that remains. Null where no journal was kept.
    journal_summary: Option<JournalSummary>,
    /// What the write policy kept the scan from testing, once it has ended.
    left_alone: LeftAlone,
    /// How many inputs the scan tested, and why not the others. Null until it has ended, and where that was not kept.
    coverage: Option<CoverageSummary>,
    /// The worst ten of the findings that fail the build.
    blocking: Vec<Blocker>,
    /// Up to eight lines to end a build's log: the worst findings, how to reproduce them, and the verdict.
    log: String,
    /// The scan's page in the dashboard.
    report_url: String,
    /// The URL that was scanned.
    target: String,
    /// The deployment that `target` is a preview of. Null for an ordinary scan.
    as_target: Option<String>,
    /// The commit that the gate was told of, if any.
    commit: Option<String>,
    /// The branch that the gate was told of, if any.
    branch: Option<String>,
    /// When the scan was asked for.
    created_at: DateTime<Utc>,
}

impl From<gate::GateResult> for GateResult {
    fn from(it: gate::GateResult) -> Self {
        Self {
            verdict: it.verdict.map(Into::into),
            reason: it.reason,
            scan_id: it.scan_id.into(),
            status: it.status.into(),
            fail_on: it.fail_on.into(),
            new_only: it.new_only,
            severity_counts: it.severity_counts.into(),
            journal_summary: it.journal_summary.map(Into::into),
            left_alone: it.left_alone.into(),
            coverage: it.coverage.map(Into::into),
            blocking: each(it.blocking),
            log: it.log,
            report_url: it.report_url,
            target: it.target,
            as_target: it.as_target,
            commit: it.commit,
            branch: it.branch,
            created_at: it.created_at,
        }
    }
}

/// A finding that fails the build.
#[derive(SimpleObject)]
pub struct Blocker {
    /// The finding's id.
    id: ID,
    /// What is wrong, in a line.
    title: String,
    /// The severity that was judged: an overridden one, or else the scanner's.
    severity: Severity,
    /// Where the finding was seen.
    url: String,
    /// The method of the request that shows it.
    method: String,
    /// The input that it is in, if any.
    parameter: Option<String>,
    /// A command that shows it again. Empty where none was kept.
    curl: String,
    /// Why the scan could not retest it. Null for one that the scan saw.
    not_retested: Option<String>,
}

impl From<judgement::Blocker> for Blocker {
    fn from(it: judgement::Blocker) -> Self {
        let judgement::Blocker { id, title, severity, url, method, parameter, curl, not_retested } = it;
        Self { id: id.into(), title, severity: severity.into(), url, method, parameter, curl, not_retested }
    }
}

/// The organisation's defaults for the CI gate.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "GatePolicyInput")]
pub struct GatePolicy {
    /// The least severity that fails a build. `HIGH` unless given.
    #[graphql(default_with = "FailOn::High")]
    fail_on: FailOn,
    /// Null for the playbook's, or else `STANDARD`.
    depth: Option<Depth>,
    /// Only findings that were not known before fail a build.
    #[graphql(default)]
    new_only: bool,
    /// Lets a scan pass that only ran out of its time budget.
    #[graphql(default)]
    allow_out_of_time: bool,
    /// The seconds to wait for a deployment that is still starting.
    #[graphql(default)]
    ready_timeout: u32,
    /// A playbook's id or name. It is stored as the id.
    playbook: Option<String>,
    /// A description's address, or its path on the deployment, such as `/openapi.json`.
    spec_url: Option<String>,
    /// What differs for particular URLs. Of those that match, the longest wins.
    #[graphql(default)]
    targets: Vec<TargetPolicy>,
}

impl From<gate::GatePolicy> for GatePolicy {
    fn from(it: gate::GatePolicy) -> Self {
        Self {
            fail_on: it.fail_on.into(),
            depth: it.depth.map(Into::into),
            new_only: it.new_only,
            allow_out_of_time: it.allow_out_of_time,
            ready_timeout: it.ready_timeout,
            playbook: it.playbook,
            spec_url: it.spec_url,
            targets: each(it.targets),
        }
    }
}

impl From<GatePolicy> for gate::GatePolicy {
    fn from(it: GatePolicy) -> Self {
        Self {
            fail_on: it.fail_on.into(),
            depth: it.depth.map(Into::into),
            new_only: it.new_only,
            allow_out_of_time: it.allow_out_of_time,
            ready_timeout: it.ready_timeout,
            playbook: it.playbook,
            spec_url: it.spec_url,
            targets: each(it.targets),
        }
    }
}

/// What differs for one URL, for those under it and for its previews. A null is the organisation's default.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "TargetPolicyInput")]
pub struct TargetPolicy {
    /// The URL that this entry holds for.
    target: String,
    /// The least severity that fails a build.
    fail_on: Option<FailOn>,
    /// How far the gate's scans go.
    depth: Option<Depth>,
    /// Whether only findings that were not known before fail a build.
    new_only: Option<bool>,
    /// Whether a scan may pass that only ran out of its time budget.
    allow_out_of_time: Option<bool>,
    /// The seconds to wait for a deployment that is still starting, up to 900.
    ready_timeout: Option<u32>,
    /// The id or name of the playbook to scan by. It is stored as the id.
    playbook: Option<String>,
    /// A description's address, or its path on the deployment, such as `/openapi.json`.
    spec_url: Option<String>,
}

impl From<gate::TargetPolicy> for TargetPolicy {
    fn from(it: gate::TargetPolicy) -> Self {
        Self {
            target: it.target,
            fail_on: it.fail_on.map(Into::into),
            depth: it.depth.map(Into::into),
            new_only: it.new_only,
            allow_out_of_time: it.allow_out_of_time,
            ready_timeout: it.ready_timeout,
            playbook: it.playbook,
            spec_url: it.spec_url,
        }
    }
}

impl From<TargetPolicy> for gate::TargetPolicy {
    fn from(it: TargetPolicy) -> Self {
        Self {
            target: it.target,
            fail_on: it.fail_on.map(Into::into),
            depth: it.depth.map(Into::into),
            new_only: it.new_only,
            allow_out_of_time: it.allow_out_of_time,
            ready_timeout: it.ready_timeout,
            playbook: it.playbook,
            spec_url: it.spec_url,
        }
    }
}
