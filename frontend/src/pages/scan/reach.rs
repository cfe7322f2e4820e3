//! The button that accepts a scan's reach as the one that later scans are compared with.

use cynic::MutationBuilder;
use leptos::prelude::*;

use super::live::LiveScan;
use crate::{
    api::{IdVariables, coverage::ReachStatus, scans::AcceptScanReach, send},
    ui::{Confirm, Notice, Submission, Tone, for_analysts},
};

pub fn acceptance(live: LiveScan, can_accept: bool) -> AnyView {
    let status = live.select(|scan| scan.reach_status);
    let content = move || {
        match status.get()? {
        ReachStatus::Normal => None,
        ReachStatus::Short => {
            Some(view! { <div class="actions">{for_analysts(can_accept, || untrack(|| accept(live)))}</div> }.into_any())
        }
        ReachStatus::Accepted => Some(
            view! {
                <Notice tone=Tone::Neutral heading="Its reach has been accepted">
                    "The next scan with the same settings is compared with this one's reach. Run it again for a new verdict."
                </Notice>
            }
            .into_any(),
        ),
    }
    };
    content.into_any()
}

fn accept(live: LiveScan) -> AnyView {
    let submission = Submission::new();
    let on_confirm = move || {
        let work = send(AcceptScanReach::build(IdVariables { id: live.id() }));
        submission.run(work, move |done| live.update(done.accept_scan_reach));
    };
    view! {
        <Confirm
            label="Accept as the new normal"
            question="Is the application really like this now?"
            consequence="Later scans that reach no more than this one will complete, and can pass the gate."
            answers=["Accept reach", "Not yet"]
            submission
            on_confirm
        />
    }
    .into_any()
}
