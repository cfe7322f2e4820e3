//! What a scan produces: events, findings, and an assessment of them.

mod access;
mod chains;
mod checkpoint;
mod coverage;
mod discoveries;
mod event;
mod finding;
mod history;
mod inventory;
mod journal;
mod outline;
mod reach;
mod recheck;
mod risk;
mod spot;
mod tally;

pub use access::{AccessCell, AccessMatrix, AccessOutcome, AccessRow, AccessVerdict};
pub use chains::{AttackChain, CHAIN_RULES, Chain, ChainRule, ChainStep, Effort, Link, chains_among};
pub use checkpoint::Checkpoint;
pub(crate) use checkpoint::Record;
pub use coverage::{
    CoverageEntry, CoverageStatus, CoverageSummary, LeftAlone, UntestedCause, UntestedInputs,
};
pub use discoveries::Discoveries;
pub use event::{Ending, Event, Outcome, PhaseUpdate, ToolState};
pub use finding::{Confidence, Evidence, Exchange, ExchangeRole, Finding, Severity};
pub use history::{Additions, EarlierFinding, SiteModel};
pub(crate) use inventory::Inventory;
pub use journal::{JournalEntry, JournalRecord, JournalStore, JournalSummary, WriteKind, WriteState};
pub(crate) use outline::Outline;
pub(crate) use reach::route_of;
pub use reach::{ReachDoubt, ScanReach};
pub(crate) use recheck::Look;
pub use recheck::{OpenFinding, Recheck};
pub use risk::{Assessment, Risk, SeverityCounts, assess};
pub use spot::{Reached, Spot, ledger_endpoint};
pub(crate) use spot::{SpotControl, Subject, line_key, sight};
pub(crate) use tally::Tally;
