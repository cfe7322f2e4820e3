//! Listing, starting and cancelling scans.

use cynic::Id;

use super::{
    DateTime, IdVariablesFields, PageInfo,
    account::{Allowance, Deployment, Permissions},
    coverage::TestedInputs,
    credentials::TargetAuthInput,
    findings::SeverityCounts,
    journal::Writes,
    report::Scan,
    schema,
};

#[derive(cynic::QueryVariables, Clone, Default, PartialEq)]
pub struct ScanListVariables {
    pub after: Option<String>,
    pub status: Option<ScanStatus>,
    pub application: Option<String>,
    pub since: Option<String>,
    pub until: Option<String>,
    pub search: Option<String>,
}

#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "Query", variables = "ScanListVariables")]
pub struct ScanListQuery {
    pub me: Permissions,
    #[arguments(first: 25, after: $after, status: $status, search: $search, application: $application, since: $since, until: $until)]
    pub scans: ScanConnection,
}

#[derive(cynic::QueryFragment, PartialEq)]
pub struct ScanConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<ScanRow>,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
#[cynic(graphql_type = "Scan")]
pub struct ScanRow {
    pub id: Id,
    pub target: String,
    pub depth: Depth,
    pub status: ScanStatus,
    pub authenticated: bool,
    pub created_at: DateTime,
    pub severity_counts: SeverityCounts,
    pub risk_score: i32,
    pub reason: Option<String>,
    pub coverage: TestedInputs,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct NewScanQuery {
    pub me: Allowance,
    pub deployment: Deployment,
}

#[derive(cynic::QueryVariables)]
pub struct TargetSearchVariables {
    pub search: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "TargetSearchVariables")]
pub struct TargetSearch {
    #[arguments(first: 8, search: $search)]
    pub targets: TargetUrls,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "TargetConnection")]
pub struct TargetUrls {
    pub nodes: Vec<TargetUrl>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Target")]
pub struct TargetUrl {
    pub url: String,
}

#[derive(cynic::QueryVariables)]
pub struct StartScanVariables {
    pub input: StartScanInput,
}

#[derive(cynic::InputObject)]
pub struct StartScanInput {
    pub target: String,
    pub depth: Option<Depth>,
    pub writes: Option<Writes>,
    pub include: Option<Vec<String>>,
    pub exclude: Option<Vec<String>>,
    pub auth: Option<TargetAuthInput>,
    pub other_users: Option<Vec<TargetAuthInput>>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "StartScanVariables")]
pub struct StartScan {
    #[arguments(input: $input)]
    pub start_scan: ScanId,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct CancelScan {
    #[arguments(id: $id)]
    pub cancel_scan: Scan,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct AcceptScanReach {
    #[arguments(id: $id)]
    pub accept_scan_reach: Scan,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct RerunScan {
    #[arguments(id: $id)]
    pub rerun_scan: ScanId,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeleteScan {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_scan: Id,
}

#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "Scan")]
pub struct ScanId {
    pub id: Id,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum Depth {
    Quick,
    Standard,
    Full,
}

impl Depth {
    pub const ALL: [Self; 3] = [Self::Quick, Self::Standard, Self::Full];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|depth| depth.label().eq_ignore_ascii_case(name))
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Quick => "Quick",
            Self::Standard => "Standard",
            Self::Full => "Full",
        }
    }
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum ScanStatus {
    Queued,
    Running,
    Completed,
    Incomplete,
    Failed,
    Cancelled,
}

impl ScanStatus {
    pub const ALL: [Self; 6] =
        [Self::Queued, Self::Running, Self::Completed, Self::Incomplete, Self::Failed, Self::Cancelled];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| status.label().eq_ignore_ascii_case(name))
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Queued => "Queued",
            Self::Running => "Running",
            Self::Completed => "Completed",
            Self::Incomplete => "Incomplete",
            Self::Failed => "Failed",
            Self::Cancelled => "Cancelled",
        }
    }

    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }

    /// A zero score is shown only for a completed scan, because an unfinished scan does not show a target to be safe.
    pub fn risk_label(self, score: i32) -> String {
        if score > 0 || self == Self::Completed { score.to_string() } else { "–".to_owned() }
    }
}
