//! `/auth/sso`: the redirect to an identity provider, and the callback from it.

use std::net::SocketAddr;

use axum::{
    Json,
    extract::{ConnectInfo, Request, State},
    http::{HeaderMap, header},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::CookieJar;
use parapet_frontend::paths;
use parapet_platform::{
    Error, OrgId,
    sso::{
        self, AccountEvidence, Connection, OrganisationHint, ProviderRedirect, SsoCallbackParams, Visitor,
    },
};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    Result,
    auth::{Tokens, refuse_foreign_form, token_response},
    input::{Body, Query},
};
use crate::{
    credentials::{self, SSO_COOKIE, User},
    failure::Failure,
    perimeter,
    state::AppState,
    web,
};

/// Unknown parameters are ignored, because providers and mail programs add their own to this link.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LoginQuery {
    /// The organisation. Give this or `email`.
    org_id: Option<i64>,
    /// An e-mail address at a domain whose ownership an organisation has proven.
    email: Option<String>,
    /// The dashboard page to open after signing in.
    next: Option<String>,
}

/// Proof that the caller owns an account: `email` with `password`, or a reset link's `token`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EnrolRequest {
    /// The account's e-mail address. Give it with `password`.
    email: Option<String>,
    /// The account's password in Parapet.
    #[schema(value_type = Option<String>, format = Password)]
    password: Option<SecretString>,
    /// The token that follows `#` in a reset link. Give it instead of `email` and `password`.
    #[schema(value_type = Option<String>)]
    token: Option<SecretString>,
    /// The dashboard page to open after signing in.
    next: Option<String>,
}

/// Where to send the browser. The browser must keep the `svc_sso` cookie that this response sets.
#[derive(Serialize, ToSchema)]
pub struct SsoRedirect {
    /// The provider's sign-in page, with this sign-in's parameters.
    url: String,
}

/// Sign in through an organisation's identity provider
///
/// A client that accepts `text/html` gets errors as an HTML page.
#[utoipa::path(get, path = "/auth/sso/login", tag = "auth", params(LoginQuery), responses(
    (status = 303, description = "A redirect to the provider, which also sets the `svc_sso` cookie."),
    (status = 403, description = "The organisation's plan has no single sign-on."),
    (status = 404, description = "The organisation has no provider, or no organisation has proven ownership of the domain."),
    (status = 429, description = "Too many unfinished sign-ins from this IP address."),
    (status = 503, description = "The provider, the database or Redis is unavailable."),
))]
pub async fn sso_login(
    State(state): State<AppState>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    query: Result<Query<LoginQuery>>,
    request: Request,
) -> Response {
    let next = destination(query.as_ref().ok().and_then(|Query(query)| query.next.as_deref()));
    let visitor = visitor(&state, peer, request.headers());
    let departure = match query.and_then(|Query(query)| whose(query)) {
        Ok(whose) => sso::begin(&state.platform, whose, next.clone(), &visitor).await.map_err(Failure::from),
        Err(failure) => Err(failure),
    };
    match departure {
        Ok(ProviderRedirect { url, browser }) => {
            (credentials::sso_cookie(&state, &browser), Redirect::to(url.as_str())).into_response()
        }
        Err(failure) => refuse(request, failure, next).await,
    }
}

/// Finish signing in through an identity provider
///
/// The provider redirects the browser here. The response sets the session cookies, and is a page that continues to the
/// dashboard. A client that accepts `application/json` and not `text/html` gets the tokens instead.
#[utoipa::path(get, path = "/auth/sso/callback", tag = "auth", params(SsoCallbackParams),
    security(("sso_cookie" = [])), responses(
    (status = 200, description = "Signed in.", content((Tokens = "application/json"), (String = "text/html"))),
    (status = 401, description = "The state, the code or the ID token was refused."),
    (status = 403, description = "The organisation does not admit this person."),
    (status = 409, description = "The e-mail address has an account that is not connected to this identity."),
    (status = 503, description = "The provider, the database or Redis is unavailable."),
))]
pub async fn sso_callback(
    State(state): State<AppState>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    callback: Result<Query<SsoCallbackParams>>,
    request: Request,
) -> Response {
    let visitor = visitor(&state, peer, request.headers());
    let arrival = match callback {
        Ok(Query(callback)) => sso::finish(&state.platform, callback, &visitor).await.map_err(Failure::from),
        Err(failure) => Err(failure),
    };
    match arrival {
        Ok(arrival) if accepts(&request, "application/json") && !accepts(&request, "text/html") => {
            token_response(&state, &arrival.session).into_response()
        }
        // Respond with a page and not a redirect: browsers do not send `SameSite=Strict` cookies in a redirect chain
        // that began at the provider.
        Ok(arrival) => {
            let page = web::pass_through_page(request, destination(arrival.next.as_deref())).await;
            (credentials::session_cookies(&state, &arrival.session), page).into_response()
        }
        Err(failure) => refuse(request, failure, destination(None)).await,
    }
}

