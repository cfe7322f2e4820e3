//! Listing a rule's deliveries, and sending one again.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    AllTenants, Tenant, Within,
    delivery::{Column, Entity, Model},
    delivery_lane, trigger_event,
};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, ExprTrait, QueryFilter, QuerySelect, QueryTrait,
    sea_query::Expr,
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::row;
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    audit,
    events::{ActionType, DeliveryPayload, DeliveryStatus, EventKind},
    input, store,
};

/// How long finished deliveries can be listed and resent, and how long events are kept for testing rules.
const RETENTION: TimeDelta = TimeDelta::days(30);

/// One run of a rule's action for an event, and its result.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Delivery {
    /// The delivery's id. For a webhook, this is also the `webhook-id` header.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The id of the rule's action that it carries out.
    #[graphql(skip, owned, derived(name = "action_id", into = "ID"))]
    pub action_id: Uuid,
    /// The kind of that action.
    pub action_type: ActionType,
    /// The kind of event that caused the delivery.
    pub event: EventKind,
    /// The number of events. It is more than one if a message summarises the findings of a scan or an import.
    pub event_count: usize,
    /// A one-line description of the event.
    pub subject: String,
    /// Whether the delivery is pending, has succeeded, or has failed for good.
    pub status: DeliveryStatus,
    /// How many times it has been tried.
    pub attempts: u32,
    /// The result of the last attempt.
    pub outcome: Option<String>,
    /// When its event was raised.
    pub created_at: DateTime<Utc>,
    /// When the next attempt is due. Null unless the delivery is pending. A message about a running scan is sent sooner
    /// if the scan ends.
    pub next_attempt_at: Option<DateTime<Utc>>,
    /// When it was delivered or given up. Null while it is pending.
    pub finished_at: Option<DateTime<Utc>>,
}

/// Newest first.
pub async fn deliveries(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    status: Option<DeliveryStatus>,
    page: &PageRequest,
) -> Result<Page<Delivery>> {
    let rule = row(platform, actor, Action::ReadTriggers, id).await?;
    let window = page.window::<Uuid>()?;
    let query = Entity::find(Within(actor.org))
        .filter(Column::TriggerId.eq(rule.id))
        .apply_if(status, |query, status| query.filter(Column::Status.eq(status)));
    let rows = window.newest_first(platform.db.read(), query, Column::Id).await?;
    window.page(rows, |row| Ok((row.id, view(row)?)))
}

/// Makes a delivery due now. It keeps its id and content, and uses the action's current settings.
pub async fn redeliver(platform: &Platform, actor: &Actor, id: &str, delivery_id: &str) -> Result<Delivery> {
    let rule = row(platform, actor, Action::ManageTriggers, id).await?;
    let now = platform.now();
    let txn = platform.db.begin().await?;
    let due = Entity::update_many(Within(actor.org))
        .col_expr(Column::Status, DeliveryStatus::Pending.into())
        .col_expr(Column::Failures, 0.into())
        .col_expr(Column::NextAttemptAt, now.into())
        .col_expr(Column::FinishedAt, None::<DateTime<Utc>>.into())
        .filter(Column::Id.eq(input::id("delivery", delivery_id)?))
        .filter(Column::TriggerId.eq(rule.id));
    let row = due.exec_with_returning(&txn).await?.pop().ok_or(Error::NotFound("delivery"))?;
    let woken = delivery_lane::Entity::update_many()
        .col_expr(delivery_lane::Column::RestsUntil, now.into())
        .filter(delivery_lane::Column::ActionId.eq(row.action_id));
    if woken.exec(&txn).await?.rows_affected == 0 {
        return Err(Error::NotFound("action any longer"));
    }
    audit::record(platform, &txn, actor, "delivery.repeated", row.id, rule.name).await?;
    txn.commit().await?;
    view(row)
}

/// The actions of these rules that have failed, and have not succeeded for a later event.
pub(super) async fn failing_actions(
    db: &impl ConnectionTrait,
    org: Tenant,
    rules: Vec<Uuid>,
) -> Result<Vec<Uuid>> {
    let has_not_recovered = Expr::cust(
        "NOT EXISTS (SELECT 1 FROM deliveries later WHERE later.trigger_id = deliveries.trigger_id \
         AND later.action_id = deliveries.action_id AND later.id > deliveries.id AND later.status = 'delivered')",
    );
    let failed = Entity::find(Within(org))
        .filter(Column::TriggerId.is_in(rules))
        .filter(
            Column::Status
                .eq(DeliveryStatus::Failed)
                .or(Column::Status.eq(DeliveryStatus::Pending).and(Column::Failures.gt(0))),
        )
        .filter(has_not_recovered);
    Ok(failed.select_only().column(Column::ActionId).distinct().into_tuple().all(db).await?)
}

pub(crate) async fn forget_expired(platform: &Platform) -> Result<()> {
    let db = platform.db.write();
    let cutoff = platform.now() - RETENTION;
    Entity::delete_many(AllTenants).filter(Column::FinishedAt.lt(cutoff)).exec(db).await?;
    trigger_event::Entity::delete_many(AllTenants)
        .filter(trigger_event::Column::At.lt(cutoff))
        .exec(db)
        .await?;
    Ok(())
}

fn view(row: Model) -> Result<Delivery> {
    let payload: DeliveryPayload = store::from_json(&row.parcel)?;
    Ok(Delivery {
        id: row.id,
        action_id: row.action_id,
        action_type: row.action_type,
        event: payload.first.kind,
        event_count: payload.total,
        subject: payload.subject(),
        status: row.status,
        attempts: row.attempts.unsigned_abs(),
        outcome: row.outcome,
        created_at: row.created_at,
        next_attempt_at: row.next_attempt_at,
        finished_at: row.finished_at,
    })
}
