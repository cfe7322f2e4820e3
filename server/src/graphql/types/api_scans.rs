//! Descriptions, and what a scan would make of one.

use async_graphql::{Enum, InputObject, SimpleObject};
use parapet_platform::api_scans::ApiScanRequest;

use super::{Depth, TargetAuthInput, Writes, each};

/// What a scan does with an operation.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::Treatment")]
pub enum Treatment {
    /// It is called, and its inputs are probed unless the scan is quick.
    Call,
    /// It is called only on objects that the scan creates.
    OwnObjects,
    /// It is not called.
    LeaveAlone,
    /// Its description is broken.
    Broken,
}

/// A description to preview or scan. Give `spec` or `specUrl`.
#[derive(InputObject)]
pub struct ApiScanInput {
    /// Its text, of up to 20 MiB. Pass it as a variable.
    #[graphql(secret)]
    spec: Option<String>,
    /// The address of a description, or of a GraphQL endpoint.
    spec_url: Option<String>,
    /// In place of the description's servers.
    target: Option<String>,
    /// How far the scan goes. `STANDARD` unless given.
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
    /// Also call operations that change or delete what the scan did not create.
    allow_destructive: Option<bool>,
}

impl From<ApiScanInput> for ApiScanRequest {
    fn from(input: ApiScanInput) -> Self {
        Self {
            spec: input.spec,
            spec_url: input.spec_url,
            target: input.target,
            depth: input.depth.map(Into::into),
            auth: input.auth.map(Into::into),
            other_users: input.other_users.map(each),
            writes: input.writes.map(Into::into),
            include: input.include,
            exclude: input.exclude,
            values: input.values,
            allow_destructive: input.allow_destructive,
        }
    }
}

/// The operations of a description, and what a scan would do with each.
#[derive(SimpleObject)]
pub struct ApiPreview {
    /// The name that the description gives the API.
    title: String,
    /// Such as `OpenAPI 3.1.0`, `Swagger 2.0`, `HAR` or `GraphQL`.
    format: String,
    /// Null if the description names no host: a scan then needs a target.
    target: Option<String>,
    /// Each operation, with what a scan would do with it.
    operations: Vec<OperationPreview>,
}

impl From<parapet_scanner::Preview> for ApiPreview {
    fn from(it: parapet_scanner::Preview) -> Self {
        Self { title: it.title, format: it.format, target: it.target, operations: each(it.operations) }
    }
}

/// One operation.
#[derive(SimpleObject)]
pub struct OperationPreview {
    /// Its HTTP method.
    method: String,
    /// Its path as the description has it; for GraphQL, the field.
    path: String,
    /// Its address, with sample values. A scan replaces ids with those of real objects.
    url: String,
    /// The `operationId` that the description gives it, if any.
    operation_id: Option<String>,
    /// What the description says that it does, if anything.
    summary: Option<String>,
    /// Whether the description says that it needs credentials.
    needs_credentials: bool,
    /// The parameters of its path that have no given value and that no list or creation seems to supply.
    missing_values: Vec<String>,
    /// What a scan would do with it.
    treatment: Treatment,
    /// Why it is not simply called.
    reason: Option<String>,
    /// The inputs, as the ledger names them.
    inputs: Vec<String>,
    /// The first request that would be sent, as HTTP text without credentials.
    request: String,
}

impl From<parapet_scanner::OperationPreview> for OperationPreview {
    fn from(it: parapet_scanner::OperationPreview) -> Self {
        Self {
            method: it.method,
            path: it.path,
            url: it.url,
            operation_id: it.operation_id,
            summary: it.summary,
            needs_credentials: it.needs_credentials,
            missing_values: it.missing_values,
            treatment: it.treatment.into(),
            reason: it.reason,
            inputs: it.inputs,
            request: it.request,
        }
    }
}
