//! Rules, their actions and their deliveries.

use async_graphql::{Enum, ID, InputObject, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::{events, triggers};

use super::{action_kinds::ActionType, each};

/// What a rule waits for.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "events::EventKind")]
pub enum TriggerEvent {
    /// A scan ended, however it did. Retests aside.
    ScanFinished,
    /// A finding was seen, imported or entered for the first time.
    FindingNew,
    /// A fixed finding came back, or an acceptance ran out.
    FindingReopened,
    /// A finding became fixed.
    FindingFixed,
    /// An open finding passed its due date.
    FindingOverdue,
    /// A run recorded a change to the attack surface.
    AssetChanged,
    /// An asset's certificate has less than 21 days left. It is raised once for each certificate and port.
    CertificateExpiring,
}

/// Where a delivery stands.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "events::DeliveryStatus")]
pub enum DeliveryStatus {
    /// It waits for its first try, or its next.
    Pending,
    /// The action was carried out.
    Delivered,
    /// It was given up, and is not tried again unless someone asks.
    Failed,
}

/// A rule: when this event meets this condition, do these things.
#[derive(SimpleObject)]
pub struct Trigger {
    /// Its opaque id, which never changes.
    id: ID,
    /// What people and the audit log call the rule.
    name: String,
    /// The kind of event that it waits for.
    event: TriggerEvent,
    /// CEL. Null for every such event.
    condition: Option<String>,
    /// What it does. Secrets are left out, except a webhook's in the answer that made it.
    actions: Vec<TriggerAction>,
    /// Whether it acts on events. `false` switches it off.
    enabled: bool,
    /// When it was created.
    created_at: DateTime<Utc>,
    /// When it was last changed.
    updated_at: DateTime<Utc>,
}

impl From<triggers::Trigger> for Trigger {
    fn from(it: triggers::Trigger) -> Self {
        Self {
            id: it.id.into(),
            name: it.name,
            event: it.event.into(),
            condition: it.condition,
            actions: each(it.actions),
            enabled: it.enabled,
            created_at: it.created_at,
            updated_at: it.updated_at,
        }
    }
}

/// An action. Its `type` says which of the other fields it takes.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "TriggerActionInput")]
pub struct TriggerAction {
    /// What the action does, and so which other fields it takes.
    #[graphql(name = "type")]
    kind: ActionType,
    /// Given back with a change, it names the action whose secret and deliveries to keep.
    id: Option<ID>,
    /// What it does, in words. It is ignored when given.
    summary: Option<String>,
    /// For a webhook, a chat, Jira, or GitHub's API. That of a chat is never shown.
    url: Option<String>,
    /// A webhook's. Unless given, one is made and shown once.
    secret: Option<String>,
    /// For `EMAIL`: up to ten addresses.
    to: Option<Vec<String>>,
    /// For `GITHUB`: where to open issues, as `owner/name`.
    repository: Option<String>,
    /// For GitHub or Jira. It is never shown.
    token: Option<String>,
    /// The account whose API token `token` is, on Jira Cloud.
    email: Option<String>,
    /// For `JIRA`: the project's key.
    project: Option<String>,
    /// For `JIRA`: the type of issue to open, `Bug` unless given.
    issue_type: Option<String>,
    /// For GitHub or Jira: the labels to put on each issue.
    labels: Option<Vec<String>>,
    /// For `RUN_PLAYBOOK` or `SCAN_ASSET`: a playbook's id or name. It is stored as the id.
    playbook: Option<String>,
    /// For `RUN_PLAYBOOK`: the URL to scan. Unless given, the playbook's own, or else the event's.
    target: Option<String>,
    /// For `ASSIGN`: the e-mail address of the member who gets the finding.
    assignee: Option<String>,
    /// The tags to add to the finding, or to give the target that is made of an asset.
    tags: Option<Vec<String>>,
}

impl From<events::ActionFields> for TriggerAction {
    fn from(it: events::ActionFields) -> Self {
        Self {
            kind: ActionType(it.kind),
            id: it.id.map(Into::into),
            summary: it.summary,
            url: it.url,
            secret: it.secret,
            to: it.to,
            repository: it.repository,
            token: it.token,
            email: it.email,
            project: it.project,
            issue_type: it.issue_type,
            labels: it.labels,
            playbook: it.playbook,
            target: it.target,
            assignee: it.assignee,
            tags: it.tags,
        }
    }
}

impl From<TriggerAction> for events::ActionFields {
    fn from(it: TriggerAction) -> Self {
        Self {
            kind: it.kind.0,
            // An id that cannot be ours names no saved action.
            id: it.id.map(|id| id.parse().unwrap_or_default()),
            summary: it.summary,
            url: it.url,
            secret: it.secret,
            to: it.to,
            repository: it.repository,
            token: it.token,
            email: it.email,
            project: it.project,
            issue_type: it.issue_type,
            labels: it.labels,
            playbook: it.playbook,
            target: it.target,
            assignee: it.assignee,
            tags: it.tags,
        }
    }
}

/// A rule to add.
#[derive(InputObject)]
pub struct CreateTriggerInput {
    /// What people and the audit log call the rule.
    name: String,
    /// The kind of event that it waits for.
    event: TriggerEvent,
    /// CEL over the event's objects, such as `scan.risk_score > 70`.
    condition: Option<String>,
    /// What it does: from one to ten actions.
    actions: Vec<TriggerAction>,
    /// Whether it acts on events. `true` unless given.
    enabled: Option<bool>,
}

impl From<CreateTriggerInput> for triggers::NewTrigger {
    fn from(it: CreateTriggerInput) -> Self {
        Self {
            name: it.name,
            event: it.event.into(),
            condition: it.condition,
            actions: each(it.actions),
            enabled: it.enabled,
        }
    }
}

/// Changes to a rule. What is left out stays as it is.
#[derive(InputObject)]
pub struct UpdateTriggerInput {
    /// What people and the audit log call the rule.
    name: Option<String>,
    /// The kind of event that it waits for.
    event: Option<TriggerEvent>,
    /// An empty text removes it.
    condition: Option<String>,
    /// In place of all. One that keeps its destination keeps its secret.
    actions: Option<Vec<TriggerAction>>,
    /// Whether it acts on events. `false` switches it off.
    enabled: Option<bool>,
}

impl From<UpdateTriggerInput> for triggers::TriggerChanges {
    fn from(it: UpdateTriggerInput) -> Self {
        Self {
            name: it.name,
            event: it.event.map(Into::into),
            condition: it.condition,
            actions: it.actions.map(each),
            enabled: it.enabled,
        }
    }
}

/// One thing that an action has to do, and how that went.
#[derive(SimpleObject)]
pub struct Delivery {
    /// Its opaque id. For a webhook, also the `webhook-id` header.
    id: ID,
    /// The id of the rule's action that it carries out.
    action_id: ID,
    /// The kind of that action.
    action_type: ActionType,
    /// The kind of event that set it off.
    event: TriggerEvent,
    /// More than one, where a message sums up a scan's or an import's findings.
    event_count: usize,
    /// What it is about, in a line.
    subject: String,
    /// Whether it has been made, is still to be, or was given up.
    status: DeliveryStatus,
    /// How many times it has been tried.
    attempts: u32,
    /// What came of the last attempt.
    outcome: Option<String>,
    /// When its event was raised.
    created_at: DateTime<Utc>,
    /// When it is next tried. Null unless it is pending.
    next_attempt_at: Option<DateTime<Utc>>,
    /// When it was delivered or given up. Null while it is pending.
    finished_at: Option<DateTime<Utc>>,
}

impl From<triggers::Delivery> for Delivery {
    fn from(it: triggers::Delivery) -> Self {
        Self {
            id: it.id.into(),
            action_id: it.action_id.into(),
            action_type: ActionType(it.action_type),
            event: it.event.into(),
            event_count: it.event_count,
            subject: it.subject,
            status: it.status.into(),
            attempts: it.attempts,
            outcome: it.outcome,
            created_at: it.created_at,
            next_attempt_at: it.next_attempt_at,
            finished_at: it.finished_at,
        }
    }
}

/// What a rule would have done with the last 1,000 such events of the last 30 days.
#[derive(SimpleObject)]
pub struct TriggerTest {
    /// How many events it was tried on. For `FINDING_OVERDUE`, the findings that are overdue now.
    tried: usize,
    /// How many of the events that were tried meet the condition.
    matched: usize,
    /// The newest twenty of those.
    matches: Vec<TriggerMatch>,
    /// The events on which the condition broke.
    failed: usize,
    /// Why the condition broke on the newest of those. Null if it never did.
    error: Option<String>,
}

impl From<triggers::Trial> for TriggerTest {
    fn from(it: triggers::Trial) -> Self {
        Self {
            tried: it.tried,
            matched: it.matched,
            matches: each(it.matches),
            failed: it.failed,
            error: it.error,
        }
    }
}

/// An event that meets the condition.
#[derive(SimpleObject)]
pub struct TriggerMatch {
    /// When the event happened.
    at: DateTime<Utc>,
    /// What it was about, in a line.
    subject: String,
    /// The scan that the event has, if any.
    scan_id: Option<ID>,
    /// The finding that the event is about, if any.
    finding_id: Option<ID>,
}

impl From<triggers::TrialMatch> for TriggerMatch {
    fn from(it: triggers::TrialMatch) -> Self {
        Self {
            at: it.at,
            subject: it.subject,
            scan_id: it.scan_id.map(Into::into),
            finding_id: it.finding_id.map(Into::into),
        }
    }
}
