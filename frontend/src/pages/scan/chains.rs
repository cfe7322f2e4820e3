//! Attack chains: findings that are worse together than apart.

use leptos::prelude::*;

use super::live::LiveScan;
use crate::api::report::AttackChain;
use crate::paths;
use crate::ui::{Card, SeverityBadge, text};

pub fn chains(live: LiveScan) -> AnyView {
    let chains = live.select(|scan| scan.attack_chains.clone());
    let card = move || {
        let scan = live.id();
        let chains: Vec<_> = chains.get().into_iter().map(|each| chain(each, scan.inner())).collect();
        let aside =
            view! { <span class="hint">"Inferred from the findings, never carried out"</span> }.into_any();
        (!chains.is_empty()).then(|| view! { <Card heading="Attack chains" aside flush=true>{chains}</Card> })
    };
    card.into_any()
}

fn chain(chain: AttackChain, scan: &str) -> AnyView {
    let steps = chain.steps.into_iter().map(|step| {
        view! {
            <li>
                <a href=paths::finding(step.finding_id.inner(), Some(scan))>{text::visible(&step.title)}</a>
                <p class="hint">{text::visible(&step.description)}</p>
            </li>
        }
    });
    view! {
        <article class="chain">
            <h3><SeverityBadge severity=chain.severity />{chain.title}</h3>
            <p>{text::visible(&chain.narrative)}</p>
            <ol>{steps.collect_view()}</ol>
        </article>
    }
    .into_any()
}
