//! Applications, and what each one's page shows.

use cynic::Id;

use super::{
    IdVariablesFields, PageInfo, PageVariablesFields,
    account::Role,
    dashboard::Dashboard,
    findings::{FindingConnection, SeverityCounts},
    gate::GateResultConnection,
    scans::ScanConnection,
    schema,
    targets::Importance,
};

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct ApplicationRef {
    pub id: Id,
    pub name: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct NamesQuery {
    #[arguments(first: 200, after: $after)]
    pub applications: ApplicationNames,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "ApplicationConnection")]
pub struct ApplicationNames {
    #[expect(dead_code, reason = "`load_every_page` reads it")]
    pub page_info: PageInfo,
    pub nodes: Vec<ApplicationName>,
}

#[derive(cynic::QueryFragment, Clone)]
#[cynic(graphql_type = "Application")]
pub struct ApplicationName {
    pub id: Id,
    pub name: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct ApplicationListQuery {
    pub me: Reach,
    #[arguments(first: 50, after: $after)]
    pub applications: ApplicationConnection,
}

/// The user, with the applications that they are limited to.
#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "User")]
pub struct Reach {
    pub role: Role,
    pub applications: Option<Vec<Id>>,
}

impl Reach {
    pub fn can_manage(&self) -> bool {
        self.role.can_scan() && self.applications.is_none()
    }
}

#[derive(cynic::QueryFragment)]
pub struct ApplicationConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Application>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Application {
    pub id: Id,
    pub name: String,
    pub owner: Option<String>,
    pub importance: Importance,
    pub targets: Vec<ApplicationPart>,
    pub domains: Vec<ApplicationPart>,
    pub repositories: Vec<String>,
    pub risk_score: i32,
    pub open: SeverityCounts,
    pub version: String,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct ApplicationPart {
    pub id: Id,
    pub name: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct ApplicationQuery {
    pub me: Reach,
    #[arguments(id: $id)]
    pub application: Application,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct ReachQuery {
    pub me: Reach,
}

#[derive(cynic::QueryVariables)]
pub struct PostureVariables {
    pub id: Id,
    pub application: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PostureVariables")]
pub struct ApplicationPageQuery {
    pub me: Reach,
    #[arguments(id: $id)]
    pub application: Application,
    #[arguments(application: $application)]
    pub dashboard: Dashboard,
    #[arguments(first: 1, application: $application)]
    pub scans: ScanConnection,
    #[arguments(first: 1, application: $application)]
    pub gate_verdicts: GateResultConnection,
    #[arguments(first: 10, filter: { application: $application, overdue: true })]
    pub findings: FindingConnection,
}

#[derive(cynic::InputObject)]
pub struct CreateApplicationInput {
    pub name: String,
    pub owner: String,
    pub importance: Option<Importance>,
    pub targets: Vec<String>,
    pub domains: Vec<String>,
    pub repositories: Vec<String>,
}

#[derive(cynic::InputObject)]
pub struct UpdateApplicationInput {
    pub name: Option<String>,
    /// Omitted when `None`, because a null would remove the owner.
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    pub importance: Option<Importance>,
    pub targets: Option<Vec<String>>,
    pub domains: Option<Vec<String>>,
    pub repositories: Option<Vec<String>>,
}

#[derive(cynic::QueryVariables)]
pub struct CreateVariables {
    pub input: CreateApplicationInput,
}

#[derive(cynic::QueryVariables)]
pub struct UpdateVariables {
    pub id: Id,
    pub input: UpdateApplicationInput,
    pub if_version: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "CreateVariables")]
pub struct CreateApplication {
    #[arguments(input: $input)]
    pub create_application: ApplicationName,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "UpdateVariables")]
pub struct UpdateApplication {
    #[arguments(id: $id, input: $input, ifVersion: $if_version)]
    pub update_application: ApplicationName,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeleteApplication {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_application: Id,
}
