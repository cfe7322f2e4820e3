//! The pages seen without a session. They are never hydrated: scripts in `assets/` drive them.

use leptos::prelude::*;

use crate::{
    paths,
    ui::{Brand, Notice, Tone},
};

#[component]
pub fn SignIn(next: String, secure_cookies: bool) -> AnyView {
    let with_sso = paths::with_query(paths::SSO_SIGN_IN, &[("next", Some(&next))]);
    // The button stays disabled unless the script runs, and POST keeps the credentials out of URLs.
    let form = view! {
        <form
            id="sign-in"
            class="stack"
            method="post"
            data-next=next
            data-secure-cookies=secure_cookies.to_string()
        >
            <div class="field">
                <label for="email">"E-mail"</label>
                <input
                    id="email"
                    name="email"
                    type="text"
                    inputmode="email"
                    autocomplete="username"
                    autocapitalize="none"
                    spellcheck="false"
                    required
                    autofocus
                />
            </div>
            <div class="field">
                <label for="password">"Password"</label>
                <input
                    id="password"
                    name="password"
                    type="password"
                    autocomplete="current-password"
                    aria-describedby="problem"
                    required
                />
                <p id="problem" class="field-error" role="alert"></p>
            </div>
            <button id="submit" class="button primary" type="submit" disabled>"Sign in"</button>
        </form>
    }
    .into_any();
    view! {
        <SignInLayout>
            <h1>"Sign in"</h1>
            <div id="needs-https" role="alert" hidden>
                <Notice tone=Tone::Warning heading="Signing in needs HTTPS">
                    "This server marks its session cookies Secure, and browsers drop those over plain HTTP. "
                    "Open its https:// URL, or ask its operator to put it behind TLS. To try Parapet "
                    "on one machine, start it with " <code>"PARAPET_ENV=development"</code> "."
                </Notice>
            </div>
            {form}
            <a class="button" href=with_sso>"Sign in with SSO"</a>
            <p class="hint">
                "On its first start, Parapet prints the admin's e-mail and password in the terminal."
            </p>
        </SignInLayout>
    }
    .into_any()
}

#[component]
pub fn Resume(next: String) -> AnyView {
    view! {
        <SignInLayout>
            <h1 id="resume" class="waiting" data-next=next.clone()>"Checking your session…"</h1>
            <div id="unavailable" class="stack" role="alert" hidden>{outage(next)}</div>
        </SignInLayout>
    }
    .into_any()
}

#[component]
pub fn Unavailable(retry: String) -> AnyView {
    view! { <SignInLayout>{outage(retry)}</SignInLayout> }.into_any()
}

fn outage(retry: String) -> AnyView {
    view! {
        <h1>"Parapet is unavailable"</h1>
        <p>"Your session cannot be checked just now. You have not been signed out."</p>
        <a class="button" href=retry>"Try again"</a>
    }
    .into_any()
}

#[component]
pub(super) fn SignInLayout(children: Children) -> AnyView {
    view! {
        <main class="entrance">
            <Brand />
            <div class="card stack">
                {children()}
                <noscript><Notice tone=Tone::Warning>"Signing in needs JavaScript."</Notice></noscript>
            </div>
            <p class="hint">"Security scanning for web applications and APIs, with proof."</p>
        </main>
    }
    .into_any()
}
