//! The form that adds, copies or changes a playbook. `?copy=` names the one to start from.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::{checks, custom};
use crate::{
    api::{
        ApiError, IdVariables, load_or,
        playbooks::{
            CheckName, CreatePlaybook, CreatePlaybookVariables, FailOn, Playbook, PlaybookFormQuery,
            PlaybookInput, UpdatePlaybook, UpdatePlaybookVariables,
        },
        scans::Depth,
    },
    pages::{
        credentials::{self, Credentials, LoginTestTarget, OtherUsers, SavedCredentials},
        scans::{
            expectations, launch,
            limits::{self, Limits},
        },
    },
    paths,
    ui::{
        Choice, Field, FormValues, Notice, PageHeader, Section, Submission, TargetField, TextArea, Tone,
        query_value, route_id,
    },
};

#[component]
pub fn NewPlaybook() -> AnyView {
    let copy = query_value("copy");
    let query = move || {
        PlaybookFormQuery::build(IdVariables {
            id: Id::new(copy.get().as_deref().unwrap_or(super::BUILT_IN)),
        })
    };
    let show = move |PlaybookFormQuery { me, playbook, checks }| {
        if !me.role.can_scan() {
            return super::role_limit();
        }
        let name = format!("Copy of {}", playbook.name);
        let from = copy.get().map(|_| Playbook { name, other_user_count: 0, ..playbook });
        let notice = from.as_ref().is_some_and(|it| it.has_credentials).then(|| view! {
    <Notice tone=Tone::Warning heading="Its login is not copied">"Saved credentials cannot be read back. Enter them again, with any other users, or choose None."</Notice>
});
        (notice, form(None, from, &checks.nodes)).into_any()
    };
    view! {
        <Title text="New playbook" />
        <PageHeader heading="New playbook" parent=("Playbooks", paths::PLAYBOOKS.to_owned()) />
        {load_or(query, show, super::limit)}
    }
    .into_any()
}

#[component]
pub fn EditPlaybook() -> AnyView {
    let id = route_id();
    let show = |PlaybookFormQuery { me, playbook, checks }| {
        let parent = ("Playbook", paths::playbook(playbook.id.inner()));
        let content = match () {
            _ if !me.role.can_scan() => super::role_limit(),
            _ if playbook.built_in => super::built_in_limit(),
            _ => form(Some(playbook.id.clone()), Some(playbook), &checks.nodes),
        };
        view! { <PageHeader heading="Edit playbook" parent /> {content} }.into_any()
    };
    let query = move || PlaybookFormQuery::build(IdVariables { id: id.get() });
    view! { <Title text="Edit playbook" /> {load_or(query, show, super::limit)} }.into_any()
}

fn form(id: Option<Id>, from: Option<Playbook>, catalogue: &[CheckName]) -> AnyView {
    let submission = Submission::editing(id.as_ref().map_or("new playbook", |it| it.inner()));
    let navigate = use_navigate();
    let is_new = id.is_none();
    let before = from.clone().filter(|_| !is_new);
    let expects_nothing = from
        .as_ref()
        .and_then(|it| it.expect.as_ref())
        .is_some_and(|it| expectations::described(it).is_none());
    let submit = move |event| {
        let navigate = navigate.clone();
        let done = move |saved: Id| navigate(&paths::playbook(saved.inner()), Default::default());
        submission.run(save(before.clone(), expects_nothing, FormValues::take(&event)), done);
    };
    let from = from.as_ref();
    let (depth, destructive) = from.map_or((Depth::Standard, false), |it| (it.depth, it.allow_destructive));
    let has_login = from.is_some_and(|it| it.has_credentials);
    let saved = (has_login && !is_new).then_some(SavedCredentials::ThisPlaybook);
    let expected = has_login && is_new;
    let limits =
        from.map(|it| Limits { writes: it.writes, include: it.include.clone(), exclude: it.exclude.clone() });
    let limits = limits.unwrap_or_default();
    let expect = from.and_then(|it| it.expect.clone()).unwrap_or_default();
    let others = from.map_or(0, |it| it.other_user_count);
    view! {
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=submit>
            {subject(from, submission)}
            <Section name="depth" legend="Depth" submission>
                {launch::depths(depth)}
                {launch::destructive(destructive)}
            </Section>
            {limits.writes_of_scan(submission)}
            {checks::section(catalogue, from.and_then(|it| it.checks.as_deref()), submission)}
            {bounds(from, &limits, submission)}
            <Credentials submission saved expected without="Runs use the target's, if it has any" aim=LoginTestTarget::at("target") />
            <OtherUsers submission saved=others aim=LoginTestTarget::at("target") />
            {expectations::section(expect, "If empty, the target's expectations apply.", submission)}
            {custom::section(from.map(|it| it.custom_checks.clone()).unwrap_or_default(), submission)}
            {gate(from.map_or(FailOn::High, |it| it.fail_on), submission)}
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Saving starts no scan."</span>
                {submission.button("Save playbook")}
            </div>
        </form>
    }
    .into_any()
}

