//! One domain: its runs, its proof and its schedule.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::runs;
use crate::{
    api::{
        IdVariables, PollRate,
        domains::{
            DeleteDomain, DiscoverDomain, Domain, DomainQuery, IntervalVariables, UpdateDomain, VerifyDomain,
        },
        keep_current, load_or, reloader, send,
        targets::ProofStatus,
    },
    pages::targets::proof_badge,
    paths,
    ui::{
        Card, Confirm, Field, FormValues, Notice, PageHeader, Snippet, Submission, Tone, for_analysts,
        route_id,
    },
};

#[component]
pub fn DomainPage() -> AnyView {
    let id = route_id();
    let query = move || DomainQuery::build(IdVariables { id: id.get() });
    view! { <Title text="Domain" /> {load_or(query, page, super::limit)} }.into_any()
}

fn page(DomainQuery { me, domain }: DomainQuery) -> AnyView {
    let can_change = me.role.can_scan();
    keep_current(PollRate::Idle);
    let refreshing = Submission::new();
    let refreshes = RwSignal::new(0);
    let actions = for_analysts(can_change, || actions(domain.id.clone(), refreshing, refreshes));
    let schedule =
        can_change.then(|| schedule(domain.id.clone(), domain.version.clone(), domain.every_hours));
    view! {
        <PageHeader heading=domain.name.clone() parent=("Attack surface", paths::DOMAINS.to_owned())>{actions}</PageHeader>
        {refreshing.problem()}
        {runs::runs(domain.id.clone(), refreshes)}
        <div class="pair">{proof(domain, can_change)}{schedule}</div>
    }
    .into_any()
}

fn actions(id: Id, refreshing: Submission, refreshes: RwSignal<u32>) -> AnyView {
    let id = StoredValue::new(id);
    let submission = Submission::new();
    let navigate = use_navigate();
    let refresh = refreshing.action("Refresh now", move || {
        let work = send(DiscoverDomain::build(IdVariables { id: id.get_value() }));
        refreshing.run(work, move |_| refreshes.update(|count| *count += 1));
    });
    let on_confirm = move || {
        let work = send(DeleteDomain::build(IdVariables { id: id.get_value() }));
        let navigate = navigate.clone();
        submission.run(work, move |_| navigate(paths::DOMAINS, Default::default()));
    };
    view! {
        <Confirm
            label="Delete"
            question="Stop watching this domain?"
            consequence="Its proof, assets and timeline are deleted too. Its findings and targets are kept."
            answers=["Delete domain", "Keep domain"]
            submission
            on_confirm
        />
        {refresh}
    }
    .into_any()
}

fn proof(domain: Domain, can_change: bool) -> AnyView {
    let submission = Submission::new();
    let reload = reloader();
    let id = domain.id;
    let verify = submission.action("Verify", move || {
        submission.run(send(VerifyDomain::build(IdVariables { id: id.clone() })), move |_| reload());
    });
    let outlook = if domain.proof_status == ProofStatus::Failing {
        " The proof lapses within days unless the record is restored."
    } else {
        ""
    };
    let problem = domain
        .proof_problem
        .map(|problem| view! { <Notice tone=Tone::Warning>{format!("{problem}{outlook}")}</Notice> });
    view! {
        <Card heading="Ownership" aside=proof_badge(domain.proof_status)>
            {problem}
            <p>
                "To let Parapet connect to and scan its public hosts, publish a TXT record at "
                <code class="chip">{domain.dns_name}</code> ", and leave it there."
            </p>
            <Snippet label="DNS record" content=domain.dns_value />
            {submission.problem()}
            <div class="actions">{can_change.then_some(verify)}</div>
        </Card>
    }
    .into_any()
}

fn schedule(id: Id, version: String, every_hours: i32) -> AnyView {
    let submission = Submission::editing(id.inner());
    let reload = reloader();
    let submit = move |event| {
        let id = id.clone();
        let if_version = Some(version.clone());
        let entries = FormValues::take(&event);
        entries.require("every_hours", "Enter a number of hours.");
        let every_hours = entries.number("every_hours");
        let work = async move {
            entries.send(UpdateDomain::build(IntervalVariables { id, every_hours, if_version })).await
        };
        submission.run(work, move |_| reload());
    };
    let hint = "Up to 168. Enter 0 to run on demand only.";
    view! {
        <Card heading="Schedule">
            <form node_ref=submission.form() class="decision" method="post" novalidate on:submit=submit>
                <Field name="every_hours" label="Hours between runs" hint initial=Some(every_hours.to_string()) submission />
                {submission.problem()}
                <div class="actions">{submission.button("Save")}</div>
            </form>
        </Card>
    }
    .into_any()
}
