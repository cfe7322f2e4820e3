//! Shows the result of a query, with its loading and error states.

use std::sync::Arc;

use cynic::Operation;
use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    PageVariables,
    error::{ApiError, decode},
    response::{Body, Extent, response},
};
use crate::ui::{Failure, Skeleton};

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
    suspend(
        Box::new(move || (changes.get(), encode(&query()))),
        or_failure(show, explain),
        Skeleton,
        Extent::OnePage,
    )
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
    suspend(
        Box::new(move || (0, encode(&query()))),
        decoded(move |result, _| show(result)),
        || ().into_any(),
        Extent::OnePage,
    )
}

/// Like [`load`], for a query whose only field is a list. `show` gets the items of all its pages.
pub fn load_every_page<Data: DeserializeOwned + 'static>(
    query: fn(PageVariables) -> Operation<Data, PageVariables>,
    show: impl Fn(Data) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    suspend_list(query, or_failure(show, |_| None))
}

/// Like [`load_every_page`], but `show` gets `None` in place of an error.
pub fn load_every_page_quietly<Data: DeserializeOwned + 'static>(
    query: fn(PageVariables) -> Operation<Data, PageVariables>,
    show: impl Fn(Option<Data>) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    suspend_list(query, decoded(move |result, _| show(result.ok())))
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

/// Makes [`reloader`] run `again` in this part of a view, for data that is refreshed in place.
pub fn reload_with(again: Callback<()>) {
    if let Some(shown) = use_context::<LoadedQuery>() {
        provide_context(LoadedQuery { again, ..shown });
    }
}

fn encode(operation: &impl Serialize) -> Body {
    serde_json::to_string(operation).map_err(|_| ApiError::unreadable())
}

/// Makes a response's view, given a callback that loads it again.
type Show = Box<dyn Fn(Body, Callback<()>) -> AnyView + Send + Sync>;

fn decoded<Data: DeserializeOwned>(
    show: impl Fn(Result<Data, ApiError>, Callback<()>) -> AnyView + Send + Sync + 'static,
) -> Show {
    Box::new(move |body, retry| show(body.and_then(|body| decode(&body)), retry))
}

fn or_failure<Data: DeserializeOwned>(
    show: impl Fn(Data) -> AnyView + Send + Sync + 'static,
    explain: fn(&ApiError) -> Option<AnyView>,
) -> Show {
    decoded(move |result, retry| match result {
        Ok(data) => show(data),
        Err(error) => explain(&error).unwrap_or_else(|| view! { <Failure error retry /> }.into_any()),
    })
}

fn suspend_list<Data: 'static>(
    query: fn(PageVariables) -> Operation<Data, PageVariables>,
    show: Show,
) -> AnyView {
    let request = move || (0, encode(&query(PageVariables { after: None })));
    suspend(Box::new(request), show, || ().into_any(), Extent::EveryPage)
}

fn suspend(
    request: Box<dyn Fn() -> (u32, Body) + Send + Sync>,
    show: Show,
    waiting: fn() -> AnyView,
    extent: Extent,
) -> AnyView {
    let retries = ArcRwSignal::new(0);
    let source = ArcMemo::new({
        let retries = retries.clone();
        move |_| {
            let (changes, request) = request();
            (changes + retries.get(), request)
        }
    });
    let response = response(source.clone(), extent);
    let retry = Callback::new(move |()| retries.update(|count| *count += 1));
    let render = move |body: Body| {
        if let (Ok(request), Ok(body)) = (source.get_untracked().1, body.clone()) {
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
