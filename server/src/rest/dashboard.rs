//! `/dashboard`: the organisation's security posture.

use axum::{Json, extract::State};
use parapet_platform::dashboard::{self, Dashboard};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{Result, input::Query};
use crate::{credentials::Caller, state::AppState};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Period {
    /// How many days to look back, today included.
    #[param(minimum = 1, maximum = 366, default = 30)]
    days: Option<i64>,
    /// Only the figures of the application with this id or name.
    application: Option<String>,
}

/// Read the organisation's security posture
///
/// Returns risk over time; open, new, fixed and overdue findings; the time to fix; the riskiest targets and those not
/// scanned recently; running scans; and the quota.
#[utoipa::path(get, path = "/dashboard", tag = "dashboard", params(Period),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "The posture.", body = Dashboard)),
)]
pub async fn get_dashboard(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(Period { days, application }): Query<Period>,
) -> Result<Json<Dashboard>> {
    Ok(Json(dashboard::get(&state.platform, &actor, days, application.as_deref()).await?))
}
