//! Fetches a page's data: in process during server-side rendering, and over HTTP in the browser.

use std::sync::Arc;

use cynic::Operation;
use futures::future::BoxFuture;
use leptos::prelude::*;
use send_wrapper::SendWrapper;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    PageVariables,
    error::{ApiError, decode},
    http,
};
use crate::ui::{Failure, Skeleton};

/// What a page needs from the server during server-side rendering. It is provided as `Arc<dyn Host>` in context.
pub trait RenderHost: Send + Sync {
    /// Executes a GraphQL request as the signed-in user. The request and the response are JSON.
    fn execute(&self, request: String) -> BoxFuture<'static, String>;

    /// Sets the HTTP status of the page.
    fn set_status(&self, status: u16);
}

/// Shows the result of a query, with the usual loading and error states. It loads again when a
/// signal that `query` reads has changed.
pub fn load<Data: DeserializeOwned, Variables: Serialize>(
    query: impl Fn() -> Operation<Data, Variables> + Send + Sync + 'static,
    show: impl Fn(Data) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    load_or(query, show, |_| None)
}

/// Like [`load`], but `explain` can return a view to show instead of the standard error.
pub fn load_or<Data: DeserializeOwned, Variables: Serialize>(
    query: impl Fn() -> Operation<Data, Variables> + Send + Sync + 'static,
    show: impl Fn(Data) -> AnyView + Send + Sync + 'static,
    explain: fn(&ApiError) -> Option<AnyView>,
) -> AnyView {
    load_again(RwSignal::new(0), query, show, explain)
}

/// Like [`load_or`], but also reloads whenever `changes` is incremented.
pub fn load_again<Data: DeserializeOwned, Variables: Serialize>(
    changes: RwSignal<u32>,
    query: impl Fn() -> Operation<Data, Variables> + Send + Sync + 'static,
    show: impl Fn(Data) -> AnyView + Send + Sync + 'static,
    explain: fn(&ApiError) -> Option<AnyView>,
) -> AnyView {
    let show = move |body: Body, retry| match body.and_then(|body| decode(&body)) {
        Ok(data) => show(data),
        Err(error) => explain(&error).unwrap_or_else(|| view! { <Failure error retry /> }.into_any()),
    };
    suspend(Box::new(move || (changes.get(), encode(&query()))), Box::new(show), Skeleton, Extent::OnePage)
}

/// Like [`load`], for an optional part of a page: it shows no loading or error state.
pub fn load_quietly<Data: DeserializeOwned, Variables: Serialize>(
    query: impl Fn() -> Operation<Data, Variables> + Send + Sync + 'static,
    show: impl Fn(Data) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    load_result(query, move |result| result.ok().map(&show).into_any())
}

/// Like [`load_quietly`], but `show` also gets the error.
pub fn load_result<Data: DeserializeOwned, Variables: Serialize>(
    query: impl Fn() -> Operation<Data, Variables> + Send + Sync + 'static,
    show: impl Fn(Result<Data, ApiError>) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let show = move |body: Body, _| show(body.and_then(|body| decode(&body)));
    suspend(Box::new(move || (0, encode(&query()))), Box::new(show), || ().into_any(), Extent::OnePage)
}

/// Like [`load`], for a query whose only field is a list. `show` gets the items of all its pages.
pub fn load_every_page<Data: DeserializeOwned + 'static>(
    query: fn(PageVariables) -> Operation<Data, PageVariables>,
    show: impl Fn(Data) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let request = move || (0, encode(&query(PageVariables { after: None })));
    let show = move |body: Body, retry| match body.and_then(|body| decode(&body)) {
        Ok(data) => show(data),
        Err(error) => view! { <Failure error retry /> }.into_any(),
    };
    suspend(Box::new(request), Box::new(show), || ().into_any(), Extent::EveryPage)
}

