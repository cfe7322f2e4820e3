//! Text to be pasted elsewhere, with a button that copies it.

use std::time::Duration;

use futures_timer::Delay;
use leptos::{html::Code, prelude::*, task::spawn_local};

use super::{Icon, text};
use crate::browser;

const READY: &str = "Copy";

#[component]
pub fn Snippet(label: &'static str, content: String) -> AnyView {
    let source = NodeRef::<Code>::new();
    let state = RwSignal::new(READY);
    let interactive = browser::interactive();
    // What is copied is what is shown, so a target cannot hide an escape sequence in a command.
    let copy = move |_| {
        let Some(source) = source.get_untracked() else { return };
        spawn_local(async move {
            state.try_set(if browser::copy(&source).await.is_truthy() { "Copied" } else { "Selected" });
            Delay::new(Duration::from_secs(2)).await;
            state.try_set(READY);
        });
    };
    view! {
        <figure class="snippet" aria-label=label>
            <figcaption>
                {label}
                <button
                    class="button quiet small"
                    type="button"
                    disabled=move || !interactive.get()
                    on:click=copy
                >
                    {Icon::Copy.view()}<span aria-live="polite">{move || state.get()}</span>
                </button>
            </figcaption>
            <pre><code node_ref=source>{text::visible(&content)}</code></pre>
        </figure>
    }
    .into_any()
}
