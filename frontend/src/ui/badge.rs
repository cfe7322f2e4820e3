//! Badges for severity and status. Each has a word and a shape, so that colour is never the only indicator.

use leptos::prelude::*;

use super::{Icon, Tone};
use crate::api::{
    findings::{Severity, SeverityCounts},
    scans::ScanStatus,
};

#[component]
pub fn SeverityBadge(severity: Severity) -> AnyView {
    view! { <span class="severity" data-severity=severity.name()>{severity.label()}</span> }.into_any()
}

/// Counts by severity in the width of a table cell.
#[component]
pub fn SeverityTally(counts: SeverityCounts) -> AnyView {
    let cells = Severity::ALL.map(|severity| {
        let count = counts.of(severity);
        let label = severity.label();
        view! {
            <span data-severity=severity.name() class:zero={count == 0} title=format!("{label}: {count}")>
                <span class="initial" aria-hidden="true">{&label[..1]}</span>
                <span class="unseen">{label}</span>
                {count}
            </span>
        }
        .into_any()
    });
    view! { <span class="tally">{cells}</span> }.into_any()
}

#[component]
pub fn StatusBadge(status: ScanStatus) -> AnyView {
    let (icon, tone) = match status {
        ScanStatus::Queued => (Icon::Clock, Tone::Neutral),
        ScanStatus::Running => (Icon::Spinner, Tone::Info),
        ScanStatus::Completed => (Icon::Check, Tone::Good),
        ScanStatus::Incomplete => (Icon::Alert, Tone::Warning),
        ScanStatus::Failed => (Icon::Cross, Tone::Danger),
        ScanStatus::Cancelled => (Icon::Slash, Tone::Neutral),
    };
    view! { <Badge label=status.label() icon tone /> }.into_any()
}

#[component]
pub fn Badge(label: &'static str, icon: Icon, tone: Tone) -> AnyView {
    view! { <span class="badge" data-tone=tone.name()>{icon.view()}{label}</span> }.into_any()
}
