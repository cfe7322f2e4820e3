//! Scans as durable jobs.
//!
//! The scan row is the record of a job. The queue only calls workers, once for each scan, and may lose or repeat
//! a call: a worker chooses and claims a row before it runs anything, and the sweeper calls again for what has gone quiet.

mod cleanup;
mod journal;
mod lease;
mod queue;
mod recorder;
mod run;
mod sweeper;
mod turns;
mod worker;

use chrono::TimeDelta;
use uuid::Uuid;

pub use self::sweeper::{sweep, tidy};
pub(crate) use self::{lease::early_ending, queue::Queue, turns::unfinished};
use crate::{Platform, store::Topic};

/// How long a queued scan waits before its id is taken for lost and enqueued again.
pub(crate) const QUEUE_PATIENCE: TimeDelta = TimeDelta::seconds(20);

/// Runs up to `concurrency` scans at a time, and the sweeper, until the platform shuts down.
pub async fn work(platform: Platform, concurrency: usize) {
    let worker = worker::Worker::new(platform.clone(), concurrency);
    tokio::join!(platform.queue.consume(&worker), sweeper::keep_sweeping(&platform));
    worker.until_idle().await;
}

/// The scan is already stored, so a failure here only delays it until the next sweep.
pub(crate) async fn enqueue(platform: &Platform, scan_id: Uuid) {
    match platform.queue.push(scan_id).await {
        Ok(()) => platform.wakeups.wake(Topic::Queue),
        Err(cause) => tracing::warn!(%scan_id, %cause, "a scan was not enqueued, and waits for the sweeper"),
    }
}
