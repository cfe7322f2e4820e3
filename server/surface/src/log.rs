//! Names from certificate-transparency logs, through crt.sh or a service that answers like it.

use std::{collections::BTreeSet, sync::Mutex, time::Duration};

use chrono::{DateTime, Utc};
use serde::Deserialize;
use tokio::time::Instant;
use url::Url;

use super::{host_name, is_under};
use parapet_scanner::{Bounds, Egress, ReadError, locked, retry_after};

const BOUNDS: Bounds = Bounds { bytes: 32 * 1024 * 1024, in_words: "32 MiB", time: Duration::from_secs(90) };
/// The service allows one address 60 requests a minute.
const GAP: Duration = Duration::from_secs(1);
const TRIES: u32 = 3;
const MAX_WAIT: Duration = Duration::from_secs(30);
/// It stops at 10,000 names without saying so, and counts them before it drops the half that are precertificates.
const MAY_BE_CUT: usize = 4500;

/// The service, with the pace that all runs of this process keep.
#[derive(Debug)]
pub struct CertificateLog {
    url: Url,
    next_turn: Mutex<Option<Instant>>,
}

/// What the log holds for one domain.
#[derive(Debug, Default)]
pub struct Logged {
    pub names: BTreeSet<String>,
    /// Whether there may be more, among the expired certificates at least.
    pub may_be_cut: bool,
}

#[derive(Deserialize)]
struct Entry {
    /// The identities that match, one to a line. E-mail addresses and lookalike domains match too.
    name_value: Option<String>,
    common_name: Option<String>,
}

struct Failure {
    why: String,
    /// `None` if another try is of no use.
    wait: Option<Duration>,
}

impl CertificateLog {
    pub fn new(url: Url) -> Self {
        Self { url, next_turn: Mutex::default() }
    }

    /// Those of expired certificates too, since forgotten names are the ones that dangle. The error is a sentence.
    pub async fn names(&self, egress: &Egress, domain: &str, now: DateTime<Utc>) -> Result<Logged, String> {
        let mut logged = Logged::default();
        for only_current in [false, true] {
            let mut url = self.url.clone();
            url.query_pairs_mut()
                .extend_pairs([
                    ("q", format!("%.{domain}").as_str()),
                    ("output", "json"),
                    ("deduplicate", "Y"),
                ])
                .extend_pairs(only_current.then_some(("exclude", "expired")));
            let entries = self.persist(egress, &url, now).await?;
            let matching = entries.iter().flat_map(|entry| &entry.name_value).flat_map(|names| names.lines());
            logged.may_be_cut |= matching.clone().count() >= MAY_BE_CUT;
            let all = matching.chain(entries.iter().filter_map(|entry| entry.common_name.as_deref()));
            logged.names.extend(all.filter_map(host_name).filter(|name| is_under(name, domain)));
            // What it cuts off can be the newest certificates.
            if !logged.may_be_cut {
                break;
            }
        }
        Ok(logged)
    }

    async fn persist(&self, egress: &Egress, url: &Url, now: DateTime<Utc>) -> Result<Vec<Entry>, String> {
        let mut tries = 1;
        loop {
            match self.ask(egress, url, now).await {
                Ok(entries) => return Ok(entries),
                Err(Failure { wait: Some(wait), .. }) if tries < TRIES => tokio::time::sleep(wait).await,
                Err(Failure { why, .. }) => return Err(why),
            }
            tries += 1;
        }
    }

    async fn ask(&self, egress: &Egress, url: &Url, now: DateTime<Utc>) -> Result<Vec<Entry>, Failure> {
        let turn = {
            let mut next = locked(&self.next_turn);
            let turn = next.map_or_else(Instant::now, |next| next.max(Instant::now()));
            *next = Some(turn + GAP);
            turn
        };
        tokio::time::sleep_until(turn).await;
        let passing = |why| Failure { why, wait: Some(Duration::ZERO) };
        let request = hyper::Request::get(url.as_str()).header("accept", "application/json").body(Vec::new());
        let request = request.map_err(|error| passing(error.to_string()))?;
        let answer = egress.call_within(&BOUNDS, request, now).await.map_err(|error| match error {
            ReadError::Unreachable(_) => passing(error.to_string()),
            _ => Failure { why: error.to_string(), wait: None },
        })?;
        // Under load it also answers 404, for domains that have certificates.
        if !answer.status().is_success() {
            let asked =
                answer.headers().get("retry-after").and_then(|it| retry_after(it.to_str().ok()?, now));
            let wait = Some(asked.unwrap_or_default()).filter(|wait| *wait <= MAX_WAIT);
            return Err(Failure { why: format!("It answered {}.", answer.status()), wait });
        }
        // When its database fails, it answers 200 with a page, or with the start of the list.
        serde_json::from_slice(answer.body())
            .map_err(|_| passing("Its answer is not a whole list of certificates.".to_owned()))
    }
}
