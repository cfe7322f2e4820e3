//! One finding: its details, its proof, how to reproduce it, and how to fix it.

use cynic::{Id, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use super::{
    entry,
    history::history,
    proof::exchange,
    retest::retest,
    table::{location, overdue},
    tickets::tickets,
    triage_form,
};
use crate::{
    api::{
        findings::{Finding, FindingQuery, FindingReporter, FindingSource, FindingVariables},
        load, reloader,
        triage::Retest,
    },
    paths,
    ui::{
        Card, PageHeader, SeverityBadge, Snippet, Time, applications, end_of_period, prose, query_value,
        route_id, text,
    },
};

#[component]
pub fn FindingPage() -> AnyView {
    let id = route_id();
    let scan = query_value("scan");
    let query =
        move || FindingQuery::build(FindingVariables { id: id.get(), scan_id: scan.get().map(Id::new) });
    let retested = RwSignal::new(None);
    view! { <Title text="Finding" /> {load(query, move |data| page(data, scan.get(), retested))} }.into_any()
}

fn page(data: FindingQuery, scan: Option<String>, retested: RwSignal<Option<Retest>>) -> AnyView {
    let finding = data.finding;
    let can_triage = data.me.role.can_scan();
    let (button, outcome) = (can_triage && finding.source == FindingSource::Scan)
        .then(|| retest(finding.id.clone(), retested))
        .unzip();
    let triage = can_triage.then(|| {
        let form = triage_form::of_one(&finding, reloader());
        view! { <Card heading="Triage">{form}</Card> }
    });
    let editing = (can_triage && finding.source.is_editable()).then(|| entry::actions(finding.id.clone()));
    let tickets = tickets(data.finding_tickets);
    let history = history(finding.id.clone(), data.finding_history.nodes, can_triage);
    let parent = scan.map_or(("Findings", paths::FINDINGS.to_owned()), |scan| ("Scan", paths::scan(&scan)));
    let summary = view! {
        <SeverityBadge severity=finding.severity_override.unwrap_or(finding.severity) />
        {location(&finding.method, &finding.url, finding.parameter.as_deref())}
    }
    .into_any();
    let facts = facts(&finding);
    // `rel="external"` forces a full page load. The router would look for the anchor before the checks load.
    let about = finding.scan_id.as_ref().map(|_| {
        view! { <p><a href=paths::check(&finding.check) rel="external">"About this check, with an example"</a></p> }
    });
    let Finding { title, evidence, remediation, .. } = finding;
    let exchanges: Vec<_> = evidence.exchanges.into_iter().map(exchange).collect();
    let curl = Some(evidence.curl).filter(|curl| !curl.is_empty());
    let proof = (curl.is_some() || !exchanges.is_empty())
        .then(|| view! { <Card heading="Proof">{curl.map(reproduction)}{exchanges}</Card> });
    let why = (!evidence.summary.is_empty()).then(|| view! { <Card heading="Why this is a finding"><p class="prose">{prose(&evidence.summary)}</p></Card> });
    let fix = (!remediation.is_empty()).then(
        || view! { <Card heading="How to fix it"><p class="prose">{prose(&remediation)}</p>{about}</Card> },
    );
    view! {
        <PageHeader heading=text::visible(&title) parent summary>{button}{editing}</PageHeader>
        {outcome}
        {facts}
        <div class="pair">
            {why}
            {fix}
        </div>
        {proof}
        {tickets}
        <div class="pair one-finding">{triage}{history}</div>
    }
    .into_any()
}

/// Shows the curl command, and explains the shell variables that it uses in place of secrets.
fn reproduction(content: String) -> AnyView {
    let variables = [
        ("$CREDENTIAL", "the value of the header that carried the credential"),
        ("$COOKIES", "the cookies of a session, if the page needs one"),
        ("$LOGIN_FORM", "the body of the login request"),
    ];
    let notes: Vec<_> = variables
        .into_iter()
        .filter(|(name, _)| content.contains(name))
        .map(|(name, value)| view! { <p class="hint">"Set " <code>{name}</code> " to " {value} "."</p> })
        .collect();
    view! { <Snippet label="Reproduce it" content /> {notes} }.into_any()
}

fn facts(finding: &Finding) -> AnyView {
    let definition = format!("https://cwe.mitre.org/data/definitions/{}.html", finding.cwe);
    let cwe = view! { <a href=definition rel="noreferrer" target="_blank">"CWE-" {finding.cwe}</a> };
    let first = finding.first_seen;
    let last = finding.last_seen;
    let facts = [
        ("Status", finding.status.describe(finding.reopened_at).into_any()),
        ("Confidence", finding.confidence.label().into_any()),
        ("CWE", if finding.cwe > 0 { cwe.into_any() } else { "Not given".into_any() }),
        ("Check", view! { <code>{finding.check.clone()}</code> }.into_any()),
        ("First seen", view! { <Time at=first /> }.into_any()),
        ("Last seen", view! { <Time at=last /> }.into_any()),
    ];
    let time = |at| view! { <Time at /> }.into_any();
    let source = |it: &FindingReporter| match it.source {
        FindingSource::Sarif | FindingSource::Gitlab => {
            format!("{} ({})", it.source.label(), text::visible(&it.tool))
        }
        source => source.label().to_owned(),
    };
    let sources: Vec<_> = finding.sources.iter().map(source).collect();
    let decided = [
        (
            "Proof from",
            finding
                .scan_id
                .as_ref()
                .map(|scan| view! { <a href=paths::scan(scan.inner())>"This scan"</a> }.into_any()),
        ),
        ("Application", finding.application.as_ref().map(applications::link)),
        ("Repository", finding.repository.as_deref().map(|name| text::visible(name).into_any())),
        (
            if sources.len() > 1 { "Sources" } else { "Source" },
            (sources != [FindingSource::Scan.label()]).then(|| sources.join(", ").into_any()),
        ),
        ("Tags", (!finding.tags.is_empty()).then(|| text::visible(&finding.tags.join(", ")).into_any())),
        ("Due", finding.due_at.map(|at| (time(at), overdue(at)).into_any())),
        ("Reason", finding.status_reason.as_deref().map(|reason| text::visible(reason).into_any())),
        ("Accepted until", finding.accepted_until.map(end_of_period)),
        ("Assignee", finding.assignee.clone().map(IntoAny::into_any)),
    ];
    let facts = facts.into_iter().chain(decided.into_iter().filter_map(|(term, value)| Some((term, value?))));
    let facts =
        facts.map(|(term, value)| view! { <div><dt>{term}</dt><dd>{value}</dd></div> }).collect_view();
    view! { <dl class="card facts">{facts}</dl> }.into_any()
}
