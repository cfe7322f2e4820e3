//! The form that previews and imports another tool's file.

use cynic::{MutationBuilder, QueryBuilder};
use leptos::prelude::*;
use leptos_meta::Title;

use super::import_list::imports;
use crate::{
    api::{
        ApiError,
        account::PermissionsQuery,
        imports::{ImportChange, ImportChangeKind, ImportFindings, ImportSummary, ImportVariables},
        load, send,
    },
    paths,
    ui::{
        Card, Checkbox, Field, FileField, FormValues, Locked, Notice, PageHeader, SeverityBadge, Submission,
        Tone, applications, query_value, read_file, table, text,
    },
};

#[component]
pub fn ImportPage() -> AnyView {
    let summary = "Import each new file of a tool, and its findings follow it.".into_any();
    view! {
        <Title text="Import findings" />
        <PageHeader heading="Import findings" parent=("Findings", paths::FINDINGS.to_owned()) summary />
        {for_analysts(form)}
    }
    .into_any()
}

pub(super) fn for_analysts(content: fn() -> AnyView) -> AnyView {
    let show = move |PermissionsQuery { me }| match me.role.can_scan() {
        true => content(),
        false => {
            let heading = "Adding findings needs the analyst role";
            view! { <Locked heading explanation="Ask an analyst or an admin." /> }.into_any()
        }
    };
    load(|| PermissionsQuery::build(()), show)
}

fn form() -> AnyView {
    let submission = Submission::running("import");
    let done = RwSignal::new(None);
    let changes = RwSignal::new(0);
    // A preview holds only for the file and the choices that gave it.
    Effect::watch(
        move || submission.edits().get(),
        move |_, _, _| {
            done.maybe_update(|done: &mut Option<ImportSummary>| {
                done.take_if(|it| it.id.is_none()).is_some()
            });
        },
        false,
    );
    let run = move |entries, preview| {
        done.set(None);
        submission.run(import(entries, preview), move |summary| {
            done.set(Some(summary));
            changes.update(|count| *count += 1);
        });
    };
    let chosen = query_value(applications::NAME).get_untracked();
    let hint = "SARIF, a report of ZAP, Burp, Nuclei or GitLab, or DefectDojo's findings. Up to 20 MB.";
    let undone = move || {
        done.set(None);
        changes.update(|count| *count += 1);
    };
    view! {
        <form node_ref=submission.form() class="card form" method="post" novalidate on:submit=move |event| run(FormValues::take(&event), false)>
            <div class="form-section">
                <FileField name="file" label="File" hint submission />
                <div class="fields">
                    {applications::menu("Application", &[("", "By repository or URL")], chosen)}
                    <Field name="repository" label="Repository" placeholder="acme/shop" hint="For results about code, unless they name it." submission />
                </div>
                <Checkbox
                    name="close_missing"
                    label="Close what is missing"
                    explanation="Marks as fixed what this tool reported there before, and no longer does."
                />
            </div>
            <div class="form-footer">
                {submission.problem()}
                <span class="hint">"Importing the same results twice adds nothing."</span>
                {submission.action("Preview", move || run(FormValues::around("file"), true))}
                {submission.button("Import")}
            </div>
        </form>
        <div class="problem" role="status">{move || done.read().as_ref().map(outcome)}</div>
        {move || done.get().map(|summary| listing(summary.changes))}
        {imports(changes, undone)}
    }
    .into_any()
}

async fn import(entries: FormValues, preview: bool) -> Result<ImportSummary, ApiError> {
    let file = read_file("file", 20).await?.ok_or_else(|| ApiError::at("file", "Choose a file."))?;
    let variables = ImportVariables {
        file,
        application: entries.get(applications::NAME),
        repository: entries.get("repository"),
        close_missing: entries.get("close_missing").is_some(),
        preview,
    };
    Ok(send(ImportFindings::build(variables)).await?.import_findings)
}

fn outcome(summary: &ImportSummary) -> AnyView {
    let ImportSummary { id, source, application, added, known, merged, reopened, fixed, skipped, .. } =
        summary;
    let optional = [("Found by another tool too", merged), ("Reopened", reopened), ("Fixed", fixed)];
    let optional: String = optional
        .iter()
        .filter(|(_, count)| **count > 0)
        .map(|(label, count)| format!("{label}: {count}. "))
        .collect();
    let sentence = format!(
        "{} {} from {}. Already known: {known}. {optional}Skipped entries: {skipped}. ",
        text::count(*added, "finding"),
        if id.is_some() { "added" } else { "to add" },
        source.label()
    );
    if id.is_none() {
        return view! { <Notice tone=Tone::Info heading="Preview: nothing has changed">{sentence}</Notice> }
            .into_any();
    }
    let href = paths::with_query(
        paths::FINDINGS,
        &[
            ("source", Some(source.label())),
            (applications::NAME, application.as_ref().map(|it| it.id.inner())),
        ],
    );
    view! { <Notice tone=Tone::Good heading="Imported">{sentence}<a href=href>"See them"</a></Notice> }
        .into_any()
}

fn listing(changes: Vec<ImportChange>) -> AnyView {
    let row = |ImportChange { kind, title, severity, url }| {
        let kind = match kind {
            ImportChangeKind::Added => "New",
            ImportChangeKind::Merged => "Second source",
            ImportChangeKind::Reopened => "Reopened",
            ImportChangeKind::Fixed => "Fixed",
        };
        view! {
            <tr>
                <td><SeverityBadge severity /></td>
                <td class="lead"><strong>{text::visible(&title)}</strong><code class="detail">{text::visible(&url)}</code></td>
                <td>{kind}</td>
            </tr>
        }
        .into_any()
    };
    let rows: Vec<_> = changes.into_iter().map(row).collect();
    let card = |rows| view! { <Card heading="The most severe changes" flush=true>{table(&["Severity", "Finding", "Change"], rows)}</Card> };
    (!rows.is_empty()).then(|| card(rows)).into_any()
}
