//! `/security/playbooks`: named, reusable scans.

use axum::{
    Json,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use parapet_platform::{
    playbooks::{self, Playbook, PlaybookFields, RunRequest},
    scan_records::Scan,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Result,
    input::{Body, OptionalBody, Path, Query, Text},
    list::{List, list, list_query},
    version::{Precondition, Tagged},
};
use crate::{
    credentials::{Caller, User},
    state::AppState,
};

list_query! {
    struct PlaybooksQuery {}
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportQuery {
    /// The playbook whose settings the file replaces. If omitted, a new playbook is added.
    replace: Option<String>,
}

/// Add a playbook
///
/// Needs the `analyst` role and the `pro` plan.
#[utoipa::path(post, path = "/security/playbooks", tag = "playbooks", request_body = PlaybookFields,
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 201, description = "The playbook.", body = Playbook),
        (status = 409, description = "The name is taken."),
    ),
)]
pub async fn create_playbook(
    State(state): State<AppState>,
    User(actor): User,
    Body(fields): Body<PlaybookFields>,
) -> Result<(StatusCode, Tagged<Playbook>)> {
    Ok((StatusCode::CREATED, Tagged(playbooks::create(&state.platform, &actor, fields).await?)))
}

/// List playbooks
///
/// Lists the built-in playbooks, then the organisation's own, oldest first.
#[utoipa::path(get, path = "/security/playbooks", tag = "playbooks",
    params(PlaybooksQuery),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "A page of playbooks.", body = List<Playbook>)),
)]
pub async fn list_playbooks(
    State(state): State<AppState>,
    User(actor): User,
    Query(query): Query<PlaybooksQuery>,
) -> Result<Json<List<Playbook>>> {
    Ok(list(playbooks::list(&state.platform, &actor, &query.page()).await?))
}

/// Read a playbook
#[utoipa::path(get, path = "/security/playbooks/{id}", tag = "playbooks",
    params(("id" = String, Path, description = "The playbook's id or name.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The playbook.", body = Playbook)),
)]
pub async fn get_playbook(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<Tagged<Playbook>> {
    Ok(Tagged(playbooks::get(&state.platform, &actor, &id).await?))
}

/// Replace a playbook's settings
///
/// If credentials are omitted, the stored ones are kept, unless the target's origin changes.
#[utoipa::path(put, path = "/security/playbooks/{id}", tag = "playbooks", request_body = PlaybookFields,
    params(("id" = String, Path, description = "The playbook's id or name."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The playbook.", body = Playbook),
        (status = 409, description = "The name is taken, or the playbook is built in."),
    ),
)]
pub async fn update_playbook(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
    Body(fields): Body<PlaybookFields>,
) -> Result<Tagged<Playbook>> {
    Ok(Tagged(playbooks::update(&state.platform, &actor, &id, fields, &if_match).await?))
}

/// Delete a playbook
///
/// Also deletes its credentials. Its scans are kept.
#[utoipa::path(delete, path = "/security/playbooks/{id}", tag = "playbooks",
    params(("id" = String, Path, description = "The playbook's id or name."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 204, description = "The playbook is deleted."),
        (status = 409, description = "The playbook is built in, or the gate's policy, a schedule or a trigger uses it."),
    ),
)]
pub async fn delete_playbook(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    playbooks::delete(&state.platform, &actor, &id, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Import a playbook from YAML
///
/// The body is the YAML file. An error gives the number of the faulty line.
#[utoipa::path(post, path = "/security/playbooks/import", tag = "playbooks", request_body(content = String, content_type = "application/yaml", example = "name: Nightly"),
    params(ImportQuery, Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The playbook that was replaced.", body = Playbook),
        (status = 201, description = "The new playbook.", body = Playbook),
        (status = 409, description = "The name is taken, or the playbook is built in."),
    ),
)]
pub async fn import_playbook(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Query(ImportQuery { replace }): Query<ImportQuery>,
    Text(yaml): Text,
) -> Result<(StatusCode, Tagged<Playbook>)> {
    let playbook = playbooks::import(&state.platform, &actor, &yaml, replace.as_deref(), &if_match).await?;
    Ok((if replace.is_some() { StatusCode::OK } else { StatusCode::CREATED }, Tagged(playbook)))
}

/// Export a playbook as YAML
///
/// Credentials are never exported.
#[utoipa::path(get, path = "/security/playbooks/{id}/export", tag = "playbooks",
    params(("id" = String, Path, description = "The playbook's id or name.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The file.", body = PlaybookFields, content_type = "application/yaml")),
)]
pub async fn export_playbook(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<impl IntoResponse> {
    let playbook = playbooks::get(&state.platform, &actor, &id).await?;
    let headers = [
        (header::CONTENT_TYPE, "application/yaml".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"playbook-{}.yaml\"", playbook.id)),
    ];
    Ok((headers, playbook.definition.to_yaml()?))
}

/// Run a playbook
///
/// `GET /webhook/scan/{scan_id}` gives the scan's verdict, at the playbook's `fail_on`.
#[utoipa::path(post, path = "/security/playbooks/{id}/run", tag = "playbooks", request_body = Option<RunRequest>,
    params(("id" = String, Path, description = "The playbook's id or name.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:run"])),
    responses(
        (status = 201, description = "The queued scan.", body = Scan),
        (status = 403, description = "The role, scope or plan does not allow it, or a URL is forbidden or its ownership is not proven."),
        (status = 429, description = "The daily scan quota is used up."),
    ),
)]
pub async fn run_playbook(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    OptionalBody(request): OptionalBody<RunRequest>,
) -> Result<(StatusCode, Json<Scan>)> {
    let scan = playbooks::run(&state.platform, &actor, &id, request.unwrap_or_default()).await?;
    Ok((StatusCode::CREATED, Json(scan)))
}
