//! Triggers: rules that consist of an event, a condition and actions.
//!
//! `events` records the deliveries that a rule calls for. `dispatch` sends each at least once, through the action's own
//! file in `actions`.

mod actions;
mod deliveries;
mod dispatch;
mod dry_run;
mod edit;
mod urls;

use chrono::{DateTime, Utc};
use parapet_entity::trigger::{Column, Entity, Model};
use sea_orm::{QueryFilter, Select};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    application_map,
    events::{ActionFields, EventKind},
    input,
    plans::Feature,
    version,
};

pub use self::{
    actions::{Input as ActionInput, spec as action_spec},
    deliveries::{Delivery, deliveries, redeliver},
    dispatch::deliver_due,
    dry_run::{TriggerMatch, TriggerTest, TriggerTestRequest, test},
    edit::{NewTrigger, TriggerChanges, create, delete, update},
};
pub(crate) use self::{
    deliveries::forget_expired,
    dispatch::{DeliveryQueue, MAX_CONCURRENT_LANES},
    urls::hide_urls,
};

/// A rule that performs its actions when an event matches its condition.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Trigger {
    /// The rule's opaque id, which never changes.
    pub id: Uuid,
    /// The rule's name, which also appears in the audit log.
    pub name: String,
    /// The kind of event that the rule responds to.
    pub event: EventKind,
    /// The id of the application whose events it responds to. Null for the whole organisation.
    pub application_id: Option<Uuid>,
    /// A CEL expression over the event's objects. If null, every event of this kind matches.
    pub condition: Option<String>,
    /// The rule's actions, without their secrets. A generated webhook secret is returned once, in the response to the
    /// request that generated it.
    pub actions: Vec<ActionFields>,
    /// Whether the rule acts on events.
    pub enabled: bool,
    /// Whether one of its actions has failed, and has not succeeded for a later event.
    pub failing: bool,
    /// When it was created.
    pub created_at: DateTime<Utc>,
    /// When it was last changed.
    pub updated_at: DateTime<Utc>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    pub version: String,
}

version::by_field!(Trigger);

pub async fn get(platform: &Platform, actor: &Actor, id: &str) -> Result<Trigger> {
    let row = row(platform, actor, Action::ReadTriggers, id).await?;
    let failing = deliveries::failing_actions(platform.db.read(), actor.org, vec![row.id]).await?;
    Ok(view(row, &failing))
}

/// Newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    application: Option<&str>,
    page: &PageRequest,
) -> Result<Page<Trigger>> {
    require(platform, actor, Action::ReadTriggers)?;
    let window = page.window::<Uuid>()?;
    let own = Entity::find_in(&application_map::narrow(platform, actor, application).await?);
    let rows = window.newest_first(platform.db.read(), own, Column::Id).await?;
    let ids = rows.iter().map(|row| row.id).collect();
    let failing = deliveries::failing_actions(platform.db.read(), actor.org, ids).await?;
    window.page(rows, |row| Ok((row.id, view(row, &failing))))
}

fn require(platform: &Platform, actor: &Actor, action: Action) -> Result<()> {
    actor.require(action)?;
    platform.plans.require(actor, Feature::Triggers)
}

fn own(actor: &Actor, id: &str) -> Result<Select<Entity>> {
    Ok(Entity::find_by_id(actor.org, input::id("trigger", id)?)
        .filter(actor.scope.condition(Column::ApplicationId)))
}

async fn row(platform: &Platform, actor: &Actor, action: Action, id: &str) -> Result<Model> {
    require(platform, actor, action)?;
    own(actor, id)?.one(platform.db.read()).await?.ok_or(Error::NotFound("trigger"))
}

fn version_of(row: &Model) -> String {
    version::of(&(
        &row.name,
        row.event,
        &row.condition,
        &*row.actions,
        &row.sealed_secrets,
        &row.sealed_urls,
        row.enabled,
        row.application_id,
    ))
}

fn view(row: Model, failing_actions: &[Uuid]) -> Trigger {
    Trigger {
        failing: row.actions.iter().any(|action| action.id.is_some_and(|id| failing_actions.contains(&id))),
        version: version_of(&row),
        id: row.id,
        name: row.name,
        event: row.event,
        application_id: row.application_id,
        condition: row.condition,
        actions: row.actions.0,
        enabled: row.enabled,
        created_at: row.created_at,
        updated_at: row.updated_at,
    }
}
