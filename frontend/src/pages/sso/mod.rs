//! Single sign-on: every member's own connection, and the settings for admins.

mod connection;
mod domains;
mod form;
mod roles;

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use crate::{
    api::{
        ApiError, load, load_or, reloader, send,
        sso::{ConnectionQuery, DeleteSso, Sso, SsoQuery},
    },
    paths,
    ui::{Card, Confirm, Notice, PageHeader, Snippet, Submission, Tone, plan_limit},
};

#[component]
pub fn SingleSignOn() -> AnyView {
    let summary = "Members sign in through your organisation's OpenID Connect provider.".into_any();

    view! {
        <Title text="Single sign-on" />
        <PageHeader heading="Single sign-on" parent=("Settings", paths::SETTINGS.to_owned()) summary />
        {load_or(|| SsoQuery::build(()), settings, limit)}
    }
    .into_any()
}

fn limit(error: &ApiError) -> Option<AnyView> {
    if let Some(limit) = plan_limit(error, "Your plan does not include single sign-on") {
        return Some(limit);
    }
    error.is("forbidden").then(|| {
        let own = load(|| ConnectionQuery::build(()), |data| connection::card(data.sso_connection));
        view! { {own} <p class="hint">"Setting up single sign-on needs the admin role."</p> }.into_any()
    })
}

fn settings(SsoQuery { deployment, sso_connection, sso }: SsoQuery) -> AnyView {
    let usual_callback = format!("{}/api/v1/auth/sso/callback", deployment.public_url);
    let callback = sso.as_ref().map_or(usual_callback, |sso| sso.callback_url.clone());
    let switched_off = sso.as_ref().is_some_and(|sso| !sso.enabled).then(|| {
        view! {
            <Notice tone=Tone::Warning heading="The operator has switched single sign-on off">
                "Passwords work, but signing in with SSO does not. Save the settings to switch it on again."
            </Notice>
        }
    });
    let pending = sso.as_ref().and_then(|sso| sso.pending.clone()).map(connection::pending_change);
    let own = sso_connection.issuer.is_some().then(|| connection::card(sso_connection));
    let form = form::form(sso.clone());
    view! {
        {switched_off}
        {pending}
        {own}
        <Card heading="At your provider">
            <p>"Register Parapet as a web application that uses the authorization code flow, with this redirect URI."</p>
            <Snippet label="Callback URL" content=callback />
        </Card>
        {form}
        {sso.map(in_use)}
    }
    .into_any()
}

fn in_use(sso: Sso) -> AnyView {
    let submission = Submission::new();
    let reload = reloader();
    let on_confirm = move || {
        submission.run(send(DeleteSso::build(())), move |_| reload());
    };
    view! {
        {domains::card(sso.domains, sso.login_url)}
        <div class="actions">
            <Confirm
                label="Remove single sign-on"
                question="Remove single sign-on?"
                consequence="Passwords work again. Members who have none will need a reset link."
                answers=["Remove", "Keep"]
                submission
                on_confirm
            />
        </div>
    }
    .into_any()
}
