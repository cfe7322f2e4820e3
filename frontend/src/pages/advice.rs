//! The scanner's reasons and advice, in the dashboard's words.

use crate::{api::journal::Writes, ui::text};

/// Replaces the API's names of settings, which the scanner uses, with their labels in the forms.
pub fn with_labels(advice: &str) -> String {
    let writes = Writes::ALL
        .map(|writes| (format!("writes: {}", writes.name()), format!("Writes set to “{}”", writes.label())));
    let others = [
        ("allow_destructive", "“Allow destructive requests”"),
        ("max_rps", "a playbook's “Requests a second”"),
        ("in `values`", "in “API values”"),
        ("in values,", "in “API values”,"),
        ("`values` gives", "“API values” gives"),
    ]
    .map(|(name, label)| (name.to_owned(), label.to_owned()));
    writes.into_iter().chain(others).fold(text::visible(advice), |advice, (name, label)| {
        advice.replace(&format!("`{name}`"), &label).replace(&name, &label)
    })
}

#[cfg(test)]
mod tests {
    use super::with_labels;

    #[test]
    fn settings_get_their_labels_and_a_targets_names_stay() {
        for (advice, shown) in [
            ("`writes: edit` would test it.", "Writes set to “Create and edit” would test it."),
            ("Scan with writes: create.", "Scan with Writes set to “Create”."),
            ("`allow_destructive` would test it.", "“Allow destructive requests” would test it."),
            ("Or lower max_rps.", "Or lower a playbook's “Requests a second”."),
            (
                "No value is known for `values`. Give one in `values`.",
                "No value is known for `values`. Give one in “API values”.",
            ),
        ] {
            assert_eq!(with_labels(advice), shown);
        }
    }
}
