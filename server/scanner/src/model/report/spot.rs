//! Where a vulnerability was found, exactly enough to go back there and to say whether another scan did.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::model::{CoverageEntry, CoverageStatus, Endpoint, Phase, Secrets, shape};

/// The check and the request behind a finding. It holds no credential.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Spot {
    pub(crate) check: String,
    pub(crate) subject: Subject,
    /// What a later scan must have had before its eyes: one of [`crate::Outcome::sights`].
    pub(crate) sight: String,
    /// Whether it took an experiment that only a full scan runs.
    #[serde(default)]
    pub(crate) is_deep: bool,
}

/// What a check was looking at.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Subject {
    /// An ordinary response, to a read or else to a step of the login.
    Answer {
        url: Url,
        is_read: bool,
    },
    Directory(Url),
    /// With its one input, where the check varies one.
    Endpoint(Box<Endpoint>),
}

impl Subject {
    pub fn without_secrets(&self, secrets: &Secrets) -> Self {
        let masked = |url: &Url| Endpoint::new(url.clone()).without_secrets(secrets).url;
        match self {
            Self::Answer { url, is_read } => Self::Answer { url: masked(url), is_read: *is_read },
            Self::Directory(url) => Self::Directory(masked(url)),
            Self::Endpoint(endpoint) => Self::Endpoint(endpoint.without_secrets(secrets).into()),
        }
    }
}

/// The endpoint under which the ledger has a finding. Without a spot, its own address stands in.
pub fn ledger_endpoint(spot: Option<&Spot>, method: &str, url: &str) -> String {
    match spot.map(|spot| &spot.subject) {
        Some(Subject::Answer { url, .. } | Subject::Directory(url)) => shape::label("GET", url),
        Some(Subject::Endpoint(endpoint)) => endpoint.label(),
        None => Url::parse(url).map_or_else(|_| format!("{method} {url}"), |url| shape::label(method, &url)),
    }
}

/// The lines of a ledger that reached a verdict, and what the scan was looking at when they did.
#[derive(Debug, Default)]
pub struct Reached {
    lines: HashSet<(String, Option<String>, String)>,
    checks_by_origin: HashSet<(String, String)>,
    sights: HashSet<String>,
}

impl Reached {
    pub fn new(ledger: Vec<CoverageEntry>, sights: Vec<String>) -> Self {
        let mut reached = Self { sights: sights.into_iter().collect(), ..Self::default() };
        for entry in ledger.into_iter().filter(|entry| entry.status == CoverageStatus::Tested) {
            if let Some(Ok(url)) = entry.endpoint.split_once(' ').map(|(_, url)| Url::parse(url)) {
                reached.checks_by_origin.insert((url.origin().ascii_serialization(), entry.check.clone()));
            }
            reached.lines.insert((entry.endpoint, entry.input, entry.check));
        }
        reached
    }

    /// The origins on which something was tested.
    pub fn origins(&self) -> HashSet<&str> {
        self.checks_by_origin.iter().map(|(origin, _)| origin.as_str()).collect()
    }

    /// Whether the scan put this spot to its check, and so would have seen the vulnerability.
    pub fn covers(&self, Spot { check, subject, sight, .. }: &Spot) -> bool {
        // The ledger names URL shapes, and a sibling page or a maintenance notice is tested as readily.
        if !self.sights.contains(sight) {
            return false;
        }
        let has = |endpoint, input, check: &str| self.lines.contains(&(endpoint, input, check.to_owned()));
        match subject {
            // A check that only reads has one line for a whole origin, so the page must have been read too.
            Subject::Answer { url, is_read } => {
                self.checks_by_origin.contains(&(url.origin().ascii_serialization(), check.clone()))
                    && (!is_read
                        || [Phase::Crawl, Phase::Api]
                            .iter()
                            .any(|by| has(shape::label("GET", url), None, by.as_str())))
            }
            Subject::Directory(url) => has(shape::label("GET", url), None, check),
            Subject::Endpoint(endpoint) => {
                has(endpoint.label(), endpoint.inputs.first().map(|input| input.label()), check)
            }
        }
    }
}
