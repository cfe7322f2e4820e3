//! The user's own connection to the provider, and the button that makes it.

use leptos::prelude::*;

use crate::{
    api::{
        ApiError,
        sso::{PendingSso, SsoConnection},
    },
    browser,
    ui::{Card, Notice, Submission, Tone, text},
};

pub fn card(SsoConnection { issuer, connected_as, .. }: SsoConnection) -> AnyView {
    let Some(issuer) = issuer else {
        return view! { <Card heading="Your account"><p>"Your organisation does not use single sign-on."</p></Card> }
            .into_any();
    };
    let submission = Submission::new();
    let label = if connected_as.is_some() { "Connect again" } else { "Connect" };
    let button = submission.action(label, move || submission.run(connect(), drop));
    let (tone, status) = match connected_as {
        Some(email) => (Tone::Good, format!("Connected as {} at {issuer}.", text::visible(&email))),
        None => (
            Tone::Info,
            format!("Not connected. Sign in once at {issuer} from here to link this account to SSO."),
        ),
    };
    view! {
        <Card heading="Your account" aside=button>
            <Notice tone>{status}</Notice>
            {submission.problem()}
        </Card>
    }
    .into_any()
}

/// Settings that take effect once an admin has signed in through them.
pub fn pending_change(PendingSso { summary, callback_url }: PendingSso) -> AnyView {
    let submission = Submission::new();
    let button = submission.action("Sign in to confirm", move || submission.run(connect(), drop));
    view! {
        <Card heading="Pending change" aside=button>
            <Notice tone=Tone::Warning>
                "This change could lock people out, so it takes effect only after it has signed an admin in."
            </Notice>
            <p>{text::visible(&summary)}</p>
            <p class="hint">"Its redirect URI is " <code>{callback_url}</code> "."</p>
            {submission.problem()}
        </Card>
    }
    .into_any()
}

async fn connect() -> Result<(), ApiError> {
    let error = browser::connect().await.map_err(|_| ApiError::unreachable())?;
    match error.as_string().filter(|error| !error.is_empty()) {
        Some(message) => Err(ApiError::local(&message)),
        None => Ok(()),
    }
}
