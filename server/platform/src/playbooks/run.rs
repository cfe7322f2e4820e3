//! Running a playbook: by hand, through the gate or on a schedule.

use async_graphql::InputObject;
use parapet_scanner::{AuthFields, has_masked_token};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Credentials, FoundPlaybook, find, hidden_urls, require};
use crate::{
    Actor, Platform, Result,
    actor::Action,
    input,
    scan_records::{self, PlaybookRef, Scan},
    scans::{self, PreparedRequest, Purpose},
};

/// Overrides of a playbook's settings for one run.
#[derive(Debug, Clone, Default, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[schema(as = PlaybookRun)]
#[graphql(name = "RunPlaybookInput")]
pub struct RunRequest {
    /// The URL to scan. Required if the playbook names neither a target nor an API description.
    pub target: Option<String>,
    /// The URL of an API description to use instead of the playbook's.
    pub spec_url: Option<String>,
    /// Credentials that replace all of the playbook's users. `{}` scans without signing in.
    pub auth: Option<AuthFields>,
    /// Up to four other users, whose access is compared with that of `auth`.
    pub other_users: Option<Vec<AuthFields>>,
}

/// Queues a scan, and returns as soon as it is stored. The gate can judge the scan at the playbook's `fail_on` level.
pub async fn run(platform: &Platform, actor: &Actor, id: &str, request: RunRequest) -> Result<Scan> {
    let order = build_scan_request(platform, actor, id, request).await?;
    scan_records::view(scans::submit(platform, actor, order, Purpose::Scan).await?)
}

/// Builds the playbook's scan request, including its API description.
pub(crate) async fn build_scan_request(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    request: RunRequest,
) -> Result<PreparedRequest> {
    let (order, spec_url) = draft_scan_request(platform, actor, id, request).await?;
    order.with_description_url(platform, actor, spec_url).await
}

/// Builds the playbook's scan request without fetching its API description. Also returns the description's URL.
pub(crate) async fn draft_scan_request(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    request: RunRequest,
) -> Result<(PreparedRequest, Option<String>)> {
    require(platform, actor, Action::RunScans)?;
    let FoundPlaybook { playbook, row } = find(platform, actor, id).await?;
    let mut definition = playbook.definition;
    let hidden = row.as_ref().map(|row| hidden_urls(platform, row)).transpose()?.unwrap_or_default();
    let saved = match &row {
        Some(row) if request.auth.is_none() => Credentials::of(platform, row)?,
        _ => None,
    };
    if let (Some(_), Some(target)) = (&saved, &request.target) {
        definition.check_credentials_origin(target)?;
    }
    let credential_origins = row.filter(|_| saved.is_some()).map(|row| row.credential_origins.0);
    let (auth, other_users) = saved.map(|saved| (saved.auth, saved.other_users)).unzip();
    if let (Some(_), Some(target)) = (&definition.target, &request.target)
        && definition.settings.custom_checks.iter().any(|check| has_masked_token(&check.path))
    {
        definition.check_credentials_origin(target)?;
    }
    definition.urls_mut().for_each(|url| hidden.reveal(&url.key, url.text));
    let mut target = request.target.or(definition.target);
    let mut spec_url = input::non_blank(request.spec_url).or(definition.spec_url);
    target.iter_mut().for_each(|url| hidden.reveal("target", url));
    spec_url.iter_mut().for_each(|url| hidden.reveal("spec_url", url));
    let order = PreparedRequest {
        target,
        depth: definition.depth,
        auth: request.auth.or(auth),
        other_users: request.other_users.or(other_users).unwrap_or_default(),
        credential_origins,
        settings: definition.settings,
        playbook: Some(PlaybookRef { id: playbook.id, name: definition.name }),
        fail_on: Some(definition.fail_on),
        ..PreparedRequest::default()
    };
    Ok((order, spec_url))
}
