//! Bindings to the scripts in `assets/`, and helpers for code that runs only in the browser.

use std::time::Duration;

use futures_timer::Delay;
use leptos::{prelude::*, reactive::spawn_local_scoped_with_cancellation};
use wasm_bindgen::prelude::*;
use web_sys::HtmlFormElement;

#[wasm_bindgen(raw_module = "./session.js")]
extern "C" {
    /// Resolves to whether there is a session, after refreshing it if need be.
    #[wasm_bindgen(catch)]
    pub async fn renew() -> Result<JsValue, JsValue>;

    /// Navigates to the identity provider, or resolves to an error message.
    #[wasm_bindgen(catch)]
    pub async fn connect() -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = askToSignIn)]
    pub fn ask_to_sign_in();
}

#[wasm_bindgen(raw_module = "./page.js")]
extern "C" {
    /// Resolves to whether the element's text reached the clipboard.
    pub async fn copy(source: &web_sys::Element) -> JsValue;

    /// Resolves to the text of the chosen file, if there is one. Rejects with a `RangeError` if it is too large.
    #[wasm_bindgen(catch, js_name = readFile)]
    pub async fn read_file(input: &web_sys::Element, max_bytes: u32) -> Result<JsValue, JsValue>;

    pub fn download(name: &str, text: &str);
    pub fn enter(input: &web_sys::HtmlInputElement, value: &str);
}

#[wasm_bindgen(raw_module = "./drafts.js")]
extern "C" {
    pub fn track(form: &HtmlFormElement, key: &str, listener: JsValue);
    #[wasm_bindgen(js_name = changedNames)]
    pub fn changed_names(form: &HtmlFormElement) -> Vec<String>;
    #[wasm_bindgen(js_name = canCarryOver)]
    pub fn can_carry_over(form: &HtmlFormElement) -> bool;
    pub fn submitting(form: &HtmlFormElement);
    pub fn succeeded(form: &HtmlFormElement, purpose: &str);
}

#[wasm_bindgen(raw_module = "./ask.js")]
extern "C" {
    /// Resolves to whether the user chose `answer`.
    pub async fn ask(question: &str, consequence: &str, answer: &str) -> JsValue;
    #[wasm_bindgen(js_name = isSameOrigin)]
    pub fn is_same_origin(one: &str, other: &str) -> bool;
}

#[wasm_bindgen(raw_module = "./wording.js")]
extern "C" {
    #[wasm_bindgen(js_name = withLabels)]
    pub fn with_labels(message: &str) -> String;
    #[wasm_bindgen(js_name = localTime)]
    pub fn local_time(milliseconds: f64) -> String;
}

/// Runs `task` in the browser, for as long as the calling component is on the page.
pub fn while_shown<Task: Future<Output = ()> + 'static>(task: impl Fn() -> Task + 'static) {
    Effect::new(move || spawn_local_scoped_with_cancellation(untrack(&task)));
}

/// Replaces the URL of the current history entry without navigating.
pub fn replace_url(url: &str) {
    if let Ok(history) = window().history() {
        _ = history.replace_state_with_url(&JsValue::UNDEFINED, "", Some(url));
    }
}

/// False on the server and until hydration. Controls that need WebAssembly are disabled until it is true.
pub fn interactive() -> ReadSignal<bool> {
    let (interactive, set_interactive) = signal(false);
    Effect::new(move || set_interactive.set(true));
    interactive
}

/// Retry delays that double from half a second up to ten seconds.
#[derive(Default)]
pub struct Backoff {
    failures: u32,
}

impl Backoff {
    pub async fn wait(&mut self) {
        let pause = Duration::from_millis(500 << self.failures.min(5)).min(Duration::from_secs(10));
        self.failures += 1;
        Delay::new(pause).await;
    }
}
