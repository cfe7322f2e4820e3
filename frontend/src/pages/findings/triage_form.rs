//! The form that changes one finding, or all that are selected.

use cynic::Id;
use leptos::prelude::*;

use crate::api::findings::{Finding, FindingStatus, Severity};
use crate::api::triage::{ChangeFindings, ChangeVariables, FindingChangeInput};
use crate::ui::applications;
use crate::ui::{Field, FormValues, Menu, Submission};

const KEEP: (&str, &str) = ("", "Leave as it is");
const SCANNER_SEVERITY: &str = "scanner";

/// For one finding, `single` is that finding and the form replaces its tags. For several it is `None`, and the form
/// adds tags.
pub fn form(
    ids: Signal<Vec<Id>>,
    single: Option<&Finding>,
    done: impl Fn() + Copy + Send + 'static,
) -> AnyView {
    let tags = single.map(|finding| finding.tags.clone());
    let versions = single.map(|finding| vec![finding.version.clone()]);
    let (tags_name, tags_label) = if tags.is_some() { ("tags", "Tags") } else { ("add_tags", "Add tags") };
    let replaces_tags = tags.is_some();
    let submission = Submission::new();
    let submit = move |event| {
        let entries = FormValues::take(&event);
        let has_value = |field, word: &str| {
            entries.get(field).is_some_and(|typed| typed.trim().eq_ignore_ascii_case(word))
        };
        let cleared = [("severity", SCANNER_SEVERITY), ("assignee", "nobody"), (applications::NAME, "none")]
            .into_iter()
            .filter(|(field, word)| has_value(field, word));
        let cleared: Vec<_> = cleared.map(|(field, _)| field).collect();
        let variables = ChangeVariables {
            ids: ids.get_untracked(),
            change: read(&entries, replaces_tags),
            if_versions: versions.clone(),
        };
        submission.run(ChangeFindings::send(variables, cleared), move |_| done());
    };
    let decisions = FindingStatus::ALL.map(|status| (status.name(), status.label()));
    let statuses = [KEEP].into_iter().chain(decisions).collect();
    let overrides = Severity::ALL.map(|severity| (severity.name(), severity.label()));
    let severities =
        [KEEP, (SCANNER_SEVERITY, "As the scanner found it")].into_iter().chain(overrides).collect();
    view! {
        <form class="decision" method="post" aria-label="Triage" novalidate on:submit=submit>
            <div class="fields">
                <Menu name="status" label="New status" options=statuses />
                <Menu name="severity" label="New severity" options=severities />
                {applications::menu("Move to", &[KEEP, ("none", "No application")], None)}
                <Field name="assignee" label="Assign to" hint="A member's e-mail address, or “nobody”." submission />
                <Field
                    name="accepted_until"
                    label="Accept until"
                    placeholder="YYYY-MM-DD"
                    hint="Leave it empty for no end."
                    submission
                />
                <Field name="reason" label="Reason" hint="Needed to accept, to close a scan's finding, or to change the severity." submission />
                <Field name=tags_name label=tags_label hint="Separated by commas." initial=tags.map(|tags| tags.join(", ")) submission />
            </div>
            {submission.problem()}
            <div class="actions">{submission.button("Apply")}</div>
        </form>
    }
    .into_any()
}

fn read(entries: &FormValues, replaces_tags: bool) -> FindingChangeInput {
    FindingChangeInput {
        status: entries.get("status").as_deref().and_then(FindingStatus::named),
        reason: entries.get("reason"),
        accepted_until: entries.get("accepted_until"),
        severity: entries.get("severity").as_deref().and_then(Severity::named),
        assignee: entries.get("assignee"),
        application: entries.get(applications::NAME),
        details: None,
        tags: replaces_tags.then(|| entries.list("tags", ',')),
        add_tags: entries.get("add_tags").map(|_| entries.list("add_tags", ',')),
    }
}
