//! What a scan produces: events, findings, and an assessment of them.

mod access;
mod chains;
mod checkpoint;
mod discoveries;
mod event;
mod finding;
mod journal;
mod risk;
mod spot;

pub use access::{AccessCell, AccessMatrix, AccessOutcome, AccessRow, AccessVerdict};
pub use chains::{AttackChain, CHAIN_RULES, Chain, ChainRule, ChainStep, Effort, Link, chains_among};
pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::Record;
pub use discoveries::Discoveries;
pub use event::{
    CoverageEntry, CoverageStatus, CoverageSummary, Ending, Event, LeftAlone, Outcome, PhaseUpdate, ToolState,
};
pub use finding::{Confidence, Evidence, Exchange, ExchangeRole, Finding, Severity};
pub use journal::{JournalEntry, JournalRecord, JournalStore, JournalSummary, WriteKind, WriteState};
pub use risk::{Assessment, Risk, SeverityCounts, assess};
pub(crate) use spot::Subject;
pub use spot::{Reached, Spot, ledger_endpoint};
