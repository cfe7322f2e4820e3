//! Trigger rules, testing them on past events, and their deliveries.

use cynic::Id;

use super::{
    ApplicationPageVariablesFields, DateTime, IdVariablesFields, PageInfo, PagedVariablesFields,
    account::Permissions, schema,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "ApplicationPageVariables")]
pub struct TriggerListQuery {
    pub me: Permissions,
    #[arguments(first: 25, after: $after, application: $application)]
    pub triggers: TriggerConnection,
    pub action_kinds: Vec<ActionKind>,
}

#[derive(cynic::QueryFragment)]
pub struct TriggerConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Trigger>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "IdVariables")]
pub struct TriggerQuery {
    pub me: Permissions,
    #[arguments(id: $id)]
    pub trigger: Trigger,
    pub action_kinds: Vec<ActionKind>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct Trigger {
    pub id: Id,
    pub name: String,
    pub event: TriggerEvent,
    pub condition: Option<String>,
    pub actions: Vec<TriggerAction>,
    pub enabled: bool,
    pub failing: bool,
    pub application_id: Option<Id>,
    pub version: String,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct TriggerAction {
    #[cynic(rename = "type")]
    pub kind: ActionType,
    pub id: Option<Id>,
    pub summary: Option<String>,
    pub url: Option<String>,
    pub secret: Option<String>,
    pub to: Option<Vec<String>>,
    pub repository: Option<String>,
    pub email: Option<String>,
    pub project: Option<String>,
    pub issue_type: Option<String>,
    pub labels: Option<Vec<String>>,
    pub playbook: Option<String>,
    pub target: Option<String>,
    pub assignee: Option<String>,
    pub tags: Option<Vec<String>>,
}

#[derive(cynic::InputObject)]
pub struct TriggerActionInput {
    #[cynic(rename = "type")]
    pub kind: ActionType,
    pub id: Option<Id>,
    pub token: Option<String>,
    pub url: Option<String>,
    pub secret: Option<String>,
    pub to: Option<Vec<String>>,
    pub repository: Option<String>,
    pub email: Option<String>,
    pub project: Option<String>,
    pub issue_type: Option<String>,
    pub labels: Option<Vec<String>>,
    pub playbook: Option<String>,
    pub target: Option<String>,
    pub assignee: Option<String>,
    pub tags: Option<Vec<String>>,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum TriggerEvent {
    ScanFinished,
    FindingNew,
    FindingReopened,
    FindingFixed,
    FindingOverdue,
    AssetChanged,
    CertificateExpiring,
}

impl TriggerEvent {
    pub const ALL: [Self; 7] = [
        Self::ScanFinished,
        Self::FindingNew,
        Self::FindingReopened,
        Self::FindingFixed,
        Self::FindingOverdue,
        Self::AssetChanged,
        Self::CertificateExpiring,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::ScanFinished => "A scan has finished",
            Self::FindingNew => "A finding is new",
            Self::FindingReopened => "A finding is reopened",
            Self::FindingFixed => "A finding is fixed",
            Self::FindingOverdue => "A finding is overdue",
            Self::AssetChanged => "An asset has changed",
            Self::CertificateExpiring => "A certificate is expiring",
        }
    }
}

#[derive(cynic::Scalar, Clone, PartialEq)]
pub struct ActionType(pub String);

#[derive(cynic::QueryFragment, Clone)]
pub struct ActionKind {
    #[cynic(rename = "type")]
    pub kind: ActionType,
    pub label: String,
    pub inputs: Vec<ActionKindInput>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct ActionKindInput {
    pub name: String,
    pub label: String,
    pub hint: String,
}

#[derive(cynic::QueryVariables)]
pub struct CreateTriggerVariables {
    pub input: CreateTriggerInput,
}

#[derive(cynic::InputObject)]
pub struct CreateTriggerInput {
    pub application: Option<String>,
    pub name: String,
    pub event: TriggerEvent,
    pub condition: Option<String>,
    pub actions: Vec<TriggerActionInput>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "CreateTriggerVariables")]
pub struct CreateTrigger {
    #[arguments(input: $input)]
    pub create_trigger: Trigger,
}

#[derive(cynic::QueryVariables)]
pub struct UpdateTriggerVariables {
    pub id: Id,
    pub input: UpdateTriggerInput,
    pub if_version: Option<String>,
}

#[derive(cynic::InputObject, Default)]
pub struct UpdateTriggerInput {
    #[cynic(skip_serializing_if = "Option::is_none")]
    pub application: Option<String>,
    pub name: Option<String>,
    pub event: Option<TriggerEvent>,
    pub condition: Option<String>,
    pub actions: Option<Vec<TriggerActionInput>>,
    pub enabled: Option<bool>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "UpdateTriggerVariables")]
pub struct UpdateTrigger {
    #[arguments(id: $id, input: $input, ifVersion: $if_version)]
    pub update_trigger: Trigger,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct DeleteTrigger {
    #[arguments(id: $id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub delete_trigger: Id,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "IdVariables")]
pub struct TestTrigger {
    #[arguments(id: $id)]
    pub test_trigger: TriggerTest,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct TriggerTest {
    pub tried: i32,
    pub matched: i32,
    pub matches: Vec<TriggerMatch>,
    pub failed: i32,
    pub error: Option<String>,
}

#[derive(cynic::QueryFragment, Clone)]
pub struct TriggerMatch {
    pub at: DateTime,
    pub subject: String,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PagedVariables")]
pub struct DeliveriesQuery {
    #[arguments(id: $id, first: 25, after: $after)]
    pub trigger_deliveries: DeliveryConnection,
    pub action_kinds: Vec<ActionKind>,
}

#[derive(cynic::QueryFragment)]
pub struct DeliveryConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<Delivery>,
}

#[derive(cynic::QueryFragment)]
pub struct Delivery {
    pub id: Id,
    pub action_type: ActionType,
    pub subject: String,
    pub status: DeliveryStatus,
    pub attempts: i32,
    pub outcome: Option<String>,
    pub created_at: DateTime,
    pub next_attempt_at: Option<DateTime>,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
}

#[derive(cynic::QueryVariables)]
pub struct RedeliverVariables {
    pub id: Id,
    pub delivery_id: Id,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "RedeliverVariables")]
pub struct Redeliver {
    #[arguments(id: $id, deliveryId: $delivery_id)]
    #[expect(dead_code, reason = "a mutation has to select something")]
    pub redeliver: Delivery,
}
