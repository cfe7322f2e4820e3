//! A scan's full journal of writes. `?state=` filters it.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        journal::{JournalEntry, JournalOfScan, JournalQuery, JournalVariables, WriteState},
        load,
    },
    paths,
    ui::{self, Badge, Card, Empty, Icon, PageHeader, Tone, pages, query_value, route_id, text},
};

#[component]
pub fn JournalPage() -> AnyView {
    let id = route_id();
    let after = query_value("after");
    let typed = query_value("state");
    let state = move || typed.get().as_deref().and_then(WriteState::named);
    let query =
        move || JournalQuery::build(JournalVariables { id: id.get(), state: state(), after: after.get() });
    let header =
        move || view! { <PageHeader heading="Journal" parent=("Scan", paths::scan(id.get().inner())) /> };
    view! { <Title text="Journal" /> {header} {load(query, move |data| page(data.scan, state()))} }.into_any()
}

fn page(
    JournalOfScan { id, journal_summary, journal }: JournalOfScan,
    chosen: Option<WriteState>,
) -> AnyView {
    let page_url = paths::journal(id.inner());
    let tab = |state: Option<WriteState>| {
        let href = paths::with_query(&page_url, &[("state", state.map(WriteState::label))]);
        let label = state.map_or("All", WriteState::label);
        view! { <a href=href aria-current=(state == chosen).then_some("page")>{label}</a> }
    };
    let tabs = std::iter::once(None).chain(WriteState::ALL.map(Some)).map(tab).collect_view();
    let totals = journal_summary.map_or("No journal was kept of this scan.".to_owned(), |it| it.sentence);
    let pager = pages(&page_url, &journal.page_info);
    let entries = if journal.nodes.is_empty() {
        let explanation = "Each request that may change the target is listed before it is sent.";
        view! { <Empty icon=Icon::Search heading="No matching writes" explanation /> }.into_any()
    } else {
        table(journal.nodes)
    };
    view! {
        <nav class="tabs" aria-label="States">{tabs}</nav>
        <Card heading="Writes" flush=true><p class="footnote">{totals}</p>{entries}{pager}</Card>
    }
    .into_any()
}

pub fn table(entries: Vec<JournalEntry>) -> AnyView {
    let rows = entries.into_iter().map(row).collect();
    view! { <div class="journal">{ui::table(&["State", "Request", "Marker", "Note"], rows)}</div> }.into_any()
}

fn row(entry: JournalEntry) -> AnyView {
    let (icon, tone) = match entry.state {
        WriteState::Changed => (Icon::Alert, Tone::Danger),
        WriteState::Remains => (Icon::Alert, Tone::Warning),
        WriteState::Pending => (Icon::Clock, Tone::Warning),
        WriteState::Removed | WriteState::Restored => (Icon::Check, Tone::Good),
        WriteState::Refused => (Icon::Slash, Tone::Neutral),
        WriteState::OwnObject => (Icon::Circle, Tone::Neutral),
    };
    let request = text::visible(&format!("{} {}", entry.method, entry.url));
    let response = entry.status.map_or("no response".to_owned(), |status| format!("status {status}"));
    let marker = entry.marker.map(|marker| view! { <code class="chip">{text::visible(&marker)}</code> });
    let note = entry.note.map(|note| view! { <p>{text::visible(&note)}</p> });
    // The target chose this URL, so it is text and never a link.
    let object =
        entry.object_url.map(|url| view! { <p>"The record: " <code>{text::visible(&url)}</code></p> });
    view! {
        <tr>
            <td><Badge label=entry.state.label() icon tone /></td>
            <td class="request"><code>{request}</code><p class="hint">{format!("Write {}, {response}", entry.id)}</p></td>
            <td class="marker">{marker}</td>
            <td class="note">{note}{object}</td>
        </tr>
    }
    .into_any()
}
