//! The overview page: the organisation's security posture.

mod charts;
mod figures;
mod guide;
mod lists;

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use self::guide::Progress;
use super::scans::first_run;
use crate::{
    api::{
        Live, PollRate,
        dashboard::{Dashboard, HomeQuery, PeriodVariables},
        load,
    },
    paths,
    ui::{Icon, PageHeader, applications, query_value},
};

const PERIODS: [(i32, &str); 4] = [(7, "7 days"), (30, "30 days"), (90, "90 days"), (365, "1 year")];

#[component]
pub fn Home() -> AnyView {
    let days = query_value("days");
    let application = query_value(applications::NAME);
    let period = move || PeriodVariables {
        application: application.get(),
        days: days.get().and_then(|days| days.trim().parse().ok()),
    };
    view! { <Title text="Overview" /> {load(move || HomeQuery::build(period()), move |data| page(data, application.get()))} }.into_any()
}

/// The application that the figures are about, for the links from them.
#[derive(Clone)]
struct ShownApplication(Option<String>);

/// The overview's figures, for an application's own page.
pub(super) fn of_application(id: String, posture: &Dashboard) -> AnyView {
    provide_context(ShownApplication(Some(id)));
    view! {
        {figures::headline(posture)}
        {lists::unfinished(posture)}
        <div class="pair wide-first">{charts::risk_over_time(posture)}{charts::by_severity(posture)}</div>
    }
    .into_any()
}

fn page(data: HomeQuery, application: Option<String>) -> AnyView {
    let is_narrowed = application.is_some();
    provide_context(ShownApplication(application));
    let role = data.me.role;
    let days = data.dashboard.days;
    let live = Live::new(data, |data| PollRate::busy_if(data.dashboard.active_scan_count > 0));
    let posture = live.select(|data| data.dashboard.clone());
    let progress = live.select(Progress::of);
    // Check the trend as well as the scans, because findings remain after their scans are deleted.
    let is_blank = live.select(|data| {
        data.scans.nodes.is_empty() && data.dashboard.trend.iter().all(|day| day.open.total() == 0)
    });
    let part = move |render: fn(&Dashboard) -> AnyView| move || posture.with(render);
    let results = move || {
        if is_blank.get() && !is_narrowed {
            return (!role.can_scan())
                .then(|| view! { <div class="card">{first_run(false)}</div> })
                .into_any();
        }
        view! {
            {part(figures::headline)}
            {part(lists::unfinished)}
            <div class="pair wide-first">{part(charts::risk_over_time)}{part(charts::by_severity)}</div>
            {part(lists::riskiest)}
        }
        .into_any()
    };
    view! {
        <PageHeader heading="Overview">{move || (!is_blank.get()).then(|| actions(days, role.can_scan()))}</PageHeader>
        {applications::filter(paths::HOME)}
        {live.warning()}
        {move || role.can_scan().then(|| guide::guide(progress.get(), role))}
        {results}
        <div class="pair">{part(lists::stale)}{part(lists::running)}</div>
    }
    .into_any()
}

fn actions(shown: i32, can_scan: bool) -> AnyView {
    let periods = PERIODS.map(|(days, label)| {
        let href = narrowed(paths::HOME, &[("days", Some(&days.to_string()))]);
        view! { <a href=href aria-current={(days == shown).then_some("true")}>{label}</a> }
    });
    let new = || view! { <a class="button primary" href=paths::NEW_SCAN>{Icon::Plus.view()}"New scan"</a> };
    view! { <nav class="periods" aria-label="Period">{periods}</nav> {can_scan.then(new)} }.into_any()
}

/// The URL of the list of open findings, with one more filter.
fn open_findings(name: &str, value: &str) -> String {
    narrowed(paths::FINDINGS, &[("status", Some("open")), (name, Some(value))])
}

/// `path` with these parameters, for the application that is shown.
fn narrowed(path: &str, parameters: &[(&str, Option<&str>)]) -> String {
    let application = use_context::<ShownApplication>().and_then(|shown| shown.0);
    paths::with_query(path, &[parameters, &[(applications::NAME, application.as_deref())]].concat())
}
