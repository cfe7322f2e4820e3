//! Reads the values of a form, and collects what is wrong with them.

use std::{cell::RefCell, rc::Rc};

use cynic::Operation;
use leptos::{ev::SubmitEvent, prelude::*};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::JsCast;
use web_sys::{FormData, HtmlFormElement};

use crate::{
    api::{self, ApiError, credentials::HeaderInput},
    browser,
};

/// A snapshot of a form's values. Reading a wrong one notes an error, and [`Self::send`] returns them all.
pub struct FormValues {
    data: Option<FormData>,
    changed: Vec<String>,
    errors: Rc<RefCell<Vec<ApiError>>>,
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

    /// The API cannot parse a number beyond the limits of its types, and so cannot say which field had it.
    pub fn number(&self, name: &str) -> Option<i32> {
        match self.get(name)?.trim().parse::<i64>() {
            Ok(number @ 0..=65_535) => Some(number as i32),
            Ok(..0) => self.refuse(name, "It cannot be negative."),
            Ok(_) => self.refuse(name, "This number is too large."),
            Err(_) => self.refuse(name, "Enter a whole number."),
        }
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

    /// Notes an error, and returns a placeholder that is never sent.
    pub fn refuse<T: Default>(&self, name: &str, message: &str) -> T {
        self.errors.borrow_mut().push(ApiError::at(name, message));
        T::default()
    }

    /// Fails with every error that has been noted.
    pub fn check(&self) -> Result<(), ApiError> {
        let mut errors = self.errors.borrow().clone().into_iter();
        errors.next().map_or(Ok(()), |first| Err(ApiError { others: errors.collect(), ..first }))
    }

    /// Runs the operation, unless a value was wrong.
    pub async fn send<Data: DeserializeOwned, Variables: Serialize>(
        &self,
        operation: Operation<Data, Variables>,
    ) -> Result<Data, ApiError> {
        self.check()?;
        api::send(operation).await
    }

    /// Asks before a change that destroys something, unless a value was wrong. Fails if the user declines.
    pub async fn confirm(&self, question: &str, consequence: &str, answer: &str) -> Result<(), ApiError> {
        self.check()?;
        match browser::ask(question, consequence, answer).await.is_truthy() {
            true => Ok(()),
            false => Err(ApiError::local("Nothing was changed.")),
        }
    }
}
