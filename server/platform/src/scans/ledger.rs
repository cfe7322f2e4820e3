//! Reading a scan's coverage ledger: what was tested, what was not, and why.

use parapet_entity::coverage_entry::{Column, Entity, Model};
use parapet_scanner::{CoverageEntry, CoverageStatus};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use super::row;
use crate::{Actor, Page, PageRequest, Platform, Result, actor::Action, input, store};

/// In the order in which the scan wrote it.
pub async fn ledger(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    status: Option<CoverageStatus>,
    page: &PageRequest,
) -> Result<Page<CoverageEntry>> {
    actor.require(Action::ReadScans)?;
    let scan = row(platform, actor, input::id("scan", id)?).await?;
    let window = page.window::<i64>()?;
    let rows = Entity::find()
        .filter(Column::ScanId.eq(scan.id))
        .apply_if(status, |query, status| query.filter(Column::Status.eq(status.as_str())))
        .apply_if(window.after, |query, id| query.filter(Column::Id.gt(id)))
        .order_by_asc(Column::Id)
        .limit(window.rows())
        .all(platform.db.read())
        .await?;
    window.page(rows, |row| Ok((row.id, ledger_entry(row)?)))
}

pub(crate) fn ledger_entry(
    Model { endpoint, input, check_id, status, reason, .. }: Model,
) -> Result<CoverageEntry> {
    Ok(CoverageEntry { endpoint, input, check: check_id, status: store::parse(&status)?, reason })
}
