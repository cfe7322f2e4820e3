//! The playbook form's section for custom checks: a request, and what its response must or must not contain.

use leptos::prelude::*;

use crate::{
    api::{
        findings::Severity,
        playbooks::{CustomCheck, CustomCheckInput},
    },
    ui::{Checkbox, Field, FormValues, Menu, Section, Submission, TextArea, repeated},
};

const LIST: &str = "custom_checks";
const METHODS: [&str; 4] = ["GET", "HEAD", "OPTIONS", "POST"];
const TEXTS: &str =
    "One string per line, where ↵ is a line break within it. Headers and body are searched, ignoring case.";

pub fn section(saved: Vec<CustomCheck>, submission: Submission) -> AnyView {
    let initial = saved.len();
    let row =
        move |name: &str, index: usize| row(name, saved.get(index).cloned().unwrap_or_default(), submission);
    view! {
        <Section name=LIST legend="Custom checks" submission>
            <p class="hint">"Each sends one request, and reports a finding if the response breaks a rule twice in a row."</p>
            {repeated(LIST, "Custom check", "Add a check", initial, submission, row)}
        </Section>
    }
    .into_any()
}

fn row(row: &str, check: CustomCheck, submission: Submission) -> AnyView {
    let name = |field: &str| format!("{row}.{field}");
    let severities = Severity::ALL.map(|severity| (severity.name(), severity.label())).to_vec();
    let severity = Some(check.severity.unwrap_or(Severity::Medium).name().to_owned());
    let statuses = check.status.iter().map(i32::to_string).collect::<Vec<_>>().join(", ");
    let headers =
        check.headers.iter().map(|it| format!("{}: {}", it.name, it.value)).collect::<Vec<_>>().join("\n");
    let saved = [("must_contain", &check.must_contain), ("must_not_contain", &check.must_not_contain)].map(|(field, strings)| {
view! { <input type="hidden" name=saved_name(&name(field)) value=serde_json::to_string(strings).ok() /> }
});
    let open = !headers.is_empty() || check.body.is_some() || check.remediation.is_some();
    view! {
        {saved}
        <div class="fields">
            <Field name=name("name") label="Title of its finding" initial=Some(check.name) submission />
            <Menu name=name("severity") label="Severity" options=severities chosen=severity />
            <Field name=name("path") label="Path" placeholder="/admin" initial=Some(check.path) submission />
            <Menu name=name("method") label="Method" options=METHODS.map(|it| (it, it)).to_vec() chosen=check.method />
            <TextArea name=name("must_contain") label="Must contain" rows=2 hint=TEXTS initial=as_lines(&check.must_contain) submission />
            <TextArea name=name("must_not_contain") label="Must not contain" rows=2 hint=TEXTS initial=as_lines(&check.must_not_contain) submission />
            <Field
                name=name("status")
                label="Allowed statuses"
                placeholder="401, 403"
                hint="Separated by commas. Leave it empty for any."
                initial=Some(statuses)
                submission
            />
            <Checkbox name=name("signed_out") label="Signed out" explanation="Sends it without the credentials" checked=check.signed_out />
        </div>
        <details class="fold" open=open>
            <summary>"Headers, body and fix"</summary>
            <div class="fields">
                <TextArea
                    name=name("headers")
                    label="Headers"
                    hint="One per line, as Name: value. Findings show them, so do not enter secrets."
                    initial=headers
                    submission
                />
                <TextArea name=name("body") label="Body" hint="Only for a POST." initial=check.body.unwrap_or_default() submission />
                <div class="wide">
                    <TextArea name=name("remediation") label="How to fix it" rows=2 initial=check.remediation.unwrap_or_default() submission />
                </div>
            </div>
        </details>
    }
    .into_any()
}

pub fn read(entries: &FormValues) -> Vec<CustomCheckInput> {
    entries.all(LIST).iter().map(|row| read_row(entries, row)).collect()
}

fn read_row(entries: &FormValues, row: &str) -> CustomCheckInput {
    let name = |field: &str| format!("{row}.{field}");
    let status: Result<_, _> =
        entries.list(&name("status"), ',').iter().map(|code| code.parse::<u16>().map(i32::from)).collect();
    CustomCheckInput {
        name: entries.require(&name("name"), "Give the check a title."),
        severity: entries.get(&name("severity")).as_deref().and_then(Severity::named),
        path: entries.require(&name("path"), "Enter the path to request."),
        method: entries.get(&name("method")),
        must_contain: Some(strings(entries, &name("must_contain"))),
        must_not_contain: Some(strings(entries, &name("must_not_contain"))),
        status: Some(status.unwrap_or_else(|_| {
            entries.refuse::<()>(&name("status"), "Enter numbers, such as 401, 403.");
            // With no status, the server would ask for another rule in its place.
            vec![200]
        })),
        signed_out: Some(entries.get(&name("signed_out")).is_some()),
        headers: Some(entries.headers(&name("headers"))),
        body: entries.get(&name("body")),
        remediation: entries.get(&name("remediation")),
    }
}

fn as_lines(strings: &[String]) -> String {
    strings.iter().map(|it| it.replace('\r', "␍").replace('\n', "↵")).collect::<Vec<_>>().join("\n")
}

/// The hidden input that has a list's saved strings, as JSON.
fn saved_name(name: &str) -> String {
    format!("{name}-saved")
}

/// Saved strings stay exactly as they are. Typed ones are trimmed.
fn strings(entries: &FormValues, name: &str) -> Vec<String> {
    match entries.changed_list(name, '\n') {
        Some(lines) => lines.iter().map(|line| line.replace('␍', "\r").replace('↵', "\n")).collect(),
        None => entries
            .get(&saved_name(name))
            .and_then(|json| serde_json::from_str(&json).ok())
            .unwrap_or_default(),
    }
}
