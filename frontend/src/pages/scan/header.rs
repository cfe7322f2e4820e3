//! What was scanned, how it stands, and what can be done about it.

use cynic::MutationBuilder;
use leptos::prelude::*;

use super::live::LiveScan;
use crate::api::scans::CancelScan;
use crate::api::{IdVariables, send};
use crate::paths;
use crate::ui::{Confirm, Icon, PageHeader, StatusBadge, Submission, Time, text};

pub fn header(live: LiveScan, can_scan: bool) -> AnyView {
    let scan = live.scan.get_untracked();
    let took = live.select(|scan| Some(text::duration(scan.finished_at? - scan.started_at?)));
    let summary = view! {
        <span role="status" aria-label="Scan status">
            {move || view! { <StatusBadge status=live.status.get() /> }}
        </span>
        <span>{scan.depth.label()} " scan" {scan.authenticated.then_some(", with credentials")}</span>
        <Time at=scan.created_at />
        {move || took.get().map(|took| view! { <span>"Took " {took}</span> })}
    }
    .into_any();

    let active = Memo::new(move |_| live.status.get().is_active());
    let again = paths::new_scan(&scan.target, Some(scan.depth.label()), scan.authenticated);
    let action = move || {
        if active.get() {
            return untrack(|| cancel(live));
        }
        view! { <a class="button" href=again.clone()>{Icon::Repeat.view()}"Scan again"</a> }.into_any()
    };
    view! {
        <PageHeader heading=scan.target parent=("Scans", paths::SCANS.to_owned()) summary>
            {can_scan.then_some(action)}
        </PageHeader>
    }
    .into_any()
}

/// A running scan takes a moment to stop. The page then learns of it from the last event.
fn cancel(live: LiveScan) -> AnyView {
    let submission = Submission::new();
    let on_confirm = move || {
        let work = send(CancelScan::build(IdVariables { id: live.id() }));
        submission.run(work, move |done| live.update(done.cancel_scan));
    };
    view! {
        <Confirm
            label="Cancel scan"
            question="Cancel this scan?"
            consequence="It stops and keeps what it has found. It still counts towards today's quota."
            answers=["Cancel scan", "Keep scanning"]
            submission
            on_confirm
        />
    }
    .into_any()
}
