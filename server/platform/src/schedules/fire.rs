//! Starts the scans of schedules that are due, exactly once each, however many servers are polling.
//!
//! The update that advances a schedule matches only while the run is still due, and it is made in the transaction that
//! stores the scan or the refusal. A run is therefore neither duplicated nor lost if a server stops.

use chrono::{DateTime, TimeDelta, Utc};
use futures::future::BoxFuture;
use parapet_entity::{
    AllTenants, ApplicationScope, Within, scan,
    schedule::{Column, Entity, Model},
    schedule_firing,
};
use sea_orm::{
    ColumnTrait, Condition, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait, sea_query::Expr,
};
use uuid::Uuid;

use super::{hidden_urls, playbook_id, timing::Timing};
use crate::{
    Error, ErrorKind, Platform, Result,
    actor::Principal,
    auth,
    jobs::{self, Queue},
    playbooks::{self, RunRequest},
    scan_records::Provenance,
    scans::{self, Purpose, Requester},
};

/// Longer than fetching an API description can take. The claim only saves other servers from repeating that work:
/// correctness does not depend on it.
const CLAIM_DURATION: TimeDelta = TimeDelta::minutes(2);
/// Bounds the history of a schedule that fires often.
const FIRING_RETENTION: TimeDelta = TimeDelta::days(90);
/// Several at once, so that a slow API description does not delay the other schedules.
pub(crate) const MAX_CONCURRENT_FIRINGS: usize = 16;
/// Across all workers, so that one organisation's slow descriptions cannot occupy a worker.
const MAX_FIRINGS_PER_ORG: i64 = 2;

/// One run of a schedule that is due.
#[derive(Clone)]
struct DueRun {
    row: Model,
    at: DateTime<Utc>,
}

/// A job is a schedule that is due.
pub(crate) struct FiringQueue;

impl Queue for FiringQueue {
    type Job = Model;

    fn name(&self) -> &'static str {
        "schedules"
    }

    async fn claim(&mut self, platform: &Platform) -> Result<Option<Model>> {
        let now = platform.now();
        let unclaimed =
            Condition::any().add(Column::ClaimedUntil.is_null()).add(Column::ClaimedUntil.lte(now));
        let due = Condition::all().add(Column::NextRunAt.lte(now));
        let running = Entity::find(AllTenants)
            .filter(due.clone())
            .filter(Column::ClaimedUntil.gt(now))
            .select_only()
            .column(Column::OrgId);
        let is_free = due.add(unclaimed);
        let next = Entity::find(AllTenants)
            .filter(is_free.clone())
            .filter(Column::OrgId.not_in_subquery(jobs::at_limit(running.into_query(), MAX_FIRINGS_PER_ORG)))
            .order_by_asc(Column::NextRunAt);
        // Another worker may claim the schedule first, in which case the next one is tried.
        while let Some(row) = next.clone().one(platform.db.read()).await? {
            let claim = Entity::update_many(Within(row.org_id))
                .col_expr(Column::ClaimedUntil, Expr::value(now + CLAIM_DURATION))
                .filter(Column::Id.eq(row.id))
                .filter(is_free.clone());
            if let Some(claimed) = claim.exec_with_returning(platform.db.write()).await?.pop() {
                return Ok(Some(claimed));
            }
        }
        Ok(None)
    }

    async fn run(platform: &Platform, row: Model) -> Result<()> {
        // A failure has already been logged where it occurred. The run is retried when its claim expires.
        platform.shutdown.run_until_cancelled(fire(platform, row)).await;
        Ok(())
    }
}

/// Fires the schedules that are due, without a worker. Any number of servers may call this at once.
pub async fn fire_due(platform: &Platform) -> Result<()> {
    jobs::run_due(platform, FiringQueue, MAX_CONCURRENT_FIRINGS).await
}

async fn fire(platform: &Platform, row: Model) -> Result<()> {
    let due = DueRun { at: row.next_run_at.unwrap_or(platform.now()), row };
    match due.start(platform).await {
        Err(refusal) if refusal.kind() != ErrorKind::Unavailable && !matches!(refusal, Error::TooMany(_)) => {
            let txn = platform.db.begin().await?;
            due.record_firing(platform, &txn, Err(refusal)).await?;
            Ok(txn.commit().await?)
        }
        outcome => outcome,
    }
}

impl DueRun {
    async fn start(&self, platform: &Platform) -> Result<()> {
        let actor = auth::unattended_actor(
            platform,
            ApplicationScope::of(self.row.org_id, None),
            self.row.id,
            Principal::Schedule,
        )
        .await?;
        let mut target = self.row.target.clone();
        target.iter_mut().for_each(|url| hidden_urls(platform, &self.row).reveal("target", url));
        let request = RunRequest { target, ..RunRequest::default() };
        let order = playbooks::build_scan_request(platform, &actor, &playbook_id(&self.row), request).await?;
        scans::submit(platform, &actor, order, Purpose::For(Box::new(self.clone()))).await.map(drop)
    }

    /// Records the scan or the refusal, and advances the schedule. Fails if the run is no longer due.
    async fn record_firing(
        &self,
        platform: &Platform,
        txn: &DatabaseTransaction,
        outcome: Result<Uuid>,
    ) -> Result<()> {
        let id = Uuid::now_v7();
        let now = platform.now();
        // Count from now instead of from the due time, so that the runs missed during downtime collapse into one.
        let next = Timing::parse(&self.row.cron, &self.row.time_zone)?.next_after(now.max(self.at));
        let moved = Entity::update_many(Within(self.row.org_id))
            .col_expr(Column::NextRunAt, Expr::value(next))
            .col_expr(Column::ClaimedUntil, Expr::value(None::<DateTime<Utc>>))
            .col_expr(Column::LastFiringId, Expr::value(id))
            .filter(Column::Id.eq(self.row.id))
            .filter(Column::NextRunAt.eq(self.at));
        if moved.exec(txn).await?.rows_affected == 0 {
            return Err(Error::NotFound("due run"));
        }
        schedule_firing::Entity::delete_many()
            .filter(schedule_firing::Column::ScheduleId.eq(self.row.id))
            .filter(schedule_firing::Column::DueAt.lt(now - FIRING_RETENTION))
            .exec(txn)
            .await?;
        let refusal = outcome.as_ref().err();
        let firing = schedule_firing::Model {
            id,
            schedule_id: self.row.id,
            due_at: self.at,
            scan_id: outcome.as_ref().ok().copied(),
            code: refusal.map(|refusal| refusal.code().to_owned()),
            // The reason may quote text from the host of an API description.
            reason: refusal.map(|refusal| refusal.to_string().replace(char::is_control, " ")),
        };
        schedule_firing::Entity::insert(firing.into_active_model()).exec_without_returning(txn).await?;
        Ok(())
    }
}

impl Requester for DueRun {
    fn provenance(&self) -> Provenance {
        Provenance { schedule_id: Some(self.row.id), ..Provenance::default() }
    }

    fn record<'a>(
        self: Box<Self>,
        platform: &'a Platform,
        txn: &'a DatabaseTransaction,
        scan: &'a scan::Model,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move { self.record_firing(platform, txn, Ok(scan.id)).await })
    }
}
