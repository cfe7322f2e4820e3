//! Chooses the document for a page request: the dashboard, or one of the sign-in pages.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{StatusCode, Uri, header::RETRY_AFTER},
    response::{IntoResponse, Redirect, Response},
};
use leptos::prelude::{provide_context, use_context};
use parapet_frontend::{RenderHost, document, document::Purpose, paths};
use parapet_platform::Actor;

use super::{assets::manifest, host::PageHost, render::render};
use crate::{credentials::session_from_cookie, state::AppState};

pub async fn dashboard(State(state): State<AppState>, request: Request) -> Response {
    let url = paths::destination(request.uri().path_and_query().map(|url| url.as_str())).to_owned();
    match session_from_cookie(&state, request.headers()).await {
        Ok(actor) => signed_in(state, actor, request).await,
        // The browser may still have a session: `SameSite=Strict` cookies are not sent with links from other sites, and
        // the refresh cookie is never sent with page requests.
        Err(error) if error.is_unauthenticated() => {
            Redirect::to(&paths::with_query(paths::RESUME, &[("next", Some(&url))])).into_response()
        }
        Err(_) => {
            let page = render(request, move || document::unavailable(manifest(), url.clone())).await;
            (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "5")], page).into_response()
        }
    }
}

async fn signed_in(state: AppState, actor: Actor, request: Request) -> Response {
    let page = move || {
        let response = use_context().unwrap_or_default();
        provide_context::<Arc<dyn RenderHost>>(Arc::new(PageHost {
            state: state.clone(),
            actor: actor.clone(),
            response,
        }));
        document::dashboard(manifest())
    };
    render(request, page).await
}

pub async fn sign_in(State(state): State<AppState>, request: Request) -> Response {
    let next = destination(request.uri());
    if session_from_cookie(&state, request.headers()).await.is_ok() {
        return Redirect::to(&next).into_response();
    }
    render(request, move || document::sign_in(manifest(), next.clone(), state.secure_cookies())).await
}

pub async fn sso_sign_in(request: Request) -> Response {
    let next = destination(request.uri());
    sso_form(request, next, None).await
}

pub async fn sso_form(request: Request, next: String, problem: Option<String>) -> Response {
    render(request, move || document::sso_sign_in(manifest(), next.clone(), problem.clone())).await
}

pub async fn resume(request: Request) -> Response {
    let next = destination(request.uri());
    pass_through_page(request, next).await
}

/// Renders the pass-through page for a browser that arrives from another site. Requests from this page are same-site,
/// so they carry the cookies.
pub async fn pass_through_page(request: Request, next: String) -> Response {
    render(request, move || document::resume(manifest(), next.clone())).await
}

pub async fn join(State(state): State<AppState>, request: Request) -> Response {
    render(request, move || document::redeem(manifest(), Purpose::Join, state.secure_cookies())).await
}

pub async fn reset_password(State(state): State<AppState>, request: Request) -> Response {
    render(request, move || document::redeem(manifest(), Purpose::ResetPassword, state.secure_cookies()))
        .await
}

pub async fn ide(request: Request) -> Response {
    render(request, || document::ide(manifest())).await
}

fn destination(uri: &Uri) -> String {
    let mut query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let next = query.find(|(name, _)| name == "next").map(|(_, next)| next);
    paths::destination(next.as_deref()).to_owned()
}
