//! The CI gate: `/webhook/scan`, and its policy and history under `/triggers/ci-gate`.

use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderMap, StatusCode},
};
use parapet_platform::{
    gate::{self, GatePolicy, GateRequest, GateResult, VerdictFilter},
    judgement::Verdict,
    workflows::{self, GateUpload},
};

use super::{
    LargeBody, Result,
    input::{Body, Path, Query},
    list::{List, list, list_query},
    version::{Precondition, Tagged},
};
use crate::{
    credentials::{Caller, Key, User},
    state::AppState,
};

list_query! {
    struct VerdictsQuery {
        /// Only runs with this verdict.
        verdict: Option<Verdict>,
        /// Only runs on this URL, and on its previews.
        target: Option<String>,
        /// Only runs on exactly this branch.
        branch: Option<String>,
        /// Only runs on this commit. Give its id, or a prefix of the id.
        commit: Option<String>,
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

/// Scan, and get a verdict
///
/// The verdict is `fail` if the scan reports a finding at or above `fail_on` that is not tentative, accepted or a false
/// positive. An open finding of that kind that the scan did not retest also fails the gate. So does a scan that did not
/// complete, unless it only ran out of time and the policy allows that. If `fail_on` is `never`, the verdict is always
/// `pass`.
#[utoipa::path(post, path = "/webhook/scan", tag = "gate", request_body = GateRequest,
    params(("Idempotency-Key" = Option<String>, Header, description = "A request that repeats a key joins the first request's scan, and uses no quota.")),
    security(("api_key" = ["scan:run"])),
    responses(
        (status = 200, description = "The verdict, whether `pass` or `fail`.", body = GateResult),
        (status = 202, description = "With `wait: false`: the scan has started.", body = GateResult),
        (status = 403, description = "The key lacks the scope, or the target is forbidden or its ownership is not proven."),
        (status = 404, description = "There is no such playbook."),
        (status = 409, description = "The `Idempotency-Key` was used for another request."),
        (status = 429, description = "The daily scan quota is used up."),
    ),
)]
pub async fn run_gate(
    State(state): State<AppState>,
    Key(actor): Key,
    headers: HeaderMap,
    Body(request): Body<GateRequest>,
) -> Result<(StatusCode, Json<GateResult>)> {
    Ok(respond(gate::run(&state.platform, &actor, request, idempotency_key(&headers)).await?))
}

/// Get the verdict of an earlier request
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
    Ok(respond(gate::result(&state.platform, &actor, &scan_id).await?))
}

/// Upload a scan, and get a verdict
///
/// Used by `parapet scan --upload`. The upload counts against the quota. The server sends no request to the scanned URL
/// or to `as_target`.
#[utoipa::path(post, path = "/webhook/scan/upload", tag = "gate", request_body = GateUpload,
    params(("Idempotency-Key" = Option<String>, Header, description = "A request that repeats a key joins the first request's scan, and uses no quota.")),
    security(("api_key" = ["scan:run"])),
    responses(
        (status = 200, description = "The verdict, whether `pass` or `fail`.", body = GateResult),
        (status = 409, description = "The `Idempotency-Key` was used for another request."),
        (status = 429, description = "The daily scan quota is used up."),
    ),
)]
pub async fn upload_scan(
    State(state): State<AppState>,
    Key(actor): Key,
    headers: HeaderMap,
    request: Request,
) -> Result<Json<GateResult>> {
    let LargeBody { body, share: _share } =
        LargeBody::<GateUpload>::read(&state.platform, &actor, request).await?;
    Ok(Json(workflows::upload(&state.platform, &actor, body, idempotency_key(&headers)).await?))
}

/// Read the gate's policy
#[utoipa::path(get, path = "/triggers/ci-gate", tag = "gate",
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The policy.", body = GatePolicy)),
)]
pub async fn get_gate_policy(State(state): State<AppState>, User(actor): User) -> Result<Tagged<GatePolicy>> {
    Ok(Tagged(gate::policy(&state.platform, &actor).await?))
}

/// Replace the gate's policy
///
/// Needs the `admin` role. A field that is left out goes back to its default.
#[utoipa::path(put, path = "/triggers/ci-gate", tag = "gate", request_body = GatePolicy,
    params(Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The policy.", body = GatePolicy)),
)]
pub async fn set_gate_policy(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Body(policy): Body<GatePolicy>,
) -> Result<Tagged<GatePolicy>> {
    Ok(Tagged(gate::set_policy(&state.platform, &actor, policy, &if_match).await?))
}

/// List verdicts, newest first
#[utoipa::path(get, path = "/triggers/ci-gate/verdicts", tag = "gate",
    params(VerdictsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "A page of gate runs.", body = List<GateResult>)),
)]
pub async fn list_verdicts(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<VerdictsQuery>,
) -> Result<Json<List<GateResult>>> {
    let page = query.page();
    let VerdictsQuery { verdict, target, branch, commit, application, .. } = query;
    Ok(list(
        gate::history(
            &state.platform,
            &actor,
            VerdictFilter { verdict, target, branch, commit, application },
            &page,
        )
        .await?,
    ))
}

fn idempotency_key(headers: &HeaderMap) -> Option<String> {
    headers.get("idempotency-key").map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
}

/// Responds with 200 once there is a verdict, and with 202 until then.
fn respond(result: GateResult) -> (StatusCode, Json<GateResult>) {
    (if result.verdict.is_some() { StatusCode::OK } else { StatusCode::ACCEPTED }, Json(result))
}
