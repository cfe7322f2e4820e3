//! The state of a scan between two phases, from which another process can carry on.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{AccessMatrix, CoverageEntry, CoverageSummary, Discoveries, Inventory, Look, Recheck, Tally};
use crate::model::{Phase, Site};

/// What a scan has done so far. It holds no credential and no session cookie: a resumed scan signs in again. Its journal is stored apart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The phases that will not be repeated, whether they ran or were skipped.
    pub(crate) done: Vec<Phase>,
    pub(crate) completed: Vec<Phase>,
    pub(crate) site: Site,
    pub(crate) record: Record,
    /// How much of the time budget is used.
    pub(crate) spent: Duration,
}

impl Checkpoint {
    /// For a scan that ends here: its totals, and a line with this reason for all that it had still to test.
    pub fn coverage(&self, reason: &str) -> (CoverageSummary, Vec<CoverageEntry>) {
        let mut summary = self.record.summary.clone();
        let lines = self.record.inventory.close(&mut summary, reason);
        (summary, lines)
    }
}

/// What has been reported so far. It is part of a checkpoint.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub fingerprints: BTreeSet<String>,
    /// The checks that already have their one ledger entry for an origin.
    pub observed: BTreeSet<String>,
    /// What has been counted as left alone.
    #[serde(default)]
    pub left_alone: BTreeSet<String>,
    pub summary: CoverageSummary,
    pub inventory: Inventory,
    /// The verdicts on inputs, and those of the checks that vary a whole request.
    #[serde(default)]
    pub input_verdicts: Tally,
    #[serde(default)]
    pub endpoint_verdicts: Tally,
    /// The first GraphQL endpoint that a page, a script or a check has met.
    #[serde(default)]
    pub graphql_url: Option<url::Url>,
    /// The keys of the endpoints that were probed during the crawl.
    #[serde(default)]
    pub probed: BTreeSet<String>,
    /// The checks that have reached a verdict somewhere.
    pub checks_run: BTreeSet<String>,
    /// Whether a page has been seen to change because of the credentials.
    pub credentials_matter: bool,
    pub sights: BTreeSet<String>,
    /// What the checks met at the places of open findings.
    #[serde(default)]
    pub looks: BTreeMap<String, Look>,
    /// By fingerprint. They are made after the last checkpoint.
    #[serde(skip)]
    pub rechecks: BTreeMap<String, Recheck>,
    /// The reasons for which the scan will be incomplete.
    pub gaps: Vec<String>,
    #[serde(default)]
    pub access: Option<AccessMatrix>,
    #[serde(default)]
    pub discoveries: Discoveries,
}
