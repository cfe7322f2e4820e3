//! The inputs that say what a scan must achieve. Targets and playbooks share them.

use leptos::prelude::*;

use crate::{
    api::coverage::{Expectations, ExpectationsInput},
    ui::{Field, FormValues, Section, Submission, TextArea},
};

const PERCENT: &str = "expect.min_tested_percent";

/// `scope_hint` is a sentence that says which scans the expectations apply to.
pub fn section(expect: Expectations, scope_hint: &'static str, submission: Submission) -> AnyView {
    let percent = expect.min_tested_percent.map(|percent| percent.to_string());
    view! {
        <Section name="expect" legend="Expectations" submission>
            <p class="hint">"A scan that does not meet them is incomplete, and fails the gate. " {scope_hint}</p>
            <div class="fields">
                <Field
                    name="expect.signed_in_page"
                    label="Page that shows the login"
                    placeholder="/account"
                    hint="It is read after signing in, and after each phase."
                    initial=expect.signed_in_page
                    submission
                />
                <Field
                    name="expect.signed_in_text"
                    label="Text on that page"
                    placeholder="Sign out"
                    hint="Text that only a signed-in user sees."
                    initial=expect.signed_in_text
                    submission
                />
                <TextArea
                    name="expect.tested_paths"
                    label="Paths that must be tested"
                    placeholder="/checkout"
                    hint="One pattern per line."
                    initial=expect.tested_paths.join("\n")
                    submission
                />
                <Field
                    name=PERCENT
                    label="Minimum share of inputs tested"
                    hint="In percent. It does not apply to quick scans."
                    initial=percent
                    submission
                />
            </div>
        </Section>
    }
    .into_any()
}

pub fn read(entries: &FormValues) -> ExpectationsInput {
    ExpectationsInput {
        signed_in_page: entries.get("expect.signed_in_page"),
        signed_in_text: entries.get("expect.signed_in_text"),
        tested_paths: entries.list("expect.tested_paths", '\n'),
        min_tested_percent: match entries.number(PERCENT) {
            Some(101..) => entries.refuse(PERCENT, "It must be from 1 to 100."),
            percent => percent,
        },
    }
}

/// A one-line summary, or `None` if there are no expectations.
pub fn described(expect: &Expectations) -> Option<String> {
    let login = expect.signed_in_page.as_ref().zip(expect.signed_in_text.as_ref());
    let parts = [
        login.map(|(page, text)| format!("“{text}” on {page}")),
        (!expect.tested_paths.is_empty()).then(|| format!("{} tested", expect.tested_paths.join(", "))),
        expect.min_tested_percent.map(|percent| format!("{percent}% of inputs tested")),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}
