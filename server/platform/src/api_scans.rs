//! Previewing and scanning the operations of a description: OpenAPI, a HAR file or a GraphQL schema.

use async_graphql::InputObject;
use parapet_scanner::{AuthFields, Depth, Preview, Writes};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    Actor, Error, Platform, Result,
    detach::off_thread,
    error::all_valid,
    input,
    scan_records::{self, Scan, ScanSettings},
    scans::{self, PreparedRequest, Purpose, description},
};

/// A description to preview or scan. Give `spec` or `spec_url`.
#[derive(Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "ApiScanInput")]
pub struct ApiScanRequest {
    /// The text of an OpenAPI description in JSON or YAML, a HAR file, a Postman collection or a GraphQL
    /// introspection result.
    #[schema(
        example = r#"{"openapi": "3.1.0", "servers": [{"url": "https://staging.example.com"}], "paths": {"/pets": {"get": {}}}}"#
    )]
    /// Up to 20 MiB. In GraphQL, pass it as a variable.
    #[graphql(secret)]
    pub spec: Option<String>,
    /// The URL of a description, or of a GraphQL endpoint.
    pub spec_url: Option<String>,
    /// The URL to scan, which replaces the servers that the description names.
    pub target: Option<String>,
    /// The depth of the scan. Defaults to `standard`.
    pub depth: Option<Depth>,
    /// Credentials for the target. Defaults to those saved with the target. Pass `{}` to scan signed out.
    pub auth: Option<AuthFields>,
    /// Up to four further users, whose access is compared with that of `auth`.
    pub other_users: Option<Vec<AuthFields>>,
    /// What the scan may write. Defaults to the target's setting, or else `create`. A quick scan writes nothing.
    pub writes: Option<Writes>,
    /// Up to 100 patterns that limit what is scanned. They replace the target's include patterns.
    pub include: Option<Vec<String>>,
    /// Up to 100 patterns of what is never requested or probed, such as `POST /checkout`. They are added to the
    /// target's exclude patterns.
    pub exclude: Option<Vec<String>>,
    /// Up to 100 values for the parameters of operations, such as `owner=alice`. They override the target's values.
    pub values: Option<Vec<String>>,
    /// Also call operations that change or delete what the scan did not create.
    pub allow_destructive: Option<bool>,
}

/// Lists what a scan would do with each operation. It calls no operation and uses no quota.
pub async fn preview(platform: &Platform, actor: &Actor, request: ApiScanRequest) -> Result<Preview> {
    let order = scan_request(platform, actor, request).await?;
    if order.target.is_some() {
        order.application(platform, actor).await?;
    }
    let order = order.with_saved_credentials(platform, actor.org).await?;
    let plan = match order.target {
        Some(_) => Some(order.plan(platform, actor.org).await?),
        None => None,
    };
    off_thread(move || order.description.unwrap_or_default().preview(plan.as_ref())).await
}

/// Queues a scan, and returns as soon as it is stored.
pub async fn start(platform: &Platform, actor: &Actor, request: ApiScanRequest) -> Result<Scan> {
    let order = scan_request(platform, actor, request).await?;
    scan_records::view(scans::submit(platform, actor, order, Purpose::Scan).await?)
}

async fn scan_request(
    platform: &Platform,
    actor: &Actor,
    request: ApiScanRequest,
) -> Result<PreparedRequest> {
    description::require(platform, actor)?;
    let allow_destructive = request.allow_destructive.unwrap_or_default();
    let mut settings = ScanSettings { allow_destructive, ..ScanSettings::default() };
    settings.overlay(request.writes, request.include, request.exclude);
    settings.add_values(request.values);

    let order = PreparedRequest {
        target: request.target,
        depth: request.depth.unwrap_or_default(),
        auth: request.auth,
        other_users: request.other_users.unwrap_or_default(),
        settings,
        ..PreparedRequest::default()
    };
    match (input::non_blank(request.spec), input::non_blank(request.spec_url)) {
        (Some(spec), None) => order.with_description_text(platform, actor, spec).await,
        (None, url @ Some(_)) => order.with_description_url(platform, actor, url).await,
        (None, None) => {
            let missing = Err(Error::invalid("spec", "is required, or else spec_url."));
            all_valid([missing, order.check_given_fields(platform, actor).await]).map(|()| order)
        }
        (Some(_), Some(_)) => Err(Error::invalid("spec_url", "give either this or spec, not both.")),
    }
}
