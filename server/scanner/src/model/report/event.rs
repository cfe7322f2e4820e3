//! What a running scan tells its caller.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Finding;
use crate::model::Checkpoint;

crate::word_enum! {
    /// Where a phase stands.
    pub enum ToolState {
        /// Under way.
        Running = "running",
        /// Ran to its end.
        Completed = "completed",
        /// Did not run.
        Skipped = "skipped",
        /// Stopped early.
        Failed = "failed",
    }
}

crate::word_enum! {
    /// Whether a check was applied to an endpoint or input.
    pub enum CoverageStatus {
        /// The check ran and reached a verdict.
        Tested = "tested",
        /// Left out on purpose.
        Skipped = "skipped",
        /// Tried, without a verdict.
        Failed = "failed",
    }
}

crate::word_enum! {
    /// How a scan ended.
    pub enum Ending {
        /// Everything that was planned was done.
        Completed = "completed",
        /// Part of the application was not tested, so few findings prove little.
        Incomplete = "incomplete",
        /// The scan itself broke, or was not allowed.
        Failed = "failed",
        /// Stopped on request.
        Cancelled = "cancelled",
    }
}

/// One item of a scan's stream.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Phase(PhaseUpdate),
    Finding(Finding),
    /// Ledger entries. They are final once a `Checkpoint` or `Finished` follows.
    Coverage(Vec<CoverageEntry>),
    Checkpoint(Checkpoint),
    /// Always the last event.
    Finished(Outcome),
}

/// The progress of one phase.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PhaseUpdate {
    /// The phase's name.
    pub tool: String,
    /// Where the phase stands.
    pub status: ToolState,
    /// How much of this phase is done, from 0 to 1.
    pub progress: f32,
    /// What it is doing, or how it ended.
    pub message: String,
}

/// A line of the coverage ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CoverageEntry {
    /// A method and a URL shape, such as `GET https://shop.example/product/{id}`.
    pub endpoint: String,
    /// The input, such as `query:q`; absent when the check concerns the whole endpoint.
    pub input: Option<String>,
    /// A check's id, or `crawl` for fetching the endpoint.
    pub check: String,
    /// Whether the check reached a verdict here.
    pub status: CoverageStatus,
    /// Why it was not tested.
    pub reason: Option<String>,
}

/// The ledger's totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CoverageSummary {
    /// Distinct methods and URL shapes found.
    pub endpoints: u32,
    /// Inputs found on them.
    pub inputs: u32,
    /// Ledger entries that reached a verdict.
    pub tested: u32,
    /// Ledger entries left out on purpose.
    pub skipped: u32,
    /// Ledger entries without a verdict.
    pub failed: u32,
    /// Requests sent to the target.
    pub requests: u32,
    /// Links, forms and operations that the write policy kept the scan from using.
    #[serde(default)]
    pub left_alone: LeftAlone,
}

/// How many links, forms and operations were not used, by the setting that would test them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LeftAlone {
    /// They create records: `writes: create` tests them.
    pub create: u32,
    /// They change existing records or settings: `writes: edit` tests them.
    pub edit: u32,
    /// They are actions, such as deleting or paying: `allow_destructive` tests them.
    pub destructive: u32,
}

impl LeftAlone {
    /// The counts as a sentence, unless nothing was left alone.
    pub fn sentence(&self) -> Option<String> {
        let clauses = [
            (self.create, "that create (writes: create tests them)"),
            (self.edit, "that edit (writes: edit tests them)"),
            (self.destructive, "that act, as by deleting or paying (allow_destructive tests them)"),
        ];
        let clauses: Vec<_> = clauses
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, what)| format!("{number} {what}"))
            .collect();
        (!clauses.is_empty())
            .then(|| format!("Links, forms and operations left alone: {}.", clauses.join(", ")))
    }
}

/// How a scan ended, and how much it covered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Outcome {
    /// How the scan ended.
    pub status: Ending,
    /// Why it did not complete.
    pub reason: Option<String>,
    /// The phases that ran to their end.
    pub phases_completed: Vec<String>,
    /// The totals of its coverage ledger, once it has ended.
    pub coverage: CoverageSummary,
    /// Whether the end of its time budget is all that kept it from completing.
    #[serde(default)]
    pub out_of_time: bool,
    /// Who could do what, where the scan had credentials and probed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<crate::model::AccessMatrix>,
    /// Digests of what each check examined soundly, for [`crate::Reached`].
    #[serde(skip)]
    pub sights: Vec<String>,
    /// By fingerprint, what it shows about each of the plan's open findings that it did not see. A fix holds only if
    /// the scan completed.
    #[serde(skip)]
    pub rechecks: std::collections::BTreeMap<String, super::Recheck>,
    #[serde(skip)]
    pub discoveries: Box<crate::model::Discoveries>,
    /// Every write, as the [`crate::JournalStore`] last had it.
    #[serde(skip)]
    pub journal: Vec<crate::model::JournalEntry>,
}
