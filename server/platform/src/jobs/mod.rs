//! Scans as durable jobs.
//!
//! The scan row is the record of a job. The queue only calls workers, once for each scan, and may lose or repeat
//! a call: a worker chooses and claims a row before it runs anything, and the sweeper calls again for what has gone quiet.

mod cleanup;
mod journal;
mod lease;
mod recorder;
mod run;
mod sweeper;
mod turns;
mod worker;

use std::sync::Arc;

use futures::FutureExt;

pub use self::sweeper::{sweep, tidy};
use crate::{Platform, queue::OnCall};

/// Runs up to `concurrency` scans at a time, and the sweeper, until the platform shuts down.
pub async fn work(platform: Platform, concurrency: usize) {
    let worker = worker::Worker::new(platform.clone(), concurrency);
    let called = worker.clone();
    let on_call = OnCall(Arc::new(move || called.clone().keep_busy().boxed()));
    tokio::join!(platform.queue.consume(&platform, concurrency, on_call), sweeper::keep_sweeping(&platform));
    worker.until_idle().await;
}
