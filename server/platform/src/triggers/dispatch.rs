//! Sends the deliveries that are due.
//!
//! Each action has a lane, which one worker leases at a time. An action's deliveries are therefore sent in order and at
//! the receiver's rate however many servers run, and a slow receiver does not delay the others.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    AllTenants, Within,
    delivery::{Column, Entity, Model},
    delivery_lane as lane, trigger,
};
use parapet_scanner::{mask_tokens, text};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::Expr,
};
use uuid::Uuid;

use super::actions::{Connection, DeliveryError, Job, Outcome, SYNC_INTERVAL, spec, synchronise};
use crate::{
    Platform, Result,
    events::DeliveryStatus,
    jobs::{self, Lease, Leased, Queue},
    store,
};

/// Lanes mostly wait for their receivers, so many can run at once.
pub(crate) const MAX_CONCURRENT_LANES: usize = 128;
/// Across all workers, so that one organisation's unresponsive receivers cannot occupy a worker.
const MAX_LANES_PER_ORG: i64 = 16;
/// After this many, a lane is released, so that other organisations' lanes are served too.
const MAX_DELIVERIES_PER_LEASE: usize = 100;
/// Must be shorter than the lane's lease.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(40);
/// The wait after the first failure. It doubles with each further failure, up to [`MAX_WAIT`].
const FIRST_WAIT: TimeDelta = TimeDelta::seconds(5);
const MAX_WAIT: TimeDelta = TimeDelta::hours(4);
/// With the waits above, a delivery is retried for about three days.
const MAX_FAILURES: i32 = 30;

impl Leased for lane::Entity {
    const ID: lane::Column = lane::Column::ActionId;
    const EPOCH: lane::Column = lane::Column::Epoch;
    const EXPIRY: lane::Column = lane::Column::TakenUntil;
    /// Longer than an attempt may take, so that the next worker's request cannot overtake a stalled worker's.
    const DURATION: TimeDelta = TimeDelta::seconds(45);
}

/// A job is a lane that has deliveries due, or whose tracker is due to be read.
pub(crate) struct DeliveryQueue;

impl Queue for DeliveryQueue {
    type Job = Lease<lane::Entity>;

    fn name(&self) -> &'static str {
        "deliveries"
    }

    /// Claims the lane that was served longest ago.
    async fn claim(&mut self, platform: &Platform) -> Result<Option<Self::Job>> {
        let now = platform.now();
        let of_trigger = Expr::col((trigger::Entity, trigger::Column::Id)).equals(lane::Column::TriggerId);
        let mut running = lane::Entity::find()
            .filter(lane::Column::TakenUntil.gt(now))
            .select_only()
            .column(trigger::Column::OrgId)
            .into_query();
        running.inner_join(trigger::Entity, of_trigger);
        let busy = jobs::at_limit(running, MAX_LANES_PER_ORG);
        let of_busy = trigger::Entity::find(AllTenants)
            .filter(trigger::Column::OrgId.in_subquery(busy.clone()))
            .select_only()
            .column(trigger::Column::Id);
        let is_sync_due = lane::Column::NextSyncAt
            .lte(now)
            .and(lane::Column::TriggerId.not_in_subquery(of_busy.into_query()));
        let due = Entity::find(AllTenants)
            .filter(Column::NextAttemptAt.lte(now))
            .filter(Column::OrgId.not_in_subquery(busy))
            .select_only()
            .column(Column::ActionId);
        let is_free =
            Condition::all().add(lane::Column::TakenUntil.lte(now)).add(lane::Column::RestsUntil.lte(now));
        let waiting = lane::Entity::find()
            .filter(is_free.clone())
            .filter(lane::Column::ActionId.in_subquery(due.into_query()).or(is_sync_due))
            .order_by_asc(lane::Column::TakenUntil);
        // Another worker may claim the lane first, in which case the next lane is tried.
        while let Some(lane) = waiting.clone().one(platform.db.read()).await? {
            let start = lane::Entity::update_many().filter(is_free.clone());
            if let Some((lease, _)) =
                Lease::claim(platform, platform.db.write(), lane.action_id, start).await?
            {
                return Ok(Some(lease));
            }
        }
        Ok(None)
    }

    async fn run(platform: &Platform, lease: Self::Job) -> Result<()> {
        let Some(rest) = lease.while_held(deliver_in_order(&lease)).await? else { return Ok(()) };
        let rests_until = platform.now() + rest;
        lease
            .release(lane::Entity::update_many().col_expr(lane::Column::RestsUntil, rests_until.into()))
            .await
    }
}

