//! A scan's access matrix, with the exposed operations first.

use leptos::prelude::*;

use super::live::LiveScan;
use crate::{
    api::access::{AccessCell, AccessMatrix, AccessOutcome, AccessRow, AccessVerdict},
    ui::{Badge, Card, Icon, ListFilter, Tone, filtered_list, text},
};

pub fn access(live: LiveScan) -> AnyView {
    let matrix = live.select(|scan| scan.access.clone());
    (move || matrix.get().filter(|matrix| !matrix.rows.is_empty()).map(card)).into_any()
}

fn card(AccessMatrix { identities, mut rows }: AccessMatrix) -> AnyView {
    rows.sort_by_key(|row| row.verdict);
    let exposed = rows.iter().filter(|row| row.verdict == AccessVerdict::Exposed).count();
    let extent = format!("{exposed} of {} exposed", text::count(rows.len() as i32, "request"));
    let aside = view! { <span class="hint">{extent}</span> }.into_any();
    let identities: Vec<_> = identities.iter().map(|name| text::visible(name)).collect();
    // The last identity is the anonymous client, so two identities mean a single user.
    let has_one_user = identities.len() <= 2;
    let by = ListFilter {
        search_label: "Operation",
        words: |row: &AccessRow| row.endpoint.clone(),
        group_label: "Verdict",
        groups: AccessVerdict::ALL.map(AccessVerdict::label).to_vec(),
        group: |row| row.verdict.label(),
    };
    let matrix = filtered_list(rows, by, move |rows| table(&identities, rows));
    view! {
        <Card heading="Access" aside flush=true>
            {matrix}
            <p class="hint footnote">
                "Each owner's request is repeated as the others. Allowed: they got the owner's response or "
                "made the same change. Different: they got another response. Exposed: there is a finding. "
                "Shared and Public: the application offers the resource to others. "
                {has_one_user.then_some("Add a second user to test whether users are protected from each other.")}
            </p>
        </Card>
    }
    .into_any()
}

fn table(identities: &[String], rows: Vec<AccessRow>) -> AnyView {
    let columns = identities.iter().map(|name| view! { <th scope="col">{name.clone()}</th> }).collect_view();
    let rows = rows.into_iter().map(|each| row(identities, each)).collect_view();
    view! {
        <table class="rows matrix">
            <thead><tr><th scope="col">"Operation"</th><th scope="col">"Verdict"</th>{columns}</tr></thead>
            <tbody>{rows}</tbody>
        </table>
    }
    .into_any()
}

fn row(identities: &[String], AccessRow { endpoint, verdict, cells }: AccessRow) -> AnyView {
    let (icon, tone) = match verdict {
        AccessVerdict::Exposed => (Icon::Alert, Tone::Danger),
        AccessVerdict::NotTested => (Icon::Slash, Tone::Warning),
        AccessVerdict::Protected => (Icon::Lock, Tone::Good),
        AccessVerdict::Shared => (Icon::People, Tone::Neutral),
        AccessVerdict::Public => (Icon::Circle, Tone::Neutral),
    };
    let exposed = verdict == AccessVerdict::Exposed;
    let cells = identities.iter().zip(cells).map(|(identity, AccessCell { outcome, status })| {
        view! {
            <td data-label=format!("{identity}:") class:breach={exposed && outcome == AccessOutcome::Allowed}>
                {outcome.label()} " " <span class="muted">{status}</span>
            </td>
        }
    });
    view! {
        <tr data-tone=exposed.then(|| tone.name())>
            <td class="lead"><code>{text::visible(&endpoint)}</code></td>
            <td><Badge label=verdict.label() icon tone /></td>
            {cells.collect_view()}
        </tr>
    }
    .into_any()
}
