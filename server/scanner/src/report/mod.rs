//! What a scan produces: events, findings, and an assessment of them.

mod chains;
mod event;
mod finding;
mod risk;

pub use chains::{AttackChain, ChainStep};
pub use event::{
    CoverageEntry, CoverageStatus, CoverageSummary, Ending, Event, Outcome, PhaseUpdate, ToolState,
};
pub use finding::{Confidence, Evidence, Exchange, ExchangeRole, Finding, Severity};
pub use risk::{Assessment, SeverityCounts, assess};
