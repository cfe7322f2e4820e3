//! `/security/targets`: what the organisation scans, and its proof of ownership.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::targets::{self, NewTarget, Target, TargetChanges};

use super::{
    Result,
    input::{Body, Path, Query},
    list::{List, list, list_query},
    version::{Precondition, Tagged},
};
use crate::{
    credentials::{Caller, User},
    state::AppState,
};

list_query! {
    struct TargetsQuery {
        /// Only targets with this tag.
        tag: Option<String>,
        /// Words that must each appear in the URL or a tag.
        q: Option<String>,
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

/// Add a target
///
/// Needs the `analyst` role. The response says where to publish the token that proves ownership.
#[utoipa::path(post, path = "/security/targets", tag = "targets", request_body = NewTarget,
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 201, description = "The target.", body = Target),
        (status = 409, description = "The organisation already has a target with this URL."),
    ),
)]
pub async fn create_target(
    State(state): State<AppState>,
    User(actor): User,
    Body(new): Body<NewTarget>,
) -> Result<(StatusCode, Tagged<Target>)> {
    Ok((StatusCode::CREATED, Tagged(targets::create(&state.platform, &actor, new).await?)))
}

/// List targets, newest first
#[utoipa::path(get, path = "/security/targets", tag = "targets", params(TargetsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of targets.", body = List<Target>)),
)]
pub async fn list_targets(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<TargetsQuery>,
) -> Result<Json<List<Target>>> {
    Ok(list(
        targets::list(
            &state.platform,
            &actor,
            query.q.as_deref(),
            query.tag.as_deref(),
            query.application.as_deref(),
            &query.page(),
        )
        .await?,
    ))
}

/// Read a target
#[utoipa::path(get, path = "/security/targets/{id}", tag = "targets",
    params(("id" = String, Path, description = "The target.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "The target.", body = Target)),
)]
pub async fn get_target(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Tagged<Target>> {
    Ok(Tagged(targets::get(&state.platform, &actor, &id).await?))
}

/// Change a target
///
/// Needs the `analyst` role.
#[utoipa::path(patch, path = "/security/targets/{id}", tag = "targets", request_body = TargetChanges,
    params(("id" = String, Path, description = "The target."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The target.", body = Target),
        (status = 409, description = "The organisation already has a target with this URL."),
    ),
)]
pub async fn update_target(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
    Body(changes): Body<TargetChanges>,
) -> Result<Tagged<Target>> {
    Ok(Tagged(targets::update(&state.platform, &actor, &id, changes, &if_match).await?))
}

/// Delete a target
///
/// Needs the `analyst` role. Also deletes its proofs and credentials. Its scans and findings are kept.
#[utoipa::path(delete, path = "/security/targets/{id}", tag = "targets",
    params(("id" = String, Path, description = "The target."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "The target is deleted.")),
)]
pub async fn delete_target(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    targets::delete(&state.platform, &actor, &id, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Check a target's proofs of ownership now
///
/// Needs the `analyst` role. `verified` gives the outcome, and `proofs` gives the result of each method.
#[utoipa::path(post, path = "/security/targets/{id}/verify", tag = "targets",
    params(("id" = String, Path, description = "The target.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The target, whether or not its ownership was proven.", body = Target)),
)]
pub async fn verify_target(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<Json<Target>> {
    Ok(Json(targets::verify(&state.platform, &actor, &id).await?))
}
