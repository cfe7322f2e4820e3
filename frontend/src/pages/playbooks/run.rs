//! The form that runs a playbook once, as it is or on another target. `?target=` fills that in.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError, IdVariables,
        account::Quota,
        load_or,
        playbooks::{Playbook, PlaybookQuery, Run, RunPlaybookInput, RunVariables},
        scans::ScanId,
    },
    pages::{
        credentials::{self, Credentials, LoginTestTarget, OtherUsers, SavedCredentials},
        scans::launch,
    },
    paths,
    ui::{Field, FormValues, PageHeader, Submission, TargetField, query_value, route_id, text},
};

#[component]
pub fn RunPlaybook() -> AnyView {
    let id = route_id();
    let target = query_value("target");
    let show = move |PlaybookQuery { me, playbook }| {
        let heading = format!("Run “{}”", text::visible(&playbook.name));
        let parent = ("Playbook", paths::playbook(playbook.id.inner()));
        let content = match me.role.can_scan() {
            true => form(playbook, target.get(), me.organisation),
            false => launch::role_limit(),
        };
        view! { <PageHeader heading parent summary=launch::AUTHORISED_ONLY.into_any() /> {content} }
            .into_any()
    };
    let query = move || PlaybookQuery::build(IdVariables { id: id.get() });
    view! { <Title text="Run playbook" /> {load_or(query, show, super::limit)} }.into_any()
}

fn form(playbook: Playbook, target: Option<String>, quota: Quota) -> AnyView {
    let submission = Submission::running(&format!("run {}", playbook.id.inner()));
    let open = launch::opener();
    let target = target.or(playbook.target.clone());
    let spec_url = playbook.spec_url.clone();
    let saved =
        if playbook.has_credentials { SavedCredentials::ThePlaybook } else { SavedCredentials::AnyTarget };
    let of_playbook = playbook.other_user_count;
    let submit = move |event| submission.run(run(playbook.clone(), FormValues::take(&event)), open.clone());
    view! {
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section">
                <div class="fields">
                    <TargetField hint="Changes made here apply to this run only." initial=target submission />
                    <Field name="spec_url" label="API description" hint="Optional. Its URL." initial=spec_url submission />
                </div>
            </div>
            <Credentials submission saved=Some(saved) aim=LoginTestTarget::at("target") />
            <OtherUsers submission of_playbook aim=LoginTestTarget::at("target") />
            {launch::footer(quota, submission)}
        </form>
    }
    .into_any()
}

async fn run(playbook: Playbook, entries: FormValues) -> Result<ScanId, ApiError> {
    let changed = |name, own: Option<String>| entries.get(name).filter(|typed| Some(typed) != own.as_ref());
    let input = Some(RunPlaybookInput {
        target: changed("target", playbook.target),
        spec_url: changed("spec_url", playbook.spec_url),
        auth: credentials::read(&entries),
        other_users: credentials::read_others(&entries),
    });
    Ok(entries
        .send(Run::build(RunVariables { id: playbook.id, input }))
        .await
        .map_err(launch::at_target)?
        .run_playbook)
}
