//! `/orgs/{org_id}`: members and invitations.

use axum::{Json, extract::State, http::StatusCode};
use chrono::{DateTime, Utc};
use parapet_platform::{
    OrgId,
    auth::Link,
    invitations::{self, Invitation, NewInvitation},
    orgs::{
        self,
        members::{self, Member, MemberChanges},
    },
};
use secrecy::ExposeSecret;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    Result,
    input::{Body, Path, Query},
    list::{List, list, list_query},
    version::{Precondition, Tagged},
};
use crate::{credentials::User, state::AppState};

list_query! {
    struct PeopleQuery {}
}

/// A link that works once. It is never shown again.
#[derive(Serialize, ToSchema)]
pub struct SingleUseLink {
    /// The link to give to the person. Parapet does not e-mail it.
    url: String,
    /// The token from the link's fragment, for a client that calls the API instead of opening the link.
    token: String,
}

impl From<Link> for SingleUseLink {
    fn from(link: Link) -> Self {
        Self { url: link.url.expose_secret().to_owned(), token: link.token.expose_secret().to_owned() }
    }
}

/// A new invitation, with its link.
#[derive(Serialize, ToSchema)]
pub struct IssuedInvitation {
    #[serde(flatten)]
    invitation: Invitation,
    #[serde(flatten)]
    link: SingleUseLink,
}

/// A link with which a member chooses a new password.
#[derive(Serialize, ToSchema)]
pub struct IssuedPasswordReset {
    #[serde(flatten)]
    link: SingleUseLink,
    /// When the link stops working, 24 hours after it was issued.
    expires_at: DateTime<Utc>,
}

/// List members, in the order in which they joined
#[utoipa::path(get, path = "/orgs/{org_id}/members", tag = "orgs",
    params(("org_id" = i64, Path, description = "The caller's organisation."), PeopleQuery),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "A page of members.", body = List<Member>)),
)]
pub async fn list_members(
    State(state): State<AppState>,
    User(actor): User,
    Path(org): Path<OrgId>,
    Query(query): Query<PeopleQuery>,
) -> Result<Json<List<Member>>> {
    Ok(list(members::list(&state.platform, &actor, org, &query.page()).await?))
}

/// Change a member's role or applications
///
/// Needs the `admin` role. It takes effect at once.
#[utoipa::path(patch, path = "/orgs/{org_id}/members/{id}", tag = "orgs", request_body = MemberChanges,
    params(
        ("org_id" = i64, Path, description = "The caller's organisation."),
        ("id" = String, Path, description = "The member."),
        Precondition,
    ),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The member.", body = Member),
        (status = 409, description = "The member is the last admin."),
    ),
)]
pub async fn set_member_role(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path((org, id)): Path<(OrgId, String)>,
    Body(change): Body<MemberChanges>,
) -> Result<Tagged<Member>> {
    Ok(Tagged(members::update(&state.platform, &actor, org, &id, change, &if_match).await?))
}

/// Remove a member
///
/// Needs the `admin` role. Their sessions and open streams end at once.
#[utoipa::path(delete, path = "/orgs/{org_id}/members/{id}", tag = "orgs",
    params(
        ("org_id" = i64, Path, description = "The caller's organisation."),
        ("id" = String, Path, description = "The member."),
        Precondition,
    ),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 204, description = "The member is removed."),
        (status = 409, description = "The member is the last admin."),
    ),
)]
pub async fn remove_member(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path((org, id)): Path<(OrgId, String)>,
) -> Result<StatusCode> {
    members::remove(&state.platform, &actor, org, &id, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Issue a link that resets a member's password
///
/// Needs the `admin` role. The link works once, within 24 hours, and replaces any earlier reset link.
#[utoipa::path(post, path = "/orgs/{org_id}/members/{id}/password-reset", tag = "orgs",
    params(
        ("org_id" = i64, Path, description = "The caller's organisation."),
        ("id" = String, Path, description = "The member."),
    ),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 201, description = "The link.", body = IssuedPasswordReset)),
)]
pub async fn issue_password_reset(
    State(state): State<AppState>,
    User(actor): User,
    Path((org, id)): Path<(OrgId, String)>,
) -> Result<(StatusCode, Json<IssuedPasswordReset>)> {
    let (link, expires_at) = orgs::issue_reset(&state.platform, &actor, org, &id).await?;
    Ok((StatusCode::CREATED, Json(IssuedPasswordReset { link: link.into(), expires_at })))
}

/// Invite someone
///
/// Needs the `admin` role. The link works once, within 7 days, and replaces any earlier invitation to that e-mail
/// address.
#[utoipa::path(post, path = "/orgs/{org_id}/invitations", tag = "orgs", request_body = NewInvitation,
    params(("org_id" = i64, Path, description = "The caller's organisation.")),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 201, description = "The invitation.", body = IssuedInvitation),
        (status = 409, description = "The e-mail address is already a member's."),
    ),
)]
pub async fn create_invitation(
    State(state): State<AppState>,
    User(actor): User,
    Path(org): Path<OrgId>,
    Body(new): Body<NewInvitation>,
) -> Result<(StatusCode, Json<IssuedInvitation>)> {
    let (invitation, link) = invitations::create(&state.platform, &actor, org, new).await?;
    Ok((StatusCode::CREATED, Json(IssuedInvitation { invitation, link: link.into() })))
}

/// List open invitations, newest first
///
/// Needs the `admin` role.
#[utoipa::path(get, path = "/orgs/{org_id}/invitations", tag = "orgs",
    params(("org_id" = i64, Path, description = "The caller's organisation."), PeopleQuery),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "A page of invitations.", body = List<Invitation>)),
)]
pub async fn list_invitations(
    State(state): State<AppState>,
    User(actor): User,
    Path(org): Path<OrgId>,
    Query(query): Query<PeopleQuery>,
) -> Result<Json<List<Invitation>>> {
    Ok(list(invitations::list(&state.platform, &actor, org, &query.page()).await?))
}

/// Revoke an invitation
///
/// Needs the `admin` role.
#[utoipa::path(delete, path = "/orgs/{org_id}/invitations/{id}", tag = "orgs",
    params(
        ("org_id" = i64, Path, description = "The caller's organisation."),
        ("id" = String, Path, description = "The invitation."),
    ),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "The invitation is revoked, and its link no longer works.")),
)]
pub async fn revoke_invitation(
    State(state): State<AppState>,
    User(actor): User,
    Path((org, id)): Path<(OrgId, String)>,
) -> Result<StatusCode> {
    invitations::revoke(&state.platform, &actor, org, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
