//! What mutations take.

use async_graphql::InputObject;
use parapet_platform::{gate::GateRequest, orgs::keys::NewApiKey, scans::ScanRequest};

use super::{Depth, FailOn, Scope, TargetAuthInput, each};

/// A scan to run.
#[derive(InputObject)]
pub struct StartScanInput {
    /// The URL to scan. Its origin and path are the scope.
    target: String,
    /// `STANDARD` unless given.
    depth: Option<Depth>,
    auth: Option<TargetAuthInput>,
    /// Up to four further users, whose access is compared with that of `auth`.
    other_users: Option<Vec<TargetAuthInput>>,
}

impl From<StartScanInput> for ScanRequest {
    fn from(input: StartScanInput) -> Self {
        Self {
            target: input.target,
            depth: input.depth.map(Into::into),
            auth: input.auth.map(Into::into),
            other_users: input.other_users.map(each),
        }
    }
}

/// A scan to run and judge.
#[derive(InputObject)]
pub struct RunGateInput {
    /// The URL to scan. Needed unless the playbook or the description names one.
    target: Option<String>,
    /// `STANDARD` unless given.
    depth: Option<Depth>,
    auth: Option<TargetAuthInput>,
    /// `HIGH` unless given.
    fail_on: Option<FailOn>,
    /// `false` answers at once, and `gateResult` gives the verdict later.
    wait: Option<bool>,
    /// Up to four further users, whose access is compared with that of `auth`.
    other_users: Option<Vec<TargetAuthInput>>,
    /// A playbook's id or name, from which omitted fields come.
    playbook: Option<String>,
    spec_url: Option<String>,
}

impl From<RunGateInput> for GateRequest {
    fn from(input: RunGateInput) -> Self {
        Self {
            target: input.target,
            depth: input.depth.map(Into::into),
            auth: input.auth.map(Into::into),
            fail_on: input.fail_on.map(Into::into),
            wait: input.wait,
            other_users: input.other_users.map(each),
            playbook: input.playbook,
            spec_url: input.spec_url,
        }
    }
}

/// An API key to create.
#[derive(InputObject)]
pub struct CreateApiKeyInput {
    /// What the key is for.
    name: String,
    scopes: Vec<Scope>,
    /// When it stops working: an RFC 3339 time, or a date that holds to its end (UTC). Never, unless given.
    expires_at: Option<String>,
}

impl From<CreateApiKeyInput> for NewApiKey {
    fn from(input: CreateApiKeyInput) -> Self {
        Self { name: input.name, scopes: each(input.scopes), expires_at: input.expires_at }
    }
}
