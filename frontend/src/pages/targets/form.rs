//! The form that adds a target or changes one.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::access_proxy::{self, AccessProxyFields};
use crate::api::account::Permissions;
use crate::api::targets::{
    CreateTarget, CreateTargetInput, CreateTargetVariables, Importance, NewTargetQuery, Target, TargetQuery,
    UpdateTarget, UpdateTargetInput, UpdateTargetVariables,
};
use crate::api::{ApiError, IdVariables, load, send};
use crate::pages::credentials::{self, Credentials, LoginTestTarget, SavedCredentials};
use crate::pages::scans::expectations;
use crate::pages::scans::limits::{self, Limits};
use crate::paths;
use crate::ui::{Choice, Field, FormValues, Locked, PageHeader, Section, Submission, TextArea, route_id};

#[component]
pub fn NewTarget() -> AnyView {
    view! {
        <Title text="Add target" />
        <PageHeader heading="Add target" parent=("Targets", paths::TARGETS.to_owned()) />
        {load(|| NewTargetQuery::build(()), |data| form(data.me, None))}
    }
    .into_any()
}

#[component]
pub fn EditTarget() -> AnyView {
    let id = route_id();
    let show = |TargetQuery { me, target }| {
        let parent = ("Target", paths::target(target.id.inner()));
        view! { <PageHeader heading="Edit target" parent /> {form(me, Some(target))} }.into_any()
    };
    let query = move || TargetQuery::build(IdVariables { id: id.get() });
    view! { <Title text="Edit target" /> {load(query, show)} }.into_any()
}

fn form(me: Permissions, target: Option<Target>) -> AnyView {
    if !me.role.can_scan() {
        let explanation = "As a viewer you can read every target. Ask an analyst or an admin to change them.";
        return view! { <Locked heading="Changing targets needs the analyst role" explanation /> }.into_any();
    }
    let submission = Submission::new();
    let navigate = use_navigate();
    let id = target.as_ref().map(|target| target.id.clone());
    let pinned = target.as_ref().map(|target| target.certificate_fingerprints.clone()).unwrap_or_default();
    let version = target.as_ref().map(|target| target.version.clone());
    let pins = pins(&pinned, submission);
    let submit = move |event| {
        let navigate = navigate.clone();
        let done = move |saved: Target| navigate(&paths::target(saved.id.inner()), Default::default());
        submission.run(save(id.clone(), version.clone(), pinned.clone(), FormValues::take(&event)), done);
    };
    let url = target.as_ref().map(|target| target.url.clone());
    let tags = target.as_ref().map(|target| target.tags.join(", "));
    let origins = target.as_ref().map(|target| target.origins.join(", "));
    let load_only = target.as_ref().map(|target| target.load_only_origins.join(", "));
    let importance = target.as_ref().map_or(Importance::Medium, |target| target.importance);
    let access_proxy = access_proxy::section(target.as_ref(), submission);
    let limits = target.as_ref().map(|it| Limits {
        writes: it.writes,
        include: it.include.clone(),
        exclude: it.exclude.clone(),
    });
    let limits = limits.unwrap_or_default();
    let values = limits::values(target.as_ref().map_or(&[], |target| &target.values), submission);
    let patterns = (limits.patterns(submission), values);
    let expect = target.as_ref().map(|target| target.expect.clone()).unwrap_or_default();
    let saved = target.filter(|target| target.has_credentials).map(|_| SavedCredentials::ThisTarget);
    view! {
        <form class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section">
                <Field
                    name="url"
                    label="URL"
                    placeholder="https://staging.example.com"
                    hint="A scan of this URL uses the origins and the credentials below."
                    initial=url
                    submission
                />
                <Field name="tags" label="Tags" hint="Separated by commas." initial=tags submission />
            </div>
            <fieldset class="form-section">
                <legend>"Importance to the business"</legend>
                <div class="choices">{Importance::ALL.map(|option| choice(option, option == importance))}</div>
            </fieldset>
            <div class="form-section">
                <div class="fields">
                    <Field
                        name="origins"
                        label="Further origins"
                        placeholder="https://api.example.com"
                        hint="Also crawled and probed, so each needs a proof. Separated by commas."
                        initial=origins
                        submission
                    />
                    <Field
                        name="load_only_origins"
                        label="Load-only origins"
                        placeholder="https://login.example.com"
                        hint="A login may pass through them. They are never probed."
                        initial=load_only
                        submission
                    />
                </div>
            </div>
            {limits.writes_of_target(submission)}
            <Section name="patterns" legend="Paths" submission>
                <div class="fields">{patterns}</div>
                <p class="hint">"Every scan at or under this URL obeys the exclusions, however it starts."</p>
            </Section>
            {access_proxy}
            {pins}
            <Credentials submission saved aim=LoginTestTarget::at("url") />
            {expectations::section(expect, "They apply to scans of this URL and its previews.", submission)}
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Nothing is sent to the target until you test a login, verify or scan it."</span>
                {submission.button("Save target")}
            </div>
        </form>
    }
    .into_any()
}

