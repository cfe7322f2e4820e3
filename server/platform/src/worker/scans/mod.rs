//! Scans as jobs: which one runs next, and what becomes of one whose worker is lost.

mod cleanup;
mod journal;
mod lease;
mod recorder;
mod run;

use std::{collections::HashMap, sync::Arc, time::Duration};

use parapet_entity::{
    AllTenants, Tenant, Within, organisation,
    scan::{self, Column},
};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use tracing::Instrument;
use uuid::Uuid;

use self::lease::ScanLease;
use crate::{
    ErrorKind, Platform, Result,
    jobs::Queue,
    scan_records::{ScanStatus, unfinished},
    store::Topic,
};

const REFUND_RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// Serves organisations in rotation, so that one organisation's backlog does not starve the others.
pub(super) struct ScanQueue {
    /// How many of this worker's places are open to an organisation that has a scan running already.
    open_places: usize,
    /// Each running scan holds one reference.
    places: Arc<()>,
    claims: u64,
    /// For each organisation with unfinished scans, the value of `claims` when this process last claimed one of them.
    last_claims: HashMap<Tenant, u64>,
}

impl Queue for ScanQueue {
    type Job = ((ScanLease, scan::Model), Arc<()>);
    const TOPIC: Option<Topic> = Some(Topic::Queue);

    fn name(&self) -> &'static str {
        "scans"
    }

    async fn claim(&mut self, platform: &Platform) -> Result<Option<Self::Job>> {
        while let Some(org) = self.next_organisation(platform).await? {
            let oldest = unfinished(Within(org))
                .filter(Column::Status.eq(ScanStatus::Queued))
                .order_by_asc(Column::CreatedAt)
                .order_by_asc(Column::Id)
                .column(Column::Id)
                .into_tuple::<Uuid>();
            // Another worker may claim the scan first, in which case the loop tries again.
            if let Some(id) = oldest.one(platform.db.read()).await?
                && let Some(job) = Box::pin(ScanLease::claim_queued(platform, id)).await?
            {
                self.claims += 1;
                self.last_claims.insert(org, self.claims);
                return Ok(Some((job, self.places.clone())));
            }
        }
        Ok(None)
    }

    async fn run(platform: &Platform, ((lease, row), _place): Self::Job) -> Result<()> {
        let span = tracing::error_span!("scan", scan_id = %row.id, org_id = row.org_id.number());
        if let Err(cause) = Box::pin(run::run(platform, &lease, row)).instrument(span.clone()).await {
            tracing::warn!(parent: span, %cause, "a scan was interrupted, and resumes when its lease expires");
            if cause.kind() == ErrorKind::Unavailable {
                platform.shutdown.run_until_cancelled(refund_attempt_after_outage(&lease)).await;
            }
        }
        Ok(())
    }
}

impl ScanQueue {
    /// A running scan is never stopped to make room, so a quarter of the places are kept for organisations that have none
    /// running.
    pub fn new(places: usize) -> Self {
        Self {
            open_places: (places * 3 / 4).max(1),
            places: Arc::default(),
            claims: 0,
            last_claims: HashMap::new(),
        }
    }

    /// Picks the organisation that has a queued scan and the fewest running scans across all workers. Ties go to the
    /// organisation that this process served longest ago.
    async fn next_organisation(&mut self, platform: &Platform) -> Result<Option<Tenant>> {
        let counts = unfinished(AllTenants)
            .columns([Column::Status, Column::OrgId])
            .expr(Column::Id.count())
            .group_by(Column::Status)
            .group_by(Column::OrgId)
            .into_tuple::<(ScanStatus, Tenant, i64)>();
        let mut queued = HashMap::new();
        let mut running = HashMap::new();
        for (status, org, count) in counts.all(platform.db.read()).await? {
            let counts = if status == ScanStatus::Queued { &mut queued } else { &mut running };
            counts.insert(org, count);
        }
        self.last_claims.retain(|org, _| queued.contains_key(org) || running.contains_key(org));
        // A newly seen organisation goes behind those that are waiting, but ahead of the one that was served last.
        for org in queued.keys() {
            self.last_claims.entry(*org).or_insert(self.claims.saturating_sub(1));
        }
        let is_nearly_full = Arc::strong_count(&self.places) > self.open_places;
        if is_nearly_full && !queued.is_empty() && has_several_organisations(platform).await? {
            queued.retain(|org, _| !running.contains_key(org));
        }
        Ok(queued.into_keys().min_by_key(|org| (running.get(org), self.last_claims.get(org), *org)))
    }
}

/// Requeues the running scans whose lease has expired, and returns their number. This is a single statement, so any
/// number of processes may call it at once.
pub async fn requeue_lost_scans(platform: &Platform) -> Result<u64> {
    let lost = scan::Entity::update_many(AllTenants)
        .col_expr(Column::Status, ScanStatus::Queued.into())
        .filter(Column::LeaseUntil.lte(platform.now()))
        .filter(Column::Status.eq(ScanStatus::Running));
    let count = lost.exec(platform.db.write()).await?.rows_affected;
    if count > 0 {
        platform.wakeups.wake(Topic::Queue);
    }
    Ok(count)
}

async fn has_several_organisations(platform: &Platform) -> Result<bool> {
    Ok(organisation::Entity::find().limit(2).all(platform.db.read()).await?.len() > 1)
}

async fn refund_attempt_after_outage(lease: &ScanLease) {
    while lease.refund_attempt().await.is_err_and(|error| error.kind() == ErrorKind::Unavailable) {
        tokio::time::sleep(REFUND_RETRY_INTERVAL).await;
    }
}
