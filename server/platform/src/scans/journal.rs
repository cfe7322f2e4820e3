//! A scan's journal of writes: storing it, and reading it.

use std::{collections::HashMap, hash::Hash};

use parapet_entity::{
    Json,
    journal_entry::{ActiveModel, Column, Entity, Model},
};
use parapet_reports::journal::OUTSTANDING;
use parapet_scanner::{
    JournalEntry, JournalRecord, JournalSummary, WriteKind, WriteState, mask_tokens, text,
};
use sea_orm::{
    ActiveValue::{NotSet, Set},
    ColumnTrait, ConnectionTrait, EntityTrait, Iterable, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    Select,
    sea_query::OnConflict,
};
use uuid::Uuid;

use super::log::ScanTransaction;
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    input,
    page::union,
    scan_records::{Summary, visible_ids},
};

/// Keeps a statement under either database's limit on parameters.
const BATCH_SIZE: usize = 500;
/// These two limits bound the stored text, which can come from a target or an uploaded report.
const MAX_TEXT_BYTES: usize = 2100;
const MAX_WORD_BYTES: usize = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct JournalFilter {
    pub state: Option<WriteState>,
    /// `true` selects the writes that left something behind on the target, or may have. `false` selects the rest.
    pub outstanding: Option<bool>,
}

/// Returns a page of a scan's journal, in the order in which the writes were sent.
pub async fn journal(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    filter: JournalFilter,
    page: &PageRequest,
) -> Result<Page<JournalEntry>> {
    actor.require(Action::ReadScans)?;
    let id = input::id("scan", id)?;
    journals(platform, actor, &[id], filter, page).await?.remove(&id).ok_or(Error::NotFound("scan"))
}

/// The same page of the journal of each of these scans, in a fixed number of queries.
pub async fn journals(
    platform: &Platform,
    actor: &Actor,
    scan_ids: &[Uuid],
    filter: JournalFilter,
    page: &PageRequest,
) -> Result<HashMap<Uuid, Page<JournalEntry>>> {
    actor.require(Action::ReadScans)?;
    let window = page.window::<i64>()?;
    let own = visible_ids(platform, actor, scan_ids).await?;
    let chosen = Entity::find()
        .apply_if(filter.state, |query, state| query.filter(Column::State.eq(state.as_str())))
        .apply_if(filter.outstanding, |query, wanted| match wanted {
            true => query.filter(Column::State.is_in(OUTSTANDING)),
            false => query.filter(Column::State.is_not_in(OUTSTANDING)),
        });
    window
        .count_each(
            platform.db.read(),
            chosen.clone().filter(Column::ScanId.is_in(own.clone())),
            Column::ScanId,
        )
        .await?;
    let parts = own.iter().map(|scan| {
        chosen
            .clone()
            .filter(Column::ScanId.eq(*scan))
            .select_only()
            .column(Column::Id)
            .apply_if(window.after, |query, number| query.filter(Column::Number.gt(number)))
            .order_by_asc(Column::Number)
            .limit(window.rows())
    });
    let Some(ids) = union(parts) else { return Ok(HashMap::new()) };
    let rows = Entity::find().filter(Column::Id.in_subquery(ids)).order_by_asc(Column::Number);
    let rows = rows.all(platform.db.read()).await?;
    window.pages(&own, rows, |row| row.scan_id, |row| Ok((row.number, view(row)?)))
}

pub(crate) async fn whole_journal(platform: &Platform, scan_id: Uuid) -> Result<Vec<JournalEntry>> {
    let rows = of_scan(scan_id).order_by_asc(Column::Number).all(platform.db.read()).await?;
    rows.into_iter().map(view).collect()
}

/// Returns the journal with the decrypted instructions for undoing each write. Only the scanner may see these.
pub(crate) async fn journal_records(platform: &Platform, scan_id: Uuid) -> Result<Vec<JournalRecord>> {
    let rows = of_scan(scan_id).order_by_asc(Column::Number).all(platform.db.read()).await?;
    let record = |row: Model| {
        let owner = undo_associated_data(scan_id, row.number);
        let decrypted = row.sealed_undo.as_deref().map(|sealed| platform.vault.decrypt_json(&owner, sealed));
        // Continue without it: the other writes can still be undone, and this one keeps its current state.
        let undo = decrypted.transpose().unwrap_or_else(|why| {
            tracing::warn!(%scan_id, entry = row.number, %why, "a write cannot be undone");
            None
        });
        Ok(JournalRecord { entry: view(row)?, undo })
    };
    rows.into_iter().map(record).collect()
}

