//! `/orgs/{org_id}`: the audit log and the export.

use axum::{Json, body::Body, extract::State, response::Response};
use parapet_platform::{
    OrgId,
    orgs::{
        self,
        audit_log::{self, AuditEntry},
    },
};

use super::{
    Result,
    input::{Path, Query},
    list::{List, list, list_query},
    reports::download,
};
use crate::{credentials::User, state::AppState};

list_query! {
    struct AuditQuery {
        /// Only entries with this action, such as `member.removed`.
        action: Option<String>,
        /// Words that must each appear in the actor, the action or the detail.
        q: Option<String>,
    }
}

/// Read the audit log, newest first
///
/// Needs the `admin` role and the `enterprise` plan.
#[utoipa::path(get, path = "/orgs/{org_id}/audit-log", tag = "orgs",
    params(("org_id" = i64, Path, description = "The caller's organisation."), AuditQuery),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "A page of entries.", body = List<AuditEntry>),
        (status = 403, description = "The role or the plan does not allow it."),
    ),
)]
pub async fn list_audit_log(
    State(state): State<AppState>,
    User(actor): User,
    Path(org): Path<OrgId>,
    Query(query): Query<AuditQuery>,
) -> Result<Json<List<AuditEntry>>> {
    Ok(list(
        audit_log::list(
            &state.platform,
            &actor,
            org,
            query.action.as_deref(),
            query.q.as_deref(),
            &query.page(),
        )
        .await?,
    ))
}

/// Download all of the organisation's data
///
/// Needs the `admin` role. The export contains no password, key, token or credential, not even a hashed one.
#[utoipa::path(get, path = "/orgs/{org_id}/export", tag = "orgs",
    params(("org_id" = i64, Path, description = "The caller's organisation.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "`exported_at`, and a list of rows for each table.", body = Object)),
)]
pub async fn export_organisation(
    State(state): State<AppState>,
    User(actor): User,
    Path(org): Path<OrgId>,
) -> Result<Response> {
    let document = orgs::export(&state.platform, &actor, org).await?;
    Ok(download(&format!("parapet-organisation-{org}.json"), "application/json", Body::from_stream(document)))
}
