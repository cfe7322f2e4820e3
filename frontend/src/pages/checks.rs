//! The catalogue of checks, by family, with how to fix each vulnerability.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        checks::{Check, CheckFamily, ChecksQuery},
        load,
    },
    paths,
    ui::{Card, PageHeader, Snippet, prose},
};

#[component]
pub fn CheckList() -> AnyView {
    view! {
        <Title text="Checks" />
        <PageHeader heading="Checks" parent=("Settings", paths::SETTINGS.to_owned()) />
        {load(|| ChecksQuery::build(()), page)}
    }
    .into_any()
}

fn page(ChecksQuery { checks, advisory_feed_age }: ChecksQuery) -> AnyView {
    let families: Vec<_> = CheckFamily::ALL.into_iter().filter_map(|it| family(it, &checks.nodes)).collect();
    view! {
        <p class="hint">
            {advisory_feed_age} " The server's operator can load a newer one with "
            <code>"parapet feeds update"</code> "."
        </p>
        {families}
    }
    .into_any()
}

fn family(family: CheckFamily, all: &[Check]) -> Option<AnyView> {
    let entries: Vec<_> = all.iter().filter(|check| check.family == family).cloned().map(entry).collect();
    if entries.is_empty() {
        return None;
    }
    let heading = family.label();
    Some(view! { <Card heading>{entries}</Card> }.into_any())
}

fn entry(check: Check) -> AnyView {
    let Check { id, name, cwe, owasp, description, remediation, example: content, depth, .. } = check;
    let id = id.into_inner();
    let anchor = id.clone();
    let facts = format!(" · From {} depth · CWE-{cwe} · OWASP {}", depth.label(), owasp.join(", "));
    let example = match content.is_empty() {
        true => ().into_any(),
        false => view! { <Snippet label="Example" content /> }.into_any(),
    };
    view! {
        <article class="catalogue-entry" id=anchor>
            <h3>{name}</h3>
            <p class="hint"><code>{id}</code>{facts}</p>
            <p class="prose">{prose(&description)}</p>
            <p class="prose"><strong>"Fix: "</strong>{prose(&remediation)}</p>
            {example}
        </article>
    }
    .into_any()
}
