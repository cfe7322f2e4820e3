//! Reports, and findings from elsewhere.

use async_graphql::{ID, InputObject, SimpleObject};
use base64::{Engine, engine::general_purpose::STANDARD};
use chrono::{DateTime, Utc};
use parapet_platform::{findings, reports, scan_records};
use parapet_reports::{Format, Reported};

use super::{
    Confidence, CoverageEntry, Depth, FindingSource, FindingStatus, JournalEntry, ScanStatus, Severity,
    Summary, Weakness, Writes, access::AccessMatrix, each, provenance::Provenance,
};

/// A file to save.
#[derive(SimpleObject)]
pub struct File {
    /// Only letters, digits, dots and dashes.
    name: String,
    /// Such as `application/pdf`.
    media_type: &'static str,
    /// Its bytes, in standard Base64.
    base64: String,
}

impl From<reports::File> for File {
    fn from(reports::File { name, media_type, bytes }: reports::File) -> Self {
        Self { name, media_type, base64: STANDARD.encode(bytes) }
    }
}

/// A format in which a report can be exported.
#[derive(SimpleObject)]
pub struct ReportFormat {
    /// What to give as `format`.
    name: &'static str,
    /// Its name for people.
    label: &'static str,
}

impl From<Format> for ReportFormat {
    fn from(format: Format) -> Self {
        Self { name: format.as_str(), label: format.label() }
    }
}

/// A scan that has a report.
#[derive(SimpleObject)]
pub struct ReportSummary {
    /// The scan, which `report` takes to give the whole report.
    scan_id: ID,
    /// The URL that is scanned. Its origin and path are the scope.
    target: String,
    /// The deployment that the scan was a preview of. Null for an ordinary scan.
    as_target: Option<String>,
    /// How far it was asked to go.
    depth: Depth,
    /// What the scan could write. Null where that was not recorded.
    writes: Option<Writes>,
    /// Its own patterns of all that is scanned, or its playbook's. Its target's are not among them.
    include: Vec<String>,
    /// Its own patterns of what is never requested or probed, and its playbook's. Its target's hold too.
    exclude: Vec<String>,
    /// How the scan ended.
    status: ScanStatus,
    /// Always false, since only a scan that has ended has a report.
    stopping: bool,
    /// Why it did not complete.
    reason: Option<String>,
    /// Whether it was given credentials for the target.
    authenticated: bool,
    /// The finding, when the scan was a retest.
    retest_of: Option<ID>,
    /// Whether it ran elsewhere, and its report was sent here.
    uploaded: bool,
    /// When the scan was asked for.
    created_at: DateTime<Utc>,
    /// When the scan began. Null if it never did.
    started_at: Option<DateTime<Utc>>,
    /// When the scan ended.
    finished_at: Option<DateTime<Utc>>,
    #[graphql(flatten)]
    summary: Summary,
    #[graphql(flatten)]
    provenance: Provenance,
}

impl From<reports::ReportSummary> for ReportSummary {
    fn from(it: reports::ReportSummary) -> Self {
        Self {
            scan_id: it.scan_id.into(),
            target: it.scan.target,
            as_target: it.scan.as_target,
            depth: it.scan.depth.into(),
            writes: it.scan.writes.map(Into::into),
            include: it.scan.include,
            exclude: it.scan.exclude,
            status: it.scan.status.into(),
            stopping: it.scan.stopping,
            reason: it.scan.reason,
            authenticated: it.scan.authenticated,
            uploaded: it.scan.uploaded,
            created_at: it.scan.created_at,
            started_at: it.scan.started_at,
            finished_at: it.scan.finished_at,
            retest_of: it.scan.retest_of.map(Into::into),
            summary: it.scan.summary.into(),
            provenance: it.scan.provenance.into(),
        }
    }
}

/// A scan that has ended, with all that it found and all that it did not test.
#[derive(SimpleObject)]
pub struct Report {
    /// The scan that this is the report of.
    scan_id: ID,
    /// The URL that was scanned.
    target: String,
    /// How far the scan was asked to go.
    depth: Depth,
    /// What the scan could write. Null where that was not recorded.
    writes: Option<Writes>,
    /// How the scan ended.
    status: ScanStatus,
    /// Why it did not complete.
    reason: Option<String>,
    #[graphql(flatten)]
    summary: Summary,
    /// When the scan began.
    started_at: DateTime<Utc>,
    /// When the scan ended.
    finished_at: DateTime<Utc>,
    /// Whether it was given credentials for the target.
    authenticated: bool,
    /// Whose scan it is.
    organisation: Option<String>,
    /// The scan's page in the dashboard.
    report_url: Option<String>,
    /// Most severe first.
    findings: Vec<ReportedFinding>,
    /// The methods and URL shapes on which something was tested.
    endpoints: Vec<String>,
    /// The checks that reached a verdict somewhere.
    tested: Vec<TestedCheck>,
    /// The lines of the ledger that were skipped, failed or left pending.
    not_tested: Vec<CoverageEntry>,
    /// Each write, in the order in which they were sent.
    journal: Vec<JournalEntry>,
    /// Who could do what. Null unless the scan compared identities.
    access: Option<AccessMatrix>,
    /// The worst 50 of the target's findings of medium or above that are still open, and that this scan did not see.
    open_unseen: Vec<UnseenFinding>,
}

