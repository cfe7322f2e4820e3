//! Names from certificate-transparency logs, through crt.sh or a compatible service.

use std::{collections::BTreeSet, sync::Mutex, time::Duration};

use chrono::{DateTime, Utc};
use serde::Deserialize;
use tokio::time::Instant;
use url::Url;

use super::{host_name, is_under};
use parapet_scanner::{Egress, ReadError, ResponseLimits, egress::SharedPace, locked, retry_after};

const BOUNDS: ResponseLimits =
    ResponseLimits { bytes: 32 * 1024 * 1024, in_words: "32 MiB", time: Duration::from_secs(90) };
const MAX_ATTEMPTS: u32 = 3;
/// The service counts requests by the minute, so it may ask for a wait that long.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// crt.sh silently truncates at 10,000 names, counted before it drops the half that are precertificates. A list of this
/// size may therefore be incomplete.
const TRUNCATION_THRESHOLD: usize = 4500;

/// A client for the service. All runs share its rate limit.
#[derive(Debug)]
pub struct CertificateLog {
    url: Url,
    gap: Duration,
    next_request_at: Mutex<Option<Instant>>,
    /// Coordinates with other processes, in place of `next_request_at`.
    others: Option<Box<dyn SharedPace>>,
}

/// What the log holds for one domain.
#[derive(Debug, Default)]
pub struct LoggedNames {
    pub names: BTreeSet<String>,
    /// Whether the list may be truncated, at least for expired certificates.
    pub may_be_truncated: bool,
}

#[derive(Deserialize)]
struct Entry {
    /// The identities that match, one to a line. E-mail addresses and lookalike domains match too.
    name_value: Option<String>,
    common_name: Option<String>,
}

struct Failure {
    why: String,
    /// How long to wait before a retry. `None` if a retry would not help.
    wait: Option<Duration>,
}

impl CertificateLog {
    /// `gap` is the time between two requests.
    pub fn new(url: Url, gap: Duration, others: Option<Box<dyn SharedPace>>) -> Self {
        Self { url, gap, next_request_at: Mutex::default(), others }
    }

    /// The names under `domain`, including those of expired certificates, since forgotten names are the ones that
    /// dangle. The error is a sentence for the user.
    pub async fn names(
        &self,
        egress: &Egress,
        domain: &str,
        now: DateTime<Utc>,
    ) -> Result<LoggedNames, String> {
        let mut logged = LoggedNames::default();
        for only_current in [false, true] {
            let mut url = self.url.clone();
            url.query_pairs_mut()
                .extend_pairs([
                    ("q", format!("%.{domain}").as_str()),
                    ("output", "json"),
                    ("deduplicate", "Y"),
                ])
                .extend_pairs(only_current.then_some(("exclude", "expired")));
            let entries = self.fetch_with_retries(egress, &url, now).await?;
            let matching = entries.iter().flat_map(|entry| &entry.name_value).flat_map(|names| names.lines());
            logged.may_be_truncated |= matching.clone().count() >= TRUNCATION_THRESHOLD;
            let all = matching.chain(entries.iter().filter_map(|entry| entry.common_name.as_deref()));
            logged.names.extend(all.filter_map(host_name).filter(|name| is_under(name, domain)));
            // Truncation can drop the newest certificates, so a long list is requested again without expired ones.
            if !logged.may_be_truncated {
                break;
            }
        }
        Ok(logged)
    }

    async fn fetch_with_retries(
        &self,
        egress: &Egress,
        url: &Url,
        now: DateTime<Utc>,
    ) -> Result<Vec<Entry>, String> {
        let mut attempts = 1;
        loop {
            match self.fetch(egress, url, now).await {
                Ok(entries) => return Ok(entries),
                Err(Failure { wait: Some(wait), .. }) if attempts < MAX_ATTEMPTS => {
                    tokio::time::sleep(wait).await
                }
                Err(Failure { why, .. }) => return Err(why),
            }
            attempts += 1;
        }
    }

    async fn wait_for_turn(&self) {
        if let Some(others) = &self.others {
            return tokio::time::sleep(others.book(self.url.as_str(), self.gap).await).await;
        }
        let send_at = {
            let mut next = locked(&self.next_request_at);
            let send_at = next.map_or_else(Instant::now, |next| next.max(Instant::now()));
            *next = Some(send_at + self.gap);
            send_at
        };
        tokio::time::sleep_until(send_at).await;
    }

    async fn fetch(&self, egress: &Egress, url: &Url, now: DateTime<Utc>) -> Result<Vec<Entry>, Failure> {
        self.wait_for_turn().await;
        let retryable = |why| Failure { why, wait: Some(Duration::ZERO) };
        let request = hyper::Request::get(url.as_str()).header("accept", "application/json").body(Vec::new());
        let request = request.map_err(|error| retryable(error.to_string()))?;
        let response = egress.call_within(&BOUNDS, request, now).await.map_err(|error| match error {
            ReadError::Unreachable(_) => retryable(error.to_string()),
            _ => Failure { why: error.to_string(), wait: None },
        })?;
        // Under load, crt.sh returns 404 even for domains that have certificates, so every error status is retried.
        if !response.status().is_success() {
            let requested =
                response.headers().get("retry-after").and_then(|it| retry_after(it.to_str().ok()?, now));
            let wait = Some(requested.unwrap_or_default()).filter(|wait| *wait <= MAX_WAIT);
            return Err(Failure { why: format!("It returned {}.", response.status()), wait });
        }
        // When its database fails, crt.sh returns 200 with an HTML page or a partial list.
        serde_json::from_slice(response.body())
            .map_err(|_| retryable("Its response is not a complete list of certificates.".to_owned()))
    }
}
