//! Labelled inputs that show their own errors.

use std::borrow::Cow;

use leptos::prelude::*;

use super::Submission;

type Words = Cow<'static, str>;

#[component]
pub fn Field(
    /// The input's name in the REST API, which is how errors find it.
    #[prop(into)]
    name: String,
    #[prop(into)] label: Words,
    submission: Submission,
    #[prop(optional, into)] hint: Option<Words>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional_no_strip)] initial: Option<String>,
    #[prop(optional)] secret: bool,
    /// Its items are separated by commas, and are merged with a colleague's.
    #[prop(optional)]
    is_list: bool,
    #[prop(optional)] node_ref: NodeRef<leptos::html::Input>,
) -> AnyView {
    labelled(&name, label, hint, submission, |notes, invalid| {
        view! {
            <input
                node_ref=node_ref
                id=name.clone()
                name=name.clone()
                type=if secret { "password" } else { "text" }
                value=initial
                data-list=is_list
                placeholder=placeholder
                // Stops the browser from filling in the user's Parapet password, which would be sent to a target.
                autocomplete=if secret { "new-password" } else { "off" }
                autocapitalize="none"
                spellcheck="false"
                aria-invalid=move || invalid.get()
                aria-describedby=notes
            />
        }
        .into_any()
    })
}

/// Like [`Field`], for several lines.
#[component]
pub fn TextArea(
    #[prop(into)] name: String,
    label: &'static str,
    submission: Submission,
    #[prop(default = 3)] rows: u8,
    #[prop(optional)] hint: Option<&'static str>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional)] initial: String,
    /// Its lines are items, and are merged with a colleague's.
    #[prop(optional)]
    is_list: bool,
) -> AnyView {
    // On the server Leptos does not escape the children of a text area, so the text could close it.
    let escaped = initial.replace('&', "&amp;").replace('<', "&lt;");
    labelled(&name, label.into(), hint.map(Into::into), submission, |notes, invalid| {
        view! {
            <textarea
                id=name.clone()
                name=name.clone()
                rows=rows
                data-list=is_list
                placeholder=placeholder
                autocomplete="off"
                autocapitalize="none"
                spellcheck="false"
                aria-invalid=move || invalid.get()
                aria-describedby=notes
                inner_html=escaped
            ></textarea>
        }
        .into_any()
    })
}

/// Puts a label above an input, and its error and hint below. `input` is given the values of its
/// `aria-describedby` and `aria-invalid`.
pub(super) fn labelled(
    name: &str,
    label: Words,
    hint: Option<Words>,
    submission: Submission,
    input: impl FnOnce(String, Memo<Option<&'static str>>) -> AnyView,
) -> AnyView {
    let id = name.to_owned();
    let notes = format!("{name}-notes");
    let name = name.to_owned();
    let error = Memo::new(move |_| submission.error_at(Some(&name)));
    let input = input(notes.clone(), Memo::new(move |_| error.get().map(|_| "true")));
    view! {
        <div class="field">
            <label for=id>{label}</label>
            {input}
            <div id=notes>
                <p class="field-error" role="alert">{move || error.get()}</p>
                {hint.map(|hint| view! { <p class="hint">{hint}</p> })}
            </div>
        </div>
    }
    .into_any()
}

/// A part of a form, which shows an error that is about it as a whole.
#[component]
pub fn Section(
    name: &'static str,
    legend: &'static str,
    submission: Submission,
    children: Children,
) -> AnyView {
    view! {
        <fieldset id=name class="form-section" tabindex="-1">
            <legend>{legend}</legend>
            {children()}
            <p class="field-error" role="alert">{move || submission.error_at(Some(name))}</p>
        </fieldset>
    }
    .into_any()
}

/// A radio button or a tick box, as a card with a line of explanation.
#[component]
pub fn Choice(
    #[prop(default = "radio")] kind: &'static str,
    #[prop(into)] name: String,
    value: &'static str,
    label: &'static str,
    checked: bool,
    #[prop(into)] explanation: String,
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

/// A standalone checkbox.
#[component]
pub fn Checkbox(
    #[prop(into)] name: String,
    label: &'static str,
    #[prop(into)] explanation: String,
    #[prop(optional)] checked: bool,
) -> AnyView {
    view! { <Choice kind="checkbox" name value="on" label checked explanation /> }.into_any()
}

/// The box that sets `?q=`, in a form that the browser submits itself.
pub fn search_field(label: &'static str, placeholder: &'static str, value: Option<String>) -> AnyView {
    view! {
        <label class="field menu search">
            <span>{label}</span>
            <input type="search" name="q" value=value placeholder=placeholder />
        </label>
    }
    .into_any()
}

/// A date in a form that the browser submits itself.
pub fn date_field(name: &'static str, label: &'static str, value: Option<String>) -> AnyView {
    view! { <label class="field menu"><span>{label}</span><input type="date" name=name value=value /></label> }.into_any()
}
