//! The journal of writes. Each write is stored before it is sent, with the data needed to undo it after a crash.

mod cleanup;
mod identify;
mod objects;
mod outcome;
mod records;
mod restore;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    sync::{Arc, Mutex},
};

pub(crate) use cleanup::{CleanupScope, clean_up};
pub(crate) use identify::{ObjectLocation, listed_ids};
pub(crate) use objects::locate;
pub(crate) use restore::read_stored_document;
use serde::{Deserialize, Serialize};
use url::Url;

use super::policy::Withheld;
use crate::{
    locked,
    model::{
        Intent, JournalEntry, JournalRecord, JournalStore, Plan, Request, Response, Secrets, Undo,
        UntestedCause, WriteClass, WriteKind, WriteState, find_marker, json::Members, record_marker, text,
    },
};

/// The most submissions of one kind that may be left undeleted. Each leaves a record and may also send an e-mail.
const MAX_UNDELETED: usize = 100;

/// One for each scan, shared by all of its users.
pub(crate) struct Journal {
    store: Option<Arc<dyn JournalStore>>,
    secrets: Arc<Mutex<Secrets>>,
    state: Mutex<State>,
    /// Saves are made one at a time, so that an older version of an entry cannot overtake a newer one.
    saving: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// In the order of their ids.
    writes: Vec<Write>,
    unsaved: BTreeSet<u32>,
    /// For each kind of write, how many may have been accepted and have not been undone.
    undeleted: HashMap<String, usize>,
    /// For each collection's path, the ids that it had before the scan wrote to it.
    existing_ids: HashMap<String, HashSet<String>>,
    /// For each kind of write, the plain words that were submitted. Pages keep showing them in the stored records.
    sent_words: HashMap<String, BTreeSet<String>>,
}

#[derive(Clone)]
pub(crate) struct Write {
    pub entry: JournalEntry,
    pub kind: String,
    /// `None` once there is nothing more to try.
    pub task: Option<UndoTask>,
}

/// What the cleanup needs to undo one write. It is stored with the entry.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct UndoTask {
    /// Who wrote it: 0 for the scan's first user.
    pub user: usize,
    /// The request's full URL. The journal entry has only a masked, shortened copy.
    pub url: Url,
    pub undo: Arc<Undo>,
    /// What the response said about the new object.
    pub members: Members,
    /// The id that is known to be new, for an object that cannot be recognised by its marker.
    pub new_id: Option<String>,
    /// The response's `Location` header, resolved to a URL.
    pub location: Option<Url>,
    /// Where the object was read and recognised.
    pub object: Option<ObjectLocation>,
    /// The response was an error or never came, so the write may have had no effect.
    pub is_doubtful: bool,
    /// The response rejected the write. Some forms save first and validate afterwards, so the cleanup still looks for
    /// a record.
    pub was_refused: bool,
    /// Later requests refer to the object, so it is kept until the scan ends.
    pub is_needed: bool,
    /// A cleanup during the scan has already failed to undo this write. The final cleanup tries again.
    #[serde(skip)]
    pub was_tried: bool,
    /// The entry's note says what a cleanup found.
    pub has_cleanup_note: bool,
}

impl Write {
    fn counts_against_limit(&self) -> bool {
        self.entry.kind == WriteKind::Create
            && matches!(self.entry.state, WriteState::Pending | WriteState::Remains)
    }

    /// Records the write's final state, and drops its cleanup task.
    pub fn settle(&mut self, state: WriteState, note: Option<&str>) {
        self.entry.state = state;
        self.entry.note = note.map(String::from);
        self.task = None;
    }

    /// Identifies the write in a message to the user.
    pub fn phrase(&self) -> String {
        format!("{} {} (write {} in the journal)", self.entry.method, self.entry.url, self.entry.id)
    }
}

impl Journal {
    pub fn new(plan: &Plan, secrets: Arc<Mutex<Secrets>>) -> Self {
        let mut state = State::default();
        for JournalRecord { entry, undo } in &plan.earlier_writes {
            let stored: Option<(String, UndoTask)> =
                undo.as_deref().and_then(|json| serde_json::from_str(json).ok());
            let (kind, task) = stored.unzip();
            let write = Write { entry: entry.clone(), kind: kind.unwrap_or_default(), task };
            *state.undeleted.entry(write.kind.clone()).or_default() +=
                usize::from(write.counts_against_limit());
            state.writes.push(write);
        }
        state.writes.sort_by_key(|write| write.entry.id);
        Self {
            store: plan.journal_store.clone(),
            secrets,
            state: Mutex::new(state),
            saving: Default::default(),
        }
    }

