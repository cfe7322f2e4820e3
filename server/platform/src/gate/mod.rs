//! The CI gate: runs a scan or accepts an uploaded report, and decides whether the build passes.

mod baseline;
mod call;
mod log;
mod policy;
mod run;
mod verdicts;

pub(crate) use self::{
    baseline::remember_known,
    call::{GateCall, GateOptions, RequestKey},
    policy::policy_associated_data,
    run::request_from_policy,
    verdicts::{decide, result_of},
};
pub use self::{
    policy::{GatePolicy, MAX_READY_SECONDS, TargetPolicy, policy, set_policy},
    run::{GateRequest, run},
    verdicts::{GateResult, VerdictFilter, history, result},
};
