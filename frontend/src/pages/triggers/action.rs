//! One action in a rule's form. Its kind decides which inputs it has.

use cynic::Id;
use leptos::prelude::*;

use crate::{
    api::triggers::{ActionKind, ActionKindInput, ActionType, TriggerAction, TriggerActionInput},
    ui::{Field, FormValues, Submission, members, playbooks},
};

fn saved_value(action: &TriggerAction, name: &str) -> Option<String> {
    let joined = |list: &Option<Vec<String>>| list.as_ref().map(|list| list.join(", "));
    match name {
        "url" => action.url.clone(),
        "to" => joined(&action.to),
        "repository" => action.repository.clone(),
        "email" => action.email.clone(),
        "project" => action.project.clone(),
        "issue_type" => action.issue_type.clone(),
        "labels" => joined(&action.labels),
        "playbook" => action.playbook.clone(),
        "target" => action.target.clone(),
        "assignee" => action.assignee.clone(),
        "tags" => joined(&action.tags),
        _ => None,
    }
}

pub fn row(
    row: &str,
    kinds: Vec<ActionKind>,
    saved: Option<TriggerAction>,
    submission: Submission,
) -> AnyView {
    let first = saved.as_ref().map(|it| &it.kind).or(kinds.first().map(|it| &it.kind));
    let first = first.map(|kind| kind.0.clone()).unwrap_or_default();
    let option = |it: &ActionKind| {
        view! { <option value=it.kind.0.clone() selected={it.kind.0 == first}>{it.label.clone()}</option> }
    };
    let options: Vec<_> = kinds.iter().map(option).collect();
    let kind = RwSignal::new(first);
    let menu = format!("{row}.type");
    let row = row.to_owned();
    let fields = move |chosen: String| {
        let saved = saved.as_ref().filter(|it| it.kind.0 == chosen);
        let field = |ActionKindInput { name, label, hint }| {
            let initial = saved.and_then(|it| saved_value(it, &name));
            if name == "assignee" {
                return members::menu(
                    format!("{row}.{name}"),
                    "Assignee",
                    &[("", "Choose a member")],
                    initial,
                    Some(submission),
                );
            }
            if name == "playbook" {
                let name = format!("{row}.{name}");
                return playbooks::with_names(move |all| {
                    playbooks::menu(&name, "None", &all, initial.clone(), submission)
                });
            }
            let secret = ["token", "secret"].contains(&name.as_str());
            view! { <Field name=format!("{row}.{name}") label hint initial secret submission /> }.into_any()
        };
        let id = saved.and_then(|it| it.id.clone()).map(Id::into_inner);
        let inputs = kinds.iter().filter(|it| it.kind.0 == chosen).flat_map(|it| it.inputs.clone());
        let fields: Vec<_> = inputs.map(field).collect();
        view! { <input type="hidden" name=format!("{row}.id") value=id /> <div class="fields">{fields}</div> }
            .into_any()
    };
    view! {
        <div class="fields">
            <label class="field menu">
                <span>"Kind"</span>
                <select name=menu on:change=move |event| kind.set(event_target_value(&event))>{options}</select>
            </label>
        </div>
        // Keyed, so that nothing typed for one kind is left in the inputs of the next.
        <For each=move || [kind.get()] key=String::clone children=fields />
    }
    .into_any()
}

pub fn read(entries: &FormValues, row: &str) -> TriggerActionInput {
    let text = |name: &str| entries.get(&format!("{row}.{name}"));
    let list = |name: &str| text(name).map(|_| entries.list(&format!("{row}.{name}"), ','));
    TriggerActionInput {
        kind: ActionType(text("type").unwrap_or_default()),
        id: text("id").map(Id::new),
        url: text("url"),
        secret: text("secret"),
        to: list("to"),
        repository: text("repository"),
        token: text("token"),
        email: text("email"),
        project: text("project"),
        issue_type: text("issue_type"),
        labels: list("labels"),
        playbook: text("playbook"),
        target: text("target"),
        assignee: text("assignee"),
        tags: list("tags"),
    }
}
