//! An attack chain as a diagram: its steps in a row, what they lead to, and the cheapest link to break.

use leptos::prelude::*;

use super::{Icon, SeverityBadge, text};
use crate::{
    api::report::{AttackChain, ChainStep},
    paths,
};

/// With `scan`, each step links to that scan's proof.
pub fn chain(chain: AttackChain, scan: Option<&str>) -> AnyView {
    let steps: Vec<_> = chain.steps.into_iter().map(|each| step(each, scan)).collect();
    view! {
        <article class="chain">
            <h3><SeverityBadge severity=chain.severity />{chain.title}</h3>
            <p>{text::visible(&chain.narrative)}</p>
            <ol>{steps}</ol>
        </article>
    }
    .into_any()
}

fn step(step: ChainStep, scan: Option<&str>) -> AnyView {
    let cut = step.cheapest.then(|| {
        view! { <p class="cut">{Icon::Slash.view()}<span><strong>"Cheapest link to break. "</strong>{step.repair}</span></p> }
    });
    view! {
        <li class:cheapest=step.cheapest>
            <code>{text::visible(&step.origin)}</code>
            <a href=paths::finding(step.finding_id.inner(), scan)>{text::visible(&step.title)}</a>
            <p class="hint">{text::visible(&step.description)}</p>
            {cut}
        </li>
    }
    .into_any()
}
