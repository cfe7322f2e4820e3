//! The organisation's domains.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use super::{add, runs};
use crate::{
    api::{
        PageVariables, PollRate,
        account::PermissionsQuery,
        domains::{Domain, DomainListQuery},
        keep_current, load_again, load_quietly,
    },
    pages::targets::proof_badge,
    paths,
    ui::{Empty, Icon, Time, pages, query_value, table, text},
};

#[component]
pub fn DomainList() -> AnyView {
    let after = query_value("after");
    let changes = RwSignal::new(0);
    let query = move || DomainListQuery::build(PageVariables { after: after.get() });
    // Loaded separately from the list, which reloads while the user may be typing.
    let form = move |PermissionsQuery { me }| me.role.can_scan().then(|| add::form(changes)).into_any();
    view! {
        <Title text="Attack surface" />
        {super::header(paths::DOMAINS)}
        {load_again(changes, query, list, super::limit)}
        {load_quietly(|| PermissionsQuery::build(()), form)}
    }
    .into_any()
}

fn list(DomainListQuery { me, domains }: DomainListQuery) -> AnyView {
    let mut runs = domains.nodes.iter().map(|it| (it.last_run.as_ref(), it.every_hours > 0));
    keep_current(PollRate::busy_if(runs.any(|(last, is_due)| last.map_or(is_due, runs::is_in_progress))));
    let pages = pages(paths::DOMAINS, &domains.page_info);
    let content = if domains.nodes.is_empty() {
        let who = if me.role.can_scan() { "Add one below" } else { "An analyst can add one" };
        let explanation = format!("{who}, and Parapet finds its hosts in certificate logs and DNS.");
        view! { <Empty icon=Icon::Globe heading="No domains yet" explanation /> }.into_any()
    } else {
        table(
            &["Domain", "Live", "Dangling", "Ownership", "Last run"],
            domains.nodes.into_iter().map(row).collect(),
        )
    };
    view! { <div class="card">{content}{pages}</div> }.into_any()
}

fn row(domain: Domain) -> AnyView {
    let reason = domain.last_run.as_ref().and_then(|run| run.reason.as_deref()).map(text::visible);
    let run = domain.last_run.map(
        |run| view! { {runs::badge(run.status)} <span class="detail"><Time at=run.created_at /></span> },
    );
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::domain(domain.id.inner())>{domain.name}</a>
                <span class="detail">{reason}</span>
            </td>
            <td class="number" data-label="Live">{domain.live_assets}</td>
            <td class="number" data-label="Dangling">{domain.dangling_assets}</td>
            <td>{proof_badge(domain.proof_status)}</td>
            <td>{run}</td>
        </tr>
    }
    .into_any()
}
