//! `/security/findings`, and the findings of one scan.

use axum::{Json, extract::State};
use parapet_platform::findings::{self, Finding, FindingFilter, FindingStatus, Source};
use parapet_scanner::Severity;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Result,
    input::{Path, Query},
    list::{List, list, list_query},
    version::Tagged,
};
use crate::{credentials::Caller, state::AppState};

list_query! {
    struct FindingsQuery {
        /// Only findings of this severity.
        severity: Option<Severity>,
        /// Only the findings of this scan, each with the proof from that scan.
        scan_id: Option<String>,
        /// Only findings with this status.
        status: Option<FindingStatus>,
        /// Search words. Each must appear in the title, the URL, the parameter, the check's id or a CVE id.
        q: Option<String>,
        /// Only findings of the check with this id.
        check: Option<String>,
        /// Only findings on this URL's origin.
        origin: Option<String>,
        /// Only findings with this assignee: an e-mail address, `me`, or `none` for unassigned.
        assignee: Option<String>,
        /// Only open findings that are past their due date.
        overdue: Option<bool>,
        /// Only findings from this source. Findings of previews are listed only if this selects them.
        source: Option<Source>,
        /// Only findings with this tag.
        tag: Option<String>,
        /// Only findings that count against this compliance control, such as `pci-dss/6.2.4`.
        control: Option<String>,
        /// Only findings with this signature, which identifies the same vulnerability on any host.
        signature: Option<String>,
        /// Only findings first seen at or after this RFC 3339 time, or on or after this date (UTC).
        found_since: Option<String>,
        /// Only findings first seen before this time, or by the end of this date.
        found_until: Option<String>,
        /// Only fixed findings that were fixed at or after this time, or on or after this date.
        fixed_since: Option<String>,
        /// Only fixed findings that were fixed before this time, or by the end of this date.
        fixed_until: Option<String>,
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
        /// Only findings on the saved targets that have this tag.
        target_tag: Option<String>,
        /// Only findings on this host, on any port and with any scheme.
        host: Option<String>,
    }
}

list_query! {
    struct ScanFindingsQuery {
        /// Only findings of this severity.
        severity: Option<Severity>,
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FindingQuery {
    /// Show this scan's proof instead of the latest.
    scan_id: Option<String>,
}

/// List the organisation's findings, most severe first
#[utoipa::path(get, path = "/security/findings", tag = "findings", params(FindingsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses(
        (status = 200, description = "A page of findings.", body = List<Finding>),
        (status = 404, description = "`scan_id` is not a scan of this organisation."),
    ),
)]
pub async fn list_findings(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<FindingsQuery>,
) -> Result<Json<List<Finding>>> {
    let page = query.page();
    let filter = FindingFilter {
        scan_id: query.scan_id,
        severity: query.severity,
        status: query.status,
        search: query.q,
        overdue: query.overdue.unwrap_or_default(),
        check: query.check,
        origin: query.origin,
        assignee: query.assignee,
        source: query.source,
        tag: query.tag,
        application: query.application,
        target_tag: query.target_tag,
        host: query.host,
        control: query.control,
        signature: query.signature,
        found_since: query.found_since,
        found_until: query.found_until,
        fixed_since: query.fixed_since,
        fixed_until: query.fixed_until,
    };
    Ok(list(findings::list(&state.platform, &actor, &filter, &page).await?))
}

/// List a scan's findings, most severe first
#[utoipa::path(get, path = "/security/scans/{id}/findings", tag = "findings",
    params(("id" = String, Path, description = "The scan."), ScanFindingsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "A page of findings.", body = List<Finding>)),
)]
pub async fn list_scan_findings(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Query(query): Query<ScanFindingsQuery>,
) -> Result<Json<List<Finding>>> {
    let filter = FindingFilter { scan_id: Some(id), severity: query.severity, ..FindingFilter::default() };
    Ok(list(findings::list(&state.platform, &actor, &filter, &query.page()).await?))
}

/// Read a finding and its proof
#[utoipa::path(get, path = "/security/findings/{id}", tag = "findings",
    params(("id" = String, Path, description = "The finding."), FindingQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["scan:read"])),
    responses((status = 200, description = "The finding.", body = Finding)),
)]
pub async fn get_finding(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Query(query): Query<FindingQuery>,
) -> Result<Tagged<Finding>> {
    Ok(Tagged(findings::get(&state.platform, &actor, &id, query.scan_id.as_deref()).await?))
}
