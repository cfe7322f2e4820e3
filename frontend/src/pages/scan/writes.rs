//! What a scan wrote to its target, which changes remain, and which writes it skipped.

use leptos::prelude::*;

use super::{journal, live::LiveScan};
use crate::{
    api::{
        journal::{JournalEntry, WriteState},
        report::Scan,
    },
    pages::advice,
    paths,
    ui::{Card, Notice, Tone, text},
};

/// A notice for the top of the page, since even a completed scan can leave changes on the target.
pub fn notice(live: LiveScan) -> AnyView {
    let stopping = live.select(|scan| scan.stopping);
    let outstanding = live.select(|scan| scan.journal_summary.as_ref().map_or(0, |it| it.outstanding()));
    let notice = move || {
        if stopping.get() {
            let words = "It ends after undoing as many of its writes as it can.";
            return Some(
                view! { <Notice tone=Tone::Info heading="This scan is cleaning up">{words}</Notice> }
                    .into_any(),
            );
        }
        // Records are expected to remain until the scan has cleaned up, so warn only after it ends.
        let count = Some(outstanding.get()).filter(|count| *count > 0 && !live.status.get().is_active())?;
        let words =
            format!("{} could not be undone. See Writes, below, for details.", text::count(count, "write"));
        let heading = "This scan left changes on the target";
        Some(view! { <Notice tone=Tone::Warning heading>{words}</Notice> }.into_any())
    };
    notice.into_any()
}

pub fn card(live: LiveScan) -> AnyView {
    let summary = live.select(|scan| scan.journal_summary.clone());
    let left_alone = live.select(|scan| scan.coverage.left_alone.sentence.clone());
    let outstanding = live.select(outstanding);
    let whole = paths::journal(live.id().inner());
    let card = move || {
        let is_active = live.status.get().is_active();
        // Hide the card while an active scan has not written anything.
        let summary = summary.get().filter(|summary| summary.sent > 0 || !is_active)?;
        let entries = if is_active { Vec::new() } else { outstanding.get() };
        let hidden = summary.outstanding() - entries.len() as i32;
        let totals = if is_active { format!("So far: {}", summary.sentence) } else { summary.sentence };
        let aside =
            (summary.sent > 0).then(|| view! { <a href=whole.clone()>"The whole journal"</a> }).into_any();
        let left_alone = left_alone
            .get()
            .map(|words| view! { <p class="hint footnote">{advice::with_labels(&words)}</p> });
        let remains = (!entries.is_empty()).then(|| {
            let more = (hidden > 0).then(|| format!(" The journal has {hidden} more."));
            view! {
                {journal::table(entries)}
                <p class="hint footnote">"Search the application for a marker to find its record." {more}</p>
            }
        });
        Some(view! {
            <Card heading="Writes" aside flush=true>
                <p class="footnote">{totals}</p>
                {remains}
                {left_alone}
            </Card>
        })
    };
    card.into_any()
}

fn outstanding(scan: &Scan) -> Vec<JournalEntry> {
    let others = scan.outstanding.nodes.iter().filter(|entry| entry.state != WriteState::Changed);
    scan.changed.nodes.iter().chain(others).cloned().collect()
}
