//! The findings that are ticked in the list, and what can be done with them.
//!
//! `assets/triage.js` binds the keyboard shortcut of each button that has a `data-key`.

mod saving;

use cynic::Id;
use leptos::prelude::*;

use super::{ticks, triage_form, triage_form::Subjects};
use crate::{
    api::{
        findings::{FindingRow, FindingStatus},
        reload_with,
        triage::FindingChangeInput,
    },
    browser,
    ui::{Notice, Tone, text},
};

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
    ("u", "Undo the last change of status"),
    ("m", "Assign to me"),
    ("/", "Search"),
];

#[derive(Clone, Copy)]
pub struct Selection {
    pub ids: RwSignal<Vec<Id>>,
    rows: Memo<Vec<FindingRow>>,
    changed: Callback<()>,
    /// The findings whose status the last change set, as they were before it.
    undoable: RwSignal<Vec<FindingRow>>,
    /// How many changes of status are being saved.
    saving: StoredValue<usize>,
    /// Whether the user has asked to undo a change that is still being saved.
    undoes_when_saved: StoredValue<bool>,
    /// The versions that the user's last change of status and later changes made, which the rows may not show yet.
    own_versions: StoredValue<Vec<String>>,
    /// How many findings a refresh has taken out of the selection.
    unticked: Memo<usize>,
    /// A status message that describes the last change.
    status_message: RwSignal<String>,
    problem: RwSignal<Option<String>>,
}

impl Selection {
    pub fn new(rows: Memo<Vec<FindingRow>>, changed: Callback<()>) -> Self {
        let ids = RwSignal::<Vec<Id>>::default();
        let own_versions = StoredValue::default();
        Self {
            ids,
            rows,
            changed,
            undoable: RwSignal::default(),
            saving: StoredValue::default(),
            undoes_when_saved: StoredValue::default(),
            own_versions,
            unticked: ticks::untick_outdated(ids, rows, own_versions),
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
            let act = move || self.undo();
            let explain = move |_| match self.saving.get_value() {
                0 => self
                    .status_message
                    .set("There is nothing to undo. Only the last change of status can be.".to_owned()),
                _ => self.undoes_when_saved.set_value(true),
            };
            match self.undoable.with(Vec::is_empty) {
                true => view! { <span hidden data-key="u" on:click=explain></span> }.into_any(),
                false => button("u", "Undo".into_any(), Box::new(act)),
            }
        };
        let mine = move || FindingChangeInput { assignee: Some(me.clone()), ..Default::default() };
        let all = move || if self.has_all() { "Select none" } else { "Select all" };
        let buttons = [
            button("*", all.into_any(), Box::new(move || self.toggle_all())),
            button(
                "f",
                "False positive".into_any(),
                Box::new(move || self.change(dismiss(), "marked false positive")),
            ),
            button("o", "Reopen".into_any(), Box::new(move || self.change(reopen(), "set to open"))),
            button("m", "Assign to me".into_any(), Box::new(move || self.change(mine(), "assigned to you"))),
        ];
        let keys = KEYS.map(|(key, meaning)| {
            view! { <div><dt><kbd>{key}</kbd></dt><dd>{meaning}</dd></div> }.into_any()
        });
        let explain_focus = move |_| {
            self.status_message
                .set("Nothing was changed: the finding in focus has just left the list.".to_owned())
        };
        let notice = |message: String| view! { <Notice tone=Tone::Danger>{message}</Notice> };
        view! {
            <div class="toolbar">
                {buttons}
                {undo}
                <span hidden data-focus-moved on:click=explain_focus></span>
                <span class="hint news" role="status">{move || self.status_message.get()}</span>
                <details class="keys"><summary>"Keys " <kbd>"?"</kbd></summary><dl>{keys}</dl></details>
                <div class="problem" role="alert">{move || self.problem.get().map(notice)}</div>
            </div>
        }
        .into_any()
    }

    /// The form for every other change, while anything is selected. It outlasts a refresh that empties the selection,
    /// so that what is being typed is neither lost nor taken for shortcuts.
    pub fn form(self) -> AnyView {
        let any = Memo::new(move |_| !self.ids.read().is_empty() || self.unticked.get() > 0);
        let sent = StoredValue::new(Vec::new());
        let subjects = move || {
            sent.set_value(self.selected());
            self.subjects(&sent.read_value())
        };
        let done = Callback::new(move |(changed, can_undo)| {
            self.ids.set(Vec::new());
            self.problem.set(None);
            self.record(sent.get_value(), changed, can_undo, "changed");
        });
        let card = move || {
            reload_with(self.changed);
            let count = move || format!("{} selected", counted(self.ids.read().len()));
            let hint = move || match self.unticked.get() {
                0 => "Change the selection".to_owned(),
                unticked => format!("{} changed meanwhile and left the selection.", counted(unticked)),
            };
            view! {
                <details class="card" data-outdated=move || { self.unticked.get() > 0 }>
                    <summary><strong>{count}</strong>" "<span class="hint" aria-live="polite">{hint}</span></summary>
                    <div class="card-body">{triage_form::form(Box::new(subjects), None, done)}</div>
                </details>
            }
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

    fn selected(self) -> Vec<FindingRow> {
        let ids = self.ids.read_untracked();
        self.rows.get_untracked().into_iter().filter(|row| ids.contains(&row.id)).collect()
    }

    fn subjects(self, rows: &[FindingRow]) -> Subjects {
        let versions = rows.iter().map(|row| row.version.clone()).chain(self.own_versions.get_value());
        let fixed =
            rows.iter().filter(|row| row.status == FindingStatus::Fixed && row.source.is_editable()).count();
        Subjects { ids: rows.iter().map(|row| row.id.clone()).collect(), versions: versions.collect(), fixed }
    }
}

fn counted(findings: usize) -> String {
    text::count(findings as i32, "finding")
}
