//! Watches how the target is holding up, and holds the switch that stops a scan early.

use std::sync::{
    Mutex, OnceLock,
    atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
};

use reqwest::StatusCode;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{Client, SendError};
use crate::{
    locked,
    model::{Ending, Identity, Request, Response},
};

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
pub(super) struct Health {
    halt: OnceLock<Halt>,
    halted: CancellationToken,
    /// What the scan wrote is undone even after it has halted.
    is_cleaning_up: AtomicBool,
    failures: AtomicU32,
    /// Whether a request has failed since this was last asked, before a write.
    pub has_seen_error: AtomicBool,
    /// The first page, and how it answered when the scan began.
    first_page: Mutex<Option<(Url, StatusCode)>>,
}

impl Client {
    /// Stops the scan. The first reason given is the one reported.
    pub fn halt(&self, halt: Halt) {
        let _ = self.health.halt.set(halt);
        self.health.halted.cancel();
    }

    pub fn halt_reason(&self) -> Option<Halt> {
        self.health.halt.get().cloned()
    }

    pub fn begin_cleanup(&self) {
        self.health.is_cleaning_up.store(true, Relaxed);
    }

    pub(super) fn is_halted(&self) -> bool {
        self.health.halt.get().is_some() && !self.health.is_cleaning_up.load(Relaxed)
    }

    pub async fn halted(&self) {
        self.health.halted.cancelled().await;
    }

    pub fn set_first_page(&self, response: &Response) {
        *locked(&self.health.first_page) = Some((response.url().clone(), response.status));
    }

    pub(super) async fn note(&self, outcome: &Result<Response, SendError>) {
        if matches!(outcome, Err(SendError::Withheld(_))) {
            return;
        }
        if !outcome.as_ref().is_ok_and(|response| !response.status.is_server_error()) {
            self.health.has_seen_error.store(true, Relaxed);
        }
        if outcome.as_ref().is_ok_and(|response| !matches!(response.status.as_u16(), 429 | 502..=504)) {
            self.health.failures.store(0, Relaxed);
        } else if self.health.failures.fetch_add(1, Relaxed) + 1 == FAILURES_BEFORE_DOUBT {
            self.confirm_alive().await;
            self.health.failures.store(0, Relaxed);
        }
    }

    /// Halts the scan if the first page, which worked at the start, no longer does. Returns its URL if it opened as before.
    pub async fn confirm_alive(&self) -> Option<Url> {
        let (url, at_first) = locked(&self.health.first_page).clone()?;
        let request = Request::read(url).by(Identity::User);
        let mut trouble = String::new();
        for attempt in 0..2 {
            tokio::time::sleep(self.limits.back_off * 2 * attempt).await;
            trouble = match self.send_with_retries(&request).await {
                Ok(response) if response.status == at_first => {
                    return at_first.is_success().then_some(request.url);
                }
                Ok(response) if response.status.is_server_error() => {
                    format!("The target went down during the scan: it now answers {}.", response.status)
                }
                Ok(response) if matches!(response.status.as_u16(), 403 | 429) => format!(
                    "The target began to answer {} to everything: a firewall or rate limit is blocking the \
                     scan, or its access was withdrawn.",
                    response.status
                ),
                Ok(_) => return None,
                Err(error) => format!("The target went down during the scan: {error}."),
            };
        }
        self.halt_as_broken(&trouble);
        None
    }
}
