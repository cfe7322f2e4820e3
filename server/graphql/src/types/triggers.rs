//! Triggers and their actions.

use async_graphql::{ID, InputObject, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::{events, triggers};

use super::each;

/// A trigger: when an event of this kind meets the condition, the actions run.
#[derive(SimpleObject)]
pub struct Trigger {
    /// Its opaque id, which never changes.
    id: ID,
    /// The trigger's name, as lists and the audit log show it.
    name: String,
    /// The kind of event that it waits for.
    event: events::EventKind,
    /// The id of the application whose events it responds to. Null for the whole organisation.
    application_id: Option<ID>,
    /// A CEL expression that the event must satisfy. Null matches every event of this kind.
    condition: Option<String>,
    /// What it does. Secrets are omitted, except for a webhook's secret in the response that created it.
    actions: Vec<TriggerAction>,
    /// Whether it acts on events. `false` switches it off.
    enabled: bool,
    /// Whether one of its actions has failed, and has not succeeded for a later event.
    failing: bool,
    /// When it was created.
    created_at: DateTime<Utc>,
    /// When it was last changed.
    updated_at: DateTime<Utc>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    version: String,
}

impl From<triggers::Trigger> for Trigger {
    fn from(it: triggers::Trigger) -> Self {
        Self {
            id: it.id.into(),
            application_id: it.application_id.map(Into::into),
            name: it.name,
            event: it.event,
            condition: it.condition,
            actions: each(it.actions),
            enabled: it.enabled,
            failing: it.failing,
            created_at: it.created_at,
            updated_at: it.updated_at,
            version: it.version,
        }
    }
}

/// An action. Its `type` determines which of the other fields it takes.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "TriggerActionInput")]
pub struct TriggerAction {
    /// What the action does. This determines which other fields it takes.
    #[graphql(name = "type")]
    kind: events::ActionType,
    /// The action's id. Send it back in an update to keep the action's secret and deliveries.
    id: Option<ID>,
    /// A description of what the action does. Ignored on input.
    summary: Option<String>,
    /// The URL of a webhook, a chat webhook, Jira, GitLab or GitHub's API. A chat webhook's URL is never shown.
    url: Option<String>,
    /// A webhook's signing secret. If omitted, a secret is generated and shown once.
    secret: Option<String>,
    /// For `EMAIL`: up to ten e-mail addresses.
    to: Option<Vec<String>>,
    /// For GitHub or GitLab: where to open issues, as `owner/name`.
    repository: Option<String>,
    /// For GitHub, GitLab or Jira. It is never shown.
    token: Option<String>,
    /// On Jira Cloud, the e-mail address of the account that `token` belongs to.
    email: Option<String>,
    /// For `JIRA`: the project's key.
    project: Option<String>,
    /// For `JIRA`: the type of issue to open. Defaults to `Bug`.
    issue_type: Option<String>,
    /// For GitHub, GitLab or Jira: the labels to put on each issue.
    labels: Option<Vec<String>>,
    /// For `RUN_PLAYBOOK` or `SCAN_ASSET`: a playbook's id or name. It is stored as the id.
    playbook: Option<String>,
    /// For `RUN_PLAYBOOK`: the URL to scan. Defaults to the playbook's target, then to the event's.
    target: Option<String>,
    /// For `ASSIGN`: the e-mail address of the member who gets the finding.
    assignee: Option<String>,
    /// The tags to add to the finding, or to the target that is created from an asset.
    tags: Option<Vec<String>>,
}

impl From<events::ActionFields> for TriggerAction {
    fn from(it: events::ActionFields) -> Self {
        Self {
            kind: it.kind,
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
            kind: it.kind,
            // An id that is not a UUID becomes the nil UUID, which matches no saved action.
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

/// A trigger to add.
#[derive(InputObject)]
pub struct CreateTriggerInput {
    /// The trigger's name, as lists and the audit log show it.
    name: String,
    /// The kind of event that it waits for.
    event: events::EventKind,
    /// The id or name of the application whose events it responds to. If omitted, it responds to all.
    application: Option<String>,
    /// A CEL expression over the event's objects, such as `scan.risk_score > 70`.
    condition: Option<String>,
    /// What it does: from one to ten actions.
    actions: Vec<TriggerAction>,
    /// Whether it acts on events. Defaults to `true`.
    enabled: Option<bool>,
}

impl From<CreateTriggerInput> for triggers::NewTrigger {
    fn from(it: CreateTriggerInput) -> Self {
        Self {
            name: it.name,
            event: it.event,
            application: it.application,
            condition: it.condition,
            actions: each(it.actions),
            enabled: it.enabled,
        }
    }
}

/// Changes to a trigger. Omitted fields are unchanged.
#[derive(InputObject)]
pub struct UpdateTriggerInput {
    /// The trigger's name, as lists and the audit log show it.
    name: Option<String>,
    /// The kind of event that it waits for.
    event: Option<events::EventKind>,
    /// The id or name of the application whose events it responds to. An empty string means all.
    application: Option<String>,
    /// The new CEL condition. An empty string removes the condition.
    condition: Option<String>,
    /// Replaces all the actions. An action that keeps its destination keeps its secret.
    actions: Option<Vec<TriggerAction>>,
    /// Whether it acts on events. `false` switches it off.
    enabled: Option<bool>,
}

impl From<UpdateTriggerInput> for triggers::TriggerChanges {
    fn from(it: UpdateTriggerInput) -> Self {
        Self {
            name: it.name,
            event: it.event,
            condition: it.condition,
            actions: it.actions.map(each),
            application: it.application,
            enabled: it.enabled,
        }
    }
}
