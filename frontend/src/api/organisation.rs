//! The organisation's plan and usage, its audit log, and the user's own password.

use super::{
    DateTime, PageInfo,
    account::{Plan, Role, Usage},
    schema,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct OverviewQuery {
    pub me: OverviewUser,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "User")]
pub struct OverviewUser {
    pub role: Role,
    pub organisation: Overview,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Organisation")]
pub struct Overview {
    pub id: cynic::Id,
    pub name: String,
    pub plan: Plan,
    pub usage: Usage,
}

#[derive(cynic::QueryVariables)]
pub struct AuditVariables {
    pub after: Option<String>,
    pub action: Option<String>,
    pub search: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "AuditVariables")]
pub struct AuditQuery {
    #[arguments(first: 50, after: $after, action: $action, search: $search)]
    pub audit_log: AuditEntryConnection,
}

#[derive(cynic::QueryFragment)]
pub struct AuditEntryConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<AuditEntry>,
}

#[derive(cynic::QueryFragment)]
pub struct AuditEntry {
    pub at: DateTime,
    pub actor: String,
    pub action: String,
    pub detail: String,
}

#[derive(cynic::QueryVariables)]
pub struct PasswordVariables {
    pub current: String,
    pub chosen: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "PasswordVariables")]
pub struct ChangePassword {
    #[arguments(currentPassword: $current, newPassword: $chosen)]
    pub change_password: bool,
}
