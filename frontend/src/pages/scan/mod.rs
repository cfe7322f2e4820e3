//! The page of one scan, live while it runs.

mod access;
mod chains;
mod coverage;
mod diff;
mod header;
mod journal;
mod ledger;
mod live;
mod origin;
mod phases;
mod reach;
mod score;
mod tree;
mod unseen;
mod writes;

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use self::live::LiveScan;
pub use self::{diff::DiffPage, journal::JournalPage, ledger::LedgerPage};
use super::findings::FindingTable;
use crate::{
    api::{IdVariables, load, report::ReportQuery, scans::ScanStatus},
    pages::advice,
    paths,
    ui::{Card, Empty, Icon, Notice, Tone, route_id},
};

#[component]
pub fn ScanPage() -> AnyView {
    let id = route_id();
    view! { <Title text="Scan" /> {load(move || ReportQuery::build(IdVariables { id: id.get() }), page)} }
        .into_any()
}

fn page(ReportQuery { me, scan }: ReportQuery) -> AnyView {
    let live = LiveScan::follow(scan);
    let has_ended = Memo::new(move |_| !live.status.get().is_active());
    let downloads = move || has_ended.get().then(|| super::reports::downloads(live.id().inner()));
    let tree = move || has_ended.get().then(|| tree::site_tree(live.id()));
    view! {
        {header::header(live, me.role.can_scan())}
        {ending(live)}
        {reach::acceptance(live, me.role.can_scan())}
        {writes::notice(live)}
        {origin::origin(live)}
        {score::score(live)}
        {phases::phases(live)}
        {unseen::unseen(live)}
        {findings(live)}
        {access::access(live)}
        {chains::chains(live)}
        {writes::card(live)}
        {coverage::coverage(live)}
        {tree}
        {downloads}
    }
    .into_any()
}

/// A notice on why a scan ended early, so that its results are not mistaken for a clean result.
fn ending(live: LiveScan) -> AnyView {
    let reason = live.select(|scan| scan.reason.clone());
    let notice = move || {
        let (tone, heading) = match live.status.get() {
            ScanStatus::Incomplete => {
                (Tone::Warning, "This scan is incomplete, so it may have missed vulnerabilities")
            }
            ScanStatus::Failed => (Tone::Danger, "This scan failed"),
            ScanStatus::Cancelled => (Tone::Neutral, "This scan was cancelled"),
            ScanStatus::Queued | ScanStatus::Running | ScanStatus::Completed => return None,
        };
        let reason =
            advice::with_labels(reason.get().as_deref().unwrap_or("What it found until then is kept."));
        Some(view! { <Notice tone heading>{reason}</Notice> })
    };
    notice.into_any()
}

fn findings(live: LiveScan) -> AnyView {
    let total = live.select(|scan| scan.total_findings);
    let none = Memo::new(move |_| live.findings.read().is_empty());
    let scan = live.id().into_inner();
    let all = paths::with_query(paths::FINDINGS, &[("scan", Some(&scan))]);
    let link = move || {
        let label = format!("See all {}", total.get());
        let more = usize::try_from(total.get()).is_ok_and(|total| total > live::SHOWN_FINDINGS);
        more.then(|| view! { <a href=all.clone()>{label}</a> })
    };
    let content = move || {
        if none.get() {
            nothing_found(live.status.get())
        } else {
            view! { <FindingTable findings=live.findings.into() scan=Some(scan.clone()) /> }.into_any()
        }
    };
    view! { <Card heading="Findings" aside=link.into_any() flush=true>{content}</Card> }.into_any()
}

fn nothing_found(status: ScanStatus) -> AnyView {
    let (icon, heading, explanation) = match status {
        ScanStatus::Queued | ScanStatus::Running => {
            (Icon::Radar, "Nothing yet", "Findings appear here the moment they are proven.")
        }
        ScanStatus::Completed => (
            Icon::Search,
            "No findings",
            "No check found a vulnerability. See Coverage, below, for what was tested.",
        ),
        ScanStatus::Incomplete | ScanStatus::Failed | ScanStatus::Cancelled => {
            (Icon::Alert, "No findings before it stopped", "The target may still be vulnerable.")
        }
    };
    view! { <Empty icon heading explanation /> }.into_any()
}
