//! The page that starts an SSO sign-in, and shows the error if it fails. A script in `assets/` drives it.

use leptos::prelude::*;

use super::sign_in::SignInLayout;
use crate::{
    paths,
    ui::{Notice, Tone, text},
};

#[component]
pub fn SsoSignIn(next: String, problem: Option<String>) -> AnyView {
    let with_password = paths::with_query(paths::SIGN_IN, &[("next", Some(&next))]);
    let problem = problem.map(|problem| {
        view! {
            <div class="sso-problem" role="alert">
                <Notice tone=Tone::Danger heading="You are not signed in">{text::visible(&problem)}</Notice>
            </div>
        }
    });
    let form = view! {
        <form id="sso" class="stack" method="post" data-next=next>
            <div class="field">
                <label for="whose">"Work e-mail or organisation number"</label>
                <input
                    id="whose"
                    type="text"
                    inputmode="email"
                    autocomplete="username"
                    autocapitalize="none"
                    spellcheck="false"
                    required
                    autofocus
                />
            </div>
            <button id="submit" class="button primary" type="submit" disabled>"Continue"</button>
        </form>
    }
    .into_any();
    view! {
        <SignInLayout>
            <h1>"Sign in with SSO"</h1>
            {problem}
            {form}
            <p class="hint"><a href=with_password>"Sign in with a password"</a></p>
        </SignInLayout>
    }
    .into_any()
}
