//! A query's response as a reactive value. The server fetches it in process and embeds it in the page, and the browser
//! starts from that.
//!
//! Leptos's `Resource` numbers what it embeds in order of creation. For nested queries that order depends on which
//! response comes first, and the browser would then take another query's. Here the number comes from the query's text.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use hydration_context::SerializedDataId;
use leptos::{
    prelude::*,
    reactive::graph::{Source, ToAnySubscriber},
};
use send_wrapper::SendWrapper;
use serde_json::Value;

use super::{ApiError, http};

/// What a page needs from the server during server-side rendering. It is provided as `Arc<dyn Host>` in context.
pub trait RenderHost: Send + Sync {
    /// Executes a GraphQL request as the signed-in user. The request and the response are JSON.
    fn execute(&self, request: String) -> BoxFuture<'static, String>;

    /// Sets the HTTP status of the page.
    fn set_status(&self, status: u16);
}

/// A response stays text until it is shown, so that one type serves every query.
pub(super) type Body = Result<String, ApiError>;

#[derive(Clone, Copy)]
pub(super) enum Extent {
    OnePage,
    /// The query's only field is a list, and its pages are joined.
    EveryPage,
}

/// The queries of the page that the server is rendering. Leptos builds a view several times, and each runs once.
#[derive(Clone, Default)]
struct PageQueries(Arc<Mutex<HashMap<String, Shared<BoxFuture<'static, Body>>>>>);

pub fn provide_page_queries() {
    provide_context(PageQueries::default());
}

/// Fetches again whenever `source` changes. It has the request, and a count that forces that.
pub(super) fn response(source: ArcMemo<(u32, Body)>, extent: Extent) -> ArcAsyncDerived<Body> {
    let server = use_context::<Arc<dyn RenderHost>>().zip(use_context::<PageQueries>());
    let page = Owner::current_shared_context();
    let embedded =
        source.get_untracked().1.ok().and_then(|request| page.as_ref()?.read_data(&id_of(&request)));
    let is_ready = embedded.is_some();
    let requested = source.clone();
    let fetch = move || match (requested.get().1, &server) {
        (Err(error), _) => std::future::ready(Err(error)).boxed(),
        (Ok(request), None) => fetch(None, request, extent).boxed(),
        (Ok(request), Some((host, PageQueries(queries)))) => {
            let mut queries = queries.lock().unwrap_or_else(PoisonError::into_inner);
            let body = queries.entry(request).or_insert_with_key(|request| {
                let body = fetch(Some(host.clone()), request.clone(), extent).boxed().shared();
                if let Some(page) = &page {
                    page.write_async(id_of(request), Box::pin(body.clone().map(Result::unwrap_or_default)));
                }
                body
            });
            body.clone().boxed()
        }
    };
    let response = ArcAsyncDerived::new_with_manual_dependencies(embedded.map(Ok), fetch, &source);
    if is_ready {
        source.add_subscriber(response.to_any_subscriber());
    }
    response
}

/// An index into a JavaScript array. The hash is FNV-1a, as the standard one may differ between the two compilers.
fn id_of(request: &str) -> SerializedDataId {
    let hash = request
        .bytes()
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    SerializedDataId::new((hash >> 1) as usize)
}

async fn fetch(host: Option<Arc<dyn RenderHost>>, request: String, extent: Extent) -> Body {
    match extent {
        Extent::OnePage => exchange(host.as_deref(), request).await,
        Extent::EveryPage => join_pages(host.as_deref(), request).await,
    }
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
