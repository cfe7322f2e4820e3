//! `/security/applications`: what each team answers for.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::applications::{self, Application, ApplicationChanges, NewApplication};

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
    struct ApplicationsQuery {}
}

/// Add an application
///
/// Needs the `analyst` role. It gets the findings and scans of its targets, domains and repositories.
#[utoipa::path(
    post,
    path = "/security/applications",
    tag = "applications",
    request_body = NewApplication,
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 201, description = "The application.", body = Application),
        (status = 404, description = "There is no target with one of the ids."),
        (status = 409, description = "The organisation already has an application with this name."),
    ),
)]
pub async fn create_application(
    State(state): State<AppState>,
    User(actor): User,
    Body(new): Body<NewApplication>,
) -> Result<(StatusCode, Tagged<Application>)> {
    Ok((StatusCode::CREATED, Tagged(applications::create(&state.platform, &actor, new).await?)))
}

/// List applications, by name
#[utoipa::path(
    get,
    path = "/security/applications",
    tag = "applications",
    params(ApplicationsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of applications.", body = List<Application>)),
)]
pub async fn list_applications(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<ApplicationsQuery>,
) -> Result<Json<List<Application>>> {
    Ok(list(applications::list(&state.platform, &actor, &query.page()).await?))
}

/// Read an application
///
/// `/dashboard?application=` gives its trend, its coverage and what is overdue.
#[utoipa::path(
    get,
    path = "/security/applications/{id}",
    tag = "applications",
    params(("id" = String, Path, description = "The application's id or name.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "The application.", body = Application)),
)]
pub async fn get_application(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Tagged<Application>> {
    Ok(Tagged(applications::get(&state.platform, &actor, &id).await?))
}

/// Change an application
///
/// Needs the `analyst` role. Findings and scans follow their targets, domains and repositories.
#[utoipa::path(
    patch,
    path = "/security/applications/{id}",
    tag = "applications",
    request_body = ApplicationChanges,
    params(("id" = String, Path, description = "The application's id or name."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The application.", body = Application),
        (status = 409, description = "The organisation already has an application with this name."),
    ),
)]
pub async fn update_application(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
    Body(changes): Body<ApplicationChanges>,
) -> Result<Tagged<Application>> {
    Ok(Tagged(applications::update(&state.platform, &actor, &id, changes, &if_match).await?))
}

/// Delete an application
///
/// Its findings, scans, targets and domains are kept. Its triggers, standing rules and mailed reports are deleted.
#[utoipa::path(
    delete,
    path = "/security/applications/{id}",
    tag = "applications",
    params(("id" = String, Path, description = "The application's id or name."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "The application is deleted.")),
)]
pub async fn delete_application(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    applications::delete(&state.platform, &actor, &id, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}
