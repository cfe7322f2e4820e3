//! Watches how the target is holding up, and holds the switch that stops a scan early.

use std::sync::{
    Mutex, OnceLock,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use reqwest::StatusCode;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{Client, Identity, Reply, Request, SendError};
use crate::{Ending, locked};

/// After this many failures in a row, the target's first page is asked whether it is still there.
const FAILURES_BEFORE_DOUBT: u32 = 4;

/// A reason to stop before the plan is done.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Halt {
    pub ending: Ending,
    pub reason: String,
}

impl Halt {
    pub fn incomplete(reason: impl Into<String>) -> Self {
        Self { ending: Ending::Incomplete, reason: reason.into() }
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Self { ending: Ending::Failed, reason: reason.into() }
    }
}

#[derive(Default)]
pub(super) struct Watch {
    halt: OnceLock<Halt>,
    halted: CancellationToken,
    failures: AtomicU32,
    /// The first page, and how it answered when the scan began.
    landmark: Mutex<Option<(Url, StatusCode)>>,
}

impl Client {
    /// Stops the scan. The first reason given is the one reported.
    pub fn halt(&self, halt: Halt) {
        let _ = self.watch.halt.set(halt);
        self.watch.halted.cancel();
    }

    pub fn halt_reason(&self) -> Option<Halt> {
        self.watch.halt.get().cloned()
    }

    pub async fn halted(&self) {
        self.watch.halted.cancelled().await;
    }

    pub fn set_landmark(&self, reply: &Reply) {
        *locked(&self.watch.landmark) = Some((reply.url().clone(), reply.status));
    }

    pub(super) async fn note(&self, outcome: &Result<Reply, SendError>) {
        if outcome.as_ref().is_ok_and(|reply| !matches!(reply.status.as_u16(), 429 | 502..=504)) {
            self.watch.failures.store(0, Relaxed);
        } else if self.watch.failures.fetch_add(1, Relaxed) + 1 == FAILURES_BEFORE_DOUBT {
            self.confirm_alive().await;
            self.watch.failures.store(0, Relaxed);
        }
    }

    /// Halts the scan if the first page, which worked at the start, no longer does.
    pub async fn confirm_alive(&self) {
        let Some((url, at_first)) = locked(&self.watch.landmark).clone() else { return };
        let request = Request::read(url).by(Identity::User);
        let mut trouble = String::new();
        for attempt in 0..2 {
            tokio::time::sleep(self.limits.back_off * 2 * attempt).await;
            trouble = match self.persist(&request).await {
                Ok(reply) if reply.status == at_first => return,
                Ok(reply) if reply.status.is_server_error() => {
                    format!("The target went down during the scan: it now answers {}.", reply.status)
                }
                Ok(reply) if matches!(reply.status.as_u16(), 403 | 429) => format!(
                    "The target began to answer {} to everything: a firewall or rate limit is blocking the \
                     scan, or its access was withdrawn.",
                    reply.status
                ),
                Ok(_) => return,
                Err(error) => format!("The target went down during the scan: {error}."),
            };
        }
        self.halt(Halt::incomplete(trouble));
    }
}
