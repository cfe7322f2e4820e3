//! The list of reports, the compliance posture, and importing or entering findings.

use cynic::Id;

use super::findings::{FindingSource, Severity, SeverityCounts};
use super::scans::ScanStatus;
use super::triage::FindingId;
use super::{DateTime, PageInfo, PageVariablesFields, schema};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct ReportListQuery {
    #[arguments(first: 25, after: $after)]
    pub reports: ReportSummaryConnection,
}

#[derive(cynic::QueryFragment)]
pub struct ReportSummaryConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<ReportSummary>,
}

#[derive(cynic::QueryFragment)]
pub struct ReportSummary {
    pub scan_id: Id,
    pub target: String,
    pub status: ScanStatus,
    pub finished_at: Option<DateTime>,
    pub severity_counts: SeverityCounts,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct FormatsQuery {
    pub report_formats: Vec<ReportFormat>,
}

#[derive(cynic::QueryFragment)]
pub struct ReportFormat {
    pub name: String,
    pub label: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct PostureQuery {
    pub compliance: CompliancePosture,
}

#[derive(cynic::QueryFragment)]
pub struct CompliancePosture {
    pub stale_after_days: i32,
    pub frameworks: Vec<FrameworkPosture>,
}

#[derive(cynic::QueryFragment)]
pub struct FrameworkPosture {
    pub key: String,
    pub name: String,
    pub note: String,
    pub issues_found: i32,
    pub none_observed: i32,
    pub not_tested: i32,
    pub stale: i32,
    pub unmapped: SeverityCounts,
    pub unmapped_filter: String,
    pub controls: Vec<ControlPosture>,
}

#[derive(cynic::QueryFragment)]
pub struct ControlPosture {
    pub id: String,
    pub title: String,
    pub status: ControlStatus,
    pub findings: SeverityCounts,
    pub filter: String,
    pub checks: Vec<String>,
    pub last_tested_at: Option<DateTime>,
    pub stale: bool,
    pub tested_origins: i32,
    pub stale_origins: i32,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum ControlStatus {
    IssuesFound,
    NoneObserved,
    NotTested,
}

#[derive(cynic::QueryVariables)]
pub struct ImportVariables {
    pub file: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "ImportVariables")]
pub struct ImportFindings {
    #[arguments(file: $file)]
    pub import_findings: ImportSummary,
}

#[derive(cynic::QueryFragment, Clone, Copy)]
pub struct ImportSummary {
    pub source: FindingSource,
    pub added: i32,
    pub known: i32,
    pub skipped: i32,
}

#[derive(cynic::QueryVariables)]
pub struct EnterVariables {
    pub input: EnterFindingInput,
}

#[derive(cynic::InputObject)]
pub struct EnterFindingInput {
    pub title: String,
    pub severity: Severity,
    pub url: Option<String>,
    pub method: Option<String>,
    pub parameter: Option<String>,
    pub cwe: Option<i32>,
    pub description: Option<String>,
    pub remediation: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "EnterVariables")]
pub struct EnterFinding {
    #[arguments(input: $input)]
    pub enter_finding: FindingId,
}
