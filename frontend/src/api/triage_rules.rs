//! Standing rules, which accept or dismiss findings.

use cynic::Id;

use super::{
    DateTime, IdVariablesFields, PageInfo, PageVariablesFields,
    account::Permissions,
    applications::ApplicationRef,
    findings::{FindingStatus, Severity},
    schema,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct RulesQuery {
    pub me: Permissions,
    #[arguments(first: 50, after: $after)]
    pub triage_rules: TriageRuleConnection,
}

#[derive(cynic::QueryFragment)]
pub struct TriageRuleConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<TriageRule>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct TriageRule {
    pub id: Id,
    pub application: Option<ApplicationRef>,
    pub check: Option<String>,
    pub cwe: Option<i32>,
    pub title: Option<String>,
    pub url: Option<String>,
    pub max_severity: Option<Severity>,
    pub status: FindingStatus,
    pub reason: String,
    pub ends_at: DateTime,
    pub findings: i32,
    pub created_by: String,
}

#[derive(cynic::InputObject)]
pub struct CreateTriageRuleInput {
    pub application: Option<String>,
    pub check: Option<String>,
    pub cwe: Option<i32>,
    pub title: Option<String>,
    pub url: Option<String>,
    pub max_severity: Option<Severity>,
    pub status: FindingStatus,
    pub reason: String,
    pub ends_at: String,
}

#[derive(cynic::QueryVariables)]
pub struct CreateVariables {
    pub input: CreateTriageRuleInput,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "CreateVariables")]
pub struct CreateRule {
    #[arguments(input: $input)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub create_triage_rule: TriageRule,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeleteRule {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_triage_rule: Id,
}
