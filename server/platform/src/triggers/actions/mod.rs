//! What a rule can do. Each kind of action is one file with a [`Spec`], and one line in [`spec`].

mod chat;
mod email;
mod github;
mod gitlab;
mod http;
mod issue;
mod jira;
mod playbook;
mod scan_asset;
mod teams;
mod ticket_sync;
mod tracker;
mod triage;
mod webhook;

use std::{ops::Deref, time::Duration};

use chrono::TimeDelta;
use futures::future::BoxFuture;
use parapet_entity::{AllTenants, ApplicationScope, trigger};
use parapet_scanner::mask_tokens;
use uuid::Uuid;

pub(super) use self::ticket_sync::{SYNC_INTERVAL, synchronise};
use super::edit::Secrets;
use crate::{
    Actor, Error, ErrorKind, Platform, Result,
    actor::Principal,
    auth,
    error::all_valid,
    events::{ActionFields, ActionType, DeliveryPayload, EventKind, FindingObject},
    input,
};

/// A field that a kind of action takes, with its label and hint for forms.
pub struct Input {
    pub name: &'static str,
    pub label: &'static str,
    pub hint: &'static str,
}

impl Input {
    const fn new(name: &'static str, label: &'static str, hint: &'static str) -> Self {
        Self { name, label, hint }
    }
}

/// The field that is stored encrypted and never shown.
#[derive(Clone, Copy)]
struct Secret {
    field: &'static str,
    /// Generates a secret if none is given. Such a secret is only used for signing and is never sent, so it can be kept
    /// when the action's URL changes.
    generate: Option<fn() -> String>,
}

/// What a kind of action takes, and how it is checked and performed.
pub struct Spec {
    pub label: &'static str,
    pub inputs: &'static [Input],
    secret: Option<Secret>,
    /// The pause between two deliveries.
    pub(super) pause: Duration,
    /// Whether the action can be used with this kind of event.
    pub(super) supports_event: fn(EventKind) -> bool,
    check: for<'a> fn(&'a mut Draft<'_>) -> BoxFuture<'a, Result<()>>,
    pub(super) perform: for<'a> fn(&'a Job<'_>) -> BoxFuture<'a, Outcome>,
}

pub fn spec(kind: ActionType) -> &'static Spec {
    match kind {
        ActionType::Webhook => &webhook::SPEC,
        ActionType::Slack => &chat::SPEC,
        ActionType::Teams => &teams::SPEC,
        ActionType::Gitlab => &gitlab::SPEC,
        ActionType::Email => &email::SPEC,
        ActionType::Github => &github::SPEC,
        ActionType::Jira => &jira::SPEC,
        ActionType::RunPlaybook => &playbook::SPEC,
        ActionType::Assign => &triage::ASSIGN,
        ActionType::Tag => &triage::TAG,
        ActionType::ScanAsset => &scan_asset::SPEC,
    }
}

/// An action that is being saved. The `check` of its kind normalises `fields`, writes their summary, and moves any
/// secret into `secret`.
pub(super) struct Draft<'a> {
    platform: &'a Platform,
    actor: &'a Actor,
    pub fields: ActionFields,
    pub secret: Option<String>,
    /// Whether Parapet generated the secret, which must then be shown to the user once.
    pub is_secret_generated: bool,
}

/// A rule's actions before a change. Each is removed once it has been matched with a new action.
pub(super) struct Saved {
    pub actions: Vec<ActionFields>,
    pub secrets: Secrets,
}

pub(super) async fn check<'a>(
    platform: &'a Platform,
    actor: &'a Actor,
    fields: ActionFields,
    saved: &mut Saved,
) -> Result<Draft<'a>> {
    let kind = fields.kind;
    let spec = spec(kind);
    let taken: Vec<_> = spec.inputs.iter().map(|input| input.name).collect();
    let given = serde_json::to_value(&fields).map_err(Error::internal)?;
    let mut names = given.as_object().into_iter().flat_map(|given| given.keys());
    if let Some(stray) =
        names.find(|name| !["type", "id", "summary"].iter().chain(&taken).any(|known| known == name))
    {
        return Err(Error::invalid(
            stray,
            format!("is not a field of a {kind} action, which takes {}.", taken.join(", ")),
        ));
    }
    let mut draft = Draft { platform, actor, fields, secret: None, is_secret_generated: false };
    let is_new_kind = saved.actions.iter().all(|old| old.kind != kind);
    let is_blank = |field: &str| given[field].as_str().is_none_or(|typed| input::trim(typed).is_empty());
    let lacking =
        spec.secret.filter(|secret| is_new_kind && secret.generate.is_none() && is_blank(secret.field));
    let has_secret = lacking.map_or(Ok(()), |secret| Err(Error::invalid(secret.field, "is required.")));
    all_valid([(spec.check)(&mut draft).await, has_secret])?;

    let fields = &mut draft.fields;
    let is_same = |old: &ActionFields| match fields.id {
        Some(id) => old.key() == id && old.kind == kind,
        None => {
            old.kind == kind
                && old.summary.as_deref().map(mask_tokens) == fields.summary.as_deref().map(mask_tokens)
        }
    };
    let old = saved.actions.iter().position(is_same).map(|place| saved.actions.remove(place));
    fields.id = Some(old.as_ref().map_or_else(Uuid::now_v7, ActionFields::key));
    let Some(Secret { field, generate: make }) = spec.secret.filter(|_| draft.secret.is_none()) else {
        return Ok(draft);
    };

    // A saved token must not be kept when the URL changes, or anyone who may edit the rule could send it to their own
    // server.
    let old = old.filter(|old| old.url == fields.url || make.is_some());
    draft.secret = old.as_ref().and_then(|old| saved.secrets.remove(&old.key()));
    fields.summary = fields.summary.take().or(old.and_then(|old| old.summary));
    if draft.secret.is_none() {
        let missing =
            || Error::invalid(field, "is required. A saved one is kept only for the same action and URL.");
        draft.secret = Some(make.ok_or_else(missing)?());
        draft.is_secret_generated = true;
    }
    Ok(draft)
}

