//! `/security/scans`: starting, listing, reading and cancelling scans.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::scans::{self, Scan, ScanRequest, ScanStatus};
use parapet_scanner::{CoverageEntry, CoverageStatus};

use super::{
    Result,
    input::{Body, Path, Query},
    list::{List, list, list_query},
};
use crate::{credentials::Caller, state::AppState};

list_query! {
    struct ScansQuery {
        /// Only scans with this status.
        status: Option<ScanStatus>,
    }
}

list_query! {
    struct CoverageQuery {
        /// Only lines with this status.
        status: Option<CoverageStatus>,
    }
}

/// Start a scan without streaming it
#[utoipa::path(post, path = "/security/scans", tag = "scans", request_body = ScanRequest,
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:run"])),
    responses(
        (status = 201, description = "The queued scan.", body = Scan),
        (status = 403, description = "The role or scope does not allow it, or the target may not be reached or is not proven."),
        (status = 429, description = "The daily scan quota is used up."),
    ),
)]
pub async fn start_scan(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Body(request): Body<ScanRequest>,
) -> Result<(StatusCode, Json<Scan>)> {
    Ok((StatusCode::CREATED, Json(scans::start(&state.platform, &actor, request).await?)))
}

/// List scans, newest first
#[utoipa::path(get, path = "/security/scans", tag = "scans", params(ScansQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "A page of scans.", body = List<Scan>)),
)]
pub async fn list_scans(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<ScansQuery>,
) -> Result<Json<List<Scan>>> {
    Ok(list(scans::list(&state.platform, &actor, query.status, &query.page()).await?))
}

/// Read a scan
#[utoipa::path(get, path = "/security/scans/{id}", tag = "scans",
    params(("id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "The scan, with its results so far.", body = Scan)),
)]
pub async fn get_scan(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Scan>> {
    Ok(Json(scans::get(&state.platform, &actor, &id).await?))
}

/// Cancel a scan
///
/// What it has found is kept. A key with only `scan:run` can cancel the scans that it started.
#[utoipa::path(post, path = "/security/scans/{id}/cancel", tag = "scans",
    params(("id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:run"])),
    responses(
        (status = 200, description = "The scan, which has ended.", body = Scan),
        (status = 409, description = "It had already ended."),
    ),
)]
pub async fn cancel_scan(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Scan>> {
    Ok(Json(scans::cancel(&state.platform, &actor, &id).await?))
}

/// Read a scan's coverage ledger
///
/// For each endpoint, input and check: tested, skipped or failed, and why.
#[utoipa::path(get, path = "/security/scans/{id}/coverage", tag = "scans",
    params(("id" = String, Path, description = "The scan."), CoverageQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "A page of the ledger.", body = List<CoverageEntry>)),
)]
pub async fn list_coverage(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Query(query): Query<CoverageQuery>,
) -> Result<Json<List<CoverageEntry>>> {
    Ok(list(scans::ledger(&state.platform, &actor, &id, query.status, &query.page()).await?))
}
