//! One application: what it has, its risk and its trend, its last scan and verdict, and what is overdue.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        applications::{Application, ApplicationPageQuery, ApplicationPart, PostureVariables},
        gate::Verdict,
        load,
    },
    pages::{findings::FindingTable, home, reports},
    paths,
    ui::{Card, PageHeader, StatusBadge, Time, facts, route_id, text},
};

#[component]
pub fn ApplicationPage() -> AnyView {
    let id = route_id();
    let query = move || {
        ApplicationPageQuery::build(PostureVariables {
            id: id.get(),
            application: Some(id.get().into_inner()),
        })
    };
    view! {
        <Title text="Application" />
        {load(query, page)}
    }
    .into_any()
}

fn page(data: ApplicationPageQuery) -> AnyView {
    let id = data.application.id.inner().to_owned();
    let narrowed = |path| paths::with_query(path, &[("application", Some(&id))]);
    let import = data
        .me
        .role
        .can_scan()
        .then(|| view! { <a class="button" href=narrowed(paths::IMPORT_FINDINGS)>"Import"</a> });
    let edit = data
        .me
        .can_manage()
        .then(|| view! { <a class="button" href=format!("{}/edit", paths::application(&id))>"Edit"</a> });
    let actions = view! {
        <a class="button" href=narrowed(paths::FINDINGS)>"Findings"</a>
        <a class="button" href=narrowed(paths::SCANS)>"Scans"</a>
        <a class="button" rel="external" data-download="" href=narrowed(reports::PORTFOLIO)>"Get the PDF"</a>
        {import}
        {edit}
    };
    let about = about(&data);
    let overdue = (!data.findings.nodes.is_empty()).then(|| {
        let all = paths::with_query(paths::FINDINGS, &[("application", Some(&id)), ("overdue", Some("yes"))]);
        let aside =
            view! { <a href=all>{format!("See all {}", data.dashboard.overdue.total())}</a> }.into_any();
        let findings = Signal::stored(data.findings.nodes.clone());
        view! { <Card heading="Overdue" aside flush=true><FindingTable findings scan=None /></Card> }
    });
    let heading = text::visible(&data.application.name);
    view! {
        <PageHeader heading parent=("Applications", paths::APPLICATIONS.to_owned())>{actions}</PageHeader>
        {about}
        {home::of_application(id.clone(), &data.dashboard)}
        {overdue}
    }
    .into_any()
}

fn about(data: &ApplicationPageQuery) -> AnyView {
    let Application { owner, importance, targets, domains, repositories, .. } = &data.application;
    let scan = data.scans.nodes.first().cloned().map_or("None".into_any(), |scan| {
        view! { <StatusBadge status=scan.status /> " " <a href=paths::scan(scan.id.inner())><Time at=scan.created_at /></a> }.into_any()
    });
    let verdict = data.gate_verdicts.nodes.first().map_or("None".into_any(), |run| {
        let word = match run.verdict {
            Some(Verdict::Pass) => "Pass",
            Some(Verdict::Fail) => "Fail",
            None => "Running",
        };
        let at = run.created_at;
        view! { <strong>{word}</strong> " " <a href=paths::scan(run.scan_id.inner())><Time at /></a> }
            .into_any()
    });
    let links = |parts: &[ApplicationPart], page: fn(&str) -> String| {
        let link = |part: &ApplicationPart| view! { <div><a href=page(part.id.inner())>{text::visible(&part.name)}</a></div> };
        (!parts.is_empty()).then(|| parts.iter().map(link).collect_view().into_any())
    };
    let repositories = (!repositories.is_empty()).then(|| text::visible(&repositories.join(", ")).into_any());
    let parts = [
        ("Targets", links(targets, paths::target)),
        ("Domains", links(domains, paths::domain)),
        ("Repositories", repositories),
    ];
    let mut all = vec![
        ("Owner", owner.clone().unwrap_or_else(|| "Nobody".to_owned()).into_any()),
        ("Importance", importance.label().into_any()),
        ("Coverage", data.dashboard.coverage.figure().into_any()),
        ("Last scan", scan),
        ("Last verdict", verdict),
    ];
    all.extend(parts.into_iter().filter_map(|(term, value)| Some((term, value?))));
    facts(all)
}
