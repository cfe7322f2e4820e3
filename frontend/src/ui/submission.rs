//! The life of a form or a button that runs a mutation: waiting, then success or an error to show.
//!
//! Inputs are left to the browser and read only on submit. So whatever was typed survives both
//! hydration and an error.

use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{FormData, HtmlElement, HtmlFormElement};

use super::{Notice, Tone, text};
use crate::api::ApiError;
use crate::browser;

#[derive(Clone, PartialEq)]
enum State {
    Idle,
    Pending,
    Succeeded,
    Failed(ApiError),
}

#[derive(Clone, Copy)]
pub struct Submission {
    state: RwSignal<State>,
    interactive: ReadSignal<bool>,
}

impl Submission {
    pub fn new() -> Self {
        Self { state: RwSignal::new(State::Idle), interactive: browser::interactive() }
    }

    /// Runs `work` unless some is under way, and then `done` unless the page has gone.
    pub fn run<T>(
        self,
        work: impl Future<Output = Result<T, ApiError>> + 'static,
        done: impl FnOnce(T) + 'static,
    ) {
        if self.state.get_untracked() == State::Pending {
            return;
        }
        self.state.set(State::Pending);
        spawn_local(async move {
            match work.await {
                _ if self.state.is_disposed() => {}
                Ok(value) => {
                    self.state.set(State::Succeeded);
                    done(value);
                }
                Err(error) => self.fail(error),
            }
        });
    }

    /// An input's id is its name in the API. An error about no input on the page goes to `problem`.
    fn fail(self, mut error: ApiError) {
        let input = error.field.as_deref().and_then(|field| document().get_element_by_id(field));
        match input.and_then(|input| input.dyn_into::<HtmlElement>().ok()) {
            Some(input) => _ = input.focus(),
            None => error.field = None,
        }
        self.state.set(State::Failed(error));
    }

    pub fn succeeded(self) -> bool {
        self.state.get() == State::Succeeded
    }

    pub fn error_at(self, field: Option<&str>) -> Option<String> {
        match self.state.get() {
            State::Failed(error) if error.field.as_deref() == field => Some(beside(field, error.message)),
            _ => None,
        }
    }

    /// The error, if it belongs to no field.
    pub fn problem(self) -> AnyView {
        let notice = |message: String| view! { <Notice tone=Tone::Danger>{message}</Notice> };
        view! { <div class="problem" role="alert">{move || self.error_at(None).map(notice)}</div> }.into_any()
    }

    /// A button that runs a mutation with no form around it.
    pub fn action(self, label: &'static str, act: impl Fn() + Send + 'static) -> AnyView {
        view! {
            <button
                class="button"
                type="button"
                disabled=move || !self.interactive.get()
                aria-busy=move || (self.state.get() == State::Pending).then_some("true")
                on:click=move |_| act()
            >
                {label}
            </button>
        }
        .into_any()
    }

    /// The submit button. It is disabled before hydration, which also keeps Enter from submitting.
    pub fn button(self, label: &'static str) -> AnyView {
        view! {
            <button
                class="button primary"
                type="submit"
                disabled=move || !self.interactive.get()
                aria-busy=move || (self.state.get() == State::Pending).then_some("true")
            >
                {label}
            </button>
        }
        .into_any()
    }
}

/// The API starts a message with the field's name, which the field's label has said better.
fn beside(field: Option<&str>, message: String) -> String {
    let rest = field.and_then(|field| message.strip_prefix(field)?.strip_prefix(": "));
    rest.map(text::capitalise).unwrap_or(message)
}

/// What a form held when it was submitted.
pub struct Entries(Option<FormData>);

impl Entries {
    /// Takes the submission over from the browser.
    pub fn take(event: &SubmitEvent) -> Self {
        event.prevent_default();
        Self(FormData::new_with_form(&event_target::<HtmlFormElement>(event)).ok())
    }

    /// The value as typed, unless it is blank. A box that is not ticked has none.
    pub fn get(&self, name: &str) -> Option<String> {
        self.0.as_ref()?.get(name).as_string().filter(|value| !value.trim().is_empty())
    }

    pub fn require(&self, name: &str, complaint: &str) -> Result<String, ApiError> {
        self.get(name).ok_or_else(|| ApiError::at(name, complaint))
    }
}