    /// Records a write that is about to be sent. Call [`Self::save`] before sending it.
    pub fn begin(&self, request: &Request, intent: Intent, user: usize) -> Result<u32, Withheld> {
        let kind = match (intent.class, &intent.undo) {
            (WriteClass::Action | WriteClass::SignOut, _) => WriteKind::Action,
            (_, Some(undo)) if undo.restores() => WriteKind::Edit,
            (WriteClass::Edit, Some(undo)) if matches!(**undo, Undo::Form(_)) => WriteKind::Create,
            (WriteClass::Edit | WriteClass::OwnObject, _) => WriteKind::Edit,
            (WriteClass::Create | WriteClass::Read, _) => WriteKind::Create,
        };
        let sent = format!("{} {}", request.body_text(), request.url.query().unwrap_or_default());
        let entry = JournalEntry {
            id: 0,
            method: request.method.to_string(),
            url: self.shown(&request.url),
            kind,
            state: if intent.class == WriteClass::OwnObject {
                WriteState::OwnObject
            } else {
                WriteState::Pending
            },
            status: None,
            marker: record_marker(&sent).map(String::from),
            object_url: None,
            note: None,
        };
        let can_be_undone = |undo: &Arc<Undo>| match kind {
            WriteKind::Create => true,
            WriteKind::Edit => undo.restores(),
            WriteKind::Action => false,
        };
        let task = intent.undo.filter(can_be_undone).map(|undo| UndoTask {
            user,
            url: request.url.clone(),
            undo,
            members: Vec::new(),
            new_id: None,
            location: None,
            object: None,
            is_doubtful: true,
            was_refused: false,
            is_needed: false,
            was_tried: false,
            has_cleanup_note: false,
        });
        let sent_words = if kind == WriteKind::Create { plain_words(request) } else { Vec::new() };
        let mut state = locked(&self.state);
        if state.undeleted.get(&intent.kind).is_some_and(|count| *count >= MAX_UNDELETED) {
            return Err(Withheld::because(format!(
                "It accepted {MAX_UNDELETED} submissions that the scan cannot remove, so no more were sent."
            ))
            .counted_as(UntestedCause::Limit));
        }
        state.sent_words.entry(intent.kind.clone()).or_default().extend(sent_words);
        Ok(state.push(Write { entry, kind: intent.kind, task }))
    }

