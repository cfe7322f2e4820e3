//! The DNS proof of each allowed domain, and the link that works without one.

use cynic::MutationBuilder;
use leptos::prelude::*;

use crate::{
    api::{
        send,
        sso::{DomainVariables, SsoDomain, VerifyDomain},
        targets::ProofStatus,
    },
    pages::targets::proof_badge,
    ui::{Card, Notice, Snippet, Submission, Time, Tone},
};

pub fn card(domains: Vec<SsoDomain>, login_url: String) -> AnyView {
    view! {
        <Card heading="Finding your provider">
            <p>"This link always leads to your provider. An e-mail address works once its domain is proven."</p>
            <Snippet label="Sign-in link" content=login_url />
            <div>{domains.into_iter().map(proof).collect_view()}</div>
        </Card>
    }
    .into_any()
}

fn proof(domain: SsoDomain) -> AnyView {
    let SsoDomain { name, dns_name, dns_value, .. } = domain.clone();
    let checked = RwSignal::new(domain);
    let submission = Submission::new();
    let heading = name.clone();
    let verify = submission.action("Verify", move || {
        let work = send(VerifyDomain::build(DomainVariables { name: name.clone() }));
        submission.run(work, move |done| checked.set(done.verify_sso_domain));
    });
    let proof_status = move || {
        let SsoDomain { status, checked_at, .. } = checked.get();
        view! { {proof_badge(status)} {checked_at.map(|at| view! { <span class="hint">"Checked " <Time at /></span> })} }
    };
    let problem = move || {
        let SsoDomain { status, problem, .. } = checked.get();
        let outlook = if status == ProofStatus::Failing {
            " The proof lapses within days unless the record is restored."
        } else {
            ""
        };
        problem.map(|problem| view! { <Notice tone=Tone::Warning>{format!("{problem}{outlook}")}</Notice> })
    };
    view! {
        <div class="proof sso-domain">
            <div class="proof-title" aria-live="polite"><h3>{heading}</h3>{proof_status}{verify}</div>
            {submission.problem()}
            {problem}
            <p>"Publish a TXT record at " <code class="chip">{dns_name}</code> ", and leave it there."</p>
            <Snippet label="DNS record" content=dns_value />
        </div>
    }
    .into_any()
}
