//! Correlations: related findings and assets, grouped so that they can be handled together.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        PageVariables,
        intelligence::{Correlation, CorrelationItem, CorrelationsQuery},
        load_or,
    },
    paths,
    ui::{Badge, Icon, SeverityBadge, Tone, query_value, text},
};

const SUMMARY: &str = "Patterns found by comparing scans, API descriptions and assets.";
const NONE: [&str; 2] = ["No correlations", "They appear as more hosts are scanned and domains are added."];

#[component]
pub fn Correlations() -> AnyView {
    let after = query_value("after");
    let query = move || CorrelationsQuery::build(PageVariables { after: after.get() });
    let show = |CorrelationsQuery { correlations: all }| {
        super::card(
            all.nodes.into_iter().map(correlation).collect(),
            IntoAny::into_any,
            (paths::CORRELATIONS, &all.page_info),
            NONE,
        )
    };
    view! { <Title text="Correlations" /> {super::header(paths::CORRELATIONS, SUMMARY)} {load_or(query, show, super::limit)} }.into_any()
}

fn correlation(it: Correlation) -> AnyView {
    let more = it.total - it.items.len() as i32;
    let together = it.signature.map(|signature| {
        let href =
            paths::with_query(paths::FINDINGS, &[("signature", Some(&signature)), ("status", Some("open"))]);
        view! { <a class="button small" href=href>"Triage together"</a> }
    });
    view! {
        <article class="correlation">
            <div class="title">
                {it.severity.map(|severity| view! { <SeverityBadge severity /> })}
                <h2>{text::visible(&it.title)}</h2>
                <Badge label=it.kind.label() icon=Icon::Link tone=Tone::Neutral />
                {together}
            </div>
            <p>{text::visible(&it.explanation)}</p>
            <ul>
                {it.items.into_iter().map(item).collect::<Vec<_>>()}
                {(more > 0).then(|| view! { <li class="hint">{format!("and {more} more")}</li> })}
            </ul>
        </article>
    }
    .into_any()
}

fn item(CorrelationItem { label, finding_id, asset_id }: CorrelationItem) -> AnyView {
    let label = text::visible(&label);
    match finding_id
        .map(|id| paths::finding(id.inner(), None))
        .or(asset_id.map(|id| paths::asset(id.inner())))
    {
        Some(href) => view! { <li><a href=href>{label}</a></li> }.into_any(),
        None => view! { <li><code>{label}</code></li> }.into_any(),
    }
}
