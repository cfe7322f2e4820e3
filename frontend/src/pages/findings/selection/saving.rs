//! Saves a change to the selected findings, and undoes it.

use cynic::MutationBuilder;
use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{Selection, counted, triage_form, triage_form::Subjects};
use crate::{
    api::{
        ApiError,
        findings::{FindingRow, FindingStatus},
        send,
        triage::{ChangeFindings, FindingChangeInput},
    },
    paths,
    ui::text,
};

impl Selection {
    pub(super) fn change(self, change: FindingChangeInput, outcome: &'static str) {
        let rows = self.selected();
        if rows.is_empty() {
            return self.status_message.set("Select some findings first.".to_owned());
        }
        let subjects = self.subjects(&rows);
        if subjects.fixed == 0 {
            return self.save(rows, change, outcome);
        }
        spawn_local(async move {
            match subjects.confirm(&change).await {
                _ if self.ids.is_disposed() => {}
                true => self.save(rows, change, outcome),
                false => return_to(&rows),
            }
        });
    }

    /// Clears the selection immediately, so that the user can select more while this change is saved.
    fn save(self, rows: Vec<FindingRow>, change: FindingChangeInput, outcome: &'static str) {
        self.ids.set(Vec::new());
        self.problem.set(None);
        let is_so_already =
            rows.iter().all(|row| Some(row.status) == change.status && row.status_reason.is_none());
        let can_undo = triage_form::can_undo(&change).filter(|_| !is_so_already);
        let earlier = can_undo.map(|_| std::mem::take(&mut *self.undoable.write()));
        *self.saving.write_value() += usize::from(can_undo.is_some());
        let variables = self.subjects(&rows).with(change);
        spawn_local(async move {
            let saved = send(ChangeFindings::build(variables)).await;
            if self.ids.is_disposed() {
                return;
            }
            *self.saving.write_value() -= usize::from(can_undo.is_some());
            match saved {
                Ok(changed) => self.record(rows, changed, can_undo, outcome),
                Err(error) => {
                    self.undoes_when_saved.set_value(false);
                    if let Some(earlier) = earlier.filter(|_| self.undoable.with_untracked(Vec::is_empty)) {
                        self.undoable.set(earlier);
                    }
                    // Selected again, so that trying again reaches these findings and not the one in focus.
                    self.ids.set(rows.iter().map(|row| row.id.clone()).collect());
                    return_to(&rows);
                    self.status_message.set(String::new());
                    self.fail(&rows, error);
                }
            }
            if self.saving.get_value() == 0 && std::mem::take(&mut *self.undoes_when_saved.write_value()) {
                self.undo();
            }
        });
    }

    pub(super) fn record(
        self,
        before: Vec<FindingRow>,
        changed: ChangeFindings,
        can_undo: Option<bool>,
        outcome: &str,
    ) {
        self.status_message.set(format!("{} {outcome}.", counted(before.len())));
        if let Some(can_undo) = can_undo {
            self.own_versions.set_value(Vec::new());
            // Marking a finding fixed again would count a second fix, on another day.
            self.undoable.set(
                before.into_iter().filter(|row| can_undo && row.status != FindingStatus::Fixed).collect(),
            );
        }
        self.own_versions.write_value().extend(changed.change_findings.into_iter().map(|it| it.version));
        self.changed.run(());
    }

    fn fail(self, rows: &[FindingRow], error: ApiError) {
        let why = match rows {
            _ if !error.is("version_conflict") => error.without_field_name(),
            [row] => format!(
                "Someone else has just changed “{}”. Check it, and try again.",
                text::visible(&row.title)
            ),
            _ => "Someone else has just changed one of them. Check them, and try again.".to_owned(),
        };
        self.problem.set(Some(format!("{} not changed. {why}", counted(rows.len()))));
        self.changed.run(());
    }

    /// Gives each finding back its status, reason and end date.
    pub(super) fn undo(self) {
        let mut rows = std::mem::take(&mut *self.undoable.write());

        let were_open = rows.iter().all(|row| row.status == FindingStatus::Open);
        let decision = FindingRow::decision;
        let versions = self.own_versions.get_value();
        self.problem.set(None);
        spawn_local(async move {
            let mut restored = Vec::new();
            let (mut failed, mut failure) = (Vec::new(), None);
            while let Some(earlier) = rows.first().map(decision) {
                let alike: Vec<_> = rows.extract_if(.., |row| decision(row) == earlier).collect();
                let ids = alike.iter().map(|row| row.id.clone()).collect();
                let (status, reason, until) = earlier;
                let accepted_until = (status == FindingStatus::Accepted)
                    .then(|| until.map(|end| end.to_rfc3339()).unwrap_or_default());
                let change =
                    FindingChangeInput { status: Some(status), reason, accepted_until, ..Default::default() };
                match send(ChangeFindings::build(
                    Subjects { ids, versions: versions.clone(), fixed: 0 }.with(change),
                ))
                .await
                {
                    _ if self.ids.is_disposed() => {}
                    Ok(changed) => restored.extend(changed.change_findings.into_iter().map(|it| it.version)),
                    Err(error) => {
                        failed.extend(alike);
                        failure = Some(error);
                    }
                }
            }
            if self.ids.is_disposed() {
                return;
            }
            let count = restored.len();
            self.own_versions.write_value().extend(restored);
            self.status_message.set(match count {
                0 => "Nothing was undone.".to_owned(),
                _ if were_open => format!("{} open again.", counted(count)),
                _ => format!("The status of {} is restored.", counted(count)),
            });
            match failure {
                Some(error) if error.is("version_conflict") => self.fail(&failed, error),
                Some(error) => {
                    self.fail(&failed, error);
                    self.undoable.set(failed);
                }
                None => self.changed.run(()),
            }
        });
    }
}

/// A shortcut moves the focus on at once. This puts it back on a single finding that was not changed after all.
fn return_to(rows: &[FindingRow]) {
    let [row] = rows else { return };
    let link = document()
        .query_selector(&format!(".triage .row-link[href^='{}']", paths::finding(row.id.inner(), None)));
    if let Some(link) = link.ok().flatten().and_then(|link| link.dyn_into::<HtmlElement>().ok()) {
        _ = link.focus();
    }
}