/// Like [`load_every_page`], but `show` gets `None` in place of an error.
pub fn load_every_page_quietly<Data: DeserializeOwned + 'static>(
    query: fn(PageVariables) -> Operation<Data, PageVariables>,
    show: impl Fn(Option<Data>) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let request = move || (0, encode(&query(PageVariables { after: None })));
    let show = move |body: Body, _| show(body.and_then(|body| decode(&body)).ok());
    suspend(Box::new(request), Box::new(show), || ().into_any(), Extent::EveryPage)
}

#[derive(Clone, Copy)]
enum Extent {
    OnePage,
    EveryPage,
}

async fn exchange(host: Option<&dyn RenderHost>, request: String) -> Body {
    match host {
        Some(host) => Ok(host.execute(request).await),
        None => SendWrapper::new(http::exchange(request)).await,
    }
}

/// Returns the last page's response, with the items of every page.
async fn join_pages(host: Option<&dyn RenderHost>, request: String) -> Body {
    let parse = |json: &str| serde_json::from_str::<Value>(json).map_err(|_| ApiError::unreadable());
    let mut request = parse(&request)?;
    let mut items = Vec::new();
    loop {
        let mut response = parse(&exchange(host, request.to_string()).await?)?;
        let list =
            response.get_mut("data").and_then(Value::as_object_mut).and_then(|data| data.values_mut().next());
        let Some(list) = list.filter(|list| list.is_object()) else { return Ok(response.to_string()) };
        items.extend(list["nodes"].as_array_mut().into_iter().flat_map(std::mem::take));
        if list["pageInfo"]["hasNextPage"] != true {
            list["nodes"] = Value::Array(items);
            return Ok(response.to_string());
        }
        request["variables"]["after"] = list["pageInfo"]["endCursor"].take();
    }
}

/// The context of a loaded view: its query, the response, and a callback that reloads it.
#[derive(Clone)]
pub(super) struct LoadedQuery {
    pub request: String,
    pub body: String,
    pub again: Callback<()>,
}

/// Returns a function that reloads the current view's query, for use after a mutation.
pub fn reloader() -> impl Fn() + Copy + Send + Sync + 'static {
    let reload = use_context::<LoadedQuery>().map(|shown| shown.again);
    move || reload.into_iter().for_each(|again| again.run(()))
}

/// A response stays text until it is shown, so that one resource type serves every query.
type Body = Result<String, ApiError>;

fn encode(operation: &impl Serialize) -> Body {
    serde_json::to_string(operation).map_err(|_| ApiError::unreadable())
}

fn suspend(
    request: Box<dyn Fn() -> (u32, Body) + Send + Sync>,
    show: Box<dyn Fn(Body, Callback<()>) -> AnyView + Send + Sync>,
    waiting: fn() -> AnyView,
    extent: Extent,
) -> AnyView {
    let host = use_context::<Arc<dyn RenderHost>>();
    let request = Arc::new(request);
    let source = request.clone();
    let response = Resource::new(
        move || source(),
        move |(_, request)| {
            let host = host.clone();
            async move {
                match extent {
                    Extent::OnePage => exchange(host.as_deref(), request?).await,
                    Extent::EveryPage => join_pages(host.as_deref(), request?).await,
                }
            }
        },
    );
    let retry = Callback::new(move |()| response.refetch());
    let render = move |body: Body| {
        if let (Ok(request), Ok(body)) = (request().1, body.clone()) {
            provide_context(LoadedQuery { request, body, again: retry });
        }
        show(body, retry)
    };
    let render = Arc::new(render);
    // The inner closure makes Leptos build each response's view anew. Patched in place, inputs would keep what was typed for
    // another record.
    let fresh = move |body: Body| {
        let render = render.clone();
        move || untrack(|| render(body.clone()))
    };
    let content = Arc::new(move || response.get().map(&fresh));
    view! { <Transition fallback=waiting>{move || content()}</Transition> }.into_any()
}
