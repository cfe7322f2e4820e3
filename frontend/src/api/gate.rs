//! The CI gate's policy and verdicts.

use cynic::Id;

use super::{
    DateTime, PageInfo, PageVariablesFields,
    account::{Deployment, Permissions},
    playbooks::FailOn,
    scans::Depth,
    schema,
};

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query")]
pub struct GateQuery {
    pub me: Permissions,
    pub deployment: Deployment,
    pub gate_policy: GatePolicy,
}

#[derive(cynic::QueryFragment)]
pub struct GatePolicy {
    pub fail_on: FailOn,
    pub depth: Option<Depth>,
    pub new_only: bool,
    pub allow_out_of_time: bool,
    pub ready_timeout: i32,
    pub playbook: Option<String>,
    pub spec_url: Option<String>,
    pub targets: Vec<TargetPolicy>,
    pub version: String,
}

#[derive(cynic::QueryFragment, Clone, Default)]
pub struct TargetPolicy {
    pub target: String,
    pub fail_on: Option<FailOn>,
    pub depth: Option<Depth>,
    pub new_only: Option<bool>,
    pub allow_out_of_time: Option<bool>,
    pub ready_timeout: Option<i32>,
    pub playbook: Option<String>,
    pub spec_url: Option<String>,
}

#[derive(cynic::InputObject)]
pub struct GatePolicyInput {
    pub fail_on: FailOn,
    pub depth: Option<Depth>,
    pub new_only: bool,
    pub allow_out_of_time: bool,
    pub ready_timeout: i32,
    pub playbook: Option<String>,
    pub spec_url: Option<String>,
    pub targets: Vec<TargetPolicyInput>,
}

#[derive(cynic::InputObject)]
pub struct TargetPolicyInput {
    pub target: String,
    pub fail_on: Option<FailOn>,
    pub depth: Option<Depth>,
    pub new_only: Option<bool>,
    pub allow_out_of_time: Option<bool>,
    pub ready_timeout: Option<i32>,
    pub playbook: Option<String>,
    pub spec_url: Option<String>,
}

#[derive(cynic::QueryVariables)]
pub struct GatePolicyVariables {
    pub input: GatePolicyInput,
    pub if_version: Option<String>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Mutation", variables = "GatePolicyVariables")]
pub struct SetGatePolicy {
    #[arguments(input: $input, ifVersion: $if_version)]
    pub set_gate_policy: GatePolicy,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "PageVariables")]
pub struct VerdictsQuery {
    #[arguments(first: 10, after: $after)]
    pub gate_verdicts: GateResultConnection,
}

#[derive(cynic::QueryFragment)]
pub struct GateResultConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<GateResult>,
}

#[derive(cynic::QueryFragment)]
pub struct GateResult {
    pub verdict: Option<Verdict>,
    pub reason: String,
    pub scan_id: Id,
    pub target: String,
    pub as_target: Option<String>,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub created_at: DateTime,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum Verdict {
    Pass,
    Fail,
}
