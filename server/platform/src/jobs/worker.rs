//! One process's places for running scans.

use std::{sync::Arc, time::Duration};

use tokio::sync::{Mutex, Semaphore};
use tracing::Instrument;

use super::{lease::Lease, run::run, turns::Turns};
use crate::{ErrorKind, Platform};

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Worker {
    platform: Platform,
    size: usize,
    /// Counted here too, because scans outlive a restart of the apalis worker.
    places: Semaphore,
    /// Held through a claim, so that the next one counts it.
    turns: Mutex<Turns>,
}

impl Worker {
    pub fn new(platform: Platform, size: usize) -> Arc<Self> {
        Arc::new(Self { platform, size, places: Semaphore::new(size), turns: Mutex::default() })
    }

    /// Takes a place, and runs one scan after another in it until none waits.
    pub async fn keep_busy(self: Arc<Self>) {
        let Ok(_place) = self.places.acquire().await else { return };
        while !self.platform.shutdown.is_cancelled() {
            // A failure is logged where it is met, and the sweeper calls again.
            let Ok(Some((lease, row))) = self.turns.lock().await.claim_next(&self.platform).await else {
                return;
            };
            let span = tracing::error_span!("scan", scan_id = %row.id, org_id = row.org_id);
            if let Err(cause) = Box::pin(run(&self.platform, lease, row)).instrument(span.clone()).await {
                tracing::warn!(parent: span, %cause, "a scan was interrupted, and waits for the sweeper");
                if cause.kind() == ErrorKind::Unavailable {
                    self.platform.shutdown.run_until_cancelled(refund_attempt_after_outage(lease)).await;
                }
                return;
            }
        }
    }

    pub async fn until_idle(&self) {
        let _all = self.places.acquire_many(self.size.try_into().unwrap_or(u32::MAX)).await;
    }
}

async fn refund_attempt_after_outage(lease: Lease<'_>) {
    while lease.refund_attempt().await.is_err_and(|error| error.kind() == ErrorKind::Unavailable) {
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}
