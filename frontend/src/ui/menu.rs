//! A labelled drop-down list.

use leptos::prelude::*;

#[component]
pub fn Menu(
    #[prop(into)] name: String,
    label: &'static str,
    /// Each option's value and label.
    options: Vec<(&'static str, &'static str)>,
    #[prop(optional_no_strip)] chosen: Option<String>,
) -> AnyView {
    let options = options.into_iter().map(|(value, label)| {
        let selected = chosen.as_deref().is_some_and(|chosen| chosen.eq_ignore_ascii_case(value));
        view! { <option value=value selected=selected>{label}</option> }
    });
    view! {
        <label class="field menu">
            <span>{label}</span>
            <select name=name>{options.collect_view()}</select>
        </label>
    }
    .into_any()
}
