//! The list of reports, the mailed reports, and the compliance posture.

use cynic::Id;

use super::{
    DateTime, IdVariablesFields, PageInfo, PageVariablesFields, account::Permissions,
    applications::ApplicationRef, findings::SeverityCounts, scans::ScanStatus, schema,
};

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
#[cynic(graphql_type = "Query", variables = "PostureVariables")]
pub struct PostureQuery {
    #[arguments(application: $application)]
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
pub struct PostureVariables {
    pub application: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct MailedQuery {
    pub me: Permissions,
    #[arguments(first: 100)]
    pub report_schedules: ReportScheduleConnection,
}

#[derive(cynic::QueryFragment)]
pub struct ReportScheduleConnection {
    pub nodes: Vec<ReportSchedule>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct ReportSchedule {
    pub id: Id,
    pub application: Option<ApplicationRef>,
    pub recipients: Vec<String>,
    pub period: ReportPeriod,
    pub next_run_at: Option<DateTime>,
    pub last_sent_at: Option<DateTime>,
    pub problem: Option<String>,
}

#[derive(cynic::Enum, Clone, Copy)]
pub enum ReportPeriod {
    Week,
    Month,
    Quarter,
}

impl ReportPeriod {
    pub const ALL: [Self; 3] = [Self::Month, Self::Week, Self::Quarter];

    pub fn label(self) -> &'static str {
        match self {
            Self::Week => "Weekly",
            Self::Month => "Monthly",
            Self::Quarter => "Quarterly",
        }
    }
}

#[derive(cynic::InputObject)]
pub struct CreateReportScheduleInput {
    pub application: Option<String>,
    pub recipients: Vec<String>,
    pub period: Option<ReportPeriod>,
    pub time_zone: Option<String>,
}

#[derive(cynic::QueryVariables)]
pub struct MailVariables {
    pub input: CreateReportScheduleInput,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "MailVariables")]
pub struct MailReport {
    #[arguments(input: $input)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub create_report_schedule: ReportSchedule,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct StopMailing {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_report_schedule: Id,
}
