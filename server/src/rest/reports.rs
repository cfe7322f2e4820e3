//! `/reports`: the report of each ended scan in every format, and the CSV export for auditors.

use axum::{
    Json,
    body::Body,
    extract::State,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use parapet_platform::{
    reports::{self, File, Format, Framework, Report, ReportSummary},
    scan_records::ScanStatus,
    scans::ScanFilter,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Result,
    input::{Path, Query},
    list::{List, list, list_query},
};
use crate::{credentials::Caller, state::AppState};

list_query! {
    struct ReportsQuery {
        /// Only scans of this URL, or of one under it.
        target: Option<String>,
        /// Only scans that ended with this status.
        status: Option<ScanStatus>,
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// The report's format. The default is `json`.
    #[param(inline)]
    format: Option<Format>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FrameworkQuery {
    /// The standard or law whose controls the scan's results are mapped to.
    #[param(inline)]
    framework: Framework,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PeriodQuery {
    /// The first day (UTC), or an RFC 3339 time. The default is 90 days before the end.
    #[param(example = "2030-01-01")]
    from: Option<String>,
    /// The last day (UTC), or an RFC 3339 time. The default is today.
    #[param(example = "2030-03-31")]
    to: Option<String>,
}

/// List reports, newest first
#[utoipa::path(get, path = "/reports", tag = "reports",
    params(ReportsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["reports:read"])),
    responses(
        (status = 200, description = "A page of the scans that have ended.", body = List<ReportSummary>),
    ),
)]
pub async fn list_reports(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<ReportsQuery>,
) -> Result<Json<List<ReportSummary>>> {
    let page = query.page();
    let filter = ScanFilter {
        target: query.target,
        status: query.status,
        application: query.application,
        ..ScanFilter::default()
    };
    Ok(list(reports::list(&state.platform, &actor, &filter, &page).await?))
}

/// Read a report
///
/// Findings appear as the scan reported them, with their current triage.
#[utoipa::path(get, path = "/reports/{scan_id}", tag = "reports",
    params(("scan_id" = String, Path, description = "The scan.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["reports:read"])),
    responses(
        (status = 200, description = "The report.", body = Report),
        (status = 409, description = "The scan has not ended."),
    ),
)]
pub async fn get_report(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(scan_id): Path<String>,
) -> Result<Json<Report>> {
    Ok(Json(reports::get(&state.platform, &actor, &scan_id).await?))
}

/// Download a report
#[utoipa::path(get, path = "/reports/{scan_id}/export", tag = "reports",
    params(("scan_id" = String, Path, description = "The scan."), ExportQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["reports:read"])),
    responses(
        (status = 200, description = "The file, in that format's media type.", content_type = "*/*"),
        (status = 409, description = "The scan has not ended."),
    ),
)]
pub async fn export_report(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(scan_id): Path<String>,
    Query(query): Query<ExportQuery>,
) -> Result<Response> {
    Ok(file(reports::export(&state.platform, &actor, &scan_id, query.format.unwrap_or(Format::Json)).await?))
}

/// Download a scan as evidence for a compliance framework
///
/// Needs the `pro` plan.
#[utoipa::path(get, path = "/reports/{scan_id}/compliance.pdf", tag = "reports",
    params(("scan_id" = String, Path, description = "The scan."), FrameworkQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["reports:read"])),
    responses(
        (status = 200, description = "The PDF.", content_type = "application/pdf"),
        (status = 403, description = "The role, scope or plan does not allow it."),
        (status = 409, description = "The scan has not ended."),
    ),
)]
pub async fn export_compliance(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(scan_id): Path<String>,
    Query(query): Query<FrameworkQuery>,
) -> Result<Response> {
    Ok(file(reports::compliance_pdf(&state.platform, &actor, &scan_id, query.framework).await?))
}

/// Download a period's records for an auditor
///
/// The CSV file lists the period's scans, its findings with their times to fix, and who accepted which finding.
#[utoipa::path(get, path = "/reports/audit.csv", tag = "reports",
    params(PeriodQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["reports:read"])),
    responses((status = 200, description = "The CSV file.", content_type = "text/csv")),
)]
pub async fn export_audit_sheet(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<PeriodQuery>,
) -> Result<Response> {
    let sheet = reports::audit_sheet(&state.platform, &actor, query.from.as_deref(), query.to.as_deref())?;
    Ok(download(&sheet.name, sheet.media_type, Body::from_stream(sheet.pieces)))
}

pub(super) fn file(File { name, media_type, bytes }: File) -> Response {
    download(&name, media_type, bytes.into())
}

/// Responds with an attachment, so that a browser never renders a report as a page of this origin.
pub(super) fn download(name: &str, media_type: &str, body: Body) -> Response {
    let file = format!("attachment; filename=\"{name}\"");
    ([(CONTENT_TYPE, media_type.to_owned()), (CONTENT_DISPOSITION, file)], body).into_response()
}
