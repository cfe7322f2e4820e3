//! `/security/triage-rules`: standing rules that accept or dismiss findings.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::findings::triage_rules::{self, NewTriageRule, TriageRule};

use super::{
    Result,
    input::{Body, Path, Query},
    list::{List, list, list_query},
};
use crate::{
    credentials::{Caller, User},
    state::AppState,
};

list_query! {
    struct RulesQuery {
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

/// Add a standing rule
///
/// Needs the `analyst` role. It decides the matching findings that are open now, and those that appear until it ends.
#[utoipa::path(
    post,
    path = "/security/triage-rules",
    tag = "findings",
    request_body = NewTriageRule,
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 201, description = "The rule.", body = TriageRule)),
)]
pub async fn create_triage_rule(
    State(state): State<AppState>,
    User(actor): User,
    Body(new): Body<NewTriageRule>,
) -> Result<(StatusCode, Json<TriageRule>)> {
    Ok((StatusCode::CREATED, Json(triage_rules::create(&state.platform, &actor, new).await?)))
}

/// List standing rules, newest first
#[utoipa::path(
    get,
    path = "/security/triage-rules",
    tag = "findings",
    params(RulesQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "A page of rules.", body = List<TriageRule>)),
)]
pub async fn list_triage_rules(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<RulesQuery>,
) -> Result<Json<List<TriageRule>>> {
    Ok(list(triage_rules::list(&state.platform, &actor, query.application.as_deref(), &query.page()).await?))
}

/// Delete a standing rule
///
/// The findings that have their status from it reopen.
#[utoipa::path(
    delete,
    path = "/security/triage-rules/{id}",
    tag = "findings",
    params(("id" = String, Path, description = "The rule.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "The rule is deleted.")),
)]
pub async fn delete_triage_rule(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    triage_rules::delete(&state.platform, &actor, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
