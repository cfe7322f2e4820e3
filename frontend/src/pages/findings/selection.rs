//! The findings that are ticked in the list, and what can be done with them.
//!
//! `assets/triage.js` binds the keyboard shortcut of each button that has a `data-key`.

use cynic::Id;
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::triage_form;
use crate::api::findings::{FindingRow, FindingStatus};
use crate::api::triage::{ChangeFindings, ChangeVariables, FindingChangeInput};
use crate::browser;
use crate::ui::{Card, Notice, Tone, text};

const KEYS: [(&str, &str); 12] = [
    ("j", "Next finding"),
    ("k", "Previous finding"),
    ("Enter", "Open it"),
    ("Esc", "Back to the list"),
    ("x", "Select it"),
    ("*", "Select all on this page"),
    ("a", "Accept, with a reason"),
    ("f", "False positive"),
    ("o", "Reopen"),
    ("u", "Undo the last false positives"),
    ("m", "Assign to me"),
    ("/", "Search"),
];

#[derive(Clone, Copy)]
pub struct Selection {
    pub ids: RwSignal<Vec<Id>>,
    rows: Memo<Vec<FindingRow>>,
    changed: Callback<()>,
    /// The open findings that the last change marked as false positives, kept for Undo.
    dismissed: RwSignal<Vec<Id>>,
    /// A status message that describes the last change.
    status_message: RwSignal<String>,
    problem: RwSignal<Option<String>>,
}

impl Selection {
    pub fn new(rows: Memo<Vec<FindingRow>>, changed: Callback<()>) -> Self {
        Self {
            ids: RwSignal::default(),
            rows,
            changed,
            dismissed: RwSignal::default(),
            status_message: RwSignal::default(),
            problem: RwSignal::default(),
        }
    }

    /// `me` is the user's e-mail address.
    pub fn toolbar(self, me: String) -> AnyView {
        let interactive = browser::interactive();
        let button = move |key: &'static str, label: AnyView, act: Box<dyn Fn() + Send>| {
            view! {
                <button class="button small" type="button" data-key=key aria-keyshortcuts=key disabled=move || !interactive.get() on:click=move |_| act()>
                    {label}
                </button>
            }
            .into_any()
        };
        let set = |status| move || FindingChangeInput { status: Some(status), ..Default::default() };
        let dismiss = set(FindingStatus::FalsePositive);
        let reopen = set(FindingStatus::Open);
        let undo = move || {
            let act = move || self.change(self.dismissed, reopen(), "open again");
            self.dismissed.with(|ids| !ids.is_empty()).then(|| button("u", "Undo".into_any(), Box::new(act)))
        };
        let mine = move || FindingChangeInput { assignee: Some(me.clone()), ..Default::default() };
        let all = move || if self.has_all() { "Select none" } else { "Select all" };
        let buttons = [
            button("*", all.into_any(), Box::new(move || self.toggle_all())),
            button(
                "f",
                "False positive".into_any(),
                Box::new(move || self.change(self.ids, dismiss(), "marked false positive")),
            ),
            button(
                "o",
                "Reopen".into_any(),
                Box::new(move || self.change(self.ids, reopen(), "set to open")),
            ),
            button(
                "m",
                "Assign to me".into_any(),
                Box::new(move || self.change(self.ids, mine(), "assigned to you")),
            ),
        ];
        let keys = KEYS.map(|(key, meaning)| {
            view! { <div><dt><kbd>{key}</kbd></dt><dd>{meaning}</dd></div> }.into_any()
        });
        let notice = |message: String| view! { <Notice tone=Tone::Danger>{message}</Notice> };
        view! {
            <div class="toolbar">
                {buttons}
                {undo}
                <span class="hint news" role="status">{move || self.status_message.get()}</span>
                <details class="keys"><summary>"Keys " <kbd>"?"</kbd></summary><dl>{keys}</dl></details>
                <div class="problem" role="alert">{move || self.problem.get().map(notice)}</div>
            </div>
        }
        .into_any()
    }

    /// The form for every other change, while anything is selected.
    pub fn form(self) -> AnyView {
        let any = Memo::new(move |_| !self.ids.read().is_empty());
        let done = move || {
            self.status_message.set(format!("{} changed.", counted(self.ids.get_untracked().len())));
            self.ids.set(Vec::new());
            self.dismissed.set(Vec::new());
            self.changed.run(());
        };
        let card = move || {
            let count = move || format!("{} selected", counted(self.ids.read().len()));
            view! { <Card heading="Change the selection" aside=count.into_any()>{triage_form::form(self.ids.into(), None, done)}</Card> }
        };
        (move || any.get().then(card)).into_any()
    }

    fn has_all(self) -> bool {
        let ids = self.ids.read();
        !ids.is_empty() && self.rows.read().iter().all(|row| ids.contains(&row.id))
    }

    fn toggle_all(self) {
        let wanted = self.rows.get_untracked().into_iter().map(|row| row.id);
        self.ids.set(if untrack(|| self.has_all()) { Vec::new() } else { wanted.collect() });
    }

    /// Clears the selection immediately, so that the user can select more while this change is saved.
    fn change(self, which: RwSignal<Vec<Id>>, change: FindingChangeInput, outcome: &'static str) {
        let ids = std::mem::take(&mut *which.write());
        if ids.is_empty() {
            return self.status_message.set("Select some findings first.".to_owned());
        }
        let which = counted(ids.len());
        let is_dismissal = change.status == Some(FindingStatus::FalsePositive);
        let rows = self.rows.get_untracked().into_iter();
        let dismissed =
            rows.filter(|row| is_dismissal && row.status == FindingStatus::Open && ids.contains(&row.id));
        let dismissed = dismissed.map(|row| row.id).collect();
        self.dismissed.set(Vec::new());
        self.problem.set(None);
        spawn_local(async move {
            match ChangeFindings::send(ChangeVariables { ids, change, if_versions: None }, Vec::new()).await {
                _ if self.ids.is_disposed() => {}
                Ok(_) => {
                    self.dismissed.set(dismissed);
                    self.status_message.set(format!("{which} {outcome}."));
                    self.changed.run(());
                }
                Err(error) => self.problem.set(Some(format!("{which} not changed. {}", error.message))),
            }
        });
    }
}

fn counted(findings: usize) -> String {
    text::count(findings as i32, "finding")
}
