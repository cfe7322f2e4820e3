//! `/auth`: setting a password, using the current password, an invitation or a reset link.

use std::net::SocketAddr;

use axum::{
    Json,
    extract::{ConnectInfo, State},
    http::{HeaderMap, StatusCode},
};
use axum_extra::extract::CookieJar;
use parapet_platform::{auth, invitations};
use secrecy::SecretString;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    Result,
    auth::{Tokens, refuse_foreign_form, token_response},
    input::Body,
};
use crate::{
    credentials::{self, User},
    perimeter,
    state::AppState,
};

/// The caller's current password and their new one.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    /// The caller's current password.
    #[schema(value_type = String, format = Password)]
    current_password: SecretString,
    /// The new password. Setting it ends all of the caller's sessions.
    #[schema(value_type = String, format = Password, min_length = 8, max_length = 256)]
    new_password: SecretString,
}

/// A single-use link's token, and the password that its holder chooses.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkRedemption {
    /// The token, which follows `#` in the link.
    #[schema(value_type = String)]
    token: SecretString,
    /// The password to sign in with from now on.
    #[schema(value_type = String, format = Password, min_length = 8, max_length = 256)]
    password: SecretString,
}

/// Change your password
///
/// Ends all of the user's sessions, this one included. Sign in again with the new password.
#[utoipa::path(post, path = "/auth/password", tag = "auth", request_body = PasswordChange,
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 204, description = "The password is changed."),
        (status = 429, description = "Too many wrong values of `current_password`."),
    ),
)]
pub async fn change_password(
    State(state): State<AppState>,
    User(actor): User,
    Body(change): Body<PasswordChange>,
) -> Result<(StatusCode, CookieJar)> {
    auth::change_password(&state.platform, &actor, &change.current_password, &change.new_password).await?;
    Ok((StatusCode::NO_CONTENT, credentials::cleared_cookies(&state)))
}

/// Choose a new password with a reset link
///
/// Ends the user's sessions, and signs them in.
#[utoipa::path(post, path = "/auth/password/reset", tag = "auth", request_body = LinkRedemption, responses(
    (status = 200, description = "Signed in.", body = Tokens),
    (status = 403, description = "The request is a cross-origin form post."),
    (status = 404, description = "The link is unknown, used, replaced or expired."),
))]
pub async fn reset_password(
    State(state): State<AppState>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Body(link): Body<LinkRedemption>,
) -> Result<(CookieJar, Json<Tokens>)> {
    refuse_foreign_form(&state, &headers)?;
    let from = perimeter::client_address(&state, peer, &headers);
    Ok(token_response(
        &state,
        &auth::reset_password(&state.platform, &link.token, &link.password, from).await?,
    ))
}

/// Accept an invitation
///
/// Creates the account, and signs it in.
#[utoipa::path(post, path = "/auth/invitations/accept", tag = "auth", request_body = LinkRedemption, responses(
    (status = 200, description = "Signed in.", body = Tokens),
    (status = 403, description = "The request is a cross-origin form post."),
    (status = 404, description = "The invitation is unknown, used, revoked or expired."),
    (status = 409, description = "An account with this e-mail address was created after the invitation."),
))]
pub async fn accept_invitation(
    State(state): State<AppState>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Body(link): Body<LinkRedemption>,
) -> Result<(CookieJar, Json<Tokens>)> {
    refuse_foreign_form(&state, &headers)?;
    let from = perimeter::client_address(&state, peer, &headers);
    Ok(token_response(
        &state,
        &invitations::accept(&state.platform, &link.token, &link.password, from).await?,
    ))
}

/// A single-use link's token.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkToken {
    /// The token, which follows `#` in the link.
    #[schema(value_type = String)]
    token: SecretString,
}

/// Read whom an invitation or a reset link is for
///
/// This does not use the link up.
#[utoipa::path(post, path = "/auth/links/inspect", tag = "auth", request_body = LinkToken, responses(
    (status = 200, description = "The link can be used.", body = auth::LinkHolder),
    (status = 404, description = "The link is unknown, used, revoked or expired."),
))]
pub async fn inspect_link(
    State(state): State<AppState>,
    Body(link): Body<LinkToken>,
) -> Result<Json<auth::LinkHolder>> {
    Ok(Json(auth::link_holder(&state.platform, &link.token).await?))
}