impl From<reports::Report> for Report {
    fn from(it: reports::Report) -> Self {
        Self {
            scan_id: it.scan_id.into(),
            target: it.target,
            depth: it.depth.into(),
            writes: it.writes.map(Into::into),
            status: scan_records::ScanStatus::from(it.status).into(),
            reason: it.reason,
            summary: it.summary.into(),
            started_at: it.started_at,
            finished_at: it.finished_at,
            authenticated: it.authenticated,
            report_url: it.report_url,
            findings: each(it.findings),
            endpoints: it.endpoints.into_iter().collect(),
            organisation: it.organisation,
            tested: it.tested.into_iter().map(|(check, lines)| TestedCheck { check, lines }).collect(),
            not_tested: each(it.not_tested),
            journal: each(it.journal),
            access: it.access.map(Into::into),
            open_unseen: each(it.open_unseen),
        }
    }
}

/// An open finding of the target that a scan neither saw nor showed to be fixed.
#[derive(SimpleObject)]
pub struct UnseenFinding {
    /// The finding's id.
    id: ID,
    /// What is wrong, in a line.
    title: String,
    /// An overridden one, or else the scanner's.
    severity: Severity,
    /// Where it was last seen.
    url: String,
    /// Why the scan says nothing about it.
    reason: String,
}

impl From<parapet_reports::UnseenFinding> for UnseenFinding {
    fn from(it: parapet_reports::UnseenFinding) -> Self {
        Self {
            id: it.id.into(),
            title: it.title,
            severity: it.severity.into(),
            url: it.url,
            reason: it.reason,
        }
    }
}

/// How often a check reached a verdict.
#[derive(SimpleObject)]
pub struct TestedCheck {
    /// The check's id.
    check: String,
    /// Its tested lines in the ledger.
    lines: u32,
}

/// A finding as the scan saw it, with what has been decided about it since.
#[derive(SimpleObject)]
pub struct ReportedFinding {
    /// The finding's id, the same in every scan that sees this weakness.
    id: ID,
    #[graphql(flatten)]
    weakness: Weakness,
    /// Where the finding stands today, which may differ from when the scan ran.
    status: Option<FindingStatus>,
    /// Why it was accepted or dismissed.
    status_reason: Option<String>,
    /// The severity that someone gave it, which counts in place of the scanner's.
    severity_override: Option<Severity>,
}

impl From<Reported> for ReportedFinding {
    fn from(it: Reported) -> Self {
        Self {
            id: it.id.into(),
            weakness: it.weakness.into(),
            status: it.status.map(Into::into),
            status_reason: it.status_reason,
            severity_override: it.severity_override.map(Into::into),
        }
    }
}

/// What an import did.
#[derive(SimpleObject)]
pub struct ImportSummary {
    /// The format, as told from the content.
    source: FindingSource,
    /// How many findings were new to the organisation.
    added: usize,
    /// Findings that the organisation had, or that the file holds twice. They stay as they are.
    known: usize,
    /// Entries that are no findings, such as checks that passed.
    skipped: usize,
}

impl From<findings::ImportSummary> for ImportSummary {
    fn from(it: findings::ImportSummary) -> Self {
        Self { source: it.source.into(), added: it.added, known: it.known, skipped: it.skipped }
    }
}

/// A finding to enter by hand.
#[derive(InputObject)]
pub struct EnterFindingInput {
    /// What is wrong, in a line. The same title at the same place is refused.
    title: String,
    /// How bad the weakness is.
    severity: Severity,
    /// A URL, or a place in code or on a network.
    url: Option<String>,
    /// The HTTP method of the request that shows it.
    method: Option<String>,
    /// The input or cookie concerned.
    parameter: Option<String>,
    /// Its number in the Common Weakness Enumeration, such as 79.
    cwe: Option<u32>,
    /// What is wrong, and how to see it.
    description: Option<String>,
    /// How to fix it.
    remediation: Option<String>,
    /// `CONFIRMED` unless given.
    confidence: Option<Confidence>,
}

impl From<EnterFindingInput> for findings::NewFinding {
    fn from(it: EnterFindingInput) -> Self {
        Self {
            title: it.title,
            severity: it.severity.into(),
            url: it.url,
            method: it.method,
            parameter: it.parameter,
            cwe: it.cwe,
            description: it.description,
            remediation: it.remediation,
            confidence: it.confidence.map(Into::into),
        }
    }
}
