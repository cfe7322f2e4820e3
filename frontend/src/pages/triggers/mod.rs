//! Rules: their list, the form that writes one, and the page with its deliveries.

mod action;
mod deliveries;
mod detail;
mod form;
mod list;

use leptos::prelude::*;

pub use self::{
    detail::TriggerPage,
    form::{EditTrigger, NewTrigger},
    list::TriggerList,
};
use crate::{
    api::{ApiError, triggers::Trigger},
    ui::{Badge, Icon, PageHeader, Tone, plan_limit, text},
};

const SUMMARY: &str = "Rules that tell people and tools what has happened, or act on it.";

fn limit(error: &ApiError) -> Option<AnyView> {
    let limit = plan_limit(error, "Your plan does not include triggers")?;
    Some(view! { <PageHeader heading="Triggers" summary=SUMMARY.into_any() /> {limit} }.into_any())
}

fn state(rule: &Trigger) -> AnyView {
    let (label, icon, tone) = match (rule.enabled, rule.failing) {
        (true, true) => ("Failing", Icon::Alert, Tone::Danger),
        (true, false) => ("On", Icon::Check, Tone::Good),
        (false, _) => ("Off", Icon::Pause, Tone::Neutral),
    };
    view! { <Badge label icon tone /> }.into_any()
}

fn summaries(rule: &Trigger) -> AnyView {
    let summaries = rule.actions.iter().filter_map(|action| action.summary.as_deref());
    summaries.map(|summary| view! { <div>{text::visible(summary)}</div> }).collect_view().into_any()
}
