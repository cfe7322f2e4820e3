//! Labelled inputs that show their own errors.

use leptos::prelude::*;

use super::Submission;

#[component]
pub fn Field(
    /// The input's name in the REST API, which is how errors find it.
    name: &'static str,
    label: &'static str,
    submission: Submission,
    #[prop(optional)] hint: Option<&'static str>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional_no_strip)] initial: Option<String>,
    #[prop(optional)] secret: bool,
    #[prop(optional)] node_ref: NodeRef<leptos::html::Input>,
) -> AnyView {
    let error = Memo::new(move |_| submission.error_at(Some(name)));
    view! {
        <div class="field">
            <label for=name>{label}</label>
            <input
                node_ref=node_ref
                id=name
                name=name
                type=if secret { "password" } else { "text" }
                value=initial
                placeholder=placeholder
                // Keeps a browser from filling in the password for Parapet, to be sent to a target.
                autocomplete=if secret { "new-password" } else { "off" }
                autocapitalize="none"
                spellcheck="false"
                aria-invalid=move || error.get().map(|_| "true")
                aria-describedby=format!("{name}-notes")
            />
            <div id=format!("{name}-notes")>
                <p class="field-error" role="alert">{move || error.get()}</p>
                {hint.map(|hint| view! { <p class="hint">{hint}</p> })}
            </div>
        </div>
    }
    .into_any()
}

/// A radio button or a tick box, as a card with a line of explanation.
#[component]
pub fn Choice(
    #[prop(default = "radio")] kind: &'static str,
    name: &'static str,
    value: &'static str,
    label: &'static str,
    checked: bool,
    explanation: &'static str,
) -> AnyView {
    view! {
        <label class="choice">
            <input type=kind name=name value=value checked=checked />
            <strong>{label}</strong>
            <span>{explanation}</span>
        </label>
    }
    .into_any()
}
