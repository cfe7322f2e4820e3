//! The intelligence pages, which combine the results of scans with the attack surface.

mod chains;
mod components;
mod correlations;
mod priorities;

use leptos::prelude::*;

pub use self::{
    chains::AttackChains, components::Components, correlations::Correlations, priorities::Priorities,
};
use crate::{
    api::{ApiError, PageInfo},
    paths,
    ui::{Empty, Icon, PageHeader, pages, plan_limit, tabs},
};

fn header(current: &str, summary: &'static str) -> AnyView {
    let pages = [
        ("Priorities", paths::PRIORITIES),
        ("Correlations", paths::CORRELATIONS),
        ("Attack chains", paths::CHAINS),
        ("Components", paths::COMPONENTS),
    ];
    view! { <PageHeader heading="Intelligence" summary=summary.into_any() /> {tabs("Intelligence", &pages, current)} }.into_any()
}

fn limit(error: &ApiError) -> Option<AnyView> {
    plan_limit(error, "Your plan does not include intelligence")
}

/// A page of a list, or the heading and the explanation of an empty one.
fn card(
    items: Vec<AnyView>,
    render_list: fn(Vec<AnyView>) -> AnyView,
    (page_url, info): (&str, &PageInfo),
    [heading, explanation]: [&'static str; 2],
) -> AnyView {
    let content = if items.is_empty() {
        view! { <Empty icon=Icon::Link heading explanation /> }.into_any()
    } else {
        render_list(items)
    };
    view! { <div class="card">{content}{pages(page_url, info)}</div> }.into_any()
}
