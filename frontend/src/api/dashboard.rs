//! The query behind the overview page: the organisation's security posture.

use chrono::NaiveDate;
use cynic::Id;

use super::{
    DateTime, PageInfo,
    account::{Permissions, Usage},
    coverage::LatestCoverage,
    findings::{Severity, SeverityCounts},
    scans::{ScanId, ScanRow},
    schema,
    targets::Importance,
};

#[derive(cynic::QueryVariables)]
pub struct PeriodVariables {
    pub days: Option<i32>,
    pub application: Option<String>,
}

#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "Query", variables = "PeriodVariables")]
pub struct HomeQuery {
    pub me: Permissions,
    #[arguments(days: $days, application: $application)]
    pub dashboard: Dashboard,
    #[arguments(first: 5)]
    pub scans: AnyScan,
    #[cynic(rename = "scans", alias)]
    #[arguments(first: 1, status: COMPLETED)]
    pub completed_scans: AnyScan,
    #[arguments(first: 1)]
    pub targets: AnyTarget,
    #[arguments(first: 1)]
    pub gate_verdicts: AnyVerdict,
    #[arguments(first: 1)]
    pub members: AnyMember,
}

#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "ScanConnection")]
pub struct AnyScan {
    pub nodes: Vec<ScanId>,
}

#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "TargetConnection")]
pub struct AnyTarget {
    pub page_info: PageInfo,
}

#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "GateResultConnection")]
pub struct AnyVerdict {
    pub page_info: PageInfo,
}

#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "MemberConnection")]
pub struct AnyMember {
    pub page_info: PageInfo,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct Dashboard {
    pub days: i32,
    pub coverage: LatestCoverage,
    pub unfinished_scans: Vec<ScanRow>,
    pub risk_score: i32,
    pub open: SeverityCounts,
    pub overdue: SeverityCounts,
    #[cynic(rename = "new")]
    pub found: SeverityCounts,
    pub reopened: SeverityCounts,
    pub fixed: SeverityCounts,
    pub time_to_fix: Vec<TimeToFix>,
    pub trend: Vec<Day>,
    pub riskiest_targets: Vec<RiskyTarget>,
    pub stale_targets: Vec<StaleTarget>,
    pub stale_target_count: i32,
    pub active_scans: Vec<ScanRow>,
    pub active_scan_count: i32,
    pub usage: Usage,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct Day {
    pub day: NaiveDate,
    pub risk_score: i32,
    pub open: SeverityCounts,
    #[cynic(rename = "new")]
    pub found: i32,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct TimeToFix {
    pub severity: Severity,
    pub fixed: i32,
    pub mean_seconds: i32,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct RiskyTarget {
    pub origin: String,
    pub coverage: LatestCoverage,
    pub risk_score: i32,
    pub open: SeverityCounts,
    pub importance: Option<Importance>,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct StaleTarget {
    pub id: Id,
    pub url: String,
    pub importance: Importance,
    pub last_scanned_at: Option<DateTime>,
}
