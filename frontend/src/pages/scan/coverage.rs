//! A scan's coverage: its totals, and what it did not test and why.

use leptos::prelude::*;

use super::live::LiveScan;
use crate::{
    api::report::{CoverageSummary, Ledger},
    pages::advice,
    paths,
    ui::{Card, table_head, text},
};

pub fn coverage(live: LiveScan) -> AnyView {
    let ended = live.select(|scan| {
        let ledgers = (scan.failed.clone(), scan.pending.clone(), scan.skipped.clone());
        (!scan.status.is_active()).then(|| (scan.coverage.clone(), scan.phases_completed.clone(), ledgers))
    });
    let card = move || {
        let (summary, phases, (failed, pending, skipped)) = ended.get()?;
        let aside = (!phases.is_empty()).then(|| {
            let names: Vec<_> = phases.iter().map(|name| super::phases::label(name)).collect();
            view! { <span class="hint">"Phases completed: " {names.join(", ")}</span> }
        });
        let figures = figures(&summary);
        let additions = summary
            .additions
            .as_ref()
            .map(|it| view! { <p class="hint footnote">{text::visible(&it.sentence)}</p> });
        let failed = untested("failed", summary.failed, failed);
        let pending = untested("pending", summary.pending, pending);
        let causes = causes(&summary);
        let skipped = untested("skipped", summary.skipped, skipped);
        let ledger = paths::ledger(live.id().inner());
        Some(view! {
            <Card heading="Coverage" aside=aside.into_any() flush=true>
                {figures}
                {additions}
                {causes}
                {failed}
                {pending}
                {skipped}
                <p class="hint footnote"><a href=ledger>"Search the whole ledger"</a></p>
            </Card>
        })
    };
    card.into_any()
}

fn figures(summary: &CoverageSummary) -> AnyView {
    let figures = [
        ("Endpoints", summary.endpoints),
        ("Inputs", summary.inputs),
        ("Requests", summary.requests),
        ("Tests run", summary.tested),
        ("Skipped", summary.skipped),
        ("Failed", summary.failed),
    ]
    .map(|(label, figure)| view! { <div><dt>{label}</dt><dd>{figure}</dd></div> }.into_any());
    view! { <dl class="figures">{figures}</dl> }.into_any()
}

/// Why the remaining inputs were not tested, and what to do to get them tested.
fn causes(summary: &CoverageSummary) -> Option<AnyView> {
    let rows = summary.untested.iter().cloned().map(|group| {
        view! {
            <tr>
                <td class="number" data-label="Inputs">{group.inputs}</td>
                <td class="prose">{group.reason}</td>
                <td class="prose">{advice::with_labels(&group.advice)}</td>
            </tr>
        }
    });
    let figure = summary.figure().filter(|_| !summary.untested.is_empty())?;
    let details = view! {
        <details class="ledger" open>
            <summary>{figure} ". Why the rest were not"</summary>
            <table class="rows">{table_head(&["Inputs", "Why", "What to do"])}<tbody>{rows.collect_view()}</tbody></table>
        </details>
    };
    Some(details.into_any())
}

fn untested(outcome: &'static str, total: i32, ledger: Ledger) -> Option<AnyView> {
    if ledger.nodes.is_empty() {
        return None;
    }
    let shown = ledger.nodes.len();
    let extent =
        ledger.page_info.has_next_page.then(|| format!("The first {shown}. The ledger has them all."));
    let details = view! {
        <details class="ledger" open={outcome == "failed"}>
            <summary>{format!("Not tested: {} {outcome}", text::count(total, "test"))}</summary>
            {super::ledger::table(ledger.nodes)}
            {extent.map(|extent| view! { <p class="hint">{extent}</p> })}
        </details>
    };
    Some(details.into_any())
}
