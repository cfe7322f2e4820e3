//! Reads the values of a form, and collects what is wrong with them.

use std::{cell::RefCell, num::IntErrorKind, rc::Rc};

use leptos::{ev::SubmitEvent, prelude::*};
use serde::de::DeserializeOwned;
use wasm_bindgen::JsCast;
use web_sys::{FormData, HtmlFormElement};

use super::repeated;
use crate::{
    api::{self, ApiError, Prepared, credentials::HeaderInput},
    browser,
};

const MAX_NUMBER: i32 = u16::MAX as i32;

/// A snapshot of a form's values. Reading a wrong one notes an error, and [`Self::send`] returns them all.
pub struct FormValues {
    data: Option<FormData>,
    changed: Vec<String>,
    errors: Rc<RefCell<Vec<Noted>>>,
}

#[derive(Clone)]
struct Noted {
    error: ApiError,
    /// Whether the server's message for the same field is the better one.
    is_fallback: bool,
}

impl FormValues {
    /// Reads the submitted form, and prevents the browser's own submission.
    pub fn take(event: &SubmitEvent) -> Self {
        event.prevent_default();
        Self::of(Some(&event_target(event)))
    }

    /// Reads the form that contains the element with this id, for an action that does not submit it.
    pub fn around(id: &str) -> Self {
        let form = document().get_element_by_id(id).and_then(|element| element.closest("form").ok()?);
        Self::of(form.as_ref().and_then(JsCast::dyn_ref))
    }

    /// Like [`Self::around`], for a second form whose errors are reported with this one's.
    pub fn beside(&self, id: &str) -> Self {
        Self { errors: self.errors.clone(), ..Self::around(id) }
    }

    fn of(form: Option<&HtmlFormElement>) -> Self {
        Self {
            data: form.and_then(|form| FormData::new_with_form(form).ok()),
            changed: form.map(browser::changed_names).unwrap_or_default(),
            errors: Rc::default(),
        }
    }

    /// The value as typed, unless it is blank. A box that is not ticked has none.
    pub fn get(&self, name: &str) -> Option<String> {
        self.data.as_ref()?.get(name).as_string().filter(|value| !value.trim().is_empty())
    }

    pub fn require(&self, name: &str, message: &str) -> String {
        self.get(name).unwrap_or_else(|| self.refuse(name, message))
    }

    /// Whether the user has changed this input since it was rendered or saved.
    pub fn is_changed(&self, name: &str) -> bool {
        self.changed.iter().any(|changed| changed == name)
    }

    /// The value, which may be empty, if the user has changed it.
    pub fn changed(&self, name: &str) -> Option<String> {
        self.is_changed(name).then(|| self.get(name).unwrap_or_default())
    }

    /// Like [`Self::list`], if the user has changed the input.
    pub fn changed_list(&self, name: &str, separator: char) -> Option<Vec<String>> {
        self.is_changed(name).then(|| self.list(name, separator))
    }

    /// The value of every input with this name, in the order of the page.
    pub fn all(&self, name: &str) -> Vec<String> {
        let values = self.data.iter().flat_map(|data| data.get_all(name).to_vec());
        values.filter_map(|value| value.as_string()).collect()
    }

    /// The value split at `separator`, trimmed, without blank items.
    pub fn list(&self, name: &str, separator: char) -> Vec<String> {
        let typed = self.get(name).unwrap_or_default();
        typed.split(separator).map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// The item of `all` whose label is selected in the menu `name`.
    pub fn chosen<T: Copy>(&self, name: &str, all: &[T], label: fn(T) -> &'static str) -> Option<T> {
        let chosen = self.get(name)?;
        all.iter().copied().find(|option| label(*option) == chosen)
    }

    /// The API cannot parse a number beyond the limits of its types, and so cannot say which field had it. It is asked
    /// about the nearest number that it can parse, because its answer gives the field's range.
    pub fn number(&self, name: &str) -> Option<i32> {
        let (nearest, message) = match self.get(name)?.trim().parse::<i32>().map_err(|error| *error.kind()) {
            Ok(number @ 0..=MAX_NUMBER) => return Some(number),
            Ok(..0) | Err(IntErrorKind::NegOverflow) => (0, "It cannot be negative."),
            Ok(_) | Err(IntErrorKind::PosOverflow) => (MAX_NUMBER, "This number is too large."),
            Err(_) => {
                self.refuse::<()>(name, "Enter a whole number.");
                // With no number, the server might ask for another field in its place.
                return Some(1);
            }
        };
        self.errors.borrow_mut().push(Noted { error: ApiError::at(name, message), is_fallback: true });
        Some(nearest)
    }

    /// Lines of `Name: value`.
    pub fn headers(&self, name: &str) -> Vec<HeaderInput> {
        let header = |line: String| {
            let (name, value) = line.split_once(':')?;
            Some(HeaderInput { name: name.trim().to_owned(), value: value.trim().to_owned() })
        };
        let headers: Option<_> = self.list(name, '\n').into_iter().map(header).collect();
        headers
            .unwrap_or_else(|| self.refuse(name, "Write each header on a line of its own, as Name: value."))
    }

    /// Notes an error, and returns a placeholder that is never saved.
    pub fn refuse<T: Default>(&self, name: &str, message: &str) -> T {
        let mut errors = self.errors.borrow_mut();
        errors.retain(|noted| !noted.is_fallback || noted.error.field.as_deref() != Some(name));
        errors.push(Noted { error: ApiError::at(name, message), is_fallback: false });
        T::default()
    }

    /// Fails with every error that has been noted.
    pub fn check(&self) -> Result<(), ApiError> {
        self.check_with(Vec::new())
    }

    /// Like [`Self::check`], with the server's errors too, except for those that only a placeholder caused.
    fn check_with(&self, mut servers: Vec<ApiError>) -> Result<(), ApiError> {
        let id_of = |error: &ApiError| error.field.as_deref().map(repeated::id_of);
        let mut errors = Vec::new();
        for Noted { error, is_fallback } in self.errors.borrow().clone() {
            let name = error.field.clone().unwrap_or_default();
            let encloses = |id: String| {
                name.strip_prefix(&id).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            let same: Vec<_> = servers.extract_if(.., |theirs| id_of(theirs).is_some_and(encloses)).collect();
            let better = same.into_iter().find(|theirs| is_fallback && id_of(theirs) == error.field);
            errors.push(better.unwrap_or(error));
        }
        let mut errors = errors.into_iter();
        errors
            .next()
            .map_or(Ok(()), |first| Err(ApiError { others: errors.chain(servers).collect(), ..first }))
    }

    /// Runs the operation. If a value was wrong, the server only validates it, so that all errors are shown at once.
    pub async fn send<Data: DeserializeOwned>(
        &self,
        operation: impl Into<Prepared<Data>>,
    ) -> Result<Data, ApiError> {
        let operation = operation.into();
        match self.check() {
            Ok(()) => operation.send().await,
            Err(own) => Err(self.check_with(api::dry_run(operation.json).await).err().unwrap_or(own)),
        }
    }

    /// Asks before a change that destroys something, unless a wrong value will prevent it. Fails if the user declines.
    pub async fn confirm(&self, question: &str, consequence: &str, answer: &str) -> Result<(), ApiError> {
        match self.check().is_err() || browser::ask(question, consequence, answer).await.is_truthy() {
            true => Ok(()),
            false => Err(ApiError::local("Nothing was changed.")),
        }
    }
}
