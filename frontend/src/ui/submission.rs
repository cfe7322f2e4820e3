//! The one mechanism behind every form and every button that runs a mutation.
//!
//! Inputs are left to the browser and read only on submit, so whatever was typed survives hydration and an error. Its
//! [`Draft`] carries it across a refresh of the page's data.

use futures::future::LocalBoxFuture;
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, Node};

use super::{
    Notice, Tone,
    draft::{Draft, Purpose},
    repeated,
};
use crate::{
    api::{ApiError, reloader},
    browser,
};

type Done = Box<dyn FnOnce()>;

#[derive(Clone, PartialEq)]
enum State {
    Idle,
    Pending,
    Succeeded,
    /// Holds the error message, unless the message is shown beside an input.
    Failed(Option<String>),
    /// The record has changed since it was loaded, and the form can be laid over the new version.
    Outdated,
}

#[derive(Clone, Copy)]
pub struct Submission {
    state: RwSignal<State>,
    /// The id of each input at fault, and what is wrong with it.
    field_errors: RwSignal<Vec<(String, String)>>,
    draft: Draft,
    edits: RwSignal<u32>,
    interactive: ReadSignal<bool>,
}

impl Submission {
    /// For a button that has no form.
    pub fn new() -> Self {
        Self {
            state: RwSignal::new(State::Idle),
            field_errors: RwSignal::default(),
            draft: Draft::none(),
            edits: RwSignal::new(0),
            interactive: browser::interactive(),
        }
    }

    /// For a form that changes a record. `record` tells it from every other, such as by its id.
    pub fn editing(record: &str) -> Self {
        Self::new().with_form(record, Purpose::Edit)
    }

    /// For a form that is emptied after each use.
    pub fn adding(name: &str) -> Self {
        Self::new().with_form(name, Purpose::Add)
    }

    /// For a form that sends changes to a record, and is emptied once they are saved.
    pub fn amending(record: &str) -> Self {
        Self::new().with_form(record, Purpose::Amend)
    }

    /// For a form that starts something, and can do so again.
    pub fn running(name: &str) -> Self {
        Self::new().with_form(name, Purpose::Run)
    }

    /// Like [`Self::running`], for a second form that shares its errors with this one.
    pub fn running_beside(self, name: &str) -> Self {
        self.sibling().with_form(name, Purpose::Run)
    }

    fn with_form(self, key: &str, purpose: Purpose) -> Self {
        Self { draft: Draft::new(key.to_owned(), purpose, self.edits), ..self }
    }

    /// The `node_ref` of its `<form>`.
    pub fn form(self) -> NodeRef<leptos::html::Form> {
        self.draft.form
    }

    /// How often the user has edited the form, so that a result can be tied to the values that gave it.
    pub fn edits(self) -> ReadSignal<u32> {
        self.edits.read_only()
    }

    /// A submission for another action on the same inputs. It has its own state, but shares the field errors.
    pub fn sibling(self) -> Self {
        Self { field_errors: self.field_errors, edits: self.edits, ..Self::new() }
    }

