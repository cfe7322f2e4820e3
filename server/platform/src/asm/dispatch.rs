//! The job queue for discovery runs: claims the next run, and writes to it under its lease.

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    AllTenants, Json, Within, domain,
    domain_run::{Column, Entity, Model},
    organisation,
};
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, UpdateMany,
    sea_query::Expr,
};

use super::{RunStatus, SourceReport, SourceStatus, refresh, runs, sources::CERTIFICATE_LOG};
use crate::{
    Error, Platform, Result, events,
    jobs::{self, Lease, Leased, Queue},
    plans::{Feature, Plan},
    store::Transaction,
};

/// Kept low because each run holds hundreds of connections open.
pub(crate) const MAX_CONCURRENT_RUNS: usize = 3;
/// Across all workers. It leaves room for another organisation's run.
const MAX_RUNS_PER_ORG: i64 = 2;
/// How often a run may lose its worker, so that a run that crashes workers is not retried for ever.
const MAX_ATTEMPTS: i32 = 3;
/// After a failed run, a scheduled domain is retried this soon instead of waiting for its whole interval.
const RETRY_AFTER: TimeDelta = TimeDelta::hours(1);
/// The same after the certificate log has failed. It doubles with each such run in a row, because the log can never
/// answer for some domains.
const LOG_RETRY_AFTER: TimeDelta = TimeDelta::minutes(10);
const MAX_LOG_DOUBLINGS: u64 = 10;
/// Further due domains wait for the next round, a second later.
const MAX_QUEUED_PER_ROUND: u64 = 50;

impl Leased for Entity {
    const ID: Column = Column::Id;
    const EPOCH: Column = Column::Epoch;
    const EXPIRY: Column = Column::LeaseUntil;
    const DURATION: TimeDelta = TimeDelta::seconds(30);
}

/// A run that this worker has claimed.
pub(crate) struct RunJob {
    pub(super) lease: Lease<Entity>,
    pub(super) run: Model,
    pub(super) domain: domain::Model,
}

pub(crate) struct RunQueue;

impl Queue for RunQueue {
    type Job = RunJob;

    fn name(&self) -> &'static str {
        "domain runs"
    }

    /// Claims the run that has waited longest, preferring organisations with no run in progress. A domain has only one
    /// run in progress at a time.
    async fn claim(&mut self, platform: &Platform) -> Result<Option<RunJob>> {
        let now = platform.now();
        let busy = |column| {
            Entity::find(AllTenants)
                .filter(Column::LeaseUntil.gt(now))
                .select_only()
                .column(column)
                .into_query()
        };
        let is_free =
            Column::LeaseUntil.lte(now).and(Column::DomainId.not_in_subquery(busy(Column::DomainId)));
        let next = Entity::find(AllTenants)
            .filter(is_free.clone())
            .filter(Column::OrgId.not_in_subquery(jobs::at_limit(busy(Column::OrgId), MAX_RUNS_PER_ORG)))
            .order_by_asc(Column::OrgId.in_subquery(busy(Column::OrgId)))
            .order_by_asc(Column::Id);
        let Some(next) = next.one(platform.db.read()).await? else { return Ok(None) };

        let txn = platform.db.begin().await?;
        // The lock keeps two workers from claiming two runs of one domain.
        let domain =
            domain::Entity::find_by_id(next.org_id, next.domain_id).lock_exclusive().one(&txn).await?;
        let Some(domain) = domain else { return Ok(None) };
        let start = Entity::update_many(Within(next.org_id))
            .col_expr(Column::Status, RunStatus::Running.into())
            .col_expr(Column::Attempts, Expr::col(Column::Attempts).add(1))
            .col_expr(Column::StartedAt, next.started_at.unwrap_or(now).into())
            .col_expr(Column::Hosts, 0.into())
            .filter(is_free);
        let claimed = Lease::claim(platform, &txn, next.id, start).await?;
        txn.commit().await?;
        Ok(claimed.map(|(lease, run)| RunJob { lease, run, domain }))
    }

    /// At shutdown the run is released, which does not count as an attempt. Its stored results are kept.
    async fn run(platform: &Platform, job: RunJob) -> Result<()> {
        if job.run.attempts > MAX_ATTEMPTS {
            let reason = format!("The run's worker stopped unexpectedly {MAX_ATTEMPTS} times.");
            return job.end(RunStatus::Failed, Some(reason), &[]).await;
        }
        let refresh = Box::pin(job.lease.while_held(refresh::run(&job)));
        match platform.shutdown.run_until_cancelled(refresh).await {
            Some(outcome) => outcome.map(drop),
            None => {
                let refund = Entity::update_many(Within(job.run.org_id))
                    .col_expr(Column::Attempts, (job.run.attempts - 1).into());
                job.lease.release(refund).await
            }
        }
    }
}

