//! Reading and listing scans.

use parapet_entity::scan::{Column, Entity};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use uuid::Uuid;

use super::{Scan, ScanStatus, row, view};
use crate::{Actor, Page, PageRequest, Platform, Result, actor::Action, input};

pub async fn get(platform: &Platform, actor: &Actor, id: &str) -> Result<Scan> {
    actor.require(Action::ReadScans)?;
    view(row(platform, actor, input::id("scan", id)?).await?)
}

/// Newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    status: Option<ScanStatus>,
    page: &PageRequest,
) -> Result<Page<Scan>> {
    actor.require(Action::ReadScans)?;
    let window = page.window::<Uuid>()?;
    let rows = Entity::find()
        .filter(Column::OrgId.eq(actor.org.0))
        .apply_if(status, |query, status| query.filter(Column::Status.eq(status.as_str())))
        .apply_if(window.after, |query, id| query.filter(Column::Id.lt(id)))
        .order_by_desc(Column::Id)
        .limit(window.rows())
        .all(platform.db.read())
        .await?;
    window.page(rows, |row| Ok((row.id, view(row)?)))
}