    /// Runs `work` unless a run is already pending, and then `done` unless the component has been removed.
    pub fn run<T: 'static>(
        self,
        work: impl Future<Output = Result<T, ApiError>> + 'static,
        done: impl FnOnce(T) + 'static,
    ) {
        self.run_boxed(Box::pin(
            async move { work.await.map(|value| Box::new(move || done(value)) as Done) },
        ));
    }

    /// Not generic, so that the WebAssembly contains only one copy of it.
    #[inline(never)]
    fn run_boxed(self, work: LocalBoxFuture<'static, Result<Done, ApiError>>) {
        if self.state.get_untracked() == State::Pending {
            return;
        }
        self.state.set(State::Pending);
        self.field_errors.set(Vec::new());
        let settle = self.draft.submit();
        spawn_local(async move {
            match work.await {
                _ if self.state.is_disposed() => {}
                Ok(done) => {
                    self.state.set(State::Succeeded);
                    settle();
                    done();
                }
                Err(error) => self.fail(error),
            }
        });
    }

    /// An input's id is its name in the API. An error about no input on the page goes to `problem`.
    fn fail(self, error: ApiError) {
        if error.is("version_conflict") && self.draft.can_carry_over() {
            return self.state.set(State::Outdated);
        }
        let mut problem = None;
        let mut at_fields = Vec::new();
        for (place, error) in error.into_list().into_iter().enumerate() {
            match error.field.as_deref().and_then(reveal) {
                Some(input) => at_fields.push((input, browser::with_labels(&error.without_field_name()))),
                // A further error about no field comes from a dry run, and may be due to a placeholder.
                None if place > 0 && error.field.is_none() => {}
                None => problem = problem.or(Some(browser::with_labels(&error.message))),
            }
        }
        let precedes = |one: &HtmlElement, other: &HtmlElement| {
            one.compare_document_position(other) & Node::DOCUMENT_POSITION_FOLLOWING != 0
        };
        let topmost = at_fields
            .iter()
            .map(|(input, _)| input)
            .reduce(|top, input| if precedes(input, top) { input } else { top });
        if let Some(input) = topmost {
            _ = input.focus();
        }
        self.field_errors.set(at_fields.into_iter().map(|(input, message)| (input.id(), message)).collect());
        self.state.set(State::Failed(problem));
    }

    pub fn is_pending(self) -> bool {
        self.state.get() == State::Pending
    }

    pub fn succeeded(self) -> bool {
        self.state.get() == State::Succeeded
    }

    pub fn error_at(self, field: Option<&str>) -> Option<String> {
        match (field, self.state.get()) {
            (Some(field), _) => {
                self.field_errors.get().into_iter().find(|(id, _)| id == field).map(|(_, message)| message)
            }
            (None, State::Failed(message)) => message,
            (None, _) => None,
        }
    }

    /// The error, if it belongs to no field.
    pub fn problem(self) -> AnyView {
        let reload = reloader();
        let load_theirs = move |_| {
            reload();
            self.state.set(State::Idle);
        };
        let content = move || {
            match self.state.get() {
        State::Failed(Some(message)) => Some(view! { <Notice tone=Tone::Danger>{message}</Notice> }.into_any()),
        State::Outdated => Some(view! {
            <Notice tone=Tone::Warning heading="Someone else has changed this, so nothing was saved">
                "Load their changes, and check the form. What you changed stays in it. "
                <button class="button small" type="button" on:click=load_theirs>"Load their changes"</button>
            </Notice>
        }.into_any()),
        _ => None,
    }
        };
        view! { <div class="problem" role="alert">{content}</div> }.into_any()
    }

    /// A button that runs a mutation with no form around it.
    pub fn action(self, label: &'static str, act: impl Fn() + Send + 'static) -> AnyView {
        view! {
            <button
                class="button"
                type="button"
                disabled=move || !self.interactive.get()
                aria-busy=move || self.is_pending().then_some("true")
                on:click=move |_| act()
            >
                {label}
            </button>
        }
        .into_any()
    }

    /// The submit button. It is disabled before hydration, which also keeps Enter from submitting.
    pub fn button(self, label: &'static str) -> AnyView {
        self.submit_button("button primary", label)
    }

    /// Like [`Self::button`], for a form in a table's row.
    pub fn small_button(self, label: &'static str) -> AnyView {
        self.submit_button("button small", label)
    }

    fn submit_button(self, class: &'static str, label: &'static str) -> AnyView {
        view! {
            <span class="submit">
            {self.draft.note()}
            <button
                class=class
                type="submit"
                disabled=move || !self.interactive.get()
                aria-busy=move || self.is_pending().then_some("true")
            >
                {label}
            </button>
            </span>
        }
        .into_any()
    }
}

/// Expands and focuses the input that `field` names, or else the nearest enclosing one, such as
/// `headers` for `headers[1].name`. An input that stays hidden is skipped.
fn reveal(field: &str) -> Option<HtmlElement> {
    let id = repeated::id_of(field);
    let holders = id.rmatch_indices(['.', '[']).map(|(end, _)| &id[..end]);
    // Credentials as a whole have no input, but their sign-in method has.
    let method = format!("{id}-method");
    [id.as_str(), &method].into_iter().chain(holders).find_map(|id| {
        let input = document().get_element_by_id(id)?.dyn_into::<HtmlElement>().ok()?;
        let folds = std::iter::successors(input.parent_element(), |parent| parent.parent_element());
        for fold in folds.filter(|parent: &Element| parent.tag_name() == "DETAILS") {
            _ = fold.set_attribute("open", "");
        }
        _ = input.focus();
        document().active_element().is_some_and(|active| active.id() == id).then_some(input)
    })
}
