//! What the user has changed in a form and not yet saved. `assets/drafts.js` tracks it.

use leptos::{html::Form, prelude::*};
use wasm_bindgen::closure::Closure;

use crate::browser;

/// What a form is for, which decides what happens to it after a success.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// It keeps its values, and says whether they are saved.
    Edit,
    /// It is emptied, and says whether its changes are saved.
    Amend,
    /// It is emptied for the next use.
    Add,
    /// It keeps its values.
    Run,
}

#[derive(Clone, Copy)]
pub(super) struct Draft {
    pub form: NodeRef<Form>,
    purpose: Purpose,
    note: RwSignal<String>,
}

impl Draft {
    /// For a button that has no form.
    pub fn none() -> Self {
        Self { form: NodeRef::new(), purpose: Purpose::Run, note: RwSignal::default() }
    }

    /// `edits` is incremented with each edit.
    pub fn new(key: String, purpose: Purpose, edits: RwSignal<u32>) -> Self {
        let draft = Self { purpose, ..Self::none() };
        let tells_if_saved = matches!(purpose, Purpose::Edit | Purpose::Amend);
        let listener = move |state: String, is_edit: bool, conflicts: String| {
            let note = match state.as_str() {
                "conflict" => format!(
                    "Not saved. Someone else has changed {conflicts} too, and saving replaces their value."
                ),
                "unsaved" if tells_if_saved => "Unsaved changes".to_owned(),
                "saved" if tells_if_saved => "Saved.".to_owned(),
                _ => String::new(),
            };
            draft.note.try_maybe_update(|shown| (std::mem::replace(shown, note.clone()) != note, ()));
            if is_edit {
                edits.try_update(|count| *count += 1);
            }
        };
        draft.form.on_load(move |form| {
            browser::track(
                &form,
                &key,
                Closure::<dyn Fn(String, bool, String)>::new(listener).into_js_value(),
            );
        });
        draft
    }

    /// Notes what is being sent, and returns the function to call if that succeeds.
    pub fn submit(self) -> impl FnOnce() {
        let form = self.form.get_untracked().inspect(browser::submitting);
        let purpose = match self.purpose {
            Purpose::Edit => "edit",
            Purpose::Amend | Purpose::Add => "add",
            Purpose::Run => "run",
        };
        move || form.iter().for_each(|form| browser::succeeded(form, purpose))
    }

    pub fn can_carry_over(self) -> bool {
        self.form.get_untracked().is_some_and(|form| browser::can_carry_over(&form))
    }

    pub fn note(self) -> AnyView {
        view! { <span class="hint draft" aria-live="polite">{move || Some(self.note.get()).filter(|it| !it.is_empty())}</span> }.into_any()
    }
}
