//! The header of a scan's page: its target, its status and its actions.

use cynic::MutationBuilder;
use leptos::prelude::*;
use leptos_router::hooks::use_navigate;

use super::{live::LiveScan, origin};
use crate::{
    api::{
        IdVariables,
        scans::{CancelScan, DeleteScan, RerunScan},
        send,
    },
    pages::reports,
    paths,
    ui::{Confirm, PageHeader, StatusBadge, Submission, Time, for_analysts, text},
};

pub fn header(live: LiveScan, can_scan: bool) -> AnyView {
    let scan = live.scan.get_untracked();
    let took = live.select(|scan| Some(text::duration(scan.finished_at? - scan.started_at?)));
    let writes = live.select(|scan| scan.writes);
    let summary = view! {
        <span role="status" aria-label="Scan status">
            {move || view! { <StatusBadge status=live.status.get() /> }}
        </span>
        <span>{scan.depth.label()} " scan" {scan.authenticated.then_some(", with credentials")}</span>
        {move || writes.get().map(|writes| view! { <span>"Writes: " {writes.name()}</span> })}
        <Time at=scan.created_at />
        {move || took.get().map(|took| view! { <span>"Took " {took}</span> })}
    }
    .into_any();

    let active = Memo::new(move |_| live.status.get().is_active());
    let again = origin::form(&scan);
    let rerun = Submission::new();
    let changes = format!("{}/changes", paths::scan(scan.id.inner()));
    let pdf = reports::pdf(scan.id.inner());
    let actions = move || {
        if active.get() {
            return for_analysts(can_scan, || untrack(|| cancel(live)));
        }
        view! {
            <a class="button" rel="external" data-download="" href=pdf.clone()>"Get the PDF"</a>
            <a class="button" href=changes.clone()>"Changes"</a>
            {for_analysts(can_scan, || untrack(|| manage(live, again.clone(), rerun)))}
        }
        .into_any()
    };
    view! {
        <PageHeader heading=scan.target parent=("Scans", paths::SCANS.to_owned()) summary>{actions}</PageHeader>
        {rerun.problem()}
    }
    .into_any()
}

fn manage(live: LiveScan, form: String, rerun: Submission) -> AnyView {
    let navigate = use_navigate();
    let go = Callback::new(move |url: String| navigate(&url, Default::default()));
    let run_again = move || {
        let work = send(RerunScan::build(IdVariables { id: live.id() }));
        rerun.run(work, move |done| go.run(paths::scan(done.rerun_scan.id.inner())));
    };
    let submission = Submission::new();
    let on_confirm = move || {
        let work = send(DeleteScan::build(IdVariables { id: live.id() }));
        submission.run(work, move |_| go.run(paths::SCANS.to_owned()));
    };
    view! {
        {rerun.action("Run again", run_again)}
        <a class="button" href=form>"Edit and run"</a>
        <Confirm
            label="Delete"
            question="Delete this scan?"
            consequence="Its log, coverage, journal and credentials are deleted. Findings and their history are kept."
            answers=["Delete scan", "Keep scan"]
            submission
            on_confirm
        />
    }
    .into_any()
}

/// A running scan takes a moment to stop. Its final event then updates the page.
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
            consequence="It stops, cleans up and keeps what it has found. It still counts towards today's quota."
            answers=["Cancel scan", "Keep scanning"]
            submission
            on_confirm
        />
    }
    .into_any()
}
