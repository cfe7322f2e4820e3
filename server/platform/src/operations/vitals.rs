//! The health and metrics of this process and its stores.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use chrono::{DateTime, Utc};
use parapet_entity::{AllTenants, delivery, scan};
use sea_orm::{ColumnTrait, PaginatorTrait, QueryFilter, QuerySelect};

use crate::{
    Error, Platform, Result,
    scan_records::{self, ScanStatus},
    store::SchemaState,
};

/// Health and metrics requests wait at most this long for the database, so that they respond even if it hangs.
const TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Counters {
    endings: Mutex<BTreeMap<ScanStatus, u64>>,
}

impl Counters {
    pub fn record_scan_end(&self, scan: &scan::Model) {
        tracing::info!(target: "activity", scan_id = %scan.id, org_id = scan.org_id.number(), status = scan.status.as_str(), "scan ended");
        *self.endings.lock().unwrap_or_else(PoisonError::into_inner).entry(scan.status).or_default() += 1;
    }
}

pub struct Vitals {
    /// The backlog of the whole deployment. `None` while the database is unreachable.
    pub backlog: Option<Backlog>,
    /// Whether Redis responds. `None` if Redis is not configured.
    pub redis_is_up: Option<bool>,
    /// The scans that this process has ended, by status.
    pub endings: Vec<(ScanStatus, u64)>,
    pub open_streams: usize,
    pub statements_run: u64,
}

#[derive(Default)]
pub struct Backlog {
    pub queued_scans: i64,
    pub running_scans: i64,
    /// The age of the oldest queued scan.
    pub longest_wait: Duration,
    pub pending_deliveries: u64,
}

/// Checks whether this process can serve requests. The error is the same one that requests are failing with.
pub async fn readiness(platform: &Platform) -> Result<()> {
    if platform.shutdown.is_cancelled() {
        return Err(Error::ShuttingDown);
    }
    let database = async {
        SchemaState::of(platform.db.read()).await.map_err(|_| Error::StoreUnavailable)?;
        platform.db.check_room().await
    };
    let (database, redis) = tokio::join!(tokio::time::timeout(TIMEOUT, database), check_redis(platform));
    database.map_err(|_| Error::StoreUnavailable)??;
    if redis == Some(false) { Err(Error::AuthUnavailable) } else { Ok(()) }
}

pub async fn vitals(platform: &Platform) -> Vitals {
    let (backlog, redis_is_up) =
        tokio::join!(tokio::time::timeout(TIMEOUT, backlog(platform)), check_redis(platform));
    let counted = platform.counters.endings.lock().unwrap_or_else(PoisonError::into_inner);
    let endings = ScanStatus::ALL.iter().filter(|status| status.has_ended());
    Vitals {
        backlog: backlog.ok().and_then(Result::ok),
        redis_is_up,
        endings: endings.map(|status| (*status, counted.get(status).copied().unwrap_or(0))).collect(),
        open_streams: platform.resources.streams.in_use(),
        statements_run: platform.statements_run(),
    }
}

async fn check_redis(platform: &Platform) -> Option<bool> {
    Some(platform.redis.as_ref()?.is_writable().await)
}

async fn backlog(platform: &Platform) -> Result<Backlog> {
    let db = platform.db.read();
    let pending = delivery::Entity::find(AllTenants).filter(delivery::Column::NextAttemptAt.is_not_null());
    let mut backlog = Backlog { pending_deliveries: pending.count(db).await?, ..Backlog::default() };
    let unfinished = scan_records::unfinished(AllTenants)
        .column(scan::Column::Status)
        .exprs([scan::Column::Id.count(), scan::Column::CreatedAt.min()])
        .group_by(scan::Column::Status);
    for (status, count, oldest) in unfinished.into_tuple::<(ScanStatus, i64, DateTime<Utc>)>().all(db).await?
    {
        if status == ScanStatus::Queued {
            backlog.queued_scans = count;
            backlog.longest_wait = (platform.now() - oldest).to_std().unwrap_or_default();
        } else {
            backlog.running_scans = count;
        }
    }
    Ok(backlog)
}
