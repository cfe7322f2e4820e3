//! The CI gate: runs a scan, or takes the report of one, and says whether the build may go on.

mod baseline;
mod call;
mod log;
mod policy;
mod run;
mod verdicts;

pub(crate) use self::{
    baseline::remember_known,
    call::{Call, Key, Terms},
    run::by_policy,
    verdicts::{decide, result_of},
};
pub use self::{
    policy::{GatePolicy, MAX_READY_SECONDS, TargetPolicy, policy, set_policy},
    run::{GateRequest, run},
    verdicts::{GateResult, VerdictFilter, history, result},
};
