//! Listing, changing and running playbooks.

use cynic::Id;

use super::{
    IdVariablesFields, PageInfo, PageVariablesFields,
    account::{Allowance, Permissions},
    checks::CheckFamily,
    coverage::{Expectations, ExpectationsInput},
    credentials::{HeaderInput, TargetAuthInput},
    findings::Severity,
    journal::Writes,
    scans::{Depth, ScanId},
    schedules::ScheduleConnection,
    schema,
};

#[derive(cynic::QueryVariables, Clone)]
pub struct PlaybookListVariables {
    pub after: Option<String>,
    pub schedules_after: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PlaybookListVariables")]
pub struct PlaybookListQuery {
    pub me: Permissions,
    #[arguments(first: 25, after: $after)]
    pub playbooks: PlaybookConnection,
    #[arguments(first: 100, after: $schedules_after)]
    pub schedules: ScheduleConnection,
}

#[derive(cynic::QueryFragment)]
pub struct PlaybookConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<PlaybookRow>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Playbook")]
pub struct PlaybookRow {
    pub id: Id,
    pub built_in: bool,
    pub name: String,
    pub description: Option<String>,
    pub depth: Depth,
    pub fail_on: FailOn,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct PlaybookQuery {
    pub me: Allowance,
    #[arguments(id: $id)]
    pub playbook: Playbook,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct PlaybookFormQuery {
    pub me: Permissions,
    #[arguments(id: $id)]
    pub playbook: Playbook,
    #[arguments(first: 200)]
    pub checks: CheckNames,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "CheckConnection")]
pub struct CheckNames {
    pub nodes: Vec<CheckName>,
}

#[derive(cynic::QueryFragment, Clone)]
#[cynic(graphql_type = "Check")]
pub struct CheckName {
    pub id: Id,
    pub name: String,
    pub family: CheckFamily,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Playbook {
    pub id: Id,
    pub built_in: bool,
    pub name: String,
    pub description: Option<String>,
    pub target: Option<String>,
    pub depth: Depth,
    pub checks: Option<Vec<String>>,
    pub writes: Option<Writes>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub values: Vec<String>,
    pub expect: Option<Expectations>,
    pub max_rps: Option<i32>,
    pub time_budget_minutes: Option<i32>,
    pub spec_url: Option<String>,
    pub allow_destructive: bool,
    pub fail_on: FailOn,
    pub custom_checks: Vec<CustomCheck>,
    pub has_credentials: bool,
    pub other_user_count: i32,
    pub yaml: String,
    pub version: String,
}

#[derive(cynic::QueryFragment, Clone, Default)]
pub struct CustomCheck {
    pub name: String,
    pub severity: Option<Severity>,
    pub method: Option<String>,
    pub path: String,
    pub headers: Vec<Header>,
    pub body: Option<String>,
    pub signed_out: bool,
    pub status: Vec<i32>,
    pub must_contain: Vec<String>,
    pub must_not_contain: Vec<String>,
    pub remediation: Option<String>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Header {
    pub name: String,
    pub value: String,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct PlaybookRef {
    pub id: Id,
    pub name: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Playbook")]
pub struct PlaybookId {
    pub id: Id,
}

#[derive(cynic::InputObject)]
pub struct PlaybookInput {
    pub name: String,
    pub description: Option<String>,
    pub target: Option<String>,
    pub depth: Option<Depth>,
    pub checks: Option<Vec<String>>,
    pub writes: Option<Writes>,
    pub include: Option<Vec<String>>,
    pub exclude: Option<Vec<String>>,
    pub values: Option<Vec<String>>,
    pub expect: Option<ExpectationsInput>,
    pub max_rps: Option<i32>,
    pub time_budget_minutes: Option<i32>,
    pub spec_url: Option<String>,
    pub allow_destructive: Option<bool>,
    pub fail_on: Option<FailOn>,
    pub custom_checks: Option<Vec<CustomCheckInput>>,
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub auth: Option<TargetAuthInput>,
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub other_users: Option<Vec<TargetAuthInput>>,
}

#[derive(cynic::InputObject)]
pub struct CustomCheckInput {
    pub name: String,
    pub severity: Option<Severity>,
    pub method: Option<String>,
    pub path: String,
    pub headers: Option<Vec<HeaderInput>>,
    pub body: Option<String>,
    pub signed_out: Option<bool>,
    pub status: Option<Vec<i32>>,
    pub must_contain: Option<Vec<String>>,
    pub must_not_contain: Option<Vec<String>>,
    pub remediation: Option<String>,
}

#[derive(cynic::QueryVariables)]
pub struct CreatePlaybookVariables {
    pub input: PlaybookInput,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "CreatePlaybookVariables")]
pub struct CreatePlaybook {
    #[arguments(input: $input)]
    pub create_playbook: PlaybookId,
}

#[derive(cynic::QueryVariables)]
pub struct UpdatePlaybookVariables {
    pub id: Id,
    pub input: PlaybookInput,
    pub if_version: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "UpdatePlaybookVariables")]
pub struct UpdatePlaybook {
    #[arguments(id: $id, input: $input, ifVersion: $if_version)]
    pub update_playbook: PlaybookId,
}

#[derive(cynic::QueryVariables)]
pub struct ImportVariables {
    pub yaml: String,
    pub replace: Option<Id>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "ImportVariables")]
pub struct Import {
    #[arguments(yaml: $yaml, replace: $replace)]
    pub import_playbook: PlaybookId,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeletePlaybook {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_playbook: Id,
}

#[derive(cynic::QueryVariables)]
pub struct RunVariables {
    pub id: Id,
    pub input: Option<RunPlaybookInput>,
}

#[derive(cynic::InputObject)]
pub struct RunPlaybookInput {
    pub target: Option<String>,
    pub spec_url: Option<String>,
    pub auth: Option<TargetAuthInput>,
    pub other_users: Option<Vec<TargetAuthInput>>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "RunVariables")]
pub struct Run {
    #[arguments(id: $id, input: $input)]
    pub run_playbook: ScanId,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum FailOn {
    Critical,
    High,
    Medium,
    Never,
}

impl FailOn {
    pub const ALL: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Never];

    pub fn label(self) -> &'static str {
        match self {
            Self::Critical => "Critical",
            Self::High => "High",
            Self::Medium => "Medium",
            Self::Never => "Never",
        }
    }
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct PlaybookNamesQuery {
    #[arguments(first: 200, after: $after)]
    pub playbooks: PlaybookNames,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "PlaybookConnection")]
pub struct PlaybookNames {
    #[expect(dead_code, reason = "`load_every_page` reads it")]
    pub page_info: PageInfo,
    pub nodes: Vec<NamedPlaybook>,
}

#[derive(cynic::QueryFragment, Clone)]
#[cynic(graphql_type = "Playbook")]
pub struct NamedPlaybook {
    pub id: Id,
    pub name: String,
}
