//! Triaging and retesting findings, and the organisation's triage policy.

use cynic::{Id, MutationBuilder};
use serde_json::{Value, json};

use super::{
    DateTime, IdVariablesFields, Prepared,
    account::Permissions,
    findings::{FindingStatus, Severity},
    schema,
};

#[derive(cynic::QueryVariables)]
pub struct ChangeVariables {
    pub ids: Vec<Id>,
    pub change: FindingChangeInput,
    pub if_versions: Option<Vec<String>>,
}

#[derive(cynic::InputObject, Default)]
pub struct FindingChangeInput {
    pub status: Option<FindingStatus>,
    pub reason: Option<String>,
    pub accepted_until: Option<String>,
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    pub remove_tags: Option<Vec<String>>,
    pub add_tags: Option<Vec<String>>,
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub application: Option<String>,
    pub details: Option<FindingDetailsInput>,
}

#[derive(cynic::InputObject)]
pub struct FindingDetailsInput {
    pub title: String,
    pub url: String,
    pub method: String,
    pub parameter: String,
    pub cwe: i32,
    pub description: String,
    pub remediation: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "ChangeVariables")]
pub struct ChangeFindings {
    #[arguments(ids: $ids, change: $change, ifVersions: $if_versions)]
    pub change_findings: Vec<ChangedFinding>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Finding")]
pub struct ChangedFinding {
    pub version: String,
}

impl ChangeFindings {
    /// `cleared` names the fields to send as null. cynic serialises `None` as either omitted or null, and these fields
    /// need both.
    pub fn clearing(variables: ChangeVariables, cleared: Vec<&str>) -> Prepared<Self> {
        let mut request = json!(Self::build(variables));
        for field in cleared {
            request["variables"]["change"][field] = Value::Null;
        }
        Prepared::new(request.to_string())
    }
}

#[derive(cynic::QueryFragment, Clone)]
#[cynic(graphql_type = "Finding")]
pub struct FindingId {
    pub id: Id,
}

#[derive(cynic::QueryVariables)]
pub struct CommentVariables {
    pub id: Id,
    pub text: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "CommentVariables")]
pub struct Comment {
    #[arguments(id: $id, text: $text)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub comment_on_finding: HistoryEntry,
}

#[derive(cynic::QueryFragment)]
pub struct HistoryEntryConnection {
    pub nodes: Vec<HistoryEntry>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct HistoryEntry {
    pub at: DateTime,
    pub kind: HistoryKind,
    pub actor: Option<String>,
    pub value: Option<String>,
    pub note: Option<String>,
    pub accepted_until: Option<DateTime>,
}

#[derive(cynic::Enum, Clone, Copy)]
pub enum HistoryKind {
    Found,
    Fixed,
    Reopened,
    AcceptanceExpired,
    StatusChanged,
    SeverityChanged,
    Assigned,
    Tagged,
    Commented,
    Moved,
    Edited,
    Merged,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct RetestFinding {
    #[arguments(id: $id)]
    pub retest_finding: Retest,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Retest {
    pub outcome: RetestOutcome,
    pub reason: Option<String>,
    pub requests: i32,
    pub finding: FindingId,
}

#[derive(cynic::Enum, Clone, Copy)]
pub enum RetestOutcome {
    Fixed,
    StillPresent,
    Inconclusive,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct PolicyQuery {
    pub me: Permissions,
    pub triage_policy: TriagePolicy,
}

#[derive(cynic::QueryFragment)]
pub struct TriagePolicy {
    pub critical_days: i32,
    pub high_days: i32,
    pub medium_days: i32,
    pub low_days: i32,
    pub only_admins_accept: bool,
    pub version: String,
}

#[derive(cynic::InputObject)]
pub struct TriagePolicyInput {
    pub critical_days: i32,
    pub high_days: i32,
    pub medium_days: i32,
    pub low_days: i32,
    pub only_admins_accept: bool,
}

#[derive(cynic::QueryVariables)]
pub struct PolicyVariables {
    pub input: TriagePolicyInput,
    pub if_version: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "PolicyVariables")]
pub struct SetPolicy {
    #[arguments(input: $input, ifVersion: $if_version)]
    pub set_triage_policy: TriagePolicy,
}
