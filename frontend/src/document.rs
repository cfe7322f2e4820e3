//! The HTML documents that the server sends: the dashboard, the sign-in pages and the GraphQL IDE.

use leptos::{nonce::use_nonce, prelude::*};
use leptos_meta::MetaTags;

pub use crate::pages::redeem::Purpose;
use crate::{
    App,
    pages::{
        redeem::Redeem,
        sign_in::{Resume, SignIn, Unavailable},
        sso_sign_in::SsoSignIn,
    },
};

/// Where the server keeps the files of `assets/`, the styles and the WebAssembly.
#[derive(Clone, Copy)]
pub struct Assets {
    pub base: &'static str,
    /// False in a build that had no WebAssembly toolchain.
    pub has_wasm: bool,
}

impl Assets {
    fn url(self, name: &str) -> String {
        format!("{}/{name}", self.base)
    }

    fn script(self, name: &str) -> AnyView {
        view! { <script type="module" src=self.url(name) nonce=use_nonce()></script> }.into_any()
    }
}

/// The signed-in dashboard. A [`RenderHost`](crate::RenderHost) must be in context.
pub fn dashboard(assets: Assets) -> AnyView {
    let wasm = assets.has_wasm.then(|| {
        view! {
            <link id="dashboard" rel="modulepreload" href=assets.url("dashboard.js") />
            <link rel="preload" href=assets.url("dashboard_bg.wasm") r#as="fetch" crossorigin="anonymous" />
        }
    });
    let head = view! { <MetaTags /> {wasm} {assets.script("start.js")} };
    let body = if assets.has_wasm { App() } else { (read_only_banner(), App()).into_any() };
    document(assets, head.into_any(), body)
}

/// The sign-in form. `next` must have passed [`destination`](crate::paths::destination).
pub fn sign_in(assets: Assets, next: String, secure_cookies: bool) -> AnyView {
    let head = view! { <title>"Sign in · Parapet"</title> {assets.script("sign-in.js")} };
    document(assets, head.into_any(), view! { <SignIn next secure_cookies /> }.into_any())
}

/// The form that finds an identity provider. `problem` is the error from the previous attempt.
pub fn sso_sign_in(assets: Assets, next: String, problem: Option<String>) -> AnyView {
    let head = view! { <title>"Sign in with SSO · Parapet"</title> {assets.script("sso.js")} };
    document(assets, head.into_any(), view! { <SsoSignIn next problem /> }.into_any())
}

/// The form on which the holder of a single-use link chooses a password.
pub fn redeem(assets: Assets, purpose: Purpose, secure_cookies: bool) -> AnyView {
    let title = format!("{} · Parapet", purpose.heading());
    let head = view! { <title>{title}</title> {assets.script("redeem.js")} };
    document(assets, head.into_any(), view! { <Redeem purpose secure_cookies /> }.into_any())
}

/// The page that tries to resume a session, and then goes to `next` or to the sign-in form.
pub fn resume(assets: Assets, next: String) -> AnyView {
    let head = view! { <title>"Parapet"</title> {assets.script("resume.js")} };
    document(assets, head.into_any(), view! { <Resume next /> }.into_any())
}

/// The GraphQL IDE. Its markup is static, and its script checks for a session.
pub fn ide(assets: Assets) -> AnyView {
    let head = view! { <title>"GraphQL IDE · Parapet"</title> {assets.script("ide.js")} };
    document(
        assets,
        head.into_any(),
        view! { <div inner_html=include_str!("pages/ide.html")></div> }.into_any(),
    )
}

/// The error page shown instead of the page at `retry` while sessions cannot be checked.
pub fn unavailable(assets: Assets, retry: String) -> AnyView {
    let head = view! { <title>"Unavailable · Parapet"</title> };
    document(assets, head.into_any(), view! { <Unavailable retry /> }.into_any())
}

fn document(assets: Assets, head: AnyView, body: AnyView) -> AnyView {
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <meta name="color-scheme" content="light dark" />
                <link rel="icon" type="image/svg+xml" href=assets.url("icon.svg") />
                <link rel="stylesheet" href=assets.url("dashboard.css") />
                {head}
            </head>
            <body>{body}</body>
        </html>
    }
    .into_any()
}

fn read_only_banner() -> AnyView {
    view! {
        <aside class="banner">
            <strong>"This build is read-only."</strong>
            " It was made without a WebAssembly toolchain, so forms are off and pages do not update. Run "
            <code>"scripts/run"</code> ", or " <code>"rustup target add wasm32-unknown-unknown"</code>
            " and build again."
        </aside>
    }
    .into_any()
}
