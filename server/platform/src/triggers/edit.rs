//! Adding, changing and deleting rules.

use std::collections::BTreeMap;

use parapet_entity::{
    Json, Tenant, Within, delivery, delivery_lane,
    trigger::{Entity, Model},
};
use parapet_values::null_as_empty;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, PaginatorTrait,
    QueryFilter, QuerySelect,
};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Trigger,
    actions::{self, Saved},
    own, require, row, urls, version_of, view,
};
use crate::{
    Actor, Error, IfMatch, Platform, Result,
    actor::Action,
    application_map, audit,
    error::{collect_valid, try_all},
    events::{ActionFields, DeliveryStatus, EventKind, condition},
    input,
    store::{self, Transaction},
};

/// With [`MAX_ACTIONS`], this bounds the conditions evaluated and the deliveries created for one event.
const MAX_RULES: u64 = 100;
const MAX_ACTIONS: usize = 10;

/// Each action's secret, by the action's id.
pub(super) type Secrets = BTreeMap<Uuid, String>;

/// A rule to add.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTrigger {
    /// The rule's name, which also appears in the audit log.
    pub name: String,
    /// The kind of event that the rule responds to.
    pub event: EventKind,
    /// The id or name of the application whose events it responds to. If omitted, it responds to all.
    pub application: Option<String>,
    /// A CEL expression over the event's objects. If omitted, every event of this kind matches.
    #[schema(example = "scan.risk_score > 70")]
    pub condition: Option<String>,
    /// The actions to perform: from one to ten.
    pub actions: Vec<ActionFields>,
    /// Whether the rule acts on events. The default is `true`.
    pub enabled: Option<bool>,
}

/// Changes to a rule. Omitted fields are unchanged.
#[derive(Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TriggerChanges {
    /// The rule's name, which also appears in the audit log.
    pub name: Option<String>,
    /// The kind of event that the rule responds to.
    pub event: Option<EventKind>,
    /// The id or name of the application whose events it responds to. Null or an empty string means all.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub application: Option<String>,
    /// A CEL expression over the event's objects. Null or an empty string removes the condition.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub condition: Option<String>,
    /// Replaces all of the actions. An action whose destination is unchanged keeps its secret, unless a new one is
    /// given.
    pub actions: Option<Vec<ActionFields>>,
    /// Whether the rule acts on events.
    pub enabled: Option<bool>,
}

/// Creates a rule. Nothing is sent until an event matches it.
pub async fn create(platform: &Platform, actor: &Actor, new: NewTrigger) -> Result<Trigger> {
    require(platform, actor, Action::ManageTriggers)?;
    let id = Uuid::now_v7();
    let now = platform.now();
    let blank = Model {
        id,
        org_id: actor.org,
        name: String::new(),
        event: new.event,
        condition: None,
        actions: Json::default(),
        sealed_secrets: platform.vault.encrypt_json(id.as_bytes(), &Secrets::new())?,
        enabled: true,
        sealed_urls: None,
        application_id: None,
        created_at: now,
        updated_at: now,
    };
    let NewTrigger { name, application, condition, actions, enabled, .. } = new;
    let changes = TriggerChanges {
        name: Some(name),
        event: None,
        application: Some(application.unwrap_or_default()),
        condition,
        actions: Some(actions),
        enabled,
    };
    let (row, shown) = changes.apply(platform, actor, blank).await?;
    let txn = platform.db.begin().await?;
    // Under the lock, so that simultaneous requests cannot exceed the limit.
    store::lock_organisation(&txn, actor.org).await?;
    if Entity::find(actor.org).count(&txn).await? >= MAX_RULES {
        return Err(Error::invalid(
            "name",
            format!("an organisation can have {MAX_RULES} rules. Delete one first."),
        ));
    }
    Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    finish(platform, txn, actor, "trigger.created", row, shown).await
}

pub async fn update(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    changes: TriggerChanges,
    if_match: &IfMatch,
) -> Result<Trigger> {
    // Checking the actions can resolve host names, so it runs outside the lock. It starts again if the trigger has
    // changed meanwhile, so that neither of two simultaneous changes is lost.
    loop {
        let before = row(platform, actor, Action::ManageTriggers, id).await?;
        if_match.check("trigger", &version_of(&before))?;
        let (row, shown) = changes.clone().apply(platform, actor, before.clone()).await?;
        let txn = platform.db.begin().await?;
        if own(actor, id)?.lock_exclusive().one(&txn).await? == Some(before) {
            row.clone().into_active_model().reset_all().update(&txn).await?;
            return finish(platform, txn, actor, "trigger.updated", row, shown).await;
        }
        txn.rollback().await?;
    }
}

