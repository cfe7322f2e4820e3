//! Priorities, correlations, attack chains and components.

use cynic::Id;

use super::{
    ApplicationPageVariablesFields, DateTime, PageInfo, PageVariablesFields, findings::Severity,
    report::AttackChain, schema,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "ApplicationPageVariables")]
pub struct PrioritiesQuery {
    #[arguments(first: 25, after: $after, application: $application)]
    pub priorities: PriorityConnection,
    pub threat_feeds: Vec<FeedStanding>,
}

#[derive(cynic::QueryFragment)]
pub struct PriorityConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Priority>,
}

#[derive(cynic::QueryFragment)]
pub struct Priority {
    pub rank: i32,
    pub score: i32,
    pub factors: Vec<PriorityFactor>,
    pub risk: RiskEffect,
    pub finding: RankedFinding,
}

#[derive(cynic::QueryFragment)]
pub struct PriorityFactor {
    pub points: i32,
    pub reason: String,
}

#[derive(cynic::QueryFragment)]
pub struct RiskEffect {
    pub origin_now: i32,
    pub origin_after: i32,
    pub origin_share: i32,
    pub organisation_now: i32,
    pub organisation_after: i32,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Finding")]
pub struct RankedFinding {
    pub id: Id,
    pub title: String,
    pub severity: Severity,
    pub url: String,
}

#[derive(cynic::QueryFragment)]
pub struct FeedStanding {
    pub feed: ThreatFeed,
    pub loaded_at: Option<DateTime>,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum ThreatFeed {
    Kev,
    Epss,
}

impl ThreatFeed {
    pub fn label(self) -> &'static str {
        match self {
            Self::Kev => "CISA KEV",
            Self::Epss => "EPSS",
        }
    }
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct CorrelationsQuery {
    #[arguments(first: 25, after: $after)]
    pub correlations: CorrelationConnection,
}

#[derive(cynic::QueryFragment)]
pub struct CorrelationConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Correlation>,
}

#[derive(cynic::QueryFragment)]
pub struct Correlation {
    pub kind: CorrelationKind,
    pub title: String,
    pub explanation: String,
    pub severity: Option<Severity>,
    pub signature: Option<String>,
    pub total: i32,
    pub items: Vec<CorrelationItem>,
}

#[derive(cynic::QueryFragment)]
pub struct CorrelationItem {
    pub label: String,
    pub finding_id: Option<Id>,
    pub asset_id: Option<Id>,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum CorrelationKind {
    FixedInStaging,
    SharedCause,
    NeverScanned,
    UndescribedEndpoints,
}

impl CorrelationKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::FixedInStaging => "Fixed in staging only",
            Self::SharedCause => "One cause, many hosts",
            Self::NeverScanned => "Never scanned",
            Self::UndescribedEndpoints => "Not described",
        }
    }
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct ChainsQuery {
    #[arguments(first: 25, after: $after)]
    pub attack_chains: AttackChainConnection,
}

#[derive(cynic::QueryFragment)]
pub struct AttackChainConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<AttackChain>,
}

#[derive(cynic::QueryVariables)]
pub struct ComponentsVariables {
    pub after: Option<String>,
    pub search: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "ComponentsVariables")]
pub struct ComponentsQuery {
    #[arguments(first: 50, after: $after, search: $search)]
    pub components: ComponentConnection,
}

#[derive(cynic::QueryFragment)]
pub struct ComponentConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Component>,
}

#[derive(cynic::QueryFragment)]
pub struct Component {
    pub name: String,
    pub version: Option<String>,
    pub total_hosts: i32,
    pub hosts: Vec<String>,
    pub advisories: Vec<Advisory>,
}

#[derive(cynic::QueryFragment)]
pub struct Advisory {
    pub id: String,
    pub severity: Severity,
    pub fixed_in: Option<String>,
    pub known_exploited: bool,
    pub epss: Option<f64>,
}
