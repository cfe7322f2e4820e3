//! The form with which a user changes their own password.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError, load,
        organisation::{ChangePassword, PasswordVariables},
        sso::ConnectionQuery,
    },
    paths,
    ui::{Card, Field, FormValues, Locked, Notice, PageHeader, Submission, Tone},
};

#[component]
pub fn OwnPassword() -> AnyView {
    let changed = RwSignal::new(false);
    let show = move |ConnectionQuery { sso_connection }| match sso_connection.has_password {
        true => form(changed),
        false => {
            let explanation = "You sign in through your organisation's identity provider. If you need a password, ask an admin for a reset link.";
            view! { <Locked heading="Your account has no password" explanation /> }.into_any()
        }
    };
    view! {
        <Title text="Password" />
        <PageHeader heading="Password" parent=("Settings", paths::SETTINGS.to_owned()) />
        {move || if changed.get() { signed_out_notice() } else { load(|| ConnectionQuery::build(()), show) }}
    }
    .into_any()
}

fn form(changed: RwSignal<bool>) -> AnyView {
    let submission = Submission::adding("password");
    let submit = move |event| submission.run(change(FormValues::take(&event)), move |done| changed.set(done));
    view! {
        <form node_ref=submission.form() class="card form" method="post" aria-label="Change your password" novalidate on:submit=submit>
            <div class="form-section">
                <Field name="current_password" label="Current password" secret=true submission />
                <Field name="new_password" label="New password" hint="8 to 256 characters." secret=true submission />
                <Field name="repeated" label="New password, again" secret=true submission />
            </div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"This signs you out everywhere, here too."</span>
                {submission.button("Change password")}
            </div>
        </form>
    }
    .into_any()
}

fn signed_out_notice() -> AnyView {
    view! {
        <Card heading="Your password is changed">
            <div role="alert"><Notice tone=Tone::Good>"You have been signed out everywhere."</Notice></div>
            <p><a class="button primary" href=paths::SIGN_IN rel="external">"Sign in again"</a></p>
        </Card>
    }
    .into_any()
}

async fn change(entries: FormValues) -> Result<bool, ApiError> {
    let current = entries.require("current_password", "Give your current password.");
    let chosen = entries.require("new_password", "Choose a new password.");
    if entries.get("repeated").unwrap_or_default() != chosen {
        entries.refuse::<()>("repeated", "The two new passwords differ.");
    }
    Ok(entries.send(ChangePassword::build(PasswordVariables { current, chosen })).await?.change_password)
}
