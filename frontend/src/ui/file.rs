//! An input for a text file, which is read in the browser.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::js_sys::RangeError;

use super::{Submission, field::labelled};
use crate::{api::ApiError, browser};

#[component]
pub fn FileField(
    name: &'static str,
    label: &'static str,
    hint: &'static str,
    submission: Submission,
) -> AnyView {
    labelled(name, label.into(), Some(hint.into()), submission, |notes, invalid| {
        view! { <input id=name type="file" aria-invalid=move || invalid.get() aria-describedby=notes /> }
            .into_any()
    })
}

/// The text of the file in a [`FileField`], if one is chosen.
pub async fn read_file(name: &str, max_megabytes: u32) -> Result<Option<String>, ApiError> {
    let Some(input) = document().get_element_by_id(name) else { return Ok(None) };
    match browser::read_file(&input, max_megabytes << 20).await {
        Ok(text) => Ok(text.as_string()),
        Err(error) if error.is_instance_of::<RangeError>() => {
            Err(ApiError::at(name, &format!("The file is larger than {max_megabytes} MB.")))
        }
        Err(_) => Err(ApiError::at(name, "The file could not be read. If it has changed, choose it again.")),
    }
}
