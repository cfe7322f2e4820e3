//! The findings of the organisation or of one scan, with their filters and bulk changes.

use cynic::QueryBuilder;
use leptos::{
    prelude::*,
    task::{spawn_local, spawn_local_scoped_with_cancellation},
};
use leptos_meta::Title;
use leptos_router::hooks::use_query_map;

use super::{
    FindingTable,
    filter::{self, Filter},
    selection::Selection,
};
use crate::{
    api::{
        Live, PollRate,
        account::PermissionsQuery,
        findings::{FindingListQuery, FindingRow, FindingTotalQuery, Severity},
        load, load_quietly, send,
    },
    paths,
    ui::{Empty, Icon, PageHeader, Pager, query_value, rebuilt, text},
};

#[component]
pub fn FindingList() -> AnyView {
    let scan = query_value("scan");
    let parameters = use_query_map();
    let control = query_value("control");
    let filter = Memo::new(move |_| Filter(parameters.get()));
    let query = move || FindingListQuery::build(filter.read().variables());
    view! {
        <Title text="Findings" />
        {move || header(scan.get(), control.get())}
        {rebuilt(move || filter.get(), filter::form)}
        {severities(filter)}
        {load(query, move |data| results(data, filter.get()))}
    }
    .into_any()
}

fn header(scan: Option<String>, control: Option<String>) -> AnyView {
    if let Some((framework, control)) = control.as_deref().and_then(|it| it.split_once('/')) {
        let summary =
            format!("The open and accepted findings that count against {}.", text::visible(control))
                .into_any();
        let parent = ("Controls", format!("{}/{}", paths::COMPLIANCE, framework.to_lowercase()));
        return view! { <PageHeader heading="Findings" parent summary /> }.into_any();
    }
    let Some(scan) = scan else {
        let summary = "What was found or imported, the most severe first.".into_any();
        return view! {
            <PageHeader heading="Findings" summary>
                <a class="button" href=paths::TRIAGE_RULES>"Standing rules"</a>
                {load_quietly(|| PermissionsQuery::build(()), adding)}
            </PageHeader>
        }
        .into_any();
    };
    let summary = "What one scan found, the most severe first.".into_any();
    view! {
        <PageHeader heading="Findings" parent=("Scan", paths::scan(&scan)) summary>
            <a class="button" href=paths::FINDINGS>"Show all scans"</a>
        </PageHeader>
    }
    .into_any()
}

fn adding(PermissionsQuery { me }: PermissionsQuery) -> AnyView {
    let links = || {
        view! {
            <a class="button" href=paths::IMPORT_FINDINGS>"Import"</a>
            <a class="button" href=paths::NEW_FINDING>{Icon::Plus.view()}"New finding"</a>
        }
    };
    me.role.can_scan().then(links).into_any()
}

/// Counting can take longer than reading a page, so it is done afterwards, and again only when the rows change.
fn total(filter: Filter, rows: Memo<Vec<FindingRow>>) -> AnyView {
    let words = RwSignal::new(None);
    let kind = filter.status().map_or(String::new(), |status| format!("{} ", status.label().to_lowercase()));
    Effect::new(move || {
        rows.track();
        let (query, noun) = (FindingTotalQuery::build(filter.variables()), format!("{kind}finding"));
        spawn_local_scoped_with_cancellation(async move {
            words.set(send(query).await.ok().map(|it| text::count(it.findings.total_count, &noun)));
        });
    });
    view! { <p class="hint total">{move || words.get()}</p> }.into_any()
}

fn severities(filter: Memo<Filter>) -> AnyView {
    let tabs = [None].into_iter().chain(Severity::ALL.map(Some)).map(|severity| {
        view! {
            <a
                href=move || filter.read().url_with("severity", severity.map(Severity::name))
                aria-current=move || (filter.read().severity() == severity).then_some("true")
            >
                {severity.map_or("All", Severity::label)}
            </a>
        }
    });
    view! { <nav class="tabs" aria-label="Severity">{tabs.collect_view()}</nav> }.into_any()
}

fn results(data: FindingListQuery, filter: Filter) -> AnyView {
    let can_triage = data.me.role.can_scan();
    let me = data.me.email.clone();
    let pace = if filter.get("q").is_some() { PollRate::Infrequent } else { PollRate::Idle };
    let live = Live::new(data, move |_| pace);
    let rows = live.select(|data| data.findings.nodes.clone());
    let next = live.select(|data| data.findings.page_info.next());
    let is_empty = live.select(|data| data.findings.nodes.is_empty());
    let selection =
        can_triage.then(|| Selection::new(rows, Callback::new(move |()| spawn_local(live.refresh()))));
    let scan = filter.get("scan");
    let total = total(filter.clone(), rows);
    let is_unfiltered = filter.is_empty();
    let content = move || {
        if !is_empty.get() {
            let selected = selection.map(|selection| selection.ids);
            return view! { <FindingTable findings=rows.into() scan=scan.clone() selected /> }.into_any();
        }
        let (heading, explanation) = match is_unfiltered {
            true => (
                "No open findings",
                "They appear here as scans prove them. Choose another status to see the rest.",
            ),
            false => ("No findings match", "Try fewer filters, or another severity."),
        };
        view! { <Empty icon=Icon::Flag heading explanation /> }.into_any()
    };
    let pager = move || {
        let first = filter.get("after").map(|_| filter.url_with("after", None));
        view! { <Pager first next=next.get().map(|after| filter.url_with("after", Some(&after))) /> }
    };
    let toolbar = match selection {
        Some(selection) => selection.toolbar(me),
        None => view! { <p class="toolbar hint">"Triage needs the analyst role. An admin can give it to you."</p> }.into_any(),
    };
    view! {
        {live.warning()}
        {total}
        <div class="card triage" class:blank=move || is_empty.get()>{toolbar}{content}{pager}</div>
        <div class="bulk">{selection.map(Selection::form)}</div>
    }
    .into_any()
}
