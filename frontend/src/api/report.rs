//! Everything that the page of one scan shows.

use cynic::Id;

use super::{
    DateTime, IdVariablesFields, PageInfo,
    access::AccessMatrix,
    account::Permissions,
    coverage::{ReachStatus, TestedInputs, UntestedInputs},
    findings::{FindingConnection, Severity, SeverityCounts},
    journal::{Journal, JournalSummary, LeftAlone, Writes},
    playbooks::PlaybookRef,
    scans::{Depth, ScanStatus},
    schema,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct ReportQuery {
    pub me: Permissions,
    #[arguments(id: $id)]
    pub scan: Scan,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Scan {
    pub id: Id,
    pub target: String,
    pub depth: Depth,
    pub writes: Option<Writes>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub status: ScanStatus,
    pub stopping: bool,
    pub reason: Option<String>,
    pub authenticated: bool,
    pub created_at: DateTime,
    pub started_at: Option<DateTime>,
    pub finished_at: Option<DateTime>,
    pub total_findings: i32,
    pub severity_counts: SeverityCounts,
    pub open_now: SeverityCounts,
    pub risk_score: i32,
    pub phases_completed: Vec<String>,
    pub attack_chains: Vec<AttackChain>,
    pub coverage: CoverageSummary,
    pub reach_status: Option<ReachStatus>,
    pub other_user_count: i32,
    pub playbook: Option<PlaybookRef>,
    pub schedule_id: Option<Id>,
    pub trigger_id: Option<Id>,
    pub as_target: Option<String>,
    pub uploaded: bool,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub description: Option<DescriptionSummary>,
    pub access: Option<AccessMatrix>,
    pub open_unseen: Vec<UnseenFinding>,
    #[arguments(first: 50)]
    pub findings: FindingConnection,
    #[cynic(rename = "ledger", alias)]
    #[arguments(first: 50, status: FAILED)]
    pub failed: Ledger,
    #[cynic(rename = "ledger", alias)]
    #[arguments(first: 50, status: SKIPPED)]
    pub skipped: Ledger,
    #[cynic(rename = "ledger", alias)]
    #[arguments(first: 50, status: PENDING)]
    pub pending: Ledger,
    pub journal_summary: Option<JournalSummary>,
    /// Requested separately, so that added records cannot push the changed ones off the first page.
    #[cynic(rename = "journal", alias)]
    #[arguments(first: 10, state: CHANGED)]
    pub changed: Journal,
    #[cynic(rename = "journal", alias)]
    #[arguments(first: 10, outstanding: true)]
    pub outstanding: Journal,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct DescriptionSummary {
    pub title: String,
    pub format: String,
    pub operation_count: i32,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct AttackChain {
    pub title: String,
    pub severity: Severity,
    pub narrative: String,
    pub steps: Vec<ChainStep>,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct ChainStep {
    pub finding_id: Id,
    pub title: String,
    pub description: String,
    pub origin: String,
    pub repair: String,
    pub cheapest: bool,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct CoverageSummary {
    pub endpoints: i32,
    pub inputs: i32,
    pub inputs_tested: Option<i32>,
    pub untested: Vec<UntestedInputs>,
    pub tested: i32,
    pub skipped: i32,
    pub failed: i32,
    pub pending: i32,
    pub requests: i32,
    pub left_alone: LeftAlone,
    pub additions: Option<Additions>,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct Additions {
    pub sentence: String,
}

impl CoverageSummary {
    pub fn figure(&self) -> Option<String> {
        TestedInputs { inputs: self.inputs, inputs_tested: self.inputs_tested }.figure()
    }
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
#[cynic(graphql_type = "CoverageEntryConnection")]
pub struct Ledger {
    pub page_info: PageInfo,
    pub nodes: Vec<CoverageEntry>,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct CoverageEntry {
    pub status: CoverageStatus,
    pub endpoint: String,
    pub input: Option<String>,
    pub check: String,
    pub reason: Option<String>,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct UnseenFinding {
    pub id: Id,
    pub title: String,
    pub severity: Severity,
    pub url: String,
    pub reason: String,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum CoverageStatus {
    Tested,
    Skipped,
    Failed,
    Pending,
}

impl CoverageStatus {
    pub const ALL: [Self; 4] = [Self::Failed, Self::Pending, Self::Skipped, Self::Tested];

    pub fn label(self) -> &'static str {
        match self {
            Self::Tested => "Tested",
            Self::Skipped => "Skipped",
            Self::Failed => "Failed",
            Self::Pending => "Pending",
        }
    }
}

#[derive(cynic::QueryVariables)]
pub struct LedgerVariables {
    pub id: Id,
    pub status: Option<CoverageStatus>,
    pub search: Option<String>,
    pub after: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "LedgerVariables")]
pub struct LedgerQuery {
    #[arguments(id: $id)]
    pub scan: LedgerOfScan,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Scan", variables = "LedgerVariables")]
pub struct LedgerOfScan {
    pub id: Id,
    #[arguments(first: 50, after: $after, status: $status, search: $search)]
    pub ledger: Ledger,
}
