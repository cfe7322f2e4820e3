//! `/security/schedules`: playbooks that run at set times.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::schedules::{self, Firing, NewSchedule, Schedule, ScheduleChanges};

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
    struct SchedulesQuery {
        /// Only the schedules of this playbook.
        playbook_id: Option<String>,
    }
}

list_query! {
    struct FiringsQuery {}
}

/// Add a schedule
///
/// Needs the `analyst` role and the `pro` plan. Its scans count against the quota.
#[utoipa::path(post, path = "/security/schedules", tag = "playbooks", request_body = NewSchedule,
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 201, description = "The schedule.", body = Schedule),
        (status = 404, description = "There is no such playbook."),
    ),
)]
pub async fn create_schedule(
    State(state): State<AppState>,
    User(actor): User,
    Body(new): Body<NewSchedule>,
) -> Result<(StatusCode, Tagged<Schedule>)> {
    Ok((StatusCode::CREATED, Tagged(schedules::create(&state.platform, &actor, new).await?)))
}

/// List schedules, newest first
#[utoipa::path(get, path = "/security/schedules", tag = "playbooks",
    params(SchedulesQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of schedules.", body = List<Schedule>)),
)]
pub async fn list_schedules(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<SchedulesQuery>,
) -> Result<Json<List<Schedule>>> {
    Ok(list(schedules::list(&state.platform, &actor, query.playbook_id.as_deref(), &query.page()).await?))
}

/// Read a schedule
#[utoipa::path(get, path = "/security/schedules/{id}", tag = "playbooks",
    params(("id" = String, Path, description = "The schedule.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "The schedule.", body = Schedule)),
)]
pub async fn get_schedule(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Tagged<Schedule>> {
    Ok(Tagged(schedules::get(&state.platform, &actor, &id).await?))
}

/// Change, pause or resume a schedule
#[utoipa::path(patch, path = "/security/schedules/{id}", tag = "playbooks", request_body = ScheduleChanges,
    params(("id" = String, Path, description = "The schedule."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The schedule.", body = Schedule)),
)]
pub async fn update_schedule(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
    Body(changes): Body<ScheduleChanges>,
) -> Result<Tagged<Schedule>> {
    Ok(Tagged(schedules::update(&state.platform, &actor, &id, changes, &if_match).await?))
}

/// Delete a schedule
#[utoipa::path(delete, path = "/security/schedules/{id}", tag = "playbooks",
    params(("id" = String, Path, description = "The schedule."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "The schedule is deleted.")),
)]
pub async fn delete_schedule(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    schedules::delete(&state.platform, &actor, &id, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List a schedule's firings, newest first
///
/// Each firing has the scan that it started, or the reason why the scan was refused. Firings are kept for 90 days.
#[utoipa::path(get, path = "/security/schedules/{id}/firings", tag = "playbooks",
    params(("id" = String, Path, description = "The schedule."), FiringsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of firings.", body = List<Firing>)),
)]
pub async fn list_firings(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Query(query): Query<FiringsQuery>,
) -> Result<Json<List<Firing>>> {
    Ok(list(schedules::firings(&state.platform, &actor, &id, &query.page()).await?))
}
