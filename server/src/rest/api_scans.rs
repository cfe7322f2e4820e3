//! `/api-scanner`: previewing and scanning the operations of an API description.

use axum::{
    Json,
    extract::{Request, State},
    http::StatusCode,
};
use parapet_platform::{
    api_scans::{self, ApiScanRequest},
    scan_records::Scan,
};
use parapet_scanner::Preview;

use super::{LargeBody, Result};
use crate::{credentials::Caller, state::AppState};

/// Preview an API description
///
/// Lists its operations and what a scan would do with each. No operation is called and no quota is used. Needs the
/// `pro` plan.
#[utoipa::path(post, path = "/api-scanner/preview", tag = "scans", request_body = ApiScanRequest,
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:run"])),
    responses(
        (status = 200, description = "The operations.", body = Preview),
        (status = 403, description = "The role, scope or plan does not allow it, or a URL is forbidden or its ownership is not proven."),
        (status = 413, description = "The description is larger than 20 MiB."),
    ),
)]
pub async fn preview_api(
    State(state): State<AppState>,
    Caller(actor): Caller,
    request: Request,
) -> Result<Json<Preview>> {
    let LargeBody { body, share: _share } =
        LargeBody::<ApiScanRequest>::read(&state.platform, &actor, request).await?;
    Ok(Json(api_scans::preview(&state.platform, &actor, body).await?))
}

/// Scan an API description's operations
///
/// Needs the `pro` plan.
#[utoipa::path(post, path = "/api-scanner/scans", tag = "scans", request_body = ApiScanRequest,
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:run"])),
    responses(
        (status = 201, description = "The queued scan.", body = Scan),
        (status = 403, description = "The role, scope or plan does not allow it, or a URL is forbidden or its ownership is not proven."),
        (status = 413, description = "The description is larger than 20 MiB."),
        (status = 429, description = "The daily scan quota is used up."),
    ),
)]
pub async fn start_api_scan(
    State(state): State<AppState>,
    Caller(actor): Caller,
    request: Request,
) -> Result<(StatusCode, Json<Scan>)> {
    let LargeBody { body, share: _share } =
        LargeBody::<ApiScanRequest>::read(&state.platform, &actor, request).await?;
    Ok((StatusCode::CREATED, Json(api_scans::start(&state.platform, &actor, body).await?)))
}
