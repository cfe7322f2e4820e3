//! The form that adds or changes an application.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use crate::{
    api::{
        ApiError, IdVariables,
        applications::{
            Application, ApplicationPart, ApplicationQuery, CreateApplication, CreateApplicationInput,
            CreateVariables, DeleteApplication, Reach, ReachQuery, UpdateApplication, UpdateApplicationInput,
            UpdateVariables,
        },
        load, send,
        targets::Importance,
    },
    paths,
    ui::{Confirm, Field, FormValues, Locked, Menu, PageHeader, Submission, TextArea, members, route_id},
};

const PARTS: [&str; 3] = ["targets", "domains", "repositories"];

#[component]
pub fn NewApplication() -> AnyView {
    view! {
        <Title text="New application" />
        {load(|| ReachQuery::build(()), |ReachQuery { me }| page(&me, None))}
    }
    .into_any()
}

#[component]
pub fn EditApplication() -> AnyView {
    let id = route_id();
    let query = move || ApplicationQuery::build(IdVariables { id: id.get() });
    view! {
        <Title text="Change the application" />
        {load(query, |ApplicationQuery { me, application }| page(&me, Some(application)))}
    }
    .into_any()
}

fn page(me: &Reach, saved: Option<Application>) -> AnyView {
    let heading = if saved.is_some() { "Change the application" } else { "New application" };
    let delete = saved.as_ref().filter(|_| me.can_manage()).map(|it| delete(it.id.clone()));
    let content = match me.can_manage() {
        true => form(saved),
        false => {
            let explanation = "It needs the analyst role, for the whole organisation.";
            view! { <Locked heading="You cannot change applications" explanation /> }.into_any()
        }
    };
    view! {
        <PageHeader heading parent=("Applications", paths::APPLICATIONS.to_owned())>{delete}</PageHeader>
        {content}
    }
    .into_any()
}

fn form(saved: Option<Application>) -> AnyView {
    let submission = Submission::editing(saved.as_ref().map_or("new application", |it| it.id.inner()));
    let navigate = use_navigate();
    let record = saved.as_ref().map(|it| (it.id.clone(), it.version.clone()));
    let submit = move |event| {
        let navigate = navigate.clone();
        submission.run(save(record.clone(), FormValues::take(&event)), move |id| {
            navigate(&paths::application(id.inner()), Default::default())
        });
    };
    let lines =
        |parts: &[ApplicationPart]| parts.iter().map(|part| &*part.name).collect::<Vec<_>>().join("\n");
    let [targets, domains, repositories] = saved
        .as_ref()
        .map(|it| [lines(&it.targets), lines(&it.domains), it.repositories.join("\n")])
        .unwrap_or_default();
    let chosen = Some(saved.as_ref().map_or(Importance::Medium, |it| it.importance).label().to_owned());
    let options = Importance::ALL.map(|it| (it.label(), it.label())).to_vec();
    let (name, owner) = saved.map(|it| (Some(it.name), it.owner)).unwrap_or_default();
    view! {
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section">
                <div class="fields">
                    <Field name="name" label="Name" initial=name submission />
                    {members::menu("owner", "Owner, who gets new findings", &[("", "Nobody")], owner, Some(submission))}
                    <Menu name="importance" label="Importance" options chosen />
                </div>
                <TextArea name="targets" is_list=true label="Targets" initial=targets hint="One URL on each line. A new one becomes a target." submission />
                <TextArea name="repositories" is_list=true label="Repositories" initial=repositories hint="One on each line, such as github.com/acme/shop." submission />
                <TextArea name="domains" is_list=true label="Domains" initial=domains hint="Domains of the attack surface, one on each line." submission />
            </div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Earlier findings and scans move here too."</span>
                {submission.button("Save application")}
            </div>
        </form>
    }
    .into_any()
}

async fn save(record: Option<(Id, String)>, entries: FormValues) -> Result<Id, ApiError> {
    let name = entries.require("name", "Give the application a name.");

    let importance = entries.chosen("importance", &Importance::ALL, Importance::label);

    let saved = match record {
        Some((id, version)) => {
            let [targets, domains, repositories] = PARTS.map(|name| entries.changed_list(name, '\n'));
            let importance = importance.filter(|_| entries.is_changed("importance"));
            let input = UpdateApplicationInput {
                name: entries.changed("name"),
                owner: entries.changed("owner"),
                importance,
                targets,
                domains,
                repositories,
            };
            entries
                .send(UpdateApplication::build(UpdateVariables { id, input, if_version: Some(version) }))
                .await?
                .update_application
        }
        None => {
            let owner = entries.get("owner").unwrap_or_default();
            let [targets, domains, repositories] = PARTS.map(|name| entries.list(name, '\n'));
            let input = CreateApplicationInput { name, owner, importance, targets, domains, repositories };
            entries.send(CreateApplication::build(CreateVariables { input })).await?.create_application
        }
    };
    Ok(saved.id)
}

fn delete(id: Id) -> AnyView {
    let submission = Submission::new();
    let navigate = use_navigate();
    let on_confirm = move || {
        let navigate = navigate.clone();
        submission.run(send(DeleteApplication::build(IdVariables { id: id.clone() })), move |_| {
            navigate(paths::APPLICATIONS, Default::default())
        });
    };
    view! {
        <Confirm
            label="Delete"
            question="Delete this application?"
            consequence="Its findings, scans and targets are kept. Its triggers, standing rules and mailed reports are deleted."
            answers=["Delete application", "Keep application"]
            submission
            on_confirm
        />
    }
    .into_any()
}
