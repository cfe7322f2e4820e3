//! A table of findings, for the list and for a scan's page.

use cynic::Id;
use leptos::prelude::*;

use crate::{
    api::{DateTime, findings::FindingRow},
    browser, paths,
    ui::{Badge, Icon, SeverityBadge, Time, Tone, has_passed, table_head, text},
};

#[component]
pub fn FindingTable(
    findings: Signal<Vec<FindingRow>>,
    /// The scan whose proof the rows link to.
    scan: Option<String>,
    /// If set, each row has a checkbox that adds it to this selection.
    #[prop(optional_no_strip)]
    selected: Option<RwSignal<Vec<Id>>>,
) -> AnyView {
    let columns = ["Select", "Severity", "Finding", "Confidence", "Status"];
    view! {
        <table class="rows findings">
            {table_head(&columns[usize::from(selected.is_none())..])}
            <tbody>
                <For
                    each=move || findings.get()
                    key=|finding| finding.id.clone()
                    children=move |finding| row(finding, findings, scan.as_deref(), selected)
                />
            </tbody>
        </table>
    }
    .into_any()
}

/// Only the cells that change are rendered again, so that the link keeps the keyboard focus.
fn row(
    finding: FindingRow,
    all: Signal<Vec<FindingRow>>,
    scan: Option<&str>,
    selected: Option<RwSignal<Vec<Id>>>,
) -> AnyView {
    let href = paths::finding(finding.id.inner(), scan);
    let location = location(&finding.method, &finding.url, finding.parameter.as_deref());
    let initial = finding.clone();
    let current =
        Memo::new(move |_| all.read().iter().find(|it| it.id == initial.id).unwrap_or(&initial).clone());
    view! {
        <tr>
            {selected.map(|selected| tick_box(&finding, selected))}
            <td>{move || view! { <SeverityBadge severity=current.read().current_severity() /> }}</td>
            <td class="lead">
                <a class="row-link" href=href>{text::visible(&finding.title)}</a>
                <span class="detail">{location}</span>
            </td>
            <td class="muted">{move || current.read().confidence.label()}</td>
            <td>{move || current.with(status_cell)}</td>
        </tr>
    }
    .into_any()
}

fn status_cell(finding: &FindingRow) -> AnyView {
    let due = finding
        .due_at
        .map(|at| view! { {overdue(at)}<span class="detail">"Due " <Time at day_only=true /></span> });
    let assignee = finding.assignee.clone().map(|assignee| view! { <span class="detail">{assignee}</span> });
    (finding.status.describe(finding.reopened_at), due, assignee).into_any()
}

/// A badge, once this due date has passed.
pub fn overdue(due: DateTime) -> AnyView {
    let is_late = has_passed(Some(due));
    (move || is_late().then(|| view! { " " <Badge label="Overdue" icon=Icon::Alert tone=Tone::Danger /> }))
        .into_any()
}

fn tick_box(finding: &FindingRow, selected: RwSignal<Vec<Id>>) -> AnyView {
    let id = finding.id.clone();
    let label = format!("Select {}", text::visible(&finding.title));
    let own = id.clone();
    let is_ticked = move || selected.read().contains(&own);
    let toggle = move |event| {
        let mut selected = selected.write();
        selected.retain(|other| *other != id);
        selected.extend(event_target_checked(&event).then(|| id.clone()));
    };
    let interactive = browser::interactive();
    view! { <td><input class="pick" type="checkbox" aria-label=label disabled=move || !interactive.get() prop:checked=is_ticked on:change=toggle /></td> }
        .into_any()
}

/// Where a finding is. The URL is never a link: following it would replay a probe.
pub fn location(method: &str, url: &str, parameter: Option<&str>) -> AnyView {
    view! {
        <span class="location">
            <code>{text::visible(format!("{method} {url}").trim())}</code>
            " "
            {parameter.map(|parameter| view! { <code class="chip">{text::visible(parameter)}</code> })}
        </span>
    }
    .into_any()
}
