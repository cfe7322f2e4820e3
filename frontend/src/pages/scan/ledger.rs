//! A scan's full coverage ledger. `?status=` and `?q=` filter it.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        load,
        report::{CoverageEntry, CoverageStatus, LedgerOfScan, LedgerQuery, LedgerVariables},
    },
    pages::advice,
    paths,
    ui::{self, Empty, Icon, PageHeader, pages, query_value, route_id, search_form, text},
};

#[component]
pub fn LedgerPage() -> AnyView {
    let id = route_id();
    let [after, typed, search] = ["after", "status", "q"].map(query_value);
    let status = move || {
        typed.get().and_then(|name| {
            CoverageStatus::ALL.into_iter().find(|it| it.label().eq_ignore_ascii_case(&name))
        })
    };
    let query = move || {
        LedgerQuery::build(LedgerVariables {
            id: id.get(),
            status: status(),
            search: search.get(),
            after: after.get(),
        })
    };
    view! { <Title text="Ledger" /> {load(query, move |data| page(data.scan, status(), search.get()))} }
        .into_any()
}

fn page(
    LedgerOfScan { id, ledger }: LedgerOfScan,
    chosen: Option<CoverageStatus>,
    search: Option<String>,
) -> AnyView {
    let page_url = paths::ledger(id.inner());
    let tab = |status: Option<CoverageStatus>| {
        let href = paths::with_query(
            &page_url,
            &[("status", status.map(CoverageStatus::label)), ("q", search.as_deref())],
        );
        view! { <a href=href aria-current=(status == chosen).then_some("page")>{status.map_or("All", CoverageStatus::label)}</a> }
    };
    let tabs = std::iter::once(None).chain(CoverageStatus::ALL.map(Some)).map(tab).collect_view();
    let pager = pages(&page_url, &ledger.page_info);
    let entries = match ledger.nodes.is_empty() {
        true => view! { <Empty icon=Icon::Search heading="No matching tests" explanation="Try fewer words, or another status." /> }.into_any(),
        false => table(ledger.nodes),
    };
    let summary = "Each test of each input, and why it did not run.".into_any();
    let parent = ("Scan", paths::scan(id.inner()));
    view! {
        <PageHeader heading="Ledger" parent summary />
        {search_form(&page_url, "Endpoint, input, check or reason", &["status"])}
        <nav class="tabs" aria-label="Status">{tabs}</nav>
        <div class="card">{entries}{pager}</div>
    }
    .into_any()
}

pub fn table(entries: Vec<CoverageEntry>) -> AnyView {
    ui::table(&["Endpoint", "Check", "Outcome"], entries.into_iter().map(row).collect())
}

fn row(entry: CoverageEntry) -> AnyView {
    let outcome = entry
        .reason
        .map_or(entry.status.label().to_owned(), |why| format!("{}: {why}", entry.status.label()));
    view! {
        <tr>
            <td class="location">
                <code>{text::visible(&entry.endpoint)}</code>
                {entry.input.map(|input| view! { " " <code class="chip">{text::visible(&input)}</code> })}
            </td>
            <td><code>{entry.check}</code></td>
            <td class="prose">{advice::with_labels(&outcome)}</td>
        </tr>
    }
    .into_any()
}
