//! `/security/findings`: entering findings manually, and importing them from other tools.

use axum::{
    Json,
    extract::{Request, State},
    http::StatusCode,
};
use parapet_platform::findings::{
    self, Finding, NewFinding,
    imports::{self, Import, ImportOptions, ImportSummary},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Result,
    input::{Body, Path, Query},
    large_body::LargeText,
    list::{List, list, list_query},
    version::Precondition,
};
use crate::{credentials::Caller, state::AppState};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ImportQuery {
    /// The id or name of the application that the file is about. By default, each finding goes to the application that
    /// has its repository or its URL.
    application: Option<String>,
    /// The repository that the file is about, if the file does not say.
    repository: Option<String>,
    /// Marks as fixed what the same tool no longer reports in that application and repository.
    close_missing: Option<bool>,
    /// Says what the import would do, and changes nothing.
    preview: Option<bool>,
}

list_query! {
    struct ImportsQuery {
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

/// Enter a finding by hand
#[utoipa::path(post, path = "/security/findings", tag = "findings", request_body = NewFinding,
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses(
        (status = 201, description = "The finding.", body = Finding),
        (status = 409, description = "A finding with this title and location has already been entered."),
    ),
)]
pub async fn enter_finding(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Body(new): Body<NewFinding>,
) -> Result<(StatusCode, Json<Finding>)> {
    Ok((StatusCode::CREATED, Json(findings::enter(&state.platform, &actor, new).await?)))
}

/// Import another tool's findings
///
/// The body is the file: SARIF, a report of ZAP, Burp, Nuclei or GitLab, or DefectDojo's findings. A file that is
/// refused changes nothing. A fixed finding that the tool reports again is reopened.
#[utoipa::path(post, path = "/security/findings/import", tag = "findings",
    request_body(content = String, content_type = "text/plain", description = "Up to 20 MiB and 20,000 findings."),
    params(ImportQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses((status = 200, description = "What was imported.", body = ImportSummary)),
)]
pub async fn import_findings(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<ImportQuery>,
    request: Request,
) -> Result<Json<ImportSummary>> {
    let LargeText { text, share: _share } = LargeText::read(&state.platform, &actor, request).await?;
    let options = ImportOptions {
        application: query.application,
        repository: query.repository,
        close_missing: query.close_missing.unwrap_or_default(),
        preview: query.preview.unwrap_or_default(),
    };
    Ok(Json(imports::import(&state.platform, &actor, text, options).await?))
}

/// List imports, newest first
#[utoipa::path(
    get,
    path = "/security/imports",
    tag = "findings",
    params(ImportsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "A page of imports.", body = List<Import>)),
)]
pub async fn list_imports(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<ImportsQuery>,
) -> Result<Json<List<Import>>> {
    Ok(list(imports::list(&state.platform, &actor, query.application.as_deref(), &query.page()).await?))
}

/// Undo an import
///
/// Deletes the findings that it added, except those that people have worked on since, and restores those that it changed.
#[utoipa::path(
    post,
    path = "/security/imports/{id}/undo",
    tag = "findings",
    params(("id" = String, Path, description = "The import.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses(
        (status = 200, description = "The import.", body = Import),
        (status = 409, description = "It is undone already, is over 30 days old, or a later import builds on it."),
    ),
)]
pub async fn undo_import(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Import>> {
    Ok(Json(imports::undo(&state.platform, &actor, &id).await?))
}

/// Delete an imported or entered finding
///
/// Also deletes its history. If a tool reports it again, it is a new finding.
#[utoipa::path(
    delete,
    path = "/security/findings/{id}",
    tag = "findings",
    params(("id" = String, Path, description = "The finding."), Precondition),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses(
        (status = 204, description = "The finding is deleted."),
        (status = 409, description = "Parapet itself found it."),
    ),
)]
pub async fn delete_finding(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    findings::delete(&state.platform, &actor, &id, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}
