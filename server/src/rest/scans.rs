//! `/security/scans`: starting, listing, reading and cancelling scans.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::{
    scan_records::{Scan, ScanStatus},
    scans::{self, JournalFilter, ScanDiff, ScanFilter, ScanRequest, SiteTree},
    workflows,
};
use parapet_scanner::{AccessMatrix, CoverageEntry, CoverageStatus, Depth, JournalEntry, WriteState};
use serde::Deserialize;
use utoipa::IntoParams;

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
    struct ScansQuery {
        /// Only scans with this status.
        status: Option<ScanStatus>,
        /// Only scans of this depth.
        depth: Option<Depth>,
        /// Only scans of this URL, or of one under it.
        target: Option<String>,
        /// Words that must each appear in the scanned URL.
        q: Option<String>,
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
        /// Only scans created at or after this RFC 3339 time, or on or after this date (UTC).
        since: Option<String>,
        /// Only scans created before this time, or by the end of this date.
        until: Option<String>,
    }
}

list_query! {
    struct CoverageQuery {
        /// Only entries with this status.
        status: Option<CoverageStatus>,
        /// Words that must each appear in the endpoint, the input, the check or the reason.
        q: Option<String>,
    }
}

list_query! {
    struct JournalQuery {
        /// Only writes in this state.
        state: Option<WriteState>,
        /// `true` for only the writes that left, or may have left, something on the target: `remains`, `changed` and
        /// `pending`.
        outstanding: Option<bool>,
    }
}

/// Start a scan without streaming it
#[utoipa::path(post, path = "/security/scans", tag = "scans", request_body = ScanRequest,
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:run"])),
    responses(
        (status = 201, description = "The queued scan.", body = Scan),
        (status = 403, description = "The role or scope does not allow it, or the target is forbidden or its ownership is not proven."),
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
    let page = query.page();
    let ScansQuery { q: search, status, depth, target, application, since, until, .. } = query;
    let filter = ScanFilter { status, depth, target, search, application, since, until };
    Ok(list(scans::list(&state.platform, &actor, &filter, &page).await?))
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
/// The findings so far are kept, and the scan's writes are cleaned up. A key with only `scan:run` can cancel the scans
/// that it started.
#[utoipa::path(post, path = "/security/scans/{id}/cancel", tag = "scans",
    params(("id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:run"])),
    responses(
        (status = 200, description = "The scan, which has ended.", body = Scan),
        (status = 202, description = "The scan, which is `stopping`: it ends when its cleanup finishes.", body = Scan),
        (status = 409, description = "The scan had already ended."),
    ),
)]
pub async fn cancel_scan(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<(StatusCode, Json<Scan>)> {
    let scan = workflows::cancel(&state.platform, &actor, &id).await?;
    Ok((if scan.status.has_ended() { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(scan)))
}

/// Read a scan's coverage ledger
///
/// Shows, for each endpoint, input and check, whether it was tested, was skipped or failed, and why.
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
    Ok(list(
        scans::ledger(&state.platform, &actor, &id, query.status, query.q.as_deref(), &query.page()).await?,
    ))
}

/// Read a scan's journal of writes
///
/// Lists each request that may have changed the target, in the order sent, with the current state of that change. The
/// scan's `journal_summary` has the totals.
#[utoipa::path(get, path = "/security/scans/{id}/journal", tag = "scans",
    params(("id" = String, Path, description = "The scan."), JournalQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "A page of the journal.", body = List<JournalEntry>)),
)]
pub async fn list_journal(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Query(query): Query<JournalQuery>,
) -> Result<Json<List<JournalEntry>>> {
    let filter = JournalFilter { state: query.state, outstanding: query.outstanding };
    Ok(list(scans::journal(&state.platform, &actor, &id, filter, &query.page()).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// The scan to compare with. The default is the previous completed scan of the same target.
    base: Option<String>,
}

/// Compare a scan with another
#[utoipa::path(get, path = "/security/scans/{id}/diff", tag = "scans",
    params(("id" = String, Path, description = "The scan."), DiffQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses(
        (status = 200, description = "What is new, fixed, unchanged and not retested.", body = ScanDiff),
        (status = 409, description = "One of the two scans has not ended."),
    ),
)]
pub async fn diff_scans(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Query(query): Query<DiffQuery>,
) -> Result<Json<ScanDiff>> {
    Ok(Json(scans::diff(&state.platform, &actor, &id, query.base.as_deref()).await?))
}

/// Run a scan again
///
/// Uses the same target, depth, credentials, description and settings. The new scan may write no more than the original
/// was allowed to. A key with only `scan:run` can repeat the scans that it started.
#[utoipa::path(post, path = "/security/scans/{id}/rerun", tag = "scans",
    params(("id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:run"])),
    responses(
        (status = 201, description = "The new scan.", body = Scan),
        (status = 422, description = "The stored credentials cannot be read."),
        (status = 429, description = "The daily scan quota is used up."),
    ),
)]
pub async fn rerun_scan(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<(StatusCode, Json<Scan>)> {
    Ok((StatusCode::CREATED, Json(scans::rerun(&state.platform, &actor, &id).await?)))
}

/// Accept a scan's reach as the new normal
///
/// Use this for a scan whose `reach_status` is `short`. The next comparable scan is compared with what this one
/// reached. This scan's own status and verdict do not change.
#[utoipa::path(post, path = "/security/scans/{id}/accept-reach", tag = "scans",
    params(("id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The scan.", body = Scan),
        (status = 409, description = "The scan's reach was not too low, the scan is also incomplete for another reason, or a later scan has set the normal reach."),
    ),
)]
pub async fn accept_scan_reach(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Scan>> {
    Ok(Json(scans::accept_reach(&state.platform, &actor, &id).await?))
}

/// Delete a scan
///
/// Also deletes its events, coverage ledger, journal and credentials. Findings and their history are kept.
#[utoipa::path(delete, path = "/security/scans/{id}", tag = "scans",
    params(("id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "Deleted."), (status = 409, description = "The scan has not ended.")),
)]
pub async fn delete_scan(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    scans::delete(&state.platform, &actor, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read a scan's access matrix
///
/// Shows the outcome of each operation for each identity. The matrix is empty until the scan has ended, and for a scan
/// without credentials.
#[utoipa::path(get, path = "/security/scans/{id}/access", tag = "scans",
    params(("id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "The matrix.", body = AccessMatrix)),
)]
pub async fn get_access_matrix(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<AccessMatrix>> {
    Ok(Json(scans::access(&state.platform, &actor, &id).await?))
}

/// Read a scan's coverage as a site tree
///
/// Totals the coverage ledger and the findings by origin and path.
#[utoipa::path(get, path = "/security/scans/{id}/site-tree", tag = "scans",
    params(("id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "The tree.", body = SiteTree)),
)]
pub async fn get_site_tree(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<SiteTree>> {
    Ok(Json(scans::site_tree(&state.platform, &actor, &id).await?))
}
