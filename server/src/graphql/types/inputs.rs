//! What mutations take.

use async_graphql::InputObject;
use parapet_platform::{orgs::keys::NewApiKey, scans::ScanRequest};

use super::{Depth, Scope, TargetAuthInput, Writes, each};

/// A scan to run.
#[derive(InputObject)]
pub struct StartScanInput {
    /// The URL to scan. Its origin and path are the scope.
    target: String,
    /// `STANDARD` unless given.
    depth: Option<Depth>,
    /// Credentials for the target. Unless given, those saved with the target are used; `{}` scans signed out.
    auth: Option<TargetAuthInput>,
    /// Up to four further users, whose access is compared with that of `auth`.
    other_users: Option<Vec<TargetAuthInput>>,
    /// What the scan may write. Unless given, the target's setting, or else `CREATE`. A quick scan writes nothing.
    writes: Option<Writes>,
    /// Up to 100 patterns of all that is scanned, in place of the target's.
    include: Option<Vec<String>>,
    /// Up to 100 patterns of what is never requested or probed, besides the target's, such as `POST /checkout`.
    exclude: Option<Vec<String>>,
    /// Up to 100 values for the parameters of operations, such as `owner=alice`.
    values: Option<Vec<String>>,
}

impl From<StartScanInput> for ScanRequest {
    fn from(input: StartScanInput) -> Self {
        Self {
            target: input.target,
            depth: input.depth.map(Into::into),
            auth: input.auth.map(Into::into),
            other_users: input.other_users.map(each),
            writes: input.writes.map(Into::into),
            include: input.include,
            exclude: input.exclude,
            values: input.values,
        }
    }
}

/// An API key to create.
#[derive(InputObject)]
pub struct CreateApiKeyInput {
    /// What the key is for.
    name: String,
    /// What the key may do. Give at least one.
    scopes: Vec<Scope>,
    /// When it stops working: an RFC 3339 time, or a date that holds to its end (UTC). Never, unless given.
    expires_at: Option<String>,
}

impl From<CreateApiKeyInput> for NewApiKey {
    fn from(input: CreateApiKeyInput) -> Self {
        Self { name: input.name, scopes: each(input.scopes), expires_at: input.expires_at }
    }
}
