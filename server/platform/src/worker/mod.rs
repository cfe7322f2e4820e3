//! What a worker process runs: every job queue, and the periodic maintenance tasks.

mod scans;

use std::time::Duration;

use futures::{TryFutureExt, future::join_all};

pub use self::scans::requeue_lost_scans;
use crate::{
    Platform, Result, asm, auth, callbacks, findings,
    jobs::{self, Periodic},
    operations, reports, schedules, sso, targets, triggers,
};

/// For tasks whose due time users can see. Each round is one indexed query when nothing is due.
const DUE_INTERVAL: Duration = Duration::from_secs(3);
/// Short, because a user who adds a domain is waiting for its first run.
const DOMAIN_INTERVAL: Duration = Duration::from_secs(1);
/// Long enough for findings that become overdue together to be reported in one message.
const OVERDUE_INTERVAL: Duration = Duration::from_secs(60);
/// Nothing waits for these deletions: what has expired is already ignored when it is read.
const PURGE_INTERVAL: Duration = Duration::from_secs(300);

/// Runs up to `concurrent_scans` scans at a time, and all other background work, until the platform shuts down.
pub async fn run(platform: Platform, concurrent_scans: usize) {
    // Each task has its own worker, so that checking a proof on a slow host does not delay requeuing a lost scan.
    let maintenance = maintenance().map(|task| jobs::work(&platform, task, 1));
    tokio::join!(
        jobs::work(&platform, scans::ScanQueue::new(concurrent_scans), concurrent_scans),
        jobs::work(&platform, schedules::FiringQueue, schedules::MAX_CONCURRENT_FIRINGS),
        jobs::work(&platform, triggers::DeliveryQueue, triggers::MAX_CONCURRENT_LANES),
        jobs::work(&platform, asm::RunQueue, asm::MAX_CONCURRENT_RUNS),
        join_all(maintenance),
    );
}

fn maintenance() -> [Periodic; 8] {
    [
        Periodic::new("mailed reports", OVERDUE_INTERVAL, |it| Box::pin(reports::schedules::send_due(it))),
        Periodic::new("lost scans", DUE_INTERVAL, |it| Box::pin(requeue_lost_scans(it).map_ok(drop))),
        Periodic::new("domain schedules", DOMAIN_INTERVAL, |it| Box::pin(asm::queue_scheduled(it))),
        Periodic::new("acceptances", DUE_INTERVAL, |it| Box::pin(findings::expire_acceptances(it))),
        Periodic::new("target proofs", DUE_INTERVAL, |it| Box::pin(targets::recheck(it).map_ok(drop))),
        Periodic::new("SSO proofs", DUE_INTERVAL, |it| Box::pin(sso::recheck(it).map_ok(drop))),
        Periodic::new("overdue findings", OVERDUE_INTERVAL, |it| Box::pin(findings::announce_overdue(it))),
        Periodic::new("purge", PURGE_INTERVAL, |it| Box::pin(purge(it))),
    ]
}

/// Deletes expired records, and records that are older than the operator's retention period.
pub async fn purge(platform: &Platform) -> Result<()> {
    auth::delete_expired_sessions(platform).await?;
    sso::forget_expired(platform).await?;
    callbacks::delete_expired_callbacks(platform).await?;
    triggers::forget_expired(platform).await?;
    findings::imports::forget_expired(platform).await?;
    asm::delete_old_runs(platform).await?;
    operations::delete_old_records(platform).await
}
