//! The page behind an invitation or password-reset link. A script in `assets/` drives it.

use leptos::prelude::*;

use super::sign_in::SignInLayout;
use crate::paths;

/// What a single-use link is for.
#[derive(Clone, Copy)]
pub enum Purpose {
    Join,
    ResetPassword,
}

impl Purpose {
    pub(crate) fn heading(self) -> &'static str {
        match self {
            Self::Join => "Join your team",
            Self::ResetPassword => "Reset your password",
        }
    }
}

#[component]
pub fn Redeem(purpose: Purpose, secure_cookies: bool) -> AnyView {
    let (route, action) = match purpose {
        Purpose::Join => ("invitations/accept", "Join"),
        Purpose::ResetPassword => ("password/reset", "Set password"),
    };
    let form = view! {
        <form
            id="redeem"
            class="stack"
            method="post"
            data-route=route
            data-secure-cookies=secure_cookies.to_string()
        >
            <p id="holder"></p>
            <fieldset id="passwords" class="stack" hidden>
            {password("password", "Choose a password")}
            {password("repeated", "The password, again")}
            <p class="hint">"If you have an account in another organisation, choose a different password. It selects the account."</p>
            </fieldset>
            <p id="problem" class="field-error" role="alert"></p>
            <button id="submit" class="button primary" type="submit" disabled>{action}</button>
        </form>
    }
    .into_any();
    view! {
        <SignInLayout>
            <h1>{purpose.heading()}</h1>
            {form}
            <p class="hint">
                "This link works once. If you have used it, " <a href=paths::SIGN_IN>"sign in"</a>
                " with the e-mail address that it was issued for."
            </p>
        </SignInLayout>
    }
    .into_any()
}

fn password(id: &'static str, label: &'static str) -> AnyView {
    view! {
        <div class="field">
            <label for=id>{label}</label>
            <input id=id type="password" autocomplete="new-password" aria-describedby="problem" required />
        </div>
    }
    .into_any()
}