/// For use without a worker. Returns when every delivery that was due has been tried, here or by another process.
pub async fn deliver_due(platform: &Platform) -> Result<()> {
    jobs::run_due(platform, DeliveryQueue, MAX_CONCURRENT_LANES).await
}

/// Sends a lane's due deliveries, and returns how long the lane should then pause. At shutdown, the attempt in progress
/// is allowed to finish.
async fn deliver_in_order(lease: &Lease<lane::Entity>) -> Result<TimeDelta> {
    let platform = &lease.platform;
    for _ in 0..MAX_DELIVERIES_PER_LEASE {
        let Some(delivery) = next_delivery(lease).await? else { break };
        let (outcome, pause) = attempt(platform, &delivery).await?;
        let rest = store_outcome(platform, &delivery, outcome).await?;
        platform.shutdown.run_until_cancelled(tokio::time::sleep(pause)).await;
        if let Some(rest) = rest {
            return Ok(rest);
        }
        if platform.shutdown.is_cancelled() {
            return Ok(TimeDelta::zero());
        }
    }
    platform.shutdown.run_until_cancelled(read_tracker(lease)).await.transpose()?;
    Ok(TimeDelta::zero())
}

/// Brings the lane's tickets in step with their tracker, if that is due.
async fn read_tracker(lease: &Lease<lane::Entity>) -> Result<()> {
    let platform = &lease.platform;
    let now = platform.now();
    let due = lane::Entity::find().filter(lease.fence()).filter(lane::Column::NextSyncAt.lte(now));
    let Some(lane) = due.one(platform.db.read()).await? else { return Ok(()) };
    let connection = Connection::open(platform, lane.trigger_id, lane.action_id).await?;
    let outcome = match &connection {
        Ok(connection) => {
            tokio::time::timeout(ATTEMPT_TIMEOUT, Box::pin(synchronise(connection, lane.synced_at)))
                .await
                .unwrap_or_else(|_| Err(DeliveryError::retryable("It took too long.")))
        }
        Err(why) => Err(DeliveryError::retryable(why)),
    };
    let (wait, problem) = match outcome {
        Ok(has_more) => (if has_more { FIRST_WAIT } else { SYNC_INTERVAL }, None),
        Err(DeliveryError::Retryable { why, wait }) => {
            (wait.unwrap_or_default().clamp(SYNC_INTERVAL, MAX_WAIT), Some(why))
        }
        // Repeating a wrong token often can lock its account.
        Err(DeliveryError::Final(why)) => (SYNC_INTERVAL * 15, Some(why)),
    };
    let is_tracker = connection.map_or(true, |it| it.action.kind.is_tracker());
    lease
        .update()
        .col_expr(lane::Column::NextSyncAt, is_tracker.then(|| platform.now() + wait).into())
        .col_expr(lane::Column::SyncedAt, if problem.is_none() { Some(now) } else { lane.synced_at }.into())
        .col_expr(lane::Column::SyncProblem, problem.map(|why| text::line(&mask_tokens(&why), 500)).into())
        .exec(platform.db.write())
        .await?;
    Ok(())
}

