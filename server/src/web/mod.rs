//! Hosts the dashboard: its embedded files, and every page outside `/api`.

mod assets;
mod host;
mod pages;
mod render;

use any_spawner::Executor;
use axum::{Router, routing::get};
use parapet_frontend::paths;

pub(crate) use self::pages::{ide, pass_through_page, sso_form};
use crate::state::AppState;

pub fn router(state: AppState) -> Router {
    // Fails only if the executor is already set, as with several servers in one test process.
    _ = Executor::init_tokio();
    Router::new()
        .route("/assets/{hash}/{name}", get(assets::serve))
        .route("/favicon.ico", get(assets::icon))
        .route(paths::SIGN_IN, get(pages::sign_in))
        .route(paths::SSO_SIGN_IN, get(pages::sso_sign_in))
        .route(paths::RESUME, get(pages::resume))
        .route(paths::JOIN, get(pages::join))
        .route(paths::RESET_PASSWORD, get(pages::reset_password))
        .fallback(get(pages::dashboard))
        .with_state(state)
}
