//! `/security/findings`: entering findings manually, and importing them from other tools.

use axum::{
    Json,
    extract::{Request, State},
    http::StatusCode,
};
use parapet_platform::findings::{self, Finding, ImportSummary, NewFinding};

use super::{Result, input::Body, large_body::LargeText};
use crate::{credentials::Caller, state::AppState};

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
/// refused changes nothing. Findings that the organisation already has are not changed.
#[utoipa::path(post, path = "/security/findings/import", tag = "findings",
    request_body(content = String, content_type = "text/plain", description = "Up to 20 MiB and 20,000 findings."),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["findings:write"])),
    responses((status = 200, description = "What was imported.", body = ImportSummary)),
)]
pub async fn import_findings(
    State(state): State<AppState>,
    Caller(actor): Caller,
    request: Request,
) -> Result<Json<ImportSummary>> {
    let LargeText { text, share: _share } = LargeText::read(&state.platform, &actor, request).await?;
    Ok(Json(findings::import(&state.platform, &actor, text).await?))
}
