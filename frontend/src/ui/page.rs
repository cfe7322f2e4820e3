//! The structure that pages share: header, cards, tables, paging, and reading the URL.

use leptos::prelude::*;
use leptos_router::{
    components::Form,
    hooks::{use_params_map, use_query_map},
};

use super::{Icon, search_field};
use crate::{api::PageInfo, paths};

#[component]
pub fn PageHeader(
    #[prop(into)] heading: String,
    /// The label and URL of the parent page.
    #[prop(optional)]
    parent: Option<(&'static str, String)>,
    #[prop(optional, into)] summary: Option<AnyView>,
    /// The page's actions.
    #[prop(optional)]
    children: Option<Children>,
) -> AnyView {
    view! {
        <div class="page-header">
            {parent.map(|(label, href)| view! { <a class="parent" href=href>{Icon::Back.view()}{label}</a> })}
            <div class="page-title">
                <h1>{heading}</h1>
                {summary.map(|summary| view! { <div class="summary">{summary}</div> })}
            </div>
            {children.map(|children| view! { <div class="actions">{children()}</div> })}
        </div>
    }
    .into_any()
}

#[component]
pub fn Card(
    heading: &'static str,
    /// Shown across from the heading.
    #[prop(optional)]
    aside: Option<AnyView>,
    /// For content, such as a table, that runs to the card's edges.
    #[prop(optional)]
    flush: bool,
    children: Children,
) -> AnyView {
    view! {
        <section class="card" aria-label=heading>
            <div class="card-header"><h2>{heading}</h2>{aside}</div>
            <div class={if flush { "card-flush" } else { "card-body" }}>{children()}</div>
        </section>
    }
    .into_any()
}

pub fn table_head(columns: &[&'static str]) -> AnyView {
    let cells = columns.iter().map(|&column| view! { <th scope="col">{column}</th> }).collect_view();
    view! { <thead><tr>{cells}</tr></thead> }.into_any()
}

/// A card of terms and their values.
pub fn facts(facts: Vec<(&'static str, AnyView)>) -> AnyView {
    let facts = facts.into_iter().map(|(term, value)| view! { <div><dt>{term}</dt><dd>{value}</dd></div> });
    view! { <dl class="card facts">{facts.collect_view()}</dl> }.into_any()
}

/// Links to the first and the next page of a list, where the reader is not already there.
#[component]
pub fn Pager(first: Option<String>, next: Option<String>) -> AnyView {
    if first.is_none() && next.is_none() {
        return ().into_any();
    }
    let link = |label: &'static str, rel: Option<&'static str>, href: Option<String>| {
        href.map(|href| view! { <a class="button small" rel=rel href=href>{label}</a> })
    };
    view! { <nav class="pager" aria-label="Pages">{link("First page", None, first)}{link("Next page", Some("next"), next)}</nav> }
        .into_any()
}

/// The [`Pager`] of the list at `page_url`, which pages by `?after=` and keeps its other parameters.
pub fn pages(page_url: &str, info: &PageInfo) -> AnyView {
    let mut query = use_query_map().get_untracked();
    let has_moved = query.remove("after").is_some();
    let at = |after: Option<&str>| {
        let kept = (&query).into_iter().map(|(name, value)| (name.as_ref(), Some(value)));
        paths::with_query(page_url, &kept.chain([("after", after)]).collect::<Vec<_>>())
    };
    view! { <Pager first=has_moved.then(|| at(None)) next=info.next().map(|after| at(Some(&after))) /> }
        .into_any()
}

/// Links between the pages of one area, each a label and a URL.
pub fn tabs(label: &'static str, pages: &[(&'static str, &'static str)], current: &str) -> AnyView {
    let link = |&(name, href): &(&'static str, &'static str)| view! { <a href=href aria-current=(href == current).then_some("page")>{name}</a> };
    view! { <nav class="tabs" aria-label=label>{pages.iter().map(link).collect_view()}</nav> }.into_any()
}

/// A table whose rows become cards on a phone.
pub fn table(columns: &[&'static str], rows: Vec<AnyView>) -> AnyView {
    view! { <table class="rows">{table_head(columns)}<tbody>{rows}</tbody></table> }.into_any()
}

/// A query parameter of the current URL.
pub fn query_value(name: &'static str) -> Memo<Option<String>> {
    let query = use_query_map();
    Memo::new(move |_| query.read().get(name).filter(|value| !value.is_empty()))
}

/// The `:id` of the route.
pub fn route_id() -> Memo<cynic::Id> {
    let parameters = use_params_map();
    Memo::new(move |_| cynic::Id::new(parameters.read().get("id").unwrap_or_default()))
}

/// Builds a view anew whenever a signal that `source` reads changes. Patched in place, its inputs would keep what was
/// typed.
pub fn rebuilt<T: Clone + Send + 'static>(
    source: impl Fn() -> T + Send + 'static,
    show: impl Fn(T) -> AnyView + Clone + Send + 'static,
) -> AnyView {
    let fresh = move || {
        let (value, show) = (source(), show.clone());
        move || untrack(|| show(value.clone()))
    };
    fresh.into_any()
}

/// A form with one search box, which sets `?q=` on the page at `path`. `kept` are other parameters that it keeps.
pub fn search_form(path: &str, placeholder: &'static str, kept: &'static [&'static str]) -> AnyView {
    let (path, query) = (path.to_owned(), use_query_map());
    rebuilt(
        move || query.get(),
        move |query| {
            let hidden = kept
                .iter()
                .filter_map(|&name| Some(view! { <input type="hidden" name=name value=query.get(name)? /> }));
            let hidden: Vec<_> = hidden.collect();
            let search = query.get("q");
            let path = path.clone();
            view! {
            <Form method="get" action=path attr:class="filters" attr:role="search" attr:autocomplete="off">
                {hidden}
                {search_field("Search", placeholder, search)}
                <button class="button" type="submit">"Filter"</button>
            </Form>
        }
        .into_any()
        },
    )
}