/// Whether the signed-in user is connected to the identity provider
#[utoipa::path(get, path = "/auth/sso/connection", tag = "auth", security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The connection.", body = Connection)),
)]
pub async fn get_sso_connection(
    State(state): State<AppState>,
    User(actor): User,
) -> Result<Json<Connection>> {
    Ok(Json(sso::connection(&state.platform, &actor).await?))
}

/// Connect the signed-in user to an identity at the provider
///
/// The identity that the user then signs in with at the provider replaces any earlier one. An admin connects through
/// the pending settings, if there are any, which then take effect.
#[utoipa::path(post, path = "/auth/sso/connection", tag = "auth", security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 200, description = "The provider's sign-in URL.", body = SsoRedirect),
        (status = 409, description = "The organisation has no provider."),
    ),
)]
pub async fn connect_sso(
    State(state): State<AppState>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    User(actor): User,
) -> Result<(CookieJar, Json<SsoRedirect>)> {
    let visitor = visitor(&state, peer, &headers);
    Ok(redirect_to_provider(
        &state,
        sso::connect(&state.platform, &actor, paths::SSO.to_owned(), &visitor).await?,
    ))
}

/// Connect an account to an identity at the provider, without a session
///
/// For a member of an organisation that requires single sign-on. This request does not itself create a session.
#[utoipa::path(post, path = "/auth/sso/enrol", tag = "auth", request_body = EnrolRequest, responses(
    (status = 200, description = "The provider's sign-in URL.", body = SsoRedirect),
    (status = 401, description = "The e-mail address or the password is wrong."),
    (status = 404, description = "The reset link is unknown, used or expired."),
    (status = 409, description = "The organisation has no provider."),
    (status = 429, description = "Too many failed sign-ins from this IP address or for this user."),
))]
pub async fn enrol_in_sso(
    State(state): State<AppState>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Body(request): Body<EnrolRequest>,
) -> Result<(CookieJar, Json<SsoRedirect>)> {
    refuse_foreign_form(&state, &headers)?;
    let evidence = match (request.email, request.password, request.token) {
        (Some(email), Some(password), None) => AccountEvidence::Password { email, password },
        (None, None, Some(token)) => AccountEvidence::ResetLink(token),
        _ => return Err(Error::invalid("body", "give either email and password, or token.").into()),
    };
    let next = destination(request.next.as_deref());
    let visitor = visitor(&state, peer, &headers);
    Ok(redirect_to_provider(&state, sso::enrol(&state.platform, evidence, next, &visitor).await?))
}

fn whose(query: LoginQuery) -> Result<OrganisationHint> {
    match (query.org_id, query.email) {
        (Some(org), None) => Ok(OrganisationHint::Organisation(OrgId(org))),
        (None, Some(email)) => Ok(OrganisationHint::EmailAddress(email)),
        _ => Err(Error::invalid("org_id", "give either this or email.").into()),
    }
}

fn visitor(state: &AppState, peer: SocketAddr, headers: &HeaderMap) -> Visitor {
    Visitor {
        browser: credentials::cookie(headers, SSO_COOKIE),
        from: perimeter::client_address(state, peer, headers),
    }
}

fn destination(next: Option<&str>) -> String {
    paths::destination(next).to_owned()
}

fn redirect_to_provider(state: &AppState, departure: ProviderRedirect) -> (CookieJar, Json<SsoRedirect>) {
    (credentials::sso_cookie(state, &departure.browser), Json(SsoRedirect { url: departure.url.into() }))
}

fn accepts(request: &Request, media_type: &str) -> bool {
    let accept = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    accept.is_some_and(|accept| accept.contains(media_type))
}

/// Responds with the error, as the sign-in form for a browser and as JSON for other clients.
async fn refuse(request: Request, failure: Failure, next: String) -> Response {
    if !accepts(&request, "text/html") {
        return failure.into_response();
    }
    let page = web::sso_form(request, next, Some(failure.problem.detail.clone())).await;
    failure.with_body(page)
}
