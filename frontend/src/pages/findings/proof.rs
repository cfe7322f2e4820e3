//! A request and its response, with the bytes that prove the finding highlighted.

use leptos::{html::Pre, prelude::*};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::{
    api::findings::{Exchange, ExchangeRole},
    ui::text,
};

pub fn exchange(exchange: Exchange) -> AnyView {
    let (role, purpose) = match exchange.role {
        ExchangeRole::Observation => ("Observation", "The target's response to an ordinary request"),
        ExchangeRole::Baseline => ("Baseline", "The ordinary request, to compare with"),
        ExchangeRole::Probe => ("Probe", "The request that shows the vulnerability"),
        ExchangeRole::Control => ("Control", "A harmless variant, which must not have the probe's effect"),
        ExchangeRole::Repeat => ("Repeat", "The probe again, to rule out chance"),
    };
    let decisive = matches!(exchange.role, ExchangeRole::Observation | ExchangeRole::Probe);
    let response = marked(&exchange.response, exchange.highlight.as_deref());
    view! {
        <details class="exchange" open=decisive>
            <summary><strong>{role}</strong><span>{purpose}</span></summary>
            <div class="messages">
                {message("Request", text::visible(exchange.request.trim_end()).into_any())}
                {message("Response", response)}
            </div>
        </details>
    }
    .into_any()
}

fn message(label: &'static str, content: AnyView) -> AnyView {
    let pane = NodeRef::<Pre>::new();
    pane.on_load(|pane| request_animation_frame(move || reveal_mark(&pane)));
    view! {
        <figure>
            <figcaption>{label}</figcaption>
            <pre node_ref=pane tabindex="0"><code>{content}</code></pre>
        </figure>
    }
    .into_any()
}

/// Scrolls a long response to its mark, without moving the page.
fn reveal_mark(pane: &HtmlElement) {
    if let Some(mark) = pane.query_selector("mark").ok().flatten() {
        let mark = mark.unchecked_into::<HtmlElement>();
        if mark.offset_top() + mark.offset_height() > pane.client_height() {
            pane.set_scroll_top(mark.offset_top() - pane.client_height() / 3);
        }
    }
}

fn marked(response: &str, highlight: Option<&str>) -> AnyView {
    let found = highlight
        .filter(|bytes| !bytes.is_empty())
        .and_then(|bytes| Some((bytes, response.split_once(bytes)?)));
    let Some((bytes, (before, after))) = found else {
        return text::visible(response).into_any();
    };
    // Leptos writes an empty string as a space, which would be a byte that the target never sent.
    let around = |part: &str| (!part.is_empty()).then(|| text::visible(part));
    view! { {around(before)}<mark>{text::visible(bytes)}</mark>{around(after)} }.into_any()
}
