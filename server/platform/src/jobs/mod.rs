//! Scans as durable jobs.
//!
//! The scan row is the record of a job. The queue carries only ids, and may lose or repeat one: a worker
//! must claim the row before it runs anything, and the sweeper enqueues again whatever has gone quiet.

mod lease;
mod queue;
mod recorder;
mod run;
mod sweeper;

use chrono::TimeDelta;
use uuid::Uuid;

pub(crate) use self::queue::Queue;
pub use self::sweeper::sweep;
use crate::{Platform, store::Topic};

/// How long a queued scan waits before its id is taken for lost and enqueued again.
pub(crate) const QUEUE_PATIENCE: TimeDelta = TimeDelta::seconds(20);

/// Runs up to `concurrency` scans at a time, and the sweeper, until the platform shuts down.
pub async fn work(platform: Platform, concurrency: usize) {
    tokio::join!(platform.queue.consume(&platform, concurrency), sweeper::keep_sweeping(&platform));
}

/// The scan is already stored, so a failure here only delays it until the next sweep.
pub(crate) async fn enqueue(platform: &Platform, scan_id: Uuid) {
    match platform.queue.push(scan_id).await {
        Ok(()) => platform.wakeups.wake(Topic::Queue),
        Err(cause) => tracing::warn!(%scan_id, %cause, "a scan was not enqueued, and waits for the sweeper"),
    }
}
