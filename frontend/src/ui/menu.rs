//! A labelled drop-down list.

use leptos::prelude::*;

use super::{Submission, field::labelled};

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

/// A menu of loaded records, each a value and a label, after the options in `leading`. It shows its error in `submission`.
pub(super) fn of_records(
    name: &str,
    label: &'static str,
    leading: &[(&str, &str)],
    records: Vec<(String, String)>,
    chosen: Option<String>,
    submission: Option<Submission>,
) -> AnyView {
    let leading = leading.iter().map(|&(value, label)| (value.to_owned(), label.to_owned()));
    let mut options: Vec<_> = leading.chain(records).collect();
    // A URL may give a name, or a record that has been deleted.
    let unlisted = chosen.clone().filter(|chosen| options.iter().all(|(value, _)| value != chosen));
    options.extend(unlisted.map(|chosen| (chosen.clone(), chosen)));
    let options = options.into_iter().map(|(value, label)| {
        let selected = chosen.as_ref() == Some(&value);
        view! { <option value=value selected=selected>{super::text::visible(&label)}</option> }
    });
    if let Some(submission) = submission {
        return labelled(name, label.into(), None, submission, |notes, invalid| {
            view! { <select id=name.to_owned() name=name.to_owned() aria-invalid=move || invalid.get() aria-describedby=notes>{options.collect_view()}</select> }.into_any()
        });
    }
    view! {
        <label class="field menu">
            <span>{label}</span>
            <select name=name.to_owned()>{options.collect_view()}</select>
        </label>
    }
    .into_any()
}
