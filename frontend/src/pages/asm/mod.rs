//! The attack surface: domains, their assets, and the timeline.

mod add;
mod asset;
mod assets;
mod changes;
mod domain;
mod domains;
mod runs;

use leptos::prelude::*;

pub use self::{
    asset::AssetPage, assets::AssetList, changes::ChangeList, domain::DomainPage, domains::DomainList,
};
use crate::{
    api::ApiError,
    paths,
    ui::{PageHeader, plan_limit, tabs},
};

const SUMMARY: &str = "The hosts under your domains, and what changes there.";

fn header(current: &str) -> AnyView {
    let pages = [("Domains", paths::DOMAINS), ("Assets", paths::ASSETS), ("Changes", paths::CHANGES)];
    view! { <PageHeader heading="Attack surface" summary=SUMMARY.into_any() /> {tabs("Attack surface", &pages, current)} }.into_any()
}

fn limit(error: &ApiError) -> Option<AnyView> {
    plan_limit(error, "Your plan does not include the attack surface")
}
