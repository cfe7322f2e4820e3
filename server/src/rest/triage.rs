//! Triage of findings: changes, comments, history, retests and the organisation's policy.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::{
    OrgId,
    findings::{self, Finding, FindingChange, HistoryEntry, NewComment, Ticket, TriagePolicy},
    scans::{self, Retest, RetestRequest},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Result,
    input::{Body, OptionalBody, Path, Query},
    list::{List, list, list_query},
    version::{Precondition, Tagged},
};
use crate::{
    credentials::{Caller, User},
    state::AppState,
};

list_query! {
    struct HistoryQuery {}
}

/// One change to apply to several findings.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkChange {
    /// The findings to change. All of them are changed, or none.
    #[schema(min_items = 1, max_items = 200)]
    ids: Vec<String>,
    /// The change to apply to each finding.
    change: FindingChange,
}

/// The findings after the change.
#[derive(Serialize, ToSchema)]
pub struct ChangedFindings {
    /// The findings that were named, after the change.
    items: Vec<Finding>,
}

/// Triage, move or edit a finding
#[utoipa::path(patch, path = "/security/findings/{id}", tag = "findings", request_body = FindingChange,
    params(("id" = String, Path, description = "The finding."), Precondition),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses(
        (status = 200, description = "The finding after the change.", body = Finding),
        (status = 409, description = "Its details cannot be edited, because Parapet itself found it."),
    ),
)]
pub async fn change_finding(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
    Body(change): Body<FindingChange>,
) -> Result<Tagged<Finding>> {
    Ok(Tagged(findings::change(&state.platform, &actor, &id, change, &if_match).await?))
}

/// Triage several findings
///
/// All of them change, or none does.
#[utoipa::path(post, path = "/security/findings/bulk", tag = "findings", request_body = BulkChange,
    params(Precondition),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses(
        (status = 200, description = "The findings.", body = ChangedFindings),
        (status = 404, description = "One of the ids is not a finding of this organisation."),
    ),
)]
pub async fn change_findings(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Precondition(if_match): Precondition,
    Body(BulkChange { ids, change }): Body<BulkChange>,
) -> Result<Json<ChangedFindings>> {
    Ok(Json(ChangedFindings {
        items: findings::change_many(&state.platform, &actor, &ids, change, &if_match).await?,
    }))
}

/// Comment on a finding
#[utoipa::path(post, path = "/security/findings/{id}/comments", tag = "findings", request_body = NewComment,
    params(("id" = String, Path, description = "The finding.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses((status = 201, description = "The comment, as an entry of the history.", body = HistoryEntry)),
)]
pub async fn comment_on_finding(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Body(comment): Body<NewComment>,
) -> Result<(StatusCode, Json<HistoryEntry>)> {
    Ok((StatusCode::CREATED, Json(findings::comment(&state.platform, &actor, &id, comment).await?)))
}

/// Read a finding's history and comments, newest first
#[utoipa::path(get, path = "/security/findings/{id}/history", tag = "findings",
    params(("id" = String, Path, description = "The finding."), HistoryQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "A page of the history.", body = List<HistoryEntry>)),
)]
pub async fn list_finding_history(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Query(query): Query<HistoryQuery>,
) -> Result<Json<List<HistoryEntry>>> {
    Ok(list(findings::history(&state.platform, &actor, &id, &query.page()).await?))
}

/// List a finding's tickets
#[utoipa::path(
    get,
    path = "/security/findings/{id}/tickets",
    tag = "findings",
    params(("id" = String, Path, description = "The finding.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "The issues that triggers have opened for it.", body = List<Ticket>)),
)]
pub async fn list_finding_tickets(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<List<Ticket>>> {
    Ok(Json(findings::tickets(&state.platform, &actor, &id).await?.into()))
}

/// Retest a finding
///
/// Repeats only the test that produced this finding, and responds when it has finished. It uses no quota.
#[utoipa::path(post, path = "/security/findings/{id}/retest", tag = "findings", request_body = Option<RetestRequest>,
    params(("id" = String, Path, description = "The finding.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses(
        (status = 200, description = "What the retest showed.", body = Retest),
        (status = 409, description = "The finding is already being retested, or a scan must report it again first."),
    ),
)]
pub async fn retest_finding(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    OptionalBody(request): OptionalBody<RetestRequest>,
) -> Result<Json<Retest>> {
    Ok(Json(scans::retest(&state.platform, &actor, &id, request.unwrap_or_default()).await?))
}

/// Read the triage policy
#[utoipa::path(get, path = "/orgs/{org_id}/triage-policy", tag = "findings",
    params(("org_id" = i64, Path, description = "The caller's organisation.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The policy.", body = TriagePolicy)),
)]
pub async fn get_triage_policy(
    State(state): State<AppState>,
    User(actor): User,
    Path(org): Path<OrgId>,
) -> Result<Tagged<TriagePolicy>> {
    Ok(Tagged(findings::policy(&state.platform, &actor, org).await?))
}

/// Replace the triage policy
///
/// Needs the `admin` role. The due dates of existing findings are recalculated.
#[utoipa::path(put, path = "/orgs/{org_id}/triage-policy", tag = "findings", request_body = TriagePolicy,
    params(("org_id" = i64, Path, description = "The caller's organisation."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The policy.", body = TriagePolicy)),
)]
pub async fn set_triage_policy(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(org): Path<OrgId>,
    Body(policy): Body<TriagePolicy>,
) -> Result<Tagged<TriagePolicy>> {
    Ok(Tagged(findings::set_policy(&state.platform, &actor, org, policy, &if_match).await?))
}
