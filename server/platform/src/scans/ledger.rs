//! A scan's coverage ledger: what was tested, what was not, and why.

use std::collections::HashMap;

use parapet_entity::coverage_entry::{ActiveModel, Column, Entity, Model};
use parapet_scanner::{CoverageEntry, CoverageStatus};
use sea_orm::{
    ActiveValue::{NotSet, Set},
    ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};
use uuid::Uuid;

use super::log::ScanTransaction;
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result, actor::Action, input, page::union,
    scan_records::visible_ids, store,
};

/// Returns a page of a scan's ledger, in the order in which the scan wrote it.
pub async fn ledger(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    status: Option<CoverageStatus>,
    search: Option<&str>,
    page: &PageRequest,
) -> Result<Page<CoverageEntry>> {
    actor.require(Action::ReadScans)?;
    let id = input::id("scan", id)?;
    ledgers(platform, actor, &[id], status, search, page).await?.remove(&id).ok_or(Error::NotFound("scan"))
}

/// The same page of the ledger of each of these scans, in a fixed number of queries.
pub async fn ledgers(
    platform: &Platform,
    actor: &Actor,
    scan_ids: &[Uuid],
    status: Option<CoverageStatus>,
    search: Option<&str>,
    page: &PageRequest,
) -> Result<HashMap<Uuid, Page<CoverageEntry>>> {
    actor.require(Action::ReadScans)?;
    let window = page.window::<i64>()?;
    let own = visible_ids(platform, actor, scan_ids).await?;
    let words =
        store::has_words(&[Column::Endpoint, Column::Input, Column::CheckId, Column::Reason], search)?;
    let chosen = Entity::find()
        .filter(words)
        .apply_if(status, |query, status| query.filter(Column::Status.eq(status)));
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
            .select_only()
            .column(Column::Id)
            .filter(Column::ScanId.eq(*scan))
            .apply_if(window.after, |query, id| query.filter(Column::Id.gt(id)))
            .order_by_asc(Column::Id)
            .limit(window.rows())
    });
    let Some(ids) = union(parts) else { return Ok(HashMap::new()) };
    let rows = Entity::find().filter(Column::Id.in_subquery(ids)).order_by_asc(Column::Id);
    window.pages(
        &own,
        rows.all(platform.db.read()).await?,
        |row| row.scan_id,
        |row| Ok((row.id, ledger_entry(row))),
    )
}

pub(crate) fn ledger_entry(Model { endpoint, input, check_id, status, reason, .. }: Model) -> CoverageEntry {
    CoverageEntry { endpoint, input, check: check_id, status, reason }
}

pub(crate) async fn store_ledger(entry: &ScanTransaction<'_>, lines: Vec<CoverageEntry>) -> Result<()> {
    let row = |CoverageEntry { endpoint, input, check, status, reason }| ActiveModel {
        id: NotSet,
        scan_id: Set(entry.row.id),
        endpoint: Set(endpoint),
        input: Set(input),
        check_id: Set(check),
        status: Set(status),
        reason: Set(reason),
    };
    store::insert_all(&entry.txn, lines.into_iter().map(row).collect()).await
}
