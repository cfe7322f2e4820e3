//! Proofs of ownership for a target's origins: their status, the last check's result, and how to publish one.

use cynic::{Id, MutationBuilder};
use leptos::{ev::SubmitEvent, prelude::*};

use crate::{
    api::{
        IdVariables, send,
        targets::{Challenge, Observation, Proof, ProofStatus, VerifyTarget},
    },
    ui::{Badge, Card, Icon, Notice, Snippet, Submission, Time, Tone, text},
};

pub fn card(id: Id, proofs: Vec<Proof>, can_verify: bool) -> AnyView {
    let proofs = RwSignal::new(proofs);
    let submission = Submission::new();
    let verify = move |event: SubmitEvent| {
        event.prevent_default();
        let work = send(VerifyTarget::build(IdVariables { id: id.clone() }));
        submission.run(work, move |done| proofs.set(done.verify_target.proofs));
    };
    let button = can_verify
        .then(|| view! { <form method="post" on:submit=verify>{submission.button("Verify")}</form> });
    view! {
        <Card heading="Ownership" aside=button.into_any()>
            <p class="hint">
                "A public host is probed only once your organisation has shown that it controls it. Quick scans, "
                "and private or listed hosts that the operator allows, need no proof."
            </p>
            {submission.problem()}
            <div aria-live="polite">{move || proofs.get().into_iter().map(origin).collect_view()}</div>
        </Card>
    }
    .into_any()
}

pub fn badge(status: ProofStatus) -> AnyView {
    let (label, icon, tone) = match status {
        ProofStatus::Proven => ("Proven", Icon::Check, Tone::Good),
        ProofStatus::Failing => ("Failing", Icon::Alert, Tone::Warning),
        ProofStatus::Unproven => ("Not proven", Icon::Circle, Tone::Neutral),
        ProofStatus::Lapsed => ("Lapsed", Icon::Cross, Tone::Danger),
    };
    view! { <Badge label icon tone /> }.into_any()
}

fn origin(proof: Proof) -> AnyView {
    let Proof { origin, status, method, domain, checked_at, observations, challenge } = proof;
    let covered = domain.map_or("this origin".to_owned(), |domain| format!("{domain} and its subdomains"));
    let held = method.map(|method| view! { <p>{format!("{}, which covers {covered}.", method.label())}</p> });
    let warning = (status == ProofStatus::Failing).then(|| {
        view! { <Notice tone=Tone::Warning>"The token was not found. The proof lapses within days unless it is restored."</Notice> }
    });
    let is_proven = status == ProofStatus::Proven;
    view! {
        <div class="proof">
            <div class="proof-title">
                <h3>{origin}</h3>
                {badge(status)}
                {checked_at.map(|at| view! { <span class="hint">"Checked " <Time at /></span> })}
            </div>
            {held}
            {warning}
            {(!is_proven && !observations.is_empty()).then(|| seen(observations))}
            <details open=!is_proven>
                <summary>"Publish the token in one of these places, and leave it there"</summary>
                {places(challenge)}
            </details>
        </div>
    }
    .into_any()
}

fn seen(observations: Vec<Observation>) -> AnyView {
    let lines = observations.into_iter().map(|Observation { method, detail }| {
        view! { <li><strong>{method.label()} ": "</strong>{text::visible(&detail)}</li> }
    });
    view! { <ul class="observations" aria-label="What the last check saw">{lines.collect_view()}</ul> }
        .into_any()
}

fn places(Challenge { dns_name, file_url, value, meta_tag }: Challenge) -> AnyView {
    let record = dns_name.map(|name| {
        let content = value.clone();
        view! {
            <p>"A TXT record at " <code class="chip">{name}</code> ". Only this covers subdomains."</p>
            <Snippet label="DNS record" content />
        }
    });
    view! {
        <div class="places">
            {record}
            <p>"A line of the text file " <code class="chip">{file_url}</code> "."</p>
            <Snippet label="File" content=value />
            <p>"A tag in the " <code class="chip">"<head>"</code> " of the front page."</p>
            <Snippet label="Meta tag" content=meta_tag />
        </div>
    }
    .into_any()
}
