//! The risk score, and the counts by severity, which link to their findings.

use leptos::prelude::*;

use super::live::LiveScan;
use crate::{
    api::{findings::Severity, scans::ScanStatus},
    paths,
    ui::{SeverityBadge, SeverityTally, text},
};

pub fn score(live: LiveScan) -> AnyView {
    let risk = live.select(|scan| scan.risk_score);
    let counts = live.select(|scan| scan.severity_counts);
    let total = live.select(|scan| scan.total_findings);
    let worst =
        move || Severity::ALL.into_iter().find(|&severity| counts.get().of(severity) > 0).map(Severity::name);
    let basis = move || {
        let findings = text::count(total.get(), "finding");
        match live.status.get() {
            ScanStatus::Completed => format!("from {findings}"),
            ScanStatus::Queued | ScanStatus::Running => format!("{findings} so far"),
            ScanStatus::Incomplete | ScanStatus::Failed | ScanStatus::Cancelled => {
                "of a partial scan".to_owned()
            }
        }
    };
    let tested = live.select(|scan| scan.coverage.figure());
    // A report has both rows of figures, under the same names.
    let open = live.select(|scan| {
        (scan.open_now != scan.severity_counts && !scan.status.is_active()).then_some(scan.open_now)
    });
    let open = move || open.get().map(|counts| view! { <p>"Open now: " <SeverityTally counts /></p> });
    let arc = move || format!("{} 100", risk.get());
    let scan = live.id().into_inner();
    let tiles = Severity::ALL.map(|severity| {
        let href =
            paths::with_query(paths::FINDINGS, &[("scan", Some(&scan)), ("severity", Some(severity.name()))]);
        let count = move || counts.get().of(severity);
        view! {
            <a class="tile" class:zero=move || count() == 0 href=href>
                <SeverityBadge severity /><strong>{count}</strong>
            </a>
        }
        .into_any()
    });
    view! {
        <section class="card score" aria-label="Summary">
            <div class="risk" data-severity=worst>
                <div class="gauge">
                    <svg viewBox="0 0 40 40" aria-hidden="true">
                        <circle cx="20" cy="20" r="17" />
                        <circle class="arc" cx="20" cy="20" r="17" pathLength="100" stroke-dasharray=arc />
                    </svg>
                    <strong>{move || live.status.get().risk_label(risk.get())}</strong>
                </div>
                <div>
                    <h2>"Risk score"</h2>
                    <p class="hint">"Out of 100, " {basis}</p>
                    {move || tested.get().map(|figure| view! { <p><strong>{figure}</strong></p> })}
                    {open}
                </div>
            </div>
            <div class="tiles">{tiles}</div>
        </section>
    }
    .into_any()
}
