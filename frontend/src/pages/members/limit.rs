//! The applications that a member is limited to.

use cynic::MutationBuilder;
use leptos::prelude::*;

use super::PageState;
use crate::{
    api::{
        account::Role,
        applications::ApplicationName,
        members::{LimitVariables, RosterEntry, SetApplications},
        send,
    },
    ui::{FormValues, Submission, applications, text},
};

pub fn cell(member: &RosterEntry, names: &[ApplicationName], can_change: bool, state: PageState) -> AnyView {
    if member.role == Role::Admin || (names.is_empty() && member.applications.is_none()) {
        return ().into_any();
    }
    let ticked = member.applications.clone().unwrap_or_default();
    let own: Vec<_> = names.iter().filter(|it| ticked.contains(&it.id)).map(|it| &*it.name).collect();
    let words = match &member.applications {
        None => "All applications".to_owned(),
        Some(_) if own.is_empty() => "Limited".to_owned(),
        Some(_) => text::visible(&format!("Only {}", own.join(", "))),
    };
    if !can_change {
        return view! { <span class="detail">{words}</span> }.into_any();
    }
    let submission = Submission::editing(&format!("applications of {}", member.id.inner()));
    let id = member.id.clone();
    let version = member.version.clone();
    let submit = move |event| {
        let variables = LimitVariables {
            id: id.clone(),
            applications: applications::limit(&FormValues::take(&event)),
            if_version: Some(version.clone()),
        };
        submission.run(send(SetApplications::build(variables)), move |_| state.reload());
    };
    let label = format!("Applications of {}", member.email);
    view! {
        <details class="limit">
            <summary>{words}</summary>
            <form node_ref=submission.form() method="post" aria-label=label on:submit=submit>
                {applications::tick_boxes(names, &ticked)}
                {submission.problem()}
                {submission.button("Save applications")}
            </form>
        </details>
    }
    .into_any()
}