fn subject(from: Option<&Playbook>, submission: Submission) -> AnyView {
    let name = from.map(|it| it.name.clone());
    let description = from.and_then(|it| it.description.clone()).unwrap_or_default();
    let target = from.and_then(|it| it.target.clone());
    let spec_url = from.and_then(|it| it.spec_url.clone());
    view! {
        <div class="form-section">
            <div class="fields">
                <Field name="name" label="Name" placeholder="Staging, nightly" initial=name submission />
                <TextArea name="description" rows=2 label="Purpose" hint="Optional." initial=description submission />
                <TargetField hint="Leave it empty to give one with each run. Credentials need it." initial=target submission />
                <Field
                    name="spec_url"
                    label="API description"
                    placeholder="https://staging.example.com/openapi.json"
                    hint="Optional. It is read again for each run."
                    initial=spec_url
                    submission
                />
            </div>
        </div>
    }
    .into_any()
}

fn bounds(from: Option<&Playbook>, limits: &Limits, submission: Submission) -> AnyView {
    let [rate, minutes] = [from.and_then(|it| it.max_rps), from.and_then(|it| it.time_budget_minutes)]
        .map(|number| number.map(|number| number.to_string()));
    let values = limits::values(from.map_or(&[], |it| &it.values), submission);
    view! {
        <fieldset class="form-section">
            <legend>"Limits"</legend>
            <div class="fields">
                {limits.patterns(submission)}
                {values}
                <Field name="max_rps" label="Requests a second" hint="A maximum. Leave it empty for the default rate." initial=rate submission />
                <Field
                    name="time_budget_minutes"
                    label="Time budget in minutes"
                    hint="Leave it empty for the depth's default."
                    initial=minutes
                    submission
                />
            </div>
        </fieldset>
    }
    .into_any()
}

fn gate(chosen: FailOn, submission: Submission) -> AnyView {
    let choices = FailOn::ALL.map(|level| {
        let explanation = match level {
            FailOn::Critical => "Only critical findings",
            FailOn::High => "High and critical findings",
            FailOn::Medium => "Medium findings and worse",
            FailOn::Never => "It only reports",
        };
        let label = level.label();
        let checked = level == chosen;
        view! { <Choice name="fail_on" value=label label checked explanation /> }.into_any()
    });
    view! { <Section name="fail_on" legend="The CI gate fails on" submission><div class="choices">{choices}</div></Section> }
        .into_any()
}

/// `expects_nothing` is true if the playbook turns its target's expectations off. Empty fields then keep them off,
/// instead of inheriting the target's.
async fn save(before: Option<Playbook>, expects_nothing: bool, entries: FormValues) -> Result<Id, ApiError> {
    let level = entries.get("fail_on");
    let Limits { writes, include, exclude } = Limits::read(&entries);
    let input = PlaybookInput {
        name: entries.require("name", "Give the playbook a name."),
        description: entries.get("description"),
        target: entries.get("target"),
        spec_url: entries.get("spec_url"),
        depth: launch::chosen_depth(&entries),
        allow_destructive: Some(entries.get("allow_destructive").is_some()),
        checks: checks::read(&entries),
        writes,
        include: Some(include),
        exclude: Some(exclude),
        values: Some(entries.list("values", '\n')),
        expect: Some(expectations::read(&entries)).filter(|it| *it != Default::default() || expects_nothing),
        max_rps: entries.number("max_rps"),
        time_budget_minutes: entries.number("time_budget_minutes"),
        auth: credentials::read(&entries),
        other_users: credentials::read_others(&entries),
        custom_checks: Some(custom::read(&entries)),
        fail_on: FailOn::ALL.into_iter().find(|option| level.as_deref() == Some(option.label())),
    };
    let saved = match before {
        Some(before) => {
            credentials::confirm_removal(&entries, before.has_credentials).await?;
            if credentials::are_kept(&entries) {
                super::confirm_loss_of_login(&entries, &before, input.target.as_deref()).await?;
            }
            let variables =
                UpdatePlaybookVariables { id: before.id, input, if_version: Some(before.version) };
            entries.send(UpdatePlaybook::build(variables)).await.map(|it| it.update_playbook)
        }
        None => entries
            .send(CreatePlaybook::build(CreatePlaybookVariables { input }))
            .await
            .map(|it| it.create_playbook),
    };
    saved.map(|saved| saved.id).map_err(launch::at_target)
}
