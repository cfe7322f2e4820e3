//! The catalogue of checks.

use cynic::Id;

use super::{scans::Depth, schema};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct ChecksQuery {
    #[arguments(first: 200)]
    pub checks: CheckConnection,
    pub advisory_feed_age: String,
}

#[derive(cynic::QueryFragment)]
pub struct CheckConnection {
    pub nodes: Vec<Check>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Check {
    pub id: Id,
    pub name: String,
    pub family: CheckFamily,
    pub cwe: i32,
    pub owasp: Vec<String>,
    pub description: String,
    pub remediation: String,
    pub example: String,
    pub depth: Depth,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum CheckFamily {
    Injection,
    Scripting,
    Requests,
    Access,
    Exposure,
    Configuration,
    Transport,
    Components,
}

impl CheckFamily {
    pub const ALL: [Self; 8] = [
        Self::Injection,
        Self::Scripting,
        Self::Requests,
        Self::Access,
        Self::Exposure,
        Self::Configuration,
        Self::Transport,
        Self::Components,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Injection => "Injection",
            Self::Scripting => "Cross-site scripting",
            Self::Requests => "File and request manipulation",
            Self::Access => "Access",
            Self::Exposure => "Exposure",
            Self::Configuration => "Configuration",
            Self::Transport => "Transport",
            Self::Components => "Components",
        }
    }
}
