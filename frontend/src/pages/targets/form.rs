//! The form that adds a target or changes one.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::access_proxy::{self, AccessProxyFields};
use crate::{
    api::{
        ApiError, IdVariables,
        account::Permissions,
        load,
        targets::{
            CreateTarget, CreateTargetInput, CreateTargetVariables, Importance, NewTargetQuery, Target,
            TargetQuery, UpdateTarget, UpdateTargetInput, UpdateTargetVariables,
        },
    },
    browser,
    pages::{
        credentials::{self, Credentials, LoginTestTarget, SavedCredentials},
        scans::{
            expectations,
            limits::{self, Limits},
        },
    },
    paths,
    ui::{Choice, Field, FormValues, Locked, PageHeader, Section, Submission, TextArea, route_id},
};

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
    let submission = Submission::editing(target.as_ref().map_or("new target", |it| it.id.inner()));
    let navigate = use_navigate();
    let before = target.clone();
    let pinned = target.as_ref().map(|target| target.certificate_fingerprints.clone()).unwrap_or_default();

    let pins = pins(&pinned, submission);
    let submit = move |event| {
        let navigate = navigate.clone();
        let done = move |saved: Target| navigate(&paths::target(saved.id.inner()), Default::default());
        submission.run(save(before.clone(), FormValues::take(&event)), done);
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
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section">
                <Field
                    name="url"
                    label="URL"
                    placeholder="https://staging.example.com"
                    hint="A scan of this URL uses the origins and the credentials below."
                    initial=url
                    submission
                />
                <Field name="tags" is_list=true label="Tags" hint="Separated by commas." initial=tags submission />
            </div>
            <fieldset class="form-section">
                <legend>"Importance to the business"</legend>
                <div class="choices">{Importance::ALL.map(|option| choice(option, option == importance))}</div>
            </fieldset>
            <div class="form-section">
                <div class="fields">
                    <Field
                        name="origins"
                        is_list=true
                        label="Further origins"
                        placeholder="https://api.example.com"
                        hint="Also crawled and probed, so each needs a proof. Separated by commas."
                        initial=origins
                        submission
                    />
                    <Field
                        name="load_only_origins"
                        is_list=true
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
                        "a pin, enter the saved secrets again. A URL on another origin removes the pins."
                    </p>
                    <TextArea
                        name="certificate_fingerprints"
                        is_list=true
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

/// A new target's form starts empty, so there too an unchanged field needs no value.
async fn save(before: Option<Target>, entries: FormValues) -> Result<Target, ApiError> {
    let url = entries.require("url", "Enter the target's URL.");
    let [tags, origins, load_only_origins] =
        ["tags", "origins", "load_only_origins"].map(|name| entries.changed_list(name, ','));
    let [include, exclude, values, certificate_fingerprints] =
        ["include", "exclude", "values", "certificate_fingerprints"]
            .map(|name| entries.changed_list(name, '\n'));
    let importance = entries
        .chosen("importance", &Importance::ALL, Importance::label)
        .filter(|_| entries.is_changed("importance"));
    let AccessProxyFields { extra_headers, client_certificate, client_key } = access_proxy::read(&entries);
    let writes = Limits::read(&entries).writes;
    let auth = credentials::read(&entries);
    let expect = Some(expectations::read(&entries));
    match before {
        Some(before) => {
            let input = UpdateTargetInput {
                url: entries.changed("url"),
                tags,
                importance,
                origins,
                load_only_origins,
                writes,
                include,
                exclude,
                values,
                expect,
                certificate_fingerprints,
                auth,
                extra_headers,
                client_certificate,
                client_key,
            };
            credentials::confirm_removal(&entries, before.has_credentials).await?;
            confirm_losses(&entries, &before, &input, browser::is_same_origin(&before.url, &url)).await?;
            let variables = UpdateTargetVariables { id: before.id, input, if_version: Some(before.version) };
            entries.send(UpdateTarget::build(variables)).await.map(|done| done.update_target)
        }
        None => {
            let input = CreateTargetInput {
                url,
                tags,
                importance,
                origins,
                load_only_origins,
                writes,
                include,
                exclude,
                values,
                expect,
                certificate_fingerprints,
                auth,
                extra_headers,
                client_certificate,
                client_key,
            };
            entries
                .send(CreateTarget::build(CreateTargetVariables { input }))
                .await
                .map(|done| done.create_target)
        }
    }
}

async fn confirm_losses(
    entries: &FormValues,
    before: &Target,
    input: &UpdateTargetInput,
    is_same_origin: bool,
) -> Result<(), ApiError> {
    let kept = [
        ("login", before.has_credentials && input.auth.is_none()),
        ("extra headers", !before.extra_header_names.is_empty() && input.extra_headers.is_none()),
        ("client certificate", before.has_client_certificate && input.client_certificate.is_none()),
        (
            "pinned certificates",
            !before.certificate_fingerprints.is_empty() && input.certificate_fingerprints.is_none(),
        ),
    ];
    let lost: Vec<_> = kept.into_iter().filter_map(|(what, is_kept)| is_kept.then_some(what)).collect();
    if is_same_origin || lost.is_empty() {
        return Ok(());
    }
    let consequence = format!("What was saved for the old one is deleted: its {}.", lost.join(", "));
    entries.confirm("Move this target to another origin?", &consequence, "Move target").await
}
