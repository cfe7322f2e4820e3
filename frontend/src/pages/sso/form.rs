//! The SSO settings form: the provider, who may sign in, and whether SSO is required.

use cynic::MutationBuilder;
use leptos::prelude::*;

use super::roles;
use crate::{
    api::{
        ApiError, reloader,
        sso::{SetSso, Sso, SsoInput, SsoVariables},
    },
    ui::{Choice, Field, FormValues, Submission},
};

pub fn form(sso: Option<Sso>) -> AnyView {
    // A pending change is not what the form shows, so the form must not say that it is saved.
    let is_pending = sso.as_ref().is_some_and(|sso| sso.pending.is_some());
    let submission =
        Submission::editing(if is_pending { "pending single sign-on" } else { "single sign-on" });
    let reload = reloader();
    let sso = sso.as_ref();
    let rows = RwSignal::new(sso.map_or(0, |sso| sso.group_roles.len()));
    let version = sso.map(|sso| sso.version.clone()).unwrap_or_default();

    let submit = move |event| {
        submission
            .run(save(version.clone(), FormValues::take(&event), rows.get_untracked()), move |_| reload());
    };
    let note = match is_pending {
        true => "These are the settings in effect. Saving them discards the pending change.",
        false => "A new issuer is checked when you save.",
    };
    let provider = provider(sso, submission);
    let roles = roles::section(sso, rows, submission);
    let required = sso.is_some_and(|sso| sso.required);
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Settings" novalidate on:submit=submit>
            {provider}
            {roles}
            <fieldset id="required" class="form-section" tabindex="-1">
                <legend>"Passwords"</legend>
                <Choice
                    kind="checkbox"
                    name="required"
                    value="on"
                    label="Require single sign-on"
                    checked=required
                    explanation="Ends password sessions, and passwords and links no longer sign anyone in. Connect your own account first."
                />
                <p class="field-error" role="alert">{move || submission.error_at(Some("required"))}</p>
            </fieldset>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">
                    {note}
                </span>
                {submission.button("Save")}
            </div>
        </form>
    }
    .into_any()
}

fn provider(sso: Option<&Sso>, submission: Submission) -> AnyView {
    let issuer = sso.map(|sso| sso.issuer.clone());
    let client_id = sso.map(|sso| sso.client_id.clone());
    let domains = sso.map(|sso| sso.allowed_domains.join(", "));
    let own_callback = sso.is_some_and(|sso| sso.own_callback);
    let secret_hint = match sso {
        Some(_) => "Leave it empty to keep it, unless the issuer changes.",
        None => "It is encrypted, and never shown again.",
    };
    view! {
        <fieldset class="form-section">
            <legend>"Provider"</legend>
            <div class="fields">
                <Field name="issuer" label="Issuer" placeholder="https://login.example.com" initial=issuer submission />
                <Field
                    name="allowed_domains"
                    label="Allowed e-mail domains"
                    placeholder="example.com, example.org"
                    initial=domains
                    submission
                />
                <Field name="client_id" label="Client ID" initial=client_id submission />
                <Field name="client_secret" label="Client secret" hint=secret_hint secret=true submission />
            </div>
            <Choice
                kind="checkbox"
                name="own_callback"
                value="on"
                label="Use a callback URL of our own"
                checked=own_callback
                explanation="Adds your organisation's number to it, so that no other provider can be sent your members' codes. Choose this unless your provider supports RFC 9207, and register the new URL."
            />
        </fieldset>
    }
    .into_any()
}

async fn save(version: String, entries: FormValues, rows: usize) -> Result<Sso, ApiError> {
    let issuer = entries.require("issuer", "Give the provider's issuer.");
    let domains = entries.require("allowed_domains", "Give at least one domain.");
    let group_roles = roles::entered(&entries, rows);
    let input = SsoInput {
        issuer,
        client_id: entries.require("client_id", "Give the client ID."),
        client_secret: entries.get("client_secret"),
        allowed_domains: domains
            .split(|c: char| c.is_whitespace() || ",;".contains(c))
            .map(String::from)
            .collect(),
        default_role: roles::chosen(&entries, "default_role"),
        groups_claim: entries.get("groups_claim").filter(|_| !group_roles.is_empty()),
        group_roles: Some(group_roles),
        own_callback: Some(entries.get("own_callback").is_some()),
        required: Some(entries.get("required").is_some()),
    };
    Ok(entries.send(SetSso::build(SsoVariables { input, if_version: Some(version) })).await?.set_sso)
}
