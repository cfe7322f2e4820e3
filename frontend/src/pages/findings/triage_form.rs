//! The form that changes one finding, or all that are selected. It sends only what the user changed.

use cynic::Id;
use leptos::prelude::*;

use crate::{
    api::{
        ApiError,
        findings::{Finding, FindingStatus, Severity},
        triage::{ChangeFindings, ChangeVariables, FindingChangeInput},
    },
    browser,
    ui::{Field, FormValues, Menu, Submission, applications, last_day, members, text},
};

const KEEP: (&str, &str) = ("", "Leave as it is");
const SCANNER_SEVERITY: &str = "scanner";
const NONE: &str = "none";
const UNTIL: &str = "accepted_until";
/// The menus besides the status, each with the choice that clears its field.
const CLEARABLE: [(&str, &str); 3] =
    [("severity", SCANNER_SEVERITY), ("assignee", NONE), (applications::NAME, NONE)];

/// The findings to change, with the versions of them that the user has seen.
pub struct Subjects {
    pub ids: Vec<Id>,
    pub versions: Vec<String>,
    /// How many of them are fixed, and can be given another status.
    pub fixed: usize,
}

impl Subjects {
    /// Asks before a change that takes a finding out of the status Fixed. Returns whether to go on.
    pub async fn confirm(&self, change: &FindingChangeInput) -> bool {
        if self.fixed == 0 || change.status.is_none_or(|status| status == FindingStatus::Fixed) {
            return true;
        }
        let question = format!("Change the status of {}?", text::count(self.fixed as i32, "fixed finding"));
        let consequence =
            "Undo cannot restore that status. The overview still counts the fix, and would count another.";
        browser::ask(&question, consequence, "Change the status").await.is_truthy()
    }

    /// The change is refused if a finding has a version that the user has not seen.
    pub fn with(self, change: FindingChangeInput) -> ChangeVariables {
        ChangeVariables { ids: self.ids, change, if_versions: Some(self.versions) }
    }
}

/// What the form shows of a single finding.
#[derive(Clone)]
struct Shown {
    tags: Vec<String>,
    status: FindingStatus,
    reason: Option<String>,
}

pub fn of_one(finding: &Finding, done: impl Fn() + Send + Sync + 'static) -> AnyView {
    let (id, version) = (finding.id.clone(), finding.version.clone());
    let fixed = usize::from(finding.status == FindingStatus::Fixed && finding.source.is_editable());
    let subjects = move || Subjects { ids: vec![id.clone()], versions: vec![version.clone()], fixed };
    form(Box::new(subjects), Some(finding), Callback::new(move |_| done()))
}

/// `done` gets the new versions, and [`can_undo`].
pub fn form(
    subjects: Box<dyn Fn() -> Subjects + Send>,
    single: Option<&Finding>,
    done: Callback<(ChangeFindings, Option<bool>)>,
) -> AnyView {
    let submission =
        single.map_or_else(|| Submission::adding("selection"), |it| Submission::amending(it.id.inner()));
    let shown =
        single.map(|it| Shown { tags: it.tags.clone(), status: it.status, reason: it.status_reason.clone() });
    let submit = move |event| {
        let entries = FormValues::take(&event);
        let cleared =
            CLEARABLE.into_iter().filter(|(field, word)| entries.get(field).as_deref() == Some(word));
        let cleared = cleared.map(|(field, _)| field).collect();
        let change = read(&entries, shown.as_ref());
        let can_undo = can_undo(&change);
        let is_only_tags =
            change.status.is_none() && CLEARABLE.iter().all(|(field, _)| entries.get(field).is_none());
        let subjects = subjects();
        if subjects.ids.is_empty() {
            entries.refuse::<()>("", "Select some findings first.");
        }
        let work = async move {
            if entries.check().is_ok() && !subjects.confirm(&change).await {
                return Err(ApiError::local("Nothing was changed."));
            }
            let mut variables = subjects.with(change);
            // Tags are added and removed one by one, so they overwrite nothing of a colleague's.
            if is_only_tags {
                variables.if_versions = None;
            }
            entries
                .send(ChangeFindings::clearing(variables, cleared))
                .await
                .map_err(|error| error.map_each(at_tags))
        };
        submission.run(work, move |changed| done.run((changed, can_undo)));
    };
    let decisions = FindingStatus::ALL.map(|status| (status.name(), status.label()));
    let statuses = [KEEP].into_iter().chain(decisions).collect();
    let overrides = Severity::ALL.map(|severity| (severity.name(), severity.label()));
    let severities =
        [KEEP, (SCANNER_SEVERITY, "As the scanner found it")].into_iter().chain(overrides).collect();
    let tags = single.map(|finding| finding.tags.join(", "));
    let tags_label = if tags.is_some() { "Tags" } else { "Add tags" };
    let until = single.and_then(|finding| finding.accepted_until).map(|end| last_day(end).to_string());
    view! {
        <form node_ref=submission.form() class="decision" method="post" aria-label="Triage" novalidate on:submit=submit>
            <div class="fields">
                <Menu name="status" label="New status" options=statuses />
                <Menu name="severity" label="New severity" options=severities />
                {applications::menu("Move to", &[KEEP, (NONE, "No application")], None)}
                {members::menu("assignee", "Assign to", &[KEEP, (NONE, "Nobody")], None, Some(submission))}
                <Field name=UNTIL label="Accept until" placeholder="YYYY-MM-DD" hint="Leave it empty for no end." initial=until submission />
                <Field name="reason" label="Reason" hint="Needed to accept, to close a scan's finding, or to change the severity." submission />
                <Field name="tags" label=tags_label hint="Separated by commas." initial=tags is_list=true submission />
            </div>
            {submission.problem()}
            <div class="actions">{submission.button("Apply")}</div>
        </form>
    }
    .into_any()
}

