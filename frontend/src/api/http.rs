//! Sends GraphQL operations from the browser, and renews the session when its token expires.

use std::marker::PhantomData;

use cynic::Operation;
use futures::future::LocalBoxFuture;
use gloo_net::http::{Request, Response};
use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};

use super::error::{ApiError, decode};
use crate::{browser, paths};

/// Runs a query or a mutation. For a page's initial data, use [`load`](super::load).
pub async fn send<Data: DeserializeOwned, Variables: Serialize>(
    operation: Operation<Data, Variables>,
) -> Result<Data, ApiError> {
    Prepared::from(operation).send().await
}

/// An operation as JSON, and the type of its data.
pub struct Prepared<Data> {
    pub json: String,
    data: PhantomData<Data>,
}

impl<Data, Variables: Serialize> From<Operation<Data, Variables>> for Prepared<Data> {
    fn from(operation: Operation<Data, Variables>) -> Self {
        Self::new(serde_json::to_string(&operation).unwrap_or_default())
    }
}

impl<Data> Prepared<Data> {
    pub(super) fn new(json: String) -> Self {
        Self { json, data: PhantomData }
    }
}

impl<Data: DeserializeOwned> Prepared<Data> {
    pub async fn send(self) -> Result<Data, ApiError> {
        decode(&exchange(self.json).await?)
    }
}

/// What the server finds wrong with a mutation, which it does not make.
pub async fn dry_run(request: String) -> Vec<ApiError> {
    let response = post_in_session(paths::GRAPHQL_DRY_RUN, request).await;
    let error = response.and_then(|body| decode::<IgnoredAny>(&body)).err();
    error.map(ApiError::into_list).unwrap_or_default()
}

/// Boxed, so that it is not compiled into each operation's future.
#[inline(never)]
pub(super) fn exchange(request: String) -> LocalBoxFuture<'static, Result<String, ApiError>> {
    Box::pin(post_in_session(paths::GRAPHQL, request))
}

async fn post_in_session(path: &str, request: String) -> Result<String, ApiError> {
    let mut response = post(path, &request).await?;
    // A 401 comes before anything is executed, so even a mutation is safe to repeat.
    if response.status() == 401 && renew_session().await? {
        response = post(path, &request).await?;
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

async fn post(path: &str, body: &str) -> Result<Response, ApiError> {
    let request = Request::post(path).header("Content-Type", "application/json").body(body);
    request.map_err(|_| ApiError::unreachable())?.send().await.map_err(|_| ApiError::unreachable())
}
