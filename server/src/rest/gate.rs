//! `/webhook/scan`: the CI gate.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::gate::{self, GateRequest, GateResult};

use super::{
    Result,
    input::{Body, Path},
};
use crate::{
    credentials::{Caller, Key},
    state::AppState,
};

/// Scan, and get a verdict
///
/// The verdict is `fail` on any finding at or above `fail_on` that is not tentative, accepted or a false
/// positive. It is also `fail` when the scan did not complete, unless `fail_on` is `never`.
#[utoipa::path(post, path = "/webhook/scan", tag = "gate", request_body = GateRequest,
    security(("api_key" = ["scan:run"])),
    responses(
        (status = 200, description = "The verdict, whether `pass` or `fail`.", body = GateResult),
        (status = 202, description = "With `wait: false`: the scan has started.", body = GateResult),
        (status = 403, description = "The key lacks the scope, or the target may not be reached or is not proven."),
        (status = 429, description = "The daily scan quota is used up."),
    ),
)]
pub async fn run_gate(
    State(state): State<AppState>,
    Key(actor): Key,
    Body(request): Body<GateRequest>,
) -> Result<(StatusCode, Json<GateResult>)> {
    Ok(answer(gate::run(&state.platform, &actor, request).await?))
}

/// Get the verdict later
///
/// A key with only `scan:run` can read the verdicts of the scans that it started.
#[utoipa::path(get, path = "/webhook/scan/{scan_id}", tag = "gate",
    params(("scan_id" = String, Path, description = "A scan that the gate started.")),
    security(("api_key" = ["scan:run"]), ("api_key" = ["scan:read"]), ("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The verdict.", body = GateResult),
        (status = 202, description = "The scan has not ended yet.", body = GateResult),
    ),
)]
pub async fn get_verdict(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(scan_id): Path<String>,
) -> Result<(StatusCode, Json<GateResult>)> {
    Ok(answer(gate::result(&state.platform, &actor, &scan_id).await?))
}

fn answer(result: GateResult) -> (StatusCode, Json<GateResult>) {
    (if result.verdict.is_some() { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(result))
}
