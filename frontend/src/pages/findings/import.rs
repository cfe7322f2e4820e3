//! The forms that import findings from another tool's file, or add a finding manually.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use crate::api::account::PermissionsQuery;
use crate::api::findings::Severity;
use crate::api::reports::{
    EnterFinding, EnterFindingInput, EnterVariables, ImportFindings, ImportSummary, ImportVariables,
};
use crate::api::{ApiError, load, send};
use crate::paths;
use crate::ui::{
    Field, FileField, FormValues, Locked, Menu, Notice, PageHeader, Submission, TextArea, Tone, read_file,
    text,
};

const NEVER_CLOSED: &str = "Scans never close imported or manual findings. Mark them fixed yourself.";

#[component]
pub fn ImportPage() -> AnyView {
    view! { <Title text="Import findings" /> {page("Import findings", import_form)} }.into_any()
}

#[component]
pub fn NewFinding() -> AnyView {
    view! { <Title text="New finding" /> {page("New finding", entry_form)} }.into_any()
}

fn page(heading: &'static str, form: fn() -> AnyView) -> AnyView {
    let show = move |PermissionsQuery { me }| {
        match me.role.can_scan() {
        true => form(),
        false => view! { <Locked heading="Adding findings needs the analyst role" explanation="Ask an analyst or an admin." /> }.into_any(),
    }
    };
    view! {
        <PageHeader heading parent=("Findings", paths::FINDINGS.to_owned()) summary=NEVER_CLOSED.into_any() />
        {load(|| PermissionsQuery::build(()), show)}
    }
    .into_any()
}

fn import_form() -> AnyView {
    let submission = Submission::new();
    let done = RwSignal::new(None);
    let submit = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        done.set(None);
        submission.run(import(), move |summary| done.set(Some(summary)));
    };
    let hint = "SARIF, a report of ZAP, Burp, Nuclei or GitLab, or DefectDojo's findings. Up to 20 MB.";
    view! {
        <form class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section"><FileField name="file" label="File" hint submission /></div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Importing a file twice adds nothing."</span>
                {submission.button("Import")}
            </div>
        </form>
        <div class="problem" role="status">{move || done.get().map(outcome)}</div>
    }
    .into_any()
}

async fn import() -> Result<ImportSummary, ApiError> {
    let file = read_file("file", 20).await?.ok_or_else(|| ApiError::at("file", "Choose a file."))?;
    Ok(send(ImportFindings::build(ImportVariables { file })).await?.import_findings)
}

fn outcome(ImportSummary { source, added, known, skipped }: ImportSummary) -> AnyView {
    let sentence = format!(
        "{} added from {}. Already known: {known}. Skipped entries: {skipped}. ",
        text::count(added, "finding"),
        source.label()
    );
    let href = paths::with_query(paths::FINDINGS, &[("source", Some(source.label()))]);
    view! { <Notice tone=Tone::Good heading="Imported">{sentence}<a href=href>"See them"</a></Notice> }
        .into_any()
}

fn entry_form() -> AnyView {
    let submission = Submission::new();
    let navigate = use_navigate();
    let submit = move |event| {
        let navigate = navigate.clone();
        submission.run(enter(FormValues::take(&event)), move |id| {
            navigate(&paths::finding(id.inner(), None), Default::default())
        });
    };
    let severities = Severity::ALL.map(|it| (it.name(), it.label())).to_vec();
    let fields = vec![
        view! { <Field name="title" label="Title" submission /> }.into_any(),
        view! { <Menu name="severity" label="Severity" options=severities chosen=Some("medium".to_owned()) /> }.into_any(),
        view! { <Field name="url" label="Where" hint="A URL, or a place in code or on a network." submission /> }.into_any(),
        view! { <Field name="cwe" label="CWE" placeholder="79" hint="It decides which controls the finding counts against." submission /> }.into_any(),
        view! { <Field name="method" label="Method" placeholder="POST" submission /> }.into_any(),
        view! { <Field name="parameter" label="Input" submission /> }.into_any(),
        view! { <TextArea name="description" label="What is wrong, and how to see it" rows=6 submission /> }.into_any(),
        view! { <TextArea name="remediation" label="How to fix it" rows=6 submission /> }.into_any(),
    ];
    view! {
        <form class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section"><div class="fields">{fields}</div></div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Only the title is required."</span>
                {submission.button("Add finding")}
            </div>
        </form>
    }
    .into_any()
}

async fn enter(entries: FormValues) -> Result<Id, ApiError> {
    let input = EnterFindingInput {
        title: entries.require("title", "Give the finding a title.")?,
        severity: entries.chosen("severity", &Severity::ALL, Severity::name).unwrap_or(Severity::Medium),
        url: entries.get("url"),
        method: entries.get("method"),
        parameter: entries.get("parameter"),
        cwe: entries.number("cwe")?,
        description: entries.get("description"),
        remediation: entries.get("remediation"),
    };
    Ok(send(EnterFinding::build(EnterVariables { input })).await?.enter_finding.id)
}
