//! A trigger's action, in the form in which it is submitted, stored and returned.

use std::fmt;

use async_graphql::{InputValueError, InputValueResult, Scalar, ScalarType, Value};
use parapet_values::{word_column, word_enum};
use sea_orm::prelude::Uuid;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

word_enum! {
    /// A kind of action.
    pub enum ActionType {
        /// A POST for each event, signed as Standard Webhooks specifies. Takes `url` and `secret`.
        Webhook = "webhook",
        /// A message to Slack, or to a chat that takes Slack's webhooks. Takes `url`.
        Slack = "slack",
        /// A card in a Microsoft Teams channel, through a workflow's webhook. Takes `url`.
        Teams = "teams",
        /// Sends an e-mail. Takes `to`.
        Email = "email",
        /// One issue for each finding. Takes `repository`, `token`, `labels`, and the API's `url`.
        Github = "github",
        /// One issue for each finding. Takes `repository`, `token`, `labels`, and the instance's `url`.
        Gitlab = "gitlab",
        /// One issue for each finding. Takes `url`, `project`, `token`, `email`, `issue_type` and `labels`.
        Jira = "jira",
        /// Starts a scan from a playbook. Takes `playbook` and `target`.
        RunPlaybook = "run_playbook",
        /// Assigns the finding to a member. Takes `assignee`.
        Assign = "assign",
        /// Adds tags to the finding. Takes `tags`.
        Tag = "tag",
        /// Makes the event's asset a target, and scans it. Takes `tags` and `playbook`.
        ScanAsset = "scan_asset",
    }
}
word_column!(ActionType);

/// An action. Its `type` says which of the other fields it takes.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = TriggerAction)]
pub struct ActionFields {
    /// What the action does, and so which other fields it takes.
    #[serde(rename = "type")]
    pub kind: ActionType,
    /// The action's id. Include it when you update a trigger, to keep the action's secret and deliveries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Uuid>,
    /// What the action does, for people to read. It is ignored in requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// The URL to send to. A chat webhook's URL is a secret, and is never returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The signing secret: `whsec_` and 24 to 64 bytes in Base64. If omitted, one is generated and returned once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// Up to ten e-mail addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Vec<String>>,
    /// The GitHub repository or GitLab project, as `owner/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    /// The access token for GitHub, GitLab or Jira. It is never returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// For Jira Cloud: the e-mail address of the account that owns `token`. If omitted, `token` is used as a personal
    /// access token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// The Jira project's key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The Jira issue type. Defaults to `Bug`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue_type: Option<String>,
    /// For GitHub, GitLab or Jira: the labels to put on each issue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<String>>,
    /// A playbook's id or name. It is stored as the id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playbook: Option<String>,
    /// The URL to scan. Defaults to the playbook's own target, or else the event's target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// A member's e-mail address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<String>,
    /// The tags to add to the finding, or to the target that is created from an asset.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
}

impl ActionType {
    /// Whether it opens issues in a tracker.
    pub fn is_tracker(self) -> bool {
        matches!(self, Self::Github | Self::Gitlab | Self::Jira)
    }
}

impl ActionFields {
    /// The id, which every stored action has.
    pub fn key(&self) -> Uuid {
        self.id.unwrap_or_default()
    }
}

/// Omits every field but `kind`, because several can hold secrets.
impl fmt::Debug for ActionFields {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ActionFields").field("kind", &self.kind).finish_non_exhaustive()
    }
}

/// A kind of action, as a string such as `webhook`. `actionKinds` lists them, and later versions may add more.
#[Scalar]
impl ScalarType for ActionType {
    fn parse(value: Value) -> InputValueResult<Self> {
        match &value {
            Value::String(word) => Ok(word.parse()?),
            Value::Enum(word) => Ok(word.parse()?),
            _ => Err(InputValueError::expected_type(value)),
        }
    }

    fn to_value(&self) -> Value {
        self.as_str().into()
    }
}