/// Undo sets the earlier status. That cannot take back a fix: only a scan reopens its finding, and the fix has been counted.
/// `None` if the change sets no status.
pub fn can_undo(change: &FindingChangeInput) -> Option<bool> {
    change.status.map(|status| status != FindingStatus::Fixed)
}

/// One input stands for the tags to add and those to remove.
fn at_tags(error: ApiError) -> ApiError {
    match error.field.as_deref() {
        Some("add_tags" | "remove_tags") => error.moved_to("tags".to_owned()),
        _ => error,
    }
}

fn read(entries: &FormValues, shown: Option<&Shown>) -> FindingChangeInput {
    let mut status = entries.chosen("status", &FindingStatus::ALL, FindingStatus::name);
    let mut reason = entries.get("reason");
    // A new end for an acceptance is sent as accepting again.
    if let Some(accepted) = shown.filter(|it| it.status == FindingStatus::Accepted) {
        status = status.or(entries.is_changed(UNTIL).then_some(FindingStatus::Accepted));
        if status == Some(FindingStatus::Accepted) && entries.get("severity").is_none() {
            reason = reason.or(accepted.reason.clone());
        }
    }
    let is_anything_else_changed = ["severity", "assignee", applications::NAME, "tags", UNTIL]
        .iter()
        .any(|name| entries.is_changed(name));
    if status.is_none() && !is_anything_else_changed {
        // A new reason for a decision is sent as making it again.
        let decided = shown
            .map(|it| it.status)
            .filter(|it| matches!(it, FindingStatus::Accepted | FindingStatus::FalsePositive));
        status = match (&reason, decided) {
            (Some(_), Some(_)) => decided,
            (Some(_), None) => {
                entries.refuse("reason", "Choose the status or the severity that it explains.")
            }
            (None, _) => entries.refuse("", "Choose what to change."),
        };
    }
    let accepted_until = match status {
        Some(FindingStatus::Accepted) if shown.is_some() => entries.changed(UNTIL),
        Some(FindingStatus::Accepted) => Some(entries.get(UNTIL).unwrap_or_default()),
        None if entries.get(UNTIL).is_some() && entries.is_changed(UNTIL) => {
            entries.refuse(UNTIL, "Choose the status Accepted too.")
        }
        _ => None,
    };
    let before = shown.map_or(&[][..], |it| &it.tags);
    let after = entries
        .changed_list("tags", ',')
        .map(|tags| tags.iter().map(|tag| tag.to_lowercase()).collect::<Vec<_>>());
    let without = |tags: &[String], others: &[String]| {
        tags.iter().filter(|tag| !others.contains(tag)).cloned().collect()
    };
    FindingChangeInput {
        status,
        reason,
        accepted_until,
        severity: entries.chosen("severity", &Severity::ALL, Severity::name),
        assignee: entries.get("assignee"),
        application: entries.get(applications::NAME),
        details: None,
        add_tags: after.as_ref().map(|after| without(after, before)),
        remove_tags: after.as_ref().map(|after| without(before, after)),
    }
}
