//! The state of a scan between two phases, from which another process can carry on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Phase, crawl::Site, record::Record};

/// What a scan has done so far. It holds no credential and no session cookie: a resumed scan signs in again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The phases that will not be repeated, whether they ran or were skipped.
    pub(super) done: Vec<Phase>,
    pub(super) completed: Vec<Phase>,
    pub(super) site: Site,
    pub(super) record: Record,
    /// How much of the time budget is used.
    pub(super) spent: Duration,
    #[serde(default)]
    pub(super) litter: crate::api::Heap,
}