/// Deletes a rule and its deliveries, including pending ones.
pub async fn delete(platform: &Platform, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Uuid> {
    require(platform, actor, Action::ManageTriggers)?;
    let txn = platform.db.begin().await?;
    let row = own(actor, id)?.lock_exclusive().one(&txn).await?.ok_or(Error::NotFound("trigger"))?;
    if_match.check("trigger", &version_of(&row))?;
    Entity::delete_by_id(actor.org, row.id).exec(&txn).await?;
    audit::record(platform, &txn, actor, "trigger.deleted", row.id, row.name).await?;
    txn.commit().await?;
    Ok(row.id)
}

impl TriggerChanges {
    /// Returns the changed row, and the newly generated secrets to show to the user.
    async fn apply(self, platform: &Platform, actor: &Actor, mut row: Model) -> Result<(Model, Secrets)> {
        row.event = self.event.unwrap_or(row.event);
        let name = input::name("name", self.name.as_ref().unwrap_or(&row.name));
        let condition =
            condition::checked(&self.condition.or(row.condition.take()).unwrap_or_default(), row.event);
        let application = match self.application {
            Some(typed) => application_map::chosen(platform.db.read(), actor, Some(typed)).await,
            None => Ok(row.application_id),
        };
        let shown = match self.actions {
            Some(typed) => set_actions(platform, actor, &mut row, typed).await,
            None => Ok(Secrets::new()),
        };
        try_all!(name, condition, application, shown);
        (row.name, row.condition, row.application_id) = (name, condition, application);
        row.enabled = self.enabled.unwrap_or(row.enabled);
        row.updated_at = platform.now();
        if let Some(index) =
            row.actions.iter().position(|action| !(actions::spec(action.kind).supports_event)(row.event))
        {
            let problem = format!("a {} action does not go with {}.", row.actions[index].kind, row.event);
            return Err(Error::invalid(format!("actions[{index}].type"), problem));
        }
        Ok((row, shown))
    }
}

/// Replaces the row's actions, and returns the newly generated secrets.
async fn set_actions(
    platform: &Platform,
    actor: &Actor,
    row: &mut Model,
    typed: Vec<ActionFields>,
) -> Result<Secrets> {
    if !(1..=MAX_ACTIONS).contains(&typed.len()) {
        return Err(Error::invalid("actions", format!("give from 1 to {MAX_ACTIONS} actions.")));
    }
    // Secrets that cannot be decrypted are treated as missing, so the user has to give them again.
    let secrets = platform.vault.decrypt_json(row.id.as_bytes(), &row.sealed_secrets).unwrap_or_default();
    let mut saved = Saved { actions: urls::whole_actions(platform, row), secrets };
    let mut results = Vec::new();
    for (index, mut fields) in typed.into_iter().enumerate() {
        urls::restore_token(&mut fields, &mut saved.actions);
        let checked = actions::check(platform, actor, fields, &mut saved).await;
        results.push(checked.map_err(|error| error.within(&format!("actions[{index}]"))));
    }
    let (mut shown, mut secrets) = (Secrets::new(), Secrets::new());
    row.actions.clear();
    for checked in collect_valid(results)? {
        let id = checked.fields.key();
        shown.extend(
            checked.secret.clone().filter(|_| checked.is_secret_generated).map(|secret| (id, secret)),
        );
        secrets.extend(checked.secret.map(|secret| (id, secret)));
        row.actions.push(checked.fields);
    }
    urls::hide_urls(platform, row)?;
    row.sealed_secrets = platform.vault.encrypt_json(row.id.as_bytes(), &secrets)?;
    Ok(shown)
}

async fn finish(
    platform: &Platform,
    txn: Transaction,
    actor: &Actor,
    audited: &'static str,
    row: Model,
    mut shown: Secrets,
) -> Result<Trigger> {
    let failing = super::deliveries::failing_actions(&*txn, actor.org, vec![row.id]).await?;
    let mut rule = view(row, &failing);
    align_lanes(platform, &txn, actor.org, &rule).await?;
    let destinations: Vec<_> = rule.actions.iter().filter_map(|action| action.summary.as_deref()).collect();
    audit::record(
        platform,
        &txn,
        actor,
        audited,
        rule.id,
        format!("{}: {}", rule.name, destinations.join("; ")),
    )
    .await?;
    txn.commit().await?;
    for action in &mut rule.actions {
        action.secret = shown.remove(&action.key());
    }
    Ok(rule)
}

/// Gives each action a lane, and fails the pending deliveries of actions that were removed.
async fn align_lanes(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
    rule: &Trigger,
) -> Result<()> {
    let now = platform.now();
    let ids = rule.actions.iter().map(ActionFields::key).collect::<Vec<_>>();
    delivery::Entity::update_many(Within(org))
        .col_expr(delivery::Column::Status, DeliveryStatus::Failed.into())
        .col_expr(delivery::Column::Outcome, "The action was removed from the rule.".into())
        .col_expr(delivery::Column::NextAttemptAt, None::<chrono::DateTime<chrono::Utc>>.into())
        .col_expr(delivery::Column::HeldFor, None::<Uuid>.into())
        .col_expr(delivery::Column::FinishedAt, now.into())
        .filter(delivery::Column::TriggerId.eq(rule.id))
        .filter(delivery::Column::NextAttemptAt.is_not_null())
        .filter(delivery::Column::ActionId.is_not_in(ids.clone()))
        .exec(txn)
        .await?;
    use delivery_lane::{Column, Entity, Model};
    Entity::delete_many()
        .filter(Column::TriggerId.eq(rule.id))
        .filter(Column::ActionId.is_not_in(ids.clone()))
        .exec(txn)
        .await?;
    let lanes = Entity::find().filter(Column::TriggerId.eq(rule.id)).all(txn).await?;
    let new = rule.actions.iter().filter(|action| lanes.iter().all(|lane| lane.action_id != action.key()));
    let lane = |action: &ActionFields| {
        let next_sync_at = action.kind.is_tracker().then_some(now + actions::SYNC_INTERVAL);
        Model {
            action_id: action.key(),
            epoch: 0,
            trigger_id: rule.id,
            taken_until: now,
            rests_until: now,
            next_sync_at,
            synced_at: None,
            sync_problem: None,
        }
        .into_active_model()
    };
    store::insert_all(txn, new.map(lane).collect()).await
}
