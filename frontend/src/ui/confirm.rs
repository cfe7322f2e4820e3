//! A button that asks before it does something that cannot be undone.

use leptos::{html::Dialog, prelude::*};

use super::Submission;
use crate::browser;

#[component]
pub fn Confirm(
    /// The button on the page.
    label: &'static str,
    #[prop(into)] question: String,
    consequence: &'static str,
    /// The labels of the confirm and cancel buttons.
    answers: [&'static str; 2],
    /// Tracks the work that `on_confirm` starts. If it fails, the dialog stays open and shows the error.
    submission: Submission,
    on_confirm: impl Fn() + Send + 'static,
    #[prop(optional)] small: bool,
) -> AnyView {
    let dialog = NodeRef::<Dialog>::new();
    let interactive = browser::interactive();
    let ask = move |_| {
        if let Some(dialog) = dialog.get_untracked() {
            _ = dialog.show_modal();
        }
    };
    let close = move || {
        if let Some(dialog) = dialog.get_untracked() {
            dialog.close();
        }
    };
    Effect::new(move || {
        if submission.succeeded() {
            close();
        }
    });
    view! {
        <button
            class="button"
            class:small=small
            type="button"
            disabled=move || !interactive.get()
            on:click=ask
        >
            {label}
        </button>
        <dialog node_ref=dialog aria-label=question.clone()>
            <h2>{question.clone()}</h2>
            <p>{consequence}</p>
            {submission.problem()}
            <div class="actions">
                <button class="button" type="button" on:click=move |_| close()>{answers[1]}</button>
                <button class="button danger" type="button" on:click=move |_| on_confirm()>
                    {answers[0]}
                </button>
            </div>
        </dialog>
    }
    .into_any()
}