fn required(field: &str, typed: Option<String>) -> Result<String> {
    let typed = input::non_blank(typed).ok_or_else(|| Error::invalid(field, "is required."))?;
    Ok(input::trim(&typed).to_owned())
}

/// A saved action, with what it needs to reach its service.
pub(super) struct Connection<'a> {
    pub platform: &'a Platform,
    pub rule: trigger::Model,
    pub action: ActionFields,
    pub secret: String,
}

/// One attempt at one delivery.
pub(super) struct Job<'a> {
    pub connection: &'a Connection<'a>,
    pub delivery_id: Uuid,
    pub payload: &'a DeliveryPayload,
}

impl<'a> Deref for Job<'a> {
    type Target = Connection<'a>;

    fn deref(&self) -> &Connection<'a> {
        self.connection
    }
}

/// A sentence that says what was done, or the error.
pub(super) type Outcome = Result<String, DeliveryError>;

pub(super) enum DeliveryError {
    /// Another attempt may succeed. `wait` is the delay that the receiver requested.
    Retryable {
        why: String,
        wait: Option<TimeDelta>,
    },
    Final(String),
}

impl DeliveryError {
    pub fn retryable(why: impl Into<String>) -> Self {
        Self::Retryable { why: why.into(), wait: None }
    }
}

impl From<Error> for DeliveryError {
    fn from(error: Error) -> Self {
        match error.kind() {
            _ if matches!(error, Error::TooMany(_)) => Self::retryable(error.to_string()),
            ErrorKind::Unavailable | ErrorKind::Internal => Self::retryable(error.to_string()),
            _ => Self::Final(error.to_string()),
        }
    }
}

impl Job<'_> {
    fn finding(&self) -> Result<&FindingObject, DeliveryError> {
        self.payload
            .first
            .data
            .finding
            .as_ref()
            .ok_or_else(|| DeliveryError::Final("The event has no finding.".into()))
    }
}

impl<'a> Connection<'a> {
    /// The inner error says why the action can no longer run.
    pub async fn open(
        platform: &'a Platform,
        trigger_id: Uuid,
        action_id: Uuid,
    ) -> Result<Result<Self, String>> {
        let Some(rule) = trigger::Entity::find_by_id(AllTenants, trigger_id).one(platform.db.read()).await?
        else {
            return Ok(Err("The rule was deleted.".into()));
        };
        if !rule.enabled {
            return Ok(Err("The rule was switched off.".into()));
        }
        let Some(action) =
            super::urls::whole_actions(platform, &rule).into_iter().find(|action| action.key() == action_id)
        else {
            return Ok(Err("The action was removed from the rule.".into()));
        };
        Ok(match platform.vault.decrypt_json::<Secrets>(rule.id.as_bytes(), &rule.sealed_secrets) {
            Ok(mut secrets) => {
                Ok(Self { platform, rule, action, secret: secrets.remove(&action_id).unwrap_or_default() })
            }
            Err(why) => Err(format!("The rule's secrets cannot be read: {why}. Save its actions again.")),
        })
    }

    async fn actor(&self) -> Result<Actor> {
        let principal = Principal::Trigger { name: self.rule.name.clone() };
        let scope = ApplicationScope::of(self.rule.org_id, self.rule.application_id);
        auth::unattended_actor(self.platform, scope, self.rule.id, principal).await
    }
}

impl From<sea_orm::DbErr> for DeliveryError {
    fn from(error: sea_orm::DbErr) -> Self {
        Error::from(error).into()
    }
}
