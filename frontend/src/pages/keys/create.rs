//! The form that creates an API key.

use cynic::MutationBuilder;
use leptos::prelude::*;

use crate::{
    api::{
        ApiError,
        keys::{CreateApiKeyInput, CreateKey, CreateKeyVariables, IssuedApiKey, Scope},
    },
    ui::{Checkbox, Field, FormValues, Section, Submission, applications},
};

pub fn form(on_created: Callback<IssuedApiKey>) -> AnyView {
    let submission = Submission::adding("key");
    let submit =
        move |event| submission.run(create(FormValues::take(&event)), move |key| on_created.run(key));
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Create a key" novalidate on:submit=submit>
            <div class="form-section">
                <Field
                    name="name"
                    label="Name"
                    placeholder="Deploy pipeline"
                    hint="Say where the key will be used."
                    submission
                />
                <Field
                    name="expires_at"
                    label="Expires on"
                    placeholder="YYYY-MM-DD"
                    hint="It works until that day ends, in UTC. Leave this empty for never."
                    submission
                />
            </div>
            <Section name="scopes" legend="Scopes" submission>
                <div class="choices">{Scope::ALL.map(scope_choice)}</div>
            </Section>
            {applications::limit_section()}
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">
                    "To rotate a key: create a new one, deploy it, then revoke the old one."
                </span>
                {submission.button("Create key")}
            </div>
        </form>
    }
    .into_any()
}

fn scope_choice(scope: Scope) -> AnyView {
    let explanation = match scope {
        Scope::ScanRun => "Start scans and get the CI gate's verdict",
        Scope::ScanRead => "Read scans and their findings",
        Scope::FindingsWrite => "Triage and import findings",
        Scope::ReportsRead => "Download reports",
        Scope::PostureRead => "Read the overview, targets, priorities, compliance and schedules",
    };
    let name = scope.name();
    let checked = scope == Scope::ScanRun;
    view! { <Checkbox name label=name checked explanation /> }.into_any()
}

async fn create(entries: FormValues) -> Result<IssuedApiKey, ApiError> {
    let name = entries.require("name", "Give the key a name.");
    let scopes: Vec<_> = Scope::ALL.into_iter().filter(|scope| entries.get(scope.name()).is_some()).collect();
    if scopes.is_empty() {
        entries.refuse::<()>("scopes", "Choose at least one scope.");
    }
    let expires_at = entries.get("expires_at");
    let variables = CreateKeyVariables {
        input: CreateApiKeyInput { name, scopes, expires_at, applications: applications::limit(&entries) },
    };
    Ok(entries.send(CreateKey::build(variables)).await?.create_api_key)
}
