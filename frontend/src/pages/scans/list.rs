//! The organisation's scans, newest first. It keeps up with those that have not ended.

use std::time::Duration;

use cynic::QueryBuilder;
use futures_timer::Delay;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::api::scans::{ScanConnection, ScanListQuery, ScanRow};
use crate::api::{PageVariables, load, send};
use crate::ui::{
    Empty, Icon, Notice, PageHeader, Pager, SeverityTally, StatusBadge, Time, Tone, query_value, table_head,
};
use crate::{browser, paths};

/// One query for the whole page costs less than a subscription for each running scan.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

#[component]
pub fn ScanList() -> AnyView {
    let after = query_value("after");
    let query = move || ScanListQuery::build(PageVariables { after: after.get() });
    view! { <Title text="Scans" /> {load(query, move |data| page(data, after.get()))} }.into_any()
}

fn page(ScanListQuery { me, scans }: ScanListQuery, after: Option<String>) -> AnyView {
    let can_scan = me.role.can_scan();
    let content =
        if scans.nodes.is_empty() && after.is_none() { first_run(can_scan) } else { table(scans, after) };
    let summary = "Every scan of your organisation, from here, the API and CI.".into_any();
    let new = || view! { <a class="button primary" href=paths::NEW_SCAN>{Icon::Plus.view()}"New scan"</a> };
    view! {
        <PageHeader heading="Scans" summary>{can_scan.then(new)}</PageHeader>
        <div class="card">{content}</div>
    }
    .into_any()
}

fn first_run(can_scan: bool) -> AnyView {
    let explanation = if can_scan {
        "Point Parapet at an application of yours. Findings appear as it goes, each with its proof."
    } else {
        "Scans appear here when an analyst or an admin starts them."
    };
    view! {
        <Empty icon=Icon::Radar heading="No scans yet" explanation>
            {can_scan.then(|| view! { <a class="button" href=paths::NEW_SCAN>"Start the first scan"</a> })}
        </Empty>
    }
    .into_any()
}

fn table(scans: ScanConnection, after: Option<String>) -> AnyView {
    let scans = RwSignal::new(scans);
    let first = after.is_some().then(|| paths::SCANS.to_owned());
    let stale = RwSignal::new(false);
    browser::while_shown(move || keep_current(scans, after.clone(), stale));
    let warning = || view! { <Notice tone=Tone::Warning>"Parapet does not answer, so this list may be out of date."</Notice> };
    let next = Memo::new(move |_| scans.read().page_info.next());
    let pager = move || {
        let next = next.get().map(|after| paths::with_query(paths::SCANS, &[("after", Some(&after))]));
        view! { <Pager first=first.clone() next /> }
    };
    view! {
        <div role="status">{move || stale.get().then(warning)}</div>
        <table class="rows">
            {table_head(&["Target", "Status", "Findings", "Risk", "Started"])}
            <tbody>
                <For each=move || scans.read().nodes.clone() key=|scan| scan.id.clone() let:scan>
                    {row(scan, scans)}
                </For>
            </tbody>
        </table>
        {pager}
    }
    .into_any()
}

async fn keep_current(scans: RwSignal<ScanConnection>, after: Option<String>, stale: RwSignal<bool>) {
    while scans.with_untracked(|scans| scans.nodes.iter().any(|scan| scan.status.is_active())) {
        Delay::new(POLL_INTERVAL).await;
        if document().hidden() {
            continue;
        }
        let answer = send(ScanListQuery::build(PageVariables { after: after.clone() })).await;
        stale.set(answer.is_err());
        if let Ok(fresh) = answer {
            scans.set(fresh.scans);
        }
    }
}

/// Only the cells that change are drawn again, so that the link keeps the keyboard's focus.
fn row(scan: ScanRow, scans: RwSignal<ScanConnection>) -> AnyView {
    let initial = scan.clone();
    let current = Memo::new(move |_| {
        scans.read().nodes.iter().find(|scan| scan.id == initial.id).unwrap_or(&initial).clone()
    });
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::scan(scan.id.inner())>{scan.target}</a>
                <span class="detail">
                    {format!("{} scan", scan.depth.label())}
                    {scan.authenticated.then_some(", with credentials")}
                </span>
            </td>
            <td>{move || view! { <StatusBadge status=current.read().status /> }}</td>
            <td>{move || view! { <SeverityTally counts=current.read().severity_counts /> }}</td>
            <td class="number" data-label="Risk">{move || current.with(|scan| scan.status.risk_label(scan.risk_score))}</td>
            <td class="muted"><Time at=scan.created_at /></td>
        </tr>
    }
    .into_any()
}
