//! The overview's lists: the riskiest targets, unfinished scans, targets not scanned lately, and running scans.

use leptos::prelude::*;

use super::open_findings;
use crate::{
    api::{account::Usage, dashboard::Dashboard},
    pages::advice,
    paths,
    ui::{Card, SeverityTally, StatusBadge, Time, table_head, text},
};

pub fn riskiest(posture: &Dashboard) -> AnyView {
    let rows = posture.riskiest_targets.iter().map(|target| {
        let importance = target.importance.map(|it| format!("{} importance", it.label()));
        view! {
            <tr>
                <td class="lead">
                    <a class="row-link" href=open_findings("origin", &target.origin)>{target.origin.clone()}</a>
                    <span class="detail">{importance}</span>
                </td>
                <td><SeverityTally counts=target.open /></td>
                <td class="number" data-label="Risk">{target.risk_score}</td>
                <td class="muted">{target.coverage.figure()}</td>
            </tr>
        }
        .into_any()
    });
    let content = table(
        &["Origin", "Open findings", "Risk", "Coverage"],
        rows.collect(),
        "No target has an open finding.".into(),
    );
    view! { <Card heading="Riskiest targets" flush=true>{content}</Card> }.into_any()
}

/// The targets whose latest scan did not complete, so that their figures are unreliable.
pub fn unfinished(posture: &Dashboard) -> AnyView {
    if posture.unfinished_scans.is_empty() {
        return ().into_any();
    }
    let rows = posture.unfinished_scans.iter().cloned().map(|scan| {
        view! {
            <tr>
                <td class="lead">
                    <a class="row-link" href=paths::scan(scan.id.inner())>{scan.target}</a>
                    <span class="detail">{scan.coverage.figure()}</span>
                </td>
                <td><StatusBadge status=scan.status /></td>
                <td class="prose">{scan.reason.as_deref().map(advice::with_labels)}</td>
            </tr>
        }
        .into_any()
    });
    let content = table(&["Target", "Status", "Why"], rows.collect(), String::new());
    let aside = rest(posture.coverage.unfinished, posture.unfinished_scans.len(), paths::SCANS);
    view! { <Card heading="The latest scan did not complete" aside flush=true>{content}</Card> }.into_any()
}

pub fn stale(posture: &Dashboard) -> AnyView {
    let rows = posture.stale_targets.iter().cloned().map(|target| {
        let last = target.last_scanned_at.map_or("Never".into_any(), |at| view! { <Time at /> }.into_any());
        view! {
            <tr>
                <td class="lead">
                    <a class="row-link" href=paths::target(target.id.inner())>{target.url}</a>
                    <span class="detail">{format!("{} importance", target.importance.label())}</span>
                </td>
                <td class="muted" data-label="Last completed scan:">{last}</td>
            </tr>
        }
        .into_any()
    });
    let none =
        format!("No saved target has gone {} without a completed scan.", text::count(posture.days, "day"));
    let content = table(&["Target", "Last completed scan"], rows.collect(), none);
    let aside = rest(posture.stale_target_count, posture.stale_targets.len(), paths::TARGETS);
    view! { <Card heading="Not scanned lately" aside flush=true>{content}</Card> }.into_any()
}

pub fn running(posture: &Dashboard) -> AnyView {
    let rows = posture.active_scans.iter().cloned().map(|scan| {
        view! {
            <tr>
                <td class="lead">
                    <a class="row-link" href=paths::scan(scan.id.inner())>{scan.target}</a>
                    <span class="detail">{format!("{} so far", text::count(scan.severity_counts.total(), "finding"))}</span>
                </td>
                <td><StatusBadge status=scan.status /></td>
            </tr>
        }
        .into_any()
    });
    let content = table(&["Target", "Status"], rows.collect(), "No scan is running.".into());
    let aside = rest(posture.active_scan_count, posture.active_scans.len(), paths::SCANS);
    let Usage { scans_today, daily_limit, .. } = posture.usage;
    view! {
        <Card heading="Running scans" aside flush=true>
            {content}
            <div class="quota">
                <progress max=daily_limit.max(1) value=scans_today aria-label="Daily quota"></progress>
                <span>{format!("{scans_today} of {daily_limit} scans used today")}</span>
            </div>
        </Card>
    }
    .into_any()
}

fn table(columns: &[&'static str], rows: Vec<AnyView>, none: String) -> AnyView {
    if rows.is_empty() {
        return view! { <p class="nothing">{none}</p> }.into_any();
    }
    view! { <table class="rows">{table_head(columns)}<tbody>{rows}</tbody></table> }.into_any()
}

/// A link to the full list, if there are more items than are shown.
fn rest(count: i32, shown: usize, href: &'static str) -> AnyView {
    let is_truncated = usize::try_from(count).is_ok_and(|count| count > shown);
    is_truncated.then(|| view! { <a href=href>{format!("{shown} of {count}")}</a> }).into_any()
}
