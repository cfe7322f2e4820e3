//! Serves the schema of `parapet_graphql` over POST and over WebSocket.

mod dry_run;
mod limits;
mod socket;

use async_graphql::{Request, Response};
use axum::{
    Router,
    extract::{FromRequest, State},
    handler::Handler,
    http::header::{ACCEPT, UPGRADE, VARY},
    response::IntoResponse,
    routing::get,
};
use parapet_graphql::CallContext;
use parapet_platform::Actor;

use crate::{
    credentials::Caller,
    failure::Failure,
    rest::{Body, LargeBody},
    state::AppState,
    web,
};

type Result<T> = std::result::Result<T, Failure>;

pub(crate) fn router() -> Router<AppState> {
    Router::new()
        .route("/api/v1/graphql", get(open).post(post::<false>))
        .route("/api/v1/graphql/dry-run", axum::routing::post(post::<true>))
}

/// Handles GET: a browser that navigates here gets the IDE, and any other request is treated as a WebSocket upgrade.
async fn open(State(state): State<AppState>, http: axum::extract::Request) -> axum::response::Response {
    let accepted = http.headers().get(ACCEPT).and_then(|types| types.to_str().ok());
    if accepted.is_some_and(|types| types.contains("text/html")) && !http.headers().contains_key(UPGRADE) {
        return ([(VARY, "Accept")], web::ide(http).await).into_response();
    }
    socket::upgrade.call(http, state).await
}

/// Runs a query or a mutation in this process.
pub(crate) async fn execute(state: &AppState, actor: Actor, mut request: Request) -> Response {
    match limits::check(&mut request) {
        Ok(()) => state.schema.execute(request, call(state, actor)).await,
        Err(refusal) => refusal.into(),
    }
}

async fn post<const IS_DRY_RUN: bool>(
    State(state): State<AppState>,
    caller: Result<Caller>,
    http: axum::extract::Request,
) -> axum::response::Response {
    match read(&state, caller, http).await {
        Ok((actor, LargeBody { body, share: _share })) => {
            let response = match IS_DRY_RUN {
                true => dry_run::execute(&state, actor, body).await,
                false => execute(&state, actor, body).await,
            };
            axum::Json(response).into_response()
        }
        Err(refusal) => refusal.respond_with(Response::from(refusal.clone())),
    }
}

async fn read(
    state: &AppState,
    caller: Result<Caller>,
    http: axum::extract::Request,
) -> Result<(Actor, LargeBody<Request>)> {
    let actor = match caller {
        Ok(Caller(actor)) => actor,
        Err(refusal) => {
            // Read the body first, within the usual limit, so that the connection is not reset before the client gets
            // the error.
            Body::<Request>::from_request(http, &()).await.ok();
            return Err(refusal);
        }
    };
    let mut read = LargeBody::<Request>::read(&state.platform, &actor, http).await?;
    if read.share.is_some() {
        limits::check_large(&mut read.body)?;
    }
    Ok((actor, read))
}

fn call(state: &AppState, actor: Actor) -> CallContext {
    CallContext { platform: state.platform.clone(), actor, practice_targets: state.practice_targets.clone() }
}
