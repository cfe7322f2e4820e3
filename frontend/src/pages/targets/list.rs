//! The organisation's targets, newest first.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use super::ownership;
use crate::{
    api::{
        PollRate, keep_current, load,
        targets::{Target, TargetListQuery, TargetListVariables},
    },
    paths,
    ui::{Empty, Icon, PageHeader, Time, for_analysts, pages, query_value, search_form, table_head, text},
};

#[component]
pub fn TargetList() -> AnyView {
    let after = query_value("after");
    let tag = query_value("tag");
    let search = query_value("q");
    let query = move || {
        TargetListQuery::build(TargetListVariables {
            after: after.get(),
            tag: tag.get(),
            search: search.get(),
        })
    };
    let show = move |data| page(data, tag.get(), search.get().is_some() || after.get().is_some());
    view! { <Title text="Targets" /> {load(query, show)} }.into_any()
}

fn page(TargetListQuery { me, targets }: TargetListQuery, tag: Option<String>, is_narrowed: bool) -> AnyView {
    keep_current(PollRate::Idle);
    let pages = pages(paths::TARGETS, &targets.page_info);
    let search = (is_narrowed || !targets.nodes.is_empty())
        .then(|| search_form(paths::TARGETS, "URL or tag", &["tag"]));
    let content = if targets.nodes.is_empty() && is_narrowed {
        view! { <Empty icon=Icon::Search heading="No targets match" explanation="Try fewer words." /> }
            .into_any()
    } else if targets.nodes.is_empty() {
        let heading = if tag.is_some() { "No target has this tag" } else { "No targets yet" };
        let explanation = "Add an application to prove that it is yours, and to save how it is scanned.";
        view! { <Empty icon=Icon::Target heading explanation /> }.into_any()
    } else {
        view! {
            <table class="rows">
                {table_head(&["Target", "Ownership", "Importance", "Added"])}
                <tbody>{targets.nodes.into_iter().map(row).collect_view()}</tbody>
            </table>
            {pages}
        }
        .into_any()
    };
    let summary = match tag {
        Some(tag) => {
            view! { <span>"Tagged " {chip(&tag)}</span> <a href=paths::TARGETS>"Show all"</a> }.into_any()
        }
        None => "The applications that your organisation scans.".into_any(),
    };
    let new =
        || view! { <a class="button primary" href=paths::NEW_TARGET>{Icon::Plus.view()}"Add target"</a> };
    let can_change = me.role.can_scan();
    view! {
        <PageHeader heading="Targets" summary>{for_analysts(can_change, new)}</PageHeader>
        {search}
        <div class="card">{content}</div>
    }
    .into_any()
}

fn row(target: Target) -> AnyView {
    let weakest = target.proofs.iter().map(|proof| proof.status).max();
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::target(target.id.inner())>{target.url}</a>
                {tags(&target.tags)}
            </td>
            <td>{weakest.map(ownership::badge)}</td>
            <td data-label="Importance">{target.importance.label()}</td>
            <td class="muted"><Time at=target.created_at /></td>
        </tr>
    }
    .into_any()
}

/// Each tag links to the list of targets that have it.
pub fn tags(tags: &[String]) -> Option<AnyView> {
    let link = |tag: &String| {
        view! { <a href=paths::with_query(paths::TARGETS, &[("tag", Some(tag))])>{chip(tag)}</a> }
    };
    (!tags.is_empty())
        .then(|| view! { <span class="tags">{tags.iter().map(link).collect_view()}</span> }.into_any())
}

fn chip(tag: &str) -> AnyView {
    view! { <code class="chip">{text::visible(tag)}</code> }.into_any()
}
