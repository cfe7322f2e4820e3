//! The organisation's attack chains.

use cynic::QueryBuilder;
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{PageVariables, intelligence::ChainsQuery, load_or},
    paths,
    ui::{chain, query_value},
};

const SUMMARY: &str = "Findings that are worse together, on one host or across several. They are inferred, and never carried out.";
const NONE: [&str; 2] = ["No attack chains", "No chain rule matches the open or accepted findings."];

#[component]
pub fn AttackChains() -> AnyView {
    let after = query_value("after");
    let query = move || ChainsQuery::build(PageVariables { after: after.get() });
    let show = |ChainsQuery { attack_chains: chains }| {
        let views = chains.nodes.into_iter().map(|each| chain(each, None)).collect();
        let render_list =
            |views: Vec<AnyView>| view! { <h2 class="unseen">"Attack chains"</h2> {views} }.into_any();
        super::card(views, render_list, (paths::CHAINS, &chains.page_info), NONE)
    };
    view! { <Title text="Attack chains" /> {super::header(paths::CHAINS, SUMMARY)} {load_or(query, show, super::limit)} }.into_any()
}
