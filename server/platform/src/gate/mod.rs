//! The CI gate: runs a scan, or takes the report of one, and says whether the build may go on.

mod baseline;
mod call;
mod judge;
mod log;
mod policy;
mod run;
mod upload;
mod verdicts;

pub(crate) use self::{baseline::remember_known, call::Call, verdicts::decide};
pub use self::{
    judge::{Blocker, Ended, FailOn, Judgement, Rules, Verdict},
    policy::{GatePolicy, MAX_READY_SECONDS, TargetPolicy, policy, set_policy},
    run::{GateRequest, run},
    upload::{GateUpload, upload},
    verdicts::{GateResult, VerdictFilter, history, result},
};
