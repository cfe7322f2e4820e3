//! `/orgs/{org_id}/sso`: an organisation's identity provider, and the proofs of its domains.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::{
    Error, OrgId, SsoError,
    sso::{self, Sso, SsoDomain, SsoSettings},
};

use super::{
    Result,
    input::{Body, Path},
    version::{Precondition, Tagged},
};
use crate::{credentials::User, state::AppState};

/// Read the settings for single sign-on
///
/// Needs the `admin` role and the `enterprise` plan.
#[utoipa::path(get, path = "/orgs/{org_id}/sso", tag = "orgs",
    params(("org_id" = i64, Path, description = "The caller's organisation.")),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The settings.", body = Sso),
        (status = 404, description = "Single sign-on is not set up, or this is not the caller's organisation."),
    ),
)]
pub async fn get_sso(
    State(state): State<AppState>,
    User(actor): User,
    Path(org): Path<OrgId>,
) -> Result<Tagged<Sso>> {
    Ok(Tagged(sso::get(&state.platform, &actor, org).await?.ok_or(Error::Sso(SsoError::NoProvider))?))
}

/// Set up or change single sign-on
///
/// Needs the `admin` role and the `enterprise` plan. A new issuer must be reachable. Only an admin who has signed in
/// through this provider can set `required`, and doing so ends every password session. A change that could lock people out is returned as
/// `pending`, and takes effect when an admin connects through it with `POST /auth/sso/connection`.
#[utoipa::path(put, path = "/orgs/{org_id}/sso", tag = "orgs", request_body = SsoSettings,
    params(("org_id" = i64, Path, description = "The caller's organisation."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The settings.", body = Sso)),
)]
pub async fn set_sso(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(org): Path<OrgId>,
    Body(settings): Body<SsoSettings>,
) -> Result<Tagged<Sso>> {
    Ok(Tagged(sso::set(&state.platform, &actor, org, settings, &if_match).await?))
}

/// Remove single sign-on
///
/// Needs the `admin` role. Members are kept. Those who have no password then need a reset link.
#[utoipa::path(delete, path = "/orgs/{org_id}/sso", tag = "orgs",
    params(("org_id" = i64, Path, description = "The caller's organisation."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 204, description = "The organisation has no provider."),
        (status = 409, description = "No admin has a password."),
    ),
)]
pub async fn delete_sso(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(org): Path<OrgId>,
) -> Result<StatusCode> {
    sso::delete(&state.platform, &actor, org, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Check the DNS proof of an allowed domain
///
/// Needs the `admin` role and the `enterprise` plan. Returns 200 whether or not the record is found.
#[utoipa::path(post, path = "/orgs/{org_id}/sso/domains/{domain}/verify", tag = "orgs",
    params(
        ("org_id" = i64, Path, description = "The caller's organisation."),
        ("domain" = String, Path, description = "One of `allowed_domains`."),
    ),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The domain, after the check.", body = SsoDomain)),
)]
pub async fn verify_sso_domain(
    State(state): State<AppState>,
    User(actor): User,
    Path((org, domain)): Path<(OrgId, String)>,
) -> Result<Json<SsoDomain>> {
    Ok(Json(sso::verify_domain(&state.platform, &actor, org, &domain).await?))
}
