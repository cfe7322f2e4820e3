//! Renders a complete document, under a content security policy with a fresh nonce.

use axum::{
    extract::Request,
    http::{
        HeaderValue,
        header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY},
    },
    response::Response,
};
use leptos::{
    nonce::Nonce,
    prelude::{AnyView, provide_context},
};

/// Waits for the page's queries instead of streaming, so that the page is readable without scripts and its status code
/// can depend on the results.
pub async fn render(
    request: Request,
    document: impl Fn() -> AnyView + Clone + Send + Sync + 'static,
) -> Response {
    let nonce = Nonce::new();
    let policy =
        HeaderValue::try_from(policy(&nonce)).unwrap_or(HeaderValue::from_static("default-src 'none'"));
    let handler =
        leptos_axum::render_app_async_with_context(move || provide_context(nonce.clone()), document);
    let mut response = handler(request).await;
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, policy);
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

fn policy(nonce: &Nonce) -> String {
    format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; \
         img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
}