/// Runs due jobs without a worker. Returns when every due run has ended or been claimed by another process.
pub async fn run_due(platform: &Platform) -> Result<()> {
    queue_scheduled(platform).await?;
    jobs::run_due(platform, RunQueue, 1).await
}

/// Queues a run for each domain whose schedule is due.
pub(crate) async fn queue_scheduled(platform: &Platform) -> Result<()> {
    let plans = Plan::ALL.iter().filter(|plan| platform.plans.includes(**plan, Feature::AttackSurface));
    let entitled = organisation::Entity::find().filter(organisation::Column::Plan.is_in(plans.copied()));
    let due = domain::Entity::find(AllTenants).filter(domain::Column::NextRunAt.lte(platform.now())).filter(
        domain::Column::OrgId
            .in_subquery(entitled.select_only().column(organisation::Column::Id).into_query()),
    );
    for seen in due.clone().limit(MAX_QUEUED_PER_ROUND).all(platform.db.read()).await? {
        let txn = platform.db.begin().await?;
        if let Some(domain) =
            due.clone().filter(domain::Column::Id.eq(seen.id)).lock_exclusive().one(&txn).await?
        {
            runs::queue(platform, &txn, &domain, "Schedule".to_owned()).await?;
        }
        txn.commit().await?;
    }
    Ok(())
}

impl RunJob {
    /// Begins a transaction and applies `progress` to the run's row. Fails if this worker has lost the lease.
    pub(super) async fn write(&self, progress: UpdateMany<Entity>) -> Result<Transaction> {
        let txn = self.lease.platform.db.begin().await?;
        // Lock the domain first. All writers of a domain and its runs use this order, which prevents deadlocks.
        domain::Entity::find_by_id(self.domain.org_id, self.domain.id).lock_exclusive().one(&txn).await?;
        match progress.filter(self.lease.fence()).exec(&txn).await?.rows_affected {
            0 => Err(Error::NotFound("run")),
            _ => Ok(txn),
        }
    }

    pub(super) async fn end(
        &self,
        status: RunStatus,
        reason: Option<String>,
        sources: &[SourceReport],
    ) -> Result<()> {
        let ending = Entity::update_many(Within(self.run.org_id))
            .col_expr(Column::Status, status.into())
            .col_expr(Column::Reason, reason.into())
            .col_expr(Column::Sources, Json(sources.to_vec()).into())
            .col_expr(Column::FinishedAt, self.lease.platform.now().into())
            .col_expr(Column::LeaseUntil, None::<DateTime<Utc>>.into());
        let txn = self.write(ending).await?;
        let own = domain::Entity::update_many(Within(self.domain.org_id))
            .filter(domain::Column::Id.eq(self.domain.id));
        if let Some(wait) = self.retry_delay(&txn, status, sources).await? {
            let soon = self.lease.platform.now() + wait;
            let retry = own.clone().filter(domain::Column::NextRunAt.gt(soon));
            retry.col_expr(domain::Column::NextRunAt, soon.into()).exec(&txn).await?;
        }
        if status != RunStatus::Failed {
            own.col_expr(domain::Column::HasBaseline, true.into()).exec(&txn).await?;
        }
        events::release(&self.lease.platform, &txn, self.run.org_id, self.run.id).await?;
        Ok(txn.commit().await?)
    }

    /// How soon a scheduled domain runs again after a run that ended like this, if that is sooner than usual.
    async fn retry_delay(
        &self,
        txn: &Transaction,
        status: RunStatus,
        sources: &[SourceReport],
    ) -> Result<Option<TimeDelta>> {
        if status == RunStatus::Failed {
            return Ok(Some(RETRY_AFTER));
        }
        if !lacks_log(sources) {
            return Ok(None);
        }
        let earlier = Entity::find(Within(self.run.org_id))
            .filter(Column::DomainId.eq(self.domain.id))
            .filter(Column::Id.lt(self.run.id));
        let earlier = earlier.order_by_desc(Column::Id).limit(MAX_LOG_DOUBLINGS).all(txn).await?;
        let failures = earlier.iter().take_while(|run| lacks_log(&run.sources)).count();
        Ok(Some(LOG_RETRY_AFTER * (1 << failures)))
    }
}

fn lacks_log(sources: &[SourceReport]) -> bool {
    sources.iter().any(|it| it.source == CERTIFICATE_LOG && it.status == SourceStatus::Failed)
}
