//! What a scan may write, and its journal of what it did.

use async_graphql::{Enum, SimpleObject};

/// What a scan may write. Actions, such as deleting or paying, need `allowDestructive` instead.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::Writes")]
pub enum Writes {
    /// Only reads are sent, searches included.
    None,
    /// Also creates records, and changes or deletes those that it created.
    Create,
    /// Also edits existing records and settings, and puts each value back.
    Edit,
}

/// What a write was meant to do.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::WriteKind")]
pub enum WriteKind {
    /// Add a record.
    Create,
    /// Change a record or a setting.
    Edit,
    /// Something that cannot be undone, such as deleting or paying.
    Action,
}

/// What became of a write.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::WriteState")]
pub enum WriteState {
    /// It was about to be sent, and no response was recorded. It may have taken effect.
    Pending,
    /// The application refused it.
    Refused,
    /// It was accepted, and what it created was not removed.
    Remains,
    /// What it created was deleted again, and a read showed it to be gone.
    Removed,
    /// What it changed was put back, and a read showed the earlier values.
    Restored,
    /// It changed something that existed, and that was not put back.
    Changed,
    /// It went to an object that the scan had created, whose own entry says whether that remains.
    OwnObject,
}

/// One request that may have changed the target.
#[derive(SimpleObject)]
pub struct JournalEntry {
    /// Its place among the scan's writes, counted from 1.
    id: u32,
    /// The request's method.
    method: String,
    /// The request's URL, with secrets masked.
    url: String,
    /// What it was meant to do.
    kind: WriteKind,
    /// What became of it.
    state: WriteState,
    /// The status of the response, if one came.
    status: Option<u16>,
    /// A random word that was sent with it. Search the application for it to find the record.
    marker: Option<String>,
    /// Where the record can be seen, if that is known.
    object_url: Option<String>,
    /// Why it remains, or what it changed.
    note: Option<String>,
}

impl From<parapet_scanner::JournalEntry> for JournalEntry {
    fn from(entry: parapet_scanner::JournalEntry) -> Self {
        Self {
            id: entry.id,
            method: entry.method,
            url: entry.url,
            kind: entry.kind.into(),
            state: entry.state.into(),
            status: entry.status,
            marker: entry.marker,
            object_url: entry.object_url,
            note: entry.note,
        }
    }
}

/// The totals of a scan's journal.
#[derive(SimpleObject)]
pub struct JournalSummary {
    /// Writes that were sent.
    sent: u32,
    /// Those that the application refused.
    refused: u32,
    /// Records that were created and deleted again.
    removed: u32,
    /// Records that remain or may remain.
    remaining: u32,
    /// Edits that were put back.
    restored: u32,
    /// Edits and actions that were not, or may not have been, put back.
    changed: u32,
    /// The totals in words.
    sentence: String,
}

impl From<parapet_scanner::JournalSummary> for JournalSummary {
    fn from(summary: parapet_scanner::JournalSummary) -> Self {
        Self {
            sent: summary.sent,
            refused: summary.refused,
            removed: summary.removed,
            remaining: summary.remaining,
            restored: summary.restored,
            changed: summary.changed,
            sentence: summary.sentence(),
        }
    }
}

/// How many links, forms and operations were not used, by the setting that would test them.
#[derive(SimpleObject)]
pub struct LeftAlone {
    /// They create records: `writes: CREATE` tests them.
    create: u32,
    /// They change existing records or settings: `writes: EDIT` tests them.
    edit: u32,
    /// They are actions, such as deleting or paying: `allowDestructive` tests them.
    destructive: u32,
    /// The counts in words. Null when nothing was left alone.
    sentence: Option<String>,
}

impl From<parapet_scanner::LeftAlone> for LeftAlone {
    fn from(counts: parapet_scanner::LeftAlone) -> Self {
        Self {
            create: counts.create,
            edit: counts.edit,
            destructive: counts.destructive,
            sentence: counts.sentence(),
        }
    }
}
