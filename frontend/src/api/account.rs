//! The signed-in user, their organisation's plan and quota, and the deployment's settings.

use super::{DateTime, schema};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct ViewerQuery {
    pub me: User,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct User {
    pub email: String,
    pub role: Role,
    pub organisation: Organisation,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct Organisation {
    pub name: String,
    pub plan: Plan,
}

/// The user, for a page that only needs to know which controls to offer.
#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "User")]
pub struct Permissions {
    pub role: Role,
}

/// The user, with the e-mail address that "Assign to me" needs.
#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "User")]
pub struct Assignee {
    pub role: Role,
    pub email: String,
}

/// The user, with how many more scans they can start.
#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "User")]
pub struct Allowance {
    pub role: Role,
    pub organisation: Quota,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Organisation")]
pub struct Quota {
    pub plan: Plan,
    pub usage: Usage,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct Usage {
    pub scans_today: i32,
    pub daily_limit: i32,
    pub resets_at: DateTime,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Deployment {
    pub public_url: String,
    pub practice_targets: Vec<PracticeTarget>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct PracticeTarget {
    pub name: String,
    pub url: String,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum Role {
    Viewer,
    Analyst,
    Admin,
}

impl Role {
    pub fn label(self) -> &'static str {
        match self {
            Self::Viewer => "Viewer",
            Self::Analyst => "Analyst",
            Self::Admin => "Admin",
        }
    }

    /// Only decides which controls are shown. The server enforces permissions.
    pub fn can_scan(self) -> bool {
        self != Self::Viewer
    }
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum Plan {
    Free,
    Pro,
    Enterprise,
}

impl Plan {
    pub fn label(self) -> &'static str {
        match self {
            Self::Free => "Free",
            Self::Pro => "Pro",
            Self::Enterprise => "Enterprise",
        }
    }
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct PermissionsQuery {
    pub me: Permissions,
}
