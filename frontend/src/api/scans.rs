//! Listing, starting and cancelling scans.

use cynic::Id;

use super::account::{Allowance, Deployment, Permissions};
use super::findings::SeverityCounts;
use super::report::Scan;
use super::{DateTime, IdVariablesFields, PageInfo, PageVariablesFields, schema};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct ScanListQuery {
    pub me: Permissions,
    #[arguments(first: 25, after: $after)]
    pub scans: ScanConnection,
}

#[derive(cynic::QueryFragment)]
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
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct NewScanQuery {
    pub me: Allowance,
    pub deployment: Deployment,
}

#[derive(cynic::QueryVariables)]
pub struct StartScanVariables {
    pub input: StartScanInput,
}

#[derive(cynic::InputObject)]
pub struct StartScanInput {
    pub target: String,
    pub depth: Option<Depth>,
    pub auth: Option<TargetAuthInput>,
}

#[derive(cynic::InputObject, Default)]
pub struct TargetAuthInput {
    pub token: Option<String>,
    pub header_name: Option<String>,
    pub header_value: Option<String>,
    pub login_url: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub username_field: Option<String>,
    pub password_field: Option<String>,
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
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }

    /// A zero is only shown where it has been earned.
    pub fn risk_label(self, score: i32) -> String {
        if score > 0 || self == Self::Completed { score.to_string() } else { "–".to_owned() }
    }
}