/// Returns the lane's next due delivery. Returns `None` if there is none or the lease is lost.
async fn next_delivery(lease: &Lease<lane::Entity>) -> Result<Option<Model>> {
    let platform = &lease.platform;
    let held = lane::Entity::find().filter(lease.fence()).select_only().column(lane::Column::ActionId);
    let due = Entity::find(AllTenants)
        .filter(Column::ActionId.in_subquery(held.into_query()))
        .filter(Column::NextAttemptAt.lte(platform.now()));
    match due.order_by_asc(Column::NextAttemptAt).order_by_asc(Column::Id).one(platform.db.read()).await? {
        Some(held) if held.held_for.is_some() => {
            // The delivery was collecting a running scan's findings. Close it, so that later ones go into a new
            // delivery.
            let closing =
                Entity::update_many(Within(held.org_id)).col_expr(Column::HeldFor, None::<Uuid>.into());
            Ok(closing.filter(Column::Id.eq(held.id)).exec_with_returning(platform.db.write()).await?.pop())
        }
        next => Ok(next),
    }
}

/// Tries a delivery once. Returns the outcome, and the pause that the receiver needs between deliveries.
async fn attempt(platform: &Platform, delivery: &Model) -> Result<(Outcome, Duration)> {
    let connection = match Connection::open(platform, delivery.trigger_id, delivery.action_id).await? {
        Ok(connection) => connection,
        Err(why) => return Ok((Err(DeliveryError::Final(why)), Duration::ZERO)),
    };
    let payload = store::from_json(&delivery.parcel)?;
    let spec = spec(connection.action.kind);
    let job = Job { connection: &connection, delivery_id: delivery.id, payload: &payload };
    let outcome = tokio::time::timeout(ATTEMPT_TIMEOUT, (spec.perform)(&job)).await;
    Ok((outcome.unwrap_or_else(|_| Err(DeliveryError::retryable("It took too long."))), spec.pause))
}

/// Stores the outcome. After a retryable failure, returns how long the whole lane should pause.
async fn store_outcome(platform: &Platform, delivery: &Model, outcome: Outcome) -> Result<Option<TimeDelta>> {
    let now = platform.now();
    let failures = delivery.failures + i32::from(outcome.is_err());
    let (status, message, next, rest) = match outcome {
        Ok(message) => (DeliveryStatus::Delivered, message, None, None),
        Err(DeliveryError::Final(why)) => (DeliveryStatus::Failed, why, None, None),
        Err(DeliveryError::Retryable { why, .. }) if failures >= MAX_FAILURES => (
            DeliveryStatus::Failed,
            format!("{why} Given up after {failures} tries."),
            None,
            Some(FIRST_WAIT),
        ),
        Err(DeliveryError::Retryable { why, wait }) => {
            // Cap the receiver's requested wait, so that a wrong value cannot stall the lane indefinitely.
            let requested_wait = wait.unwrap_or_default().clamp(FIRST_WAIT, TimeDelta::days(1));
            (
                DeliveryStatus::Pending,
                why,
                Some(now + back_off(failures).max(requested_wait)),
                Some(requested_wait),
            )
        }
    };
    Entity::update_many(Within(delivery.org_id))
        .col_expr(Column::Status, status.into())
        .col_expr(Column::Outcome, text::line(&mask_tokens(&message), 500).into())
        .col_expr(Column::Attempts, (delivery.attempts + 1).into())
        .col_expr(Column::Failures, failures.into())
        .col_expr(Column::NextAttemptAt, next.into())
        .col_expr(Column::FinishedAt, next.map_or(Some(now), |_: DateTime<Utc>| None).into())
        .filter(Column::Id.eq(delivery.id))
        .exec(platform.db.write())
        .await?;
    Ok(rest)
}

fn back_off(failures: i32) -> TimeDelta {
    // The exponent is capped so that the shift cannot overflow.
    (FIRST_WAIT * (1 << (failures - 1).clamp(0, 16))).min(MAX_WAIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_and_add_up_to_about_three_days() {
        assert_eq!([1, 2, 3].map(|failures| back_off(failures).num_seconds()), [5, 10, 20]);
        assert_eq!((1..MAX_FAILURES).map(back_off).sum::<TimeDelta>().num_hours(), 73);
    }
}
