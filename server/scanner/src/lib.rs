//! Parapet's scan engine: a plan in, a stream of events out. It knows no database and no tenants.

mod plan;
mod report;
mod words;

pub use plan::{
    Auth, AuthError, AuthFields, Depth, FormLogin, Limits, Ownership, Phase, Plan, Target, TargetError,
};
pub use report::{
    Assessment, AttackChain, ChainStep, Confidence, CoverageEntry, CoverageStatus, CoverageSummary, Ending,
    Event, Evidence, Exchange, ExchangeRole, Finding, Outcome, PhaseUpdate, Severity, SeverityCounts,
    ToolState, assess,
};
pub use words::UnknownWord;

/// The state of a scan between two phases.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Checkpoint {
    done: Vec<Phase>,
}
