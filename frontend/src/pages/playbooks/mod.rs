//! Playbooks: their list, the page of one, and the forms that write, import and run them.

mod checks;
mod custom;
mod detail;
mod form;
mod import;
mod list;
mod run;

use leptos::prelude::*;

pub use self::{
    detail::PlaybookPage,
    form::{EditPlaybook, NewPlaybook},
    import::ImportPlaybook,
    list::PlaybookList,
    run::RunPlaybook,
};
use crate::{
    api::{ApiError, playbooks::Playbook},
    browser,
    ui::{FormValues, Locked, plan_limit},
};

/// A playbook that every organisation has. Pages that need no playbook query this one to learn whether the plan
/// includes playbooks.
const BUILT_IN: &str = "production";

pub fn limit(error: &ApiError) -> Option<AnyView> {
    plan_limit(error, "Your plan does not include playbooks")
}

fn role_limit() -> AnyView {
    let explanation = "As a viewer you can read every playbook. Ask an analyst or an admin to change them.";
    view! { <Locked heading="Changing playbooks needs the analyst role" explanation /> }.into_any()
}

fn built_in_limit() -> AnyView {
    view! { <Locked heading="A built-in playbook cannot be changed" explanation="Copy it, and change the copy." /> }
        .into_any()
}

/// A playbook's saved credentials are deleted unless its target stays on their origin.
async fn confirm_loss_of_login(
    entries: &FormValues,
    before: &Playbook,
    target: Option<&str>,
) -> Result<(), ApiError> {
    let stays =
        before.target.as_deref().zip(target).is_some_and(|(old, new)| browser::is_same_origin(old, new));
    if stays || !before.has_credentials {
        return Ok(());
    }
    let consequence = "It was saved for the old target's origin, and is not sent to another.";
    entries.confirm("Delete this playbook's login?", consequence, "Save without the login").await
}
