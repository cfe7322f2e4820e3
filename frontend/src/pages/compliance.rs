//! The compliance posture: from a framework to its controls, and from a control to its findings.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError, load_or,
        reports::{ControlPosture, ControlStatus, FrameworkPosture, PostureQuery, PostureVariables},
    },
    paths,
    ui::{
        Badge, Icon, Missing, Notice, PageHeader, SeverityTally, Time, Tone, applications, plan_limit,
        query_value, route_id, table, text,
    },
};

const SUMMARY: &str =
    "A scan is evidence, not an audit. It can show that a control has issues, and never that it is met.";

#[component]
pub fn CompliancePage() -> AnyView {
    let application = query_value(applications::NAME);
    let show = |PostureQuery { compliance }| {
        let columns =
            ["Framework", "Issues found", "None observed", "Not tested", "Stale", "Unmapped findings"];
        let rows = compliance.frameworks.into_iter().map(framework).collect();
        view! { {header()} {applications::filter(paths::COMPLIANCE)} <div class="card">{table(&columns, rows)}</div> }.into_any()
    };
    view! { <Title text="Compliance" /> {load_or(move || PostureQuery::build(PostureVariables { application: application.get() }), show, limit)} }.into_any()
}

#[component]
pub fn FrameworkPage() -> AnyView {
    let key = route_id();
    let application = query_value(applications::NAME);
    let query = move || {
        key.track();
        PostureQuery::build(PostureVariables { application: application.get() })
    };
    let show = move |PostureQuery { compliance }| {
        let chosen = compliance.frameworks.into_iter().find(|it| it.key == key.read().inner());
        chosen.map_or_else(Missing, |framework| controls(framework, compliance.stale_after_days))
    };
    view! { <Title text="Compliance" /> {load_or(query, show, limit)} }.into_any()
}

fn header() -> AnyView {
    view! { <PageHeader heading="Compliance" summary=SUMMARY.into_any() /> }.into_any()
}

fn limit(error: &ApiError) -> Option<AnyView> {
    Some((header(), plan_limit(error, "Your plan does not include compliance")?).into_any())
}

fn framework(it: FrameworkPosture) -> AnyView {
    let counts = [
        ("Issues found", it.issues_found),
        ("None observed", it.none_observed),
        ("Not tested", it.not_tested),
        ("Stale", it.stale),
        ("Unmapped findings", it.unmapped.total()),
    ];
    view! {
        <tr>
            <td class="lead">
                <a class="row-link" href=narrowed(&format!("{}/{}", paths::COMPLIANCE, it.key), None)>{it.name}</a>
                <span class="detail">{text::count(it.controls.len() as i32, "control")}</span>
            </td>
            {counts.map(|(label, count)| view! { <td data-label=label>{count}</td> })}
        </tr>
    }
    .into_any()
}

fn controls(framework: FrameworkPosture, stale_after_days: i32) -> AnyView {
    let unmapped = (framework.unmapped.total() > 0).then(|| unmapped(&framework));
    let rows = framework.controls.into_iter().map(control).collect();
    let note = format!("{} Evidence is stale after {stale_after_days} days.", framework.note);
    view! {
        <PageHeader heading=framework.name parent=("Compliance", narrowed(paths::COMPLIANCE, None)) summary=SUMMARY.into_any() />
        <Notice tone=Tone::Info>{note}</Notice>
        {unmapped}
        <div class="card">{table(&["Control", "Result", "Findings", "Last tested"], rows)}</div>
    }
    .into_any()
}

fn unmapped(framework: &FrameworkPosture) -> AnyView {
    let href = narrowed(paths::FINDINGS, Some(&framework.unmapped_filter));
    let findings = text::count(framework.unmapped.total(), "finding");
    view! {
        <Notice tone=Tone::Warning>
            "Not mapped to any of these controls by CWE: " <a href=href>{findings}</a> "."
        </Notice>
    }
    .into_any()
}

fn control(it: ControlPosture) -> AnyView {
    let (label, icon, tone) = match it.status {
        ControlStatus::IssuesFound => ("Issues found", Icon::Alert, Tone::Danger),
        ControlStatus::NoneObserved => ("None observed", Icon::Check, Tone::Good),
        ControlStatus::NotTested => ("Not tested", Icon::Slash, Tone::Neutral),
    };
    let has_findings = it.findings.total() > 0;
    let name = if has_findings {
        let href = narrowed(paths::FINDINGS, Some(&it.filter));
        view! { <a class="row-link" href=href>{it.id}</a> }.into_any()
    } else {
        view! { <strong>{it.id}</strong> }.into_any()
    };
    let extent = match (it.tested_origins, it.stale_origins) {
        (0, _) if it.checks.is_empty() => "Cannot be tested from outside".to_owned(),
        (0, _) => "No scan has tested it".to_owned(),
        (tested, 0) => format!("On {}", text::count(tested, "origin")),
        (tested, stale) => format!("On {}, {stale} of them stale", text::count(tested, "origin")),
    };
    view! {
        <tr>
            <td class="lead">{name}<span class="detail">{it.title}</span></td>
            <td><Badge label icon tone /></td>
            <td>{has_findings.then(|| view! { <SeverityTally counts=it.findings /> })}</td>
            <td>
                {it.last_tested_at.map(|at| view! { <Time at /> })}
                {it.stale.then(|| view! { " " <Badge label="Stale" icon=Icon::Clock tone=Tone::Warning /> })}
                <span class="detail">{extent}</span>
            </td>
        </tr>
    }
    .into_any()
}

/// A link that keeps the page's application.
fn narrowed(path: &str, control: Option<&str>) -> String {
    let application = query_value(applications::NAME).get_untracked();
    paths::with_query(path, &[("control", control), (applications::NAME, application.as_deref())])
}
