//! Counts how much of some work failed, to decide whether the scan can still be called complete.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub tried: usize,
    pub failed: usize,
    pub first_reason: Option<String>,
    pub first_skip: Option<String>,
}
