//! The organisation's scans, newest first.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::components::Form;

use crate::{
    api::{
        Live, PollRate, load,
        scans::{ScanListQuery, ScanListVariables, ScanRow, ScanStatus},
    },
    paths,
    ui::{
        Empty, Icon, Menu, PageHeader, Pager, SeverityTally, StatusBadge, Time, applications, date_field,
        for_analysts, query_value, search_field, table_head,
    },
};

#[component]
pub fn ScanList() -> AnyView {
    let after = query_value("after");
    let status = query_value("status");
    let search = query_value("q");
    let [application, since, until] = [applications::NAME, "since", "until"].map(query_value);
    let variables = move || ScanListVariables {
        application: application.get(),
        since: since.get(),
        until: until.get(),
        after: after.get(),
        status: status.get().as_deref().and_then(ScanStatus::named),
        search: search.get(),
    };
    let query = move || ScanListQuery::build(variables());
    view! { <Title text="Scans" /> {load(query, move |data| page(data, variables()))} }.into_any()
}

fn page(data: ScanListQuery, params: ScanListVariables) -> AnyView {
    let can_scan = data.me.role.can_scan();
    let live =
        Live::new(data, |data| PollRate::busy_if(data.scans.nodes.iter().any(|it| it.status.is_active())));
    let is_empty = live.select(|data| data.scans.nodes.is_empty());
    let is_unfiltered = params == ScanListVariables::default();
    let is_first_run = Memo::new(move |_| is_unfiltered && is_empty.get());
    let filters = {
        let params = params.clone();
        move || (!is_first_run.get()).then(|| filters(&params))
    };
    let content = move || match (is_empty.get(), is_unfiltered) {
        (true, true) => first_run(can_scan),
        (true, false) => {
            view! { <Empty icon=Icon::Search heading="No scans match" explanation="Try fewer filters." /> }
                .into_any()
        }
        (false, _) => table(live, params.clone()),
    };
    let summary = "Every scan of your organisation, from here, the API and CI.".into_any();
    let new = || view! { <a class="button primary" href=paths::NEW_SCAN>{Icon::Plus.view()}"New scan"</a> };
    view! {
        <PageHeader heading="Scans" summary>{for_analysts(can_scan, new)}</PageHeader>
        {filters}
        {live.warning()}
        <div class="card">{content}</div>
    }
    .into_any()
}

fn filters(params: &ScanListVariables) -> AnyView {
    let statuses =
        [("", "Any")].into_iter().chain(ScanStatus::ALL.map(|it| (it.label(), it.label()))).collect();
    let ScanListVariables { search, application, since, until, .. } = params.clone();
    let chosen = params.status.map(|status| status.label().to_owned());
    view! {
        <Form method="get" action=paths::SCANS attr:class="filters" attr:role="search" attr:autocomplete="off">
            {search_field("URL", "Any part of it", search)}
            <Menu name="status" label="Status" options=statuses chosen />
            {applications::menu("Application", applications::ANY, application)}
            {date_field("since", "From", since)}
            {date_field("until", "To", until)}
            <button class="button" type="submit">"Filter"</button>
        </Form>
    }
    .into_any()
}

fn page_url(params: &ScanListVariables, after: Option<&str>) -> String {
    let status = params.status.map(ScanStatus::label);
    paths::with_query(
        paths::SCANS,
        &[
            ("q", params.search.as_deref()),
            ("status", status),
            (applications::NAME, params.application.as_deref()),
            ("since", params.since.as_deref()),
            ("until", params.until.as_deref()),
            ("after", after),
        ],
    )
}

pub fn first_run(can_scan: bool) -> AnyView {
    let explanation = if can_scan {
        "Point Parapet at an application of yours. Findings appear as it goes, each with its proof."
    } else {
        "Scans appear here when an analyst or an admin starts them."
    };
    view! {
        <Empty icon=Icon::Radar heading="No scans yet" explanation>
            {can_scan.then(|| view! { <a class="button" href=paths::NEW_SCAN>"Start the first scan"</a> })}
        </Empty>
    }
    .into_any()
}

fn table(live: Live<ScanListQuery>, params: ScanListVariables) -> AnyView {
    let first = params.after.is_some().then(|| page_url(&params, None));
    let scans = live.select(|data| data.scans.nodes.clone());
    let next = live.select(|data| data.scans.page_info.next());
    let pager = move || {
        let next = next.get().map(|after| page_url(&params, Some(&after)));
        view! { <Pager first=first.clone() next /> }
    };
    view! {
        <table class="rows">
            {table_head(&["Target", "Status", "Findings", "Risk", "Coverage", "Started"])}
            <tbody>
                <For each=move || scans.get() key=|scan| scan.id.clone() let:scan>
                    {row(scan, scans)}
                </For>
            </tbody>
        </table>
        {pager}
    }
    .into_any()
}

/// Only the cells that change are rendered again, so that the link keeps the keyboard focus.
fn row(scan: ScanRow, scans: Memo<Vec<ScanRow>>) -> AnyView {
    let initial = scan.clone();
    let current = Memo::new(move |_| {
        scans.read().iter().find(|scan| scan.id == initial.id).unwrap_or(&initial).clone()
    });
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=paths::scan(scan.id.inner())>{scan.target}</a>
                <span class="detail">
                    {format!("{} scan", scan.depth.label())}
                    {scan.authenticated.then_some(", with credentials")}
                </span>
            </td>
            <td>{move || view! { <StatusBadge status=current.read().status /> }}</td>
            <td>{move || view! { <SeverityTally counts=current.read().severity_counts /> }}</td>
            <td class="number" data-label="Risk">{move || current.with(|scan| scan.status.risk_label(scan.risk_score))}</td>
            <td class="muted">{move || current.read().coverage.figure()}</td>
            <td class="muted"><Time at=scan.created_at /></td>
        </tr>
    }
    .into_any()
}
