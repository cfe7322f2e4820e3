//! Sends GraphQL operations from the browser, and renews the session when its token expires.

use cynic::Operation;
use futures::future::LocalBoxFuture;
use gloo_net::http::{Request, Response};
use serde::{Serialize, de::DeserializeOwned};

use super::error::{ApiError, decode};
use crate::{browser, paths};

/// Runs a query or a mutation. For a page's initial data, use [`load`](super::load).
pub async fn send<Data: DeserializeOwned, Variables: Serialize>(
    operation: Operation<Data, Variables>,
) -> Result<Data, ApiError> {
    let request = serde_json::to_string(&operation).map_err(|_| ApiError::unreadable())?;
    decode(&exchange(request).await?)
}

/// Boxed, so that it is not compiled into each operation's future.
#[inline(never)]
pub(super) fn exchange(request: String) -> LocalBoxFuture<'static, Result<String, ApiError>> {
    Box::pin(post_in_session(request))
}

async fn post_in_session(request: String) -> Result<String, ApiError> {
    let mut response = post(&request).await?;
    // A 401 comes before anything is executed, so even a mutation is safe to repeat.
    if response.status() == 401 && renew_session().await? {
        response = post(&request).await?;
    }
    response.text().await.map_err(|_| ApiError::unreachable())
}

/// Returns whether the session is still valid. If it is not, this also redirects to the sign-in page.
pub(super) async fn renew_session() -> Result<bool, ApiError> {
    let renewed = browser::renew().await.map_err(|_| ApiError::unreachable())?.is_truthy();
    if !renewed {
        browser::ask_to_sign_in();
    }
    Ok(renewed)
}

async fn post(body: &str) -> Result<Response, ApiError> {
    let request = Request::post(paths::GRAPHQL).header("Content-Type", "application/json").body(body);
    request.map_err(|_| ApiError::unreachable())?.send().await.map_err(|_| ApiError::unreachable())
}
