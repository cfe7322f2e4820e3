//! Entering a finding by hand, and editing or deleting one that was entered or imported.

use cynic::{Id, MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_navigate;

use super::import::for_analysts;
use crate::{
    api::{
        ApiError, IdVariables,
        findings::{Finding, FindingQuery, FindingVariables, Severity},
        imports::{DeleteFinding, EnterFinding, EnterFindingInput, EnterVariables},
        load, send,
        triage::{ChangeFindings, ChangeVariables, FindingChangeInput, FindingDetailsInput},
    },
    paths,
    ui::{
        Confirm, Field, FormValues, Locked, Menu, PageHeader, Submission, TextArea, applications, route_id,
    },
};

#[component]
pub fn NewFinding() -> AnyView {
    let summary = "No scan closes it. Mark it fixed yourself, or close its ticket.".into_any();
    view! {
        <Title text="New finding" />
        <PageHeader heading="New finding" parent=("Findings", paths::FINDINGS.to_owned()) summary />
        {for_analysts(|| form(None))}
    }
    .into_any()
}

#[component]
pub fn EditFinding() -> AnyView {
    let id = route_id();
    let query = move || FindingQuery::build(FindingVariables { id: id.get(), scan_id: None });
    let show = |FindingQuery { finding, me, .. }| {
        let parent = ("Finding", paths::finding(finding.id.inner(), None));
        let summary = "Later imports leave an edited finding's details alone.".into_any();
        let content = match me.role.can_scan() && finding.source.is_editable() {
            true => form(Some(finding)),
            false => {
                let explanation = "An analyst can edit a finding that was imported or entered.";
                view! { <Locked heading="You cannot edit this finding" explanation /> }.into_any()
            }
        };
        view! { <PageHeader heading="Edit the finding" parent summary /> {content} }.into_any()
    };
    view! {
        <Title text="Edit the finding" />
        {load(query, show)}
    }
    .into_any()
}

/// The buttons on the finding's own page.
pub fn actions(id: Id) -> AnyView {
    let edit = format!("{}/edit", paths::finding(id.inner(), None));
    let submission = Submission::new();
    let navigate = use_navigate();
    let on_confirm = move || {
        let navigate = navigate.clone();
        submission.run(send(DeleteFinding::build(IdVariables { id: id.clone() })), move |_| {
            navigate(paths::FINDINGS, Default::default())
        });
    };
    view! {
        <Confirm
            label="Delete"
            question="Delete this finding?"
            consequence="Its history is deleted too. If a tool reports it again, it comes back as a new finding."
            answers=["Delete finding", "Keep finding"]
            submission
            on_confirm
        />
        <a class="button" href=edit>"Edit"</a>
    }
    .into_any()
}

fn form(saved: Option<Finding>) -> AnyView {
    let submission = Submission::editing(saved.as_ref().map_or("new finding", |it| it.id.inner()));
    let navigate = use_navigate();
    let record = saved.as_ref().map(|it| (it.id.clone(), it.version.clone()));
    let is_new = saved.is_none();
    let submit = move |event| {
        let navigate = navigate.clone();
        submission.run(save(record.clone(), FormValues::take(&event)), move |id| {
            navigate(&paths::finding(id.inner(), None), Default::default())
        });
    };
    let cwe = saved.as_ref().filter(|it| it.cwe > 0).map(|it| it.cwe.to_string());
    let [title, url, method, parameter, description, remediation] = saved
        .map(|it| {
            [
                it.title,
                it.url,
                it.method,
                it.parameter.unwrap_or_default(),
                it.evidence.summary,
                it.remediation,
            ]
        })
        .unwrap_or_default();
    let severities = Severity::ALL.map(|it| (it.name(), it.label())).to_vec();
    let severity = view! { <Menu name="severity" label="Severity" options=severities chosen=Some("medium".to_owned()) /> };
    let fields = vec![
        view! { <Field name="title" label="Title" initial=Some(title) submission /> }.into_any(),
        is_new.then_some(severity).into_any(),
        view! { <Field name="url" label="Where" initial=Some(url) hint="A URL, or a place in code or on a network." submission /> }.into_any(),
        view! { <Field name="cwe" label="CWE" initial=cwe placeholder="79" hint="It decides which controls the finding counts against." submission /> }.into_any(),
        view! { <Field name="method" label="Method" initial=Some(method) placeholder="POST" submission /> }.into_any(),
        view! { <Field name="parameter" label="Input" initial=Some(parameter) submission /> }.into_any(),
        view! { <TextArea name="description" label="What is wrong, and how to see it" rows=6 initial=description submission /> }.into_any(),
        view! { <TextArea name="remediation" label="How to fix it" rows=6 initial=remediation submission /> }.into_any(),
        is_new.then(|| applications::menu("Application", &[("", "The one that has its URL")], None)).into_any(),
    ];
    view! {
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=submit>
            <div class="form-section"><div class="fields">{fields}</div></div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Only the title is required."</span>
                {submission.button(if is_new { "Add finding" } else { "Save finding" })}
            </div>
        </form>
    }
    .into_any()
}

async fn save(record: Option<(Id, String)>, entries: FormValues) -> Result<Id, ApiError> {
    let title = entries.require("title", "Give the finding a title.");
    let cwe = entries.number("cwe");
    let typed = ["url", "method", "parameter", "description", "remediation"].map(|name| entries.get(name));
    let Some((id, version)) = record else {
        let [url, method, parameter, description, remediation] = typed;
        let severity = entries.chosen("severity", &Severity::ALL, Severity::name).unwrap_or(Severity::Medium);
        let application = entries.get(applications::NAME);
        let input = EnterFindingInput {
            title,
            severity,
            url,
            method,
            parameter,
            cwe,
            description,
            remediation,
            application,
        };
        return match entries.send(EnterFinding::build(EnterVariables { input })).await {
            Err(error) if error.is("finding_exists") => Err(ApiError::at(
                "title",
                "A finding with this title has been entered for this place already.",
            )),
            entered => Ok(entered?.enter_finding.id),
        };
    };
    let [url, method, parameter, description, remediation] = typed.map(Option::unwrap_or_default);
    let details = FindingDetailsInput {
        title,
        url,
        method,
        parameter,
        cwe: cwe.unwrap_or(0),
        description,
        remediation,
    };

    let change = FindingChangeInput { details: Some(details), ..FindingChangeInput::default() };
    let variables = ChangeVariables { ids: vec![id.clone()], change, if_versions: Some(vec![version]) };
    entries.send(ChangeFindings::build(variables)).await.map_err(|error| error.map_each(out_of_details))?;
    Ok(id)
}

/// The edit form's inputs have the names that entering a finding uses.
fn out_of_details(error: ApiError) -> ApiError {
    match error.field.as_deref().and_then(|field| field.strip_prefix("details.")).map(str::to_owned) {
        Some(field) => error.moved_to(field),
        None => error,
    }
}
