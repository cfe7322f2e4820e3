//! Runs a page's GraphQL queries in process, as the user who requested the page.

use async_graphql::{Request, Response, ServerError};
use axum::http::StatusCode;
use futures::future::BoxFuture;
use leptos_axum::ResponseOptions;
use parapet_frontend::RenderHost;
use parapet_platform::Actor;

use crate::{graphql, state::AppState};

pub struct PageHost {
    pub state: AppState,
    pub actor: Actor,
    pub response: ResponseOptions,
}

impl RenderHost for PageHost {
    fn execute(&self, request: String) -> BoxFuture<'static, String> {
        let state = self.state.clone();
        let actor = self.actor.clone();
        Box::pin(async move {
            let response = match serde_json::from_str::<Request>(&request) {
                Ok(request) => graphql::execute(&state, actor, request).await,
                Err(error) => Response::from_errors(vec![ServerError::new(error.to_string(), None)]),
            };
            // The page reports an empty response as unreadable.
            serde_json::to_string(&response).unwrap_or_default()
        })
    }

    fn set_status(&self, status: u16) {
        self.response.set_status(StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR));
    }
}