fn pins(pinned: &[String], submission: Submission) -> AnyView {
    let open = !pinned.is_empty();
    view! {
        <div class="form-section">
            <details class="fold" open=open>
                <summary>"With a certificate that is not valid"</summary>
                <div class="stack">
                    <p class="hint">
                        "Such a host gets credentials only if its certificate is pinned here. After adding "
                        "a pin, enter the saved secrets again. Changing the URL removes the pins."
                    </p>
                    <TextArea
                        name="certificate_fingerprints"
                        label="Certificate fingerprints"
                        hint="SHA-256, one per line, as openssl x509 -noout -fingerprint -sha256 prints it."
                        initial=pinned.join("\n")
                        submission
                    />
                </div>
            </details>
        </div>
    }
    .into_any()
}

fn choice(importance: Importance, checked: bool) -> AnyView {
    let explanation = match importance {
        Importance::Low => "A loss would be a nuisance",
        Importance::Medium => "Some work depends on it",
        Importance::High => "Customers depend on it",
        Importance::Critical => "The business depends on it",
    };
    let label = importance.label();
    view! { <Choice name="importance" value=label label checked explanation /> }.into_any()
}

async fn save(
    id: Option<Id>,
    if_version: Option<String>,
    pinned: Vec<String>,
    entries: FormValues,
) -> Result<Target, ApiError> {
    let list = |name| Some(entries.list(name, ','));
    let url = entries.require("url", "Enter the target's URL.")?;
    let tags = list("tags");
    let origins = list("origins");
    let load_only_origins = list("load_only_origins");
    let chosen = entries.get("importance");
    let importance = Importance::ALL.into_iter().find(|option| chosen.as_deref() == Some(option.label()));
    let AccessProxyFields { extra_headers, client_certificate, client_key } = access_proxy::read(&entries)?;
    let Limits { writes, include, exclude } = Limits::read(&entries);
    // Unchanged pins are not sent, so that they are not carried over if the target's URL changes.
    let certificate_fingerprints =
        Some(entries.list("certificate_fingerprints", '\n')).filter(|it| *it != pinned);
    let auth = credentials::read(&entries)?;
    let expect = Some(expectations::read(&entries)?);
    let saved = match id {
        Some(id) => {
            let input = UpdateTargetInput {
                url: Some(url),
                tags,
                importance,
                origins,
                load_only_origins,
                writes,
                include: Some(include),
                exclude: Some(exclude),
                values: Some(entries.list("values", '\n')),
                expect,
                certificate_fingerprints,
                auth,
                extra_headers,
                client_certificate,
                client_key,
            };
            send(UpdateTarget::build(UpdateTargetVariables { id, input, if_version }))
                .await
                .map(|done| done.update_target)
        }
        None => {
            let input = CreateTargetInput {
                url,
                tags,
                importance,
                origins,
                load_only_origins,
                writes,
                include: Some(include),
                exclude: Some(exclude),
                values: Some(entries.list("values", '\n')),
                expect,
                certificate_fingerprints,
                auth,
                extra_headers,
                client_certificate,
                client_key,
            };
            send(CreateTarget::build(CreateTargetVariables { input })).await.map(|done| done.create_target)
        }
    };
    saved.map_err(|error| if error.is("target_exists") { ApiError::at("url", &error.message) } else { error })
}
