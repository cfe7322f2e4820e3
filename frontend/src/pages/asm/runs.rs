//! A domain's figures and runs.

use cynic::{Id, QueryBuilder};
use leptos::prelude::*;

use crate::{
    api::{
        PagedVariables, PollRate,
        domains::{DiscoveryRun, DiscoveryStatus, RunsQuery, SourceStatus},
        keep_current, load_again,
        scans::ScanStatus,
    },
    paths,
    ui::{Card, Empty, Icon, StatusBadge, Time, facts, pages, query_value, table, text},
};

pub fn is_in_progress(run: &DiscoveryRun) -> bool {
    matches!(run.status, DiscoveryStatus::Queued | DiscoveryStatus::Running)
}

pub fn badge(status: DiscoveryStatus) -> AnyView {
    let status = match status {
        DiscoveryStatus::Queued => ScanStatus::Queued,
        DiscoveryStatus::Running => ScanStatus::Running,
        DiscoveryStatus::Completed => ScanStatus::Completed,
        DiscoveryStatus::Incomplete => ScanStatus::Incomplete,
        DiscoveryStatus::Failed => ScanStatus::Failed,
    };
    view! { <StatusBadge status /> }.into_any()
}

/// Reloads whenever `refreshes` is incremented.
pub fn runs(domain: Id, refreshes: RwSignal<u32>) -> AnyView {
    let after = query_value("after");
    let id = domain.clone();
    let query = move || RunsQuery::build(PagedVariables { id: id.clone(), after: after.get() });
    load_again(refreshes, query, move |data| show(data, domain.inner()), |_| None)
}

fn show(RunsQuery { domain, domain_runs: runs }: RunsQuery, id: &str) -> AnyView {
    keep_current(PollRate::busy_if(
        domain.last_run.as_ref().map_or(domain.next_run_at.is_some(), is_in_progress),
    ));
    let link = |path, status, label: String| {
        view! { <a href=paths::with_query(path, &[("domain", Some(id)), ("status", status)])>{label}</a> }
            .into_any()
    };
    let figures = facts(vec![
        ("Live", link(paths::ASSETS, Some("live"), text::count(domain.live_assets, "asset"))),
        ("Dangling", link(paths::ASSETS, Some("dangling"), text::count(domain.dangling_assets, "asset"))),
        ("Timeline", link(paths::CHANGES, None, "View changes".to_owned())),
        (
            "Next run",
            domain.next_run_at.map_or("On demand".into_any(), |at| view! { <Time at /> }.into_any()),
        ),
    ]);
    let pages = pages(&paths::domain(id), &runs.page_info);
    let content = if runs.nodes.is_empty() {
        view! { <Empty icon=Icon::Clock heading="No runs yet" explanation="The first run builds the inventory. Later runs record changes." /> }.into_any()
    } else {
        table(&["Run", "Status", "Assets", "Changes"], runs.nodes.into_iter().map(row).collect())
    };
    view! { {figures} <Card heading="Runs" flush=true>{content}{pages}</Card> }.into_any()
}

fn row(run: DiscoveryRun) -> AnyView {
    let reason =
        run.reason.as_deref().map(|reason| view! { <span class="shortfall">{text::visible(reason)}</span> });
    let others = run.sources.iter().filter(|source| source.status != SourceStatus::Failed);
    let others = text::visible(&others.map(|source| source.detail.as_str()).collect::<Vec<_>>().join(" "));
    view! {
        <tr>
            <td class="lead">
                <strong><Time at=run.created_at /></strong>" · " {text::visible(&run.started_by)}
                {reason}
                <span class="detail">{others}</span>
            </td>
            <td>{badge(run.status)}</td>
            <td class="number" data-label="Assets">{run.hosts}</td>
            <td class="number" data-label="Changes">{run.changes}</td>
        </tr>
    }
    .into_any()
}
