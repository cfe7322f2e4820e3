//! `/reports/portfolio` and `/reports/schedules`: the report for management, on request and by e-mail.

use axum::{Json, extract::State, http::StatusCode, response::Response};
use parapet_platform::reports::{
    self, PortfolioFormat, PortfolioRequest,
    schedules::{self, NewReportSchedule, ReportSchedule},
};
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

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PortfolioQuery {
    /// The id or name of the application. The default is all of them.
    application: Option<String>,
    /// The first day (UTC). The default is 29 days before the last. A report covers at most 366 days.
    #[param(example = "2030-01-01")]
    from: Option<String>,
    /// The last day (UTC). The default is today.
    #[param(example = "2030-01-31")]
    to: Option<String>,
    /// The file's format. The default is `pdf`.
    #[param(inline)]
    format: Option<PortfolioFormat>,
}

list_query! {
    struct SchedulesQuery {}
}

/// Download the portfolio report
///
/// It shows a period's trend, the worst applications, owners, overdue findings, times to fix and gaps in coverage.
#[utoipa::path(
    get,
    path = "/reports/portfolio",
    tag = "reports",
    params(PortfolioQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["reports:read"])),
    responses((status = 200, description = "The file, in that format's media type.", content_type = "*/*")),
)]
pub async fn export_portfolio(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(PortfolioQuery { application, from, to, format }): Query<PortfolioQuery>,
) -> Result<Response> {
    let request = PortfolioRequest { application, from, to, format: format.unwrap_or_default() };
    Ok(super::reports::file(reports::portfolio(&state.platform, &actor, request).await?))
}

/// Mail the portfolio report after each period
///
/// Needs the `analyst` role, and a deployment that can send e-mail.
#[utoipa::path(
    post,
    path = "/reports/schedules",
    tag = "reports",
    request_body = NewReportSchedule,
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 201, description = "The schedule.", body = ReportSchedule)),
)]
pub async fn create_report_schedule(
    State(state): State<AppState>,
    User(actor): User,
    Body(new): Body<NewReportSchedule>,
) -> Result<(StatusCode, Json<ReportSchedule>)> {
    Ok((StatusCode::CREATED, Json(schedules::create(&state.platform, &actor, new).await?)))
}

/// List mailed reports, newest first
#[utoipa::path(
    get,
    path = "/reports/schedules",
    tag = "reports",
    params(SchedulesQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of schedules.", body = List<ReportSchedule>)),
)]
pub async fn list_report_schedules(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<SchedulesQuery>,
) -> Result<Json<List<ReportSchedule>>> {
    Ok(list(schedules::list(&state.platform, &actor, &query.page()).await?))
}

/// Stop mailing a report
#[utoipa::path(
    delete,
    path = "/reports/schedules/{id}",
    tag = "reports",
    params(("id" = String, Path, description = "The schedule.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "The schedule is deleted.")),
)]
pub async fn delete_report_schedule(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    schedules::delete(&state.platform, &actor, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