    /// The plain words submitted so far by writes of this kind, separated by spaces.
    pub fn sent_words(&self, kind: &str) -> String {
        let state = locked(&self.state);
        state.sent_words.get(kind).into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// Records a link that was classified as a read but turned out to change something.
    pub fn note_unexpected(&self, url: &Url, status: u16, state: WriteState, note: &str) {
        self.record_read(self.entry_of_read(url, status, state, note));
    }

    /// Records a search that turned out to store a record containing `marker`.
    pub fn note_stored_read(&self, response: &Response, marker: &str, note: &str) {
        self.record_read(JournalEntry {
            method: response.request.method.to_string(),
            kind: WriteKind::Create,
            marker: Some(marker.into()),
            ..self.entry_of_read(response.url(), response.status.as_u16(), WriteState::Remains, note)
        });
    }

    fn entry_of_read(&self, url: &Url, status: u16, state: WriteState, note: &str) -> JournalEntry {
        JournalEntry {
            id: 0,
            method: "GET".into(),
            url: self.shown(url),
            kind: WriteKind::Action,
            state,
            status: Some(status),
            marker: None,
            object_url: None,
            note: Some(self.safe(note)),
        }
    }

    fn record_read(&self, entry: JournalEntry) {
        locked(&self.state).push(Write { entry, kind: String::new(), task: None });
    }

    pub fn update(&self, id: u32, change: impl FnOnce(&mut Write)) {
        let state = &mut *locked(&self.state);
        let Ok(index) = state.writes.binary_search_by_key(&id, |write| write.entry.id) else { return };
        let write = &mut state.writes[index];
        let undeleted = state.undeleted.entry(write.kind.clone()).or_default();
        *undeleted -= usize::from(write.counts_against_limit());
        change(write);
        *undeleted += usize::from(write.counts_against_limit());
        state.unsaved.insert(id);
    }

    /// Replaces the way to undo the open writes of a kind, once more is known about it.
    pub fn set_undo(&self, kind: &str, undo: &Arc<Undo>) {
        for open in self.open(|write, _| write.kind == kind) {
            self.update(open.entry.id, |write| {
                write.entry.kind = if undo.restores() { WriteKind::Edit } else { WriteKind::Create };
                write.task.iter_mut().for_each(|task| task.undo = undo.clone());
            });
        }
    }

    /// Keeps the objects that API operations have created so far until the end of the scan.
    pub fn keep_objects(&self) {
        for open in self.open(|_, task| !task.is_needed && matches!(*task.undo, Undo::Delete(_))) {
            self.update(open.entry.id, |write| write.task.iter_mut().for_each(|task| task.is_needed = true));
        }
    }

    pub fn get(&self, id: u32) -> Option<Write> {
        let writes = &locked(&self.state).writes;
        writes.binary_search_by_key(&id, |write| write.entry.id).ok().map(|index| writes[index].clone())
    }

    /// The writes that are still to be undone, the newest first.
    pub fn open(&self, is_wanted: impl Fn(&Write, &UndoTask) -> bool) -> Vec<Write> {
        let writes = &locked(&self.state).writes;
        writes
            .iter()
            .rev()
            .filter(|write| write.task.as_ref().is_some_and(|task| is_wanted(write, task)))
            .cloned()
            .collect()
    }

    /// The latest write that the application did not refuse.
    pub fn last_accepted(&self) -> Option<Write> {
        locked(&self.state).writes.iter().rfind(|write| write.entry.state != WriteState::Refused).cloned()
    }

    pub fn entries(&self) -> Vec<JournalEntry> {
        locked(&self.state).writes.iter().map(|write| write.entry.clone()).collect()
    }

    /// Stores the entries that have changed. The error is a clause for use in a longer message.
    pub async fn save(&self) -> Result<(), String> {
        let Some(store) = &self.store else { return Ok(()) };
        let _one_at_a_time = self.saving.lock().await;
        let ids = locked(&self.state).unsaved.clone();
        let record = |write: Write| JournalRecord {
            undo: write.task.as_ref().and_then(|task| serde_json::to_string(&(&write.kind, task)).ok()),
            entry: write.entry,
        };
        let records: Vec<_> = ids.iter().filter_map(|id| self.get(*id)).map(record).collect();
        if records.is_empty() {
            return Ok(());
        }
        store.save(&records).await?;
        // Entries are marked as saved only after the store returns, because this future may be cancelled, and only if
        // they were not updated in the meantime.
        let saved =
            records.into_iter().filter(|saved| self.get(saved.entry.id).map(record).as_ref() == Some(saved));
        let saved: Vec<_> = saved.map(|saved| saved.entry.id).collect();
        locked(&self.state).unsaved.retain(|id| !saved.contains(id));
        Ok(())
    }

    fn shown(&self, url: &Url) -> String {
        self.safe(url.as_str())
    }

    /// Makes text safe for a journal entry: short, on one line and without secrets.
    pub fn safe(&self, text: &str) -> String {
        text::line(&locked(&self.secrets).shown_unless_word(text), 600)
    }
}

/// The words in a request's values, without numbers and markers.
fn plain_words(request: &Request) -> Vec<String> {
    let values = request.parsed_body().values();
    let words = values.iter().flat_map(|(_, value)| value.split(|c: char| !c.is_alphanumeric()));
    words
        .filter(|word| word.chars().all(char::is_alphabetic) && find_marker(word).is_none())
        .map(String::from)
        .collect()
}

impl State {
    fn push(&mut self, mut write: Write) -> u32 {
        let id = self.writes.last().map_or(1, |last| last.entry.id + 1);
        write.entry.id = id;
        *self.undeleted.entry(write.kind.clone()).or_default() += usize::from(write.counts_against_limit());
        self.writes.push(write);
        self.unsaved.insert(id);
        id
    }
}