/// Whether the journal has a write that the scanner can still try to undo.
pub(crate) async fn needs_cleanup(db: &impl ConnectionTrait, scan_id: Uuid) -> Result<bool> {
    let undoable = of_scan(scan_id).filter(Column::SealedUndo.is_not_null()).select_only().column(Column::Id);
    Ok(undoable.into_tuple::<i64>().one(db).await?.is_some())
}

/// Adds these records, replacing any stored record with the same id, and updates the scan's totals. The ids in
/// `records` must be distinct.
pub(crate) async fn store_journal(
    platform: &Platform,
    entry: &mut ScanTransaction<'_>,
    records: &[JournalRecord],
) -> Result<JournalSummary> {
    let scan_id = entry.row.id;
    let replaced = Column::iter().filter(|it| !matches!(it, Column::Id | Column::ScanId | Column::Number));
    let replace = OnConflict::columns([Column::ScanId, Column::Number]).update_columns(replaced).to_owned();
    for batch in records.chunks(BATCH_SIZE) {
        let rows = batch.iter().map(|record| row(platform, scan_id, record)).collect::<Result<Vec<_>>>()?;
        Entity::insert_many(rows).on_conflict(replace.clone()).exec_without_returning(&entry.txn).await?;
    }
    let totals = totals(&entry.txn, scan_id).await?;
    let summary = Summary { journal_summary: Some(totals), ..entry.row.summary.0.clone() };
    entry.row.summary = Json(summary);
    Ok(totals)
}

/// The associated data for encrypting a write's undo instructions. It binds them to the scan and the entry number, so
/// that they cannot be decrypted for another write.
pub(crate) fn undo_associated_data(scan_id: Uuid, number: i64) -> Vec<u8> {
    [&scan_id.as_bytes()[..], &number.to_be_bytes()].concat()
}

fn of_scan(scan_id: Uuid) -> Select<Entity> {
    Entity::find().filter(Column::ScanId.eq(scan_id))
}

async fn totals(db: &impl ConnectionTrait, scan_id: Uuid) -> Result<JournalSummary> {
    let counts = of_scan(scan_id)
        .select_only()
        .columns([Column::State, Column::Kind])
        .expr(Column::State.count())
        .group_by(Column::State)
        .group_by(Column::Kind)
        .into_tuple::<(WriteState, WriteKind, i64)>();
    let mut totals = JournalSummary::default();
    for (state, kind, count) in counts.all(db).await? {
        totals.add(kind, state, count.try_into().map_err(Error::internal)?);
    }
    Ok(totals)
}

/// Builds a record's row. The text is sanitised here because an uploaded report has not passed through this scanner.
fn row(platform: &Platform, scan_id: Uuid, record: &JournalRecord) -> Result<ActiveModel> {
    let entry = &record.entry;
    let number = i64::from(entry.id);
    let line = |words: &str| text::line(&mask_tokens(words), MAX_TEXT_BYTES);
    let word = |word: &str| text::line(word, MAX_WORD_BYTES);
    let encrypt = |undo| platform.vault.encrypt_json(&undo_associated_data(scan_id, number), undo);
    Ok(ActiveModel {
        id: NotSet,
        scan_id: Set(scan_id),
        number: Set(number),
        method: Set(word(&entry.method)),
        url: Set(line(&entry.url)),
        kind: Set(entry.kind),
        state: Set(entry.state),
        status: Set(entry.status.map(i32::from)),
        marker: Set(entry.marker.as_deref().map(word)),
        object_url: Set(entry.object_url.as_deref().map(line)),
        note: Set(entry.note.as_deref().map(line)),
        sealed_undo: Set(record.undo.as_ref().map(encrypt).transpose()?),
    })
}

fn view(row: Model) -> Result<JournalEntry> {
    Ok(JournalEntry {
        id: row.number.try_into().map_err(Error::internal)?,
        method: row.method,
        url: row.url,
        kind: row.kind,
        state: row.state,
        status: row.status.map(u16::try_from).transpose().map_err(Error::internal)?,
        marker: row.marker,
        object_url: row.object_url,
        note: row.note,
    })
}
