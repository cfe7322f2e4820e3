//! Watched domains, and their runs.

use cynic::Id;

use super::{
    DateTime, IdVariablesFields, PageInfo, PageVariablesFields, PagedVariablesFields, account::Permissions,
    schema, targets::ProofStatus,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct DomainListQuery {
    pub me: Permissions,
    #[arguments(first: 25, after: $after)]
    pub domains: DomainConnection,
}

#[derive(cynic::QueryFragment)]
pub struct DomainConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Domain>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct DomainQuery {
    pub me: Permissions,
    #[arguments(id: $id)]
    pub domain: Domain,
}

#[derive(cynic::QueryFragment)]
pub struct Domain {
    pub id: Id,
    pub name: String,
    pub every_hours: i32,
    pub proof_status: ProofStatus,
    pub proof_problem: Option<String>,
    pub dns_name: String,
    pub dns_value: String,
    pub live_assets: i32,
    pub dangling_assets: i32,
    pub last_run: Option<DiscoveryRun>,
    pub version: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PagedVariables")]
pub struct RunsQuery {
    #[arguments(id: $id)]
    pub domain: DomainCounts,
    #[arguments(id: $id, first: 10, after: $after)]
    pub domain_runs: DiscoveryRunConnection,
}

#[derive(cynic::QueryFragment)]
pub struct DiscoveryRunConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<DiscoveryRun>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Domain")]
pub struct DomainCounts {
    pub live_assets: i32,
    pub dangling_assets: i32,
    pub next_run_at: Option<DateTime>,
    pub last_run: Option<DiscoveryRun>,
}

#[derive(cynic::QueryFragment)]
pub struct DiscoveryRun {
    pub status: DiscoveryStatus,
    pub reason: Option<String>,
    pub started_by: String,
    pub created_at: DateTime,
    pub sources: Vec<SourceReport>,
    pub hosts: i32,
    pub changes: i32,
}

#[derive(cynic::QueryFragment)]
pub struct SourceReport {
    pub status: SourceStatus,
    pub detail: String,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum DiscoveryStatus {
    Queued,
    Running,
    Completed,
    Incomplete,
    Failed,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum SourceStatus {
    Ok,
    Skipped,
    Failed,
}

#[derive(cynic::QueryVariables)]
pub struct ListVariables {
    pub list: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "ListVariables")]
pub struct ImportDomains {
    #[arguments(list: $list)]
    pub import_domains: DomainImport,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct DomainImport {
    pub added: Vec<String>,
    pub known: i32,
    pub hosts: i32,
}

#[derive(cynic::QueryVariables)]
pub struct IntervalVariables {
    pub id: Id,
    pub every_hours: Option<i32>,
    pub if_version: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IntervalVariables")]
pub struct UpdateDomain {
    #[arguments(id: $id, everyHours: $every_hours, ifVersion: $if_version)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub update_domain: DomainCounts,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct VerifyDomain {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub verify_domain: DomainCounts,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DiscoverDomain {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub discover_domain: DiscoveryRun,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeleteDomain {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_domain: Id,
}
