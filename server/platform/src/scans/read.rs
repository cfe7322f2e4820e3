//! Reading and listing scans.

use parapet_entity::scan::{Column, Entity};
use parapet_scanner::{Depth, Target};
use sea_orm::{ColumnTrait, Condition, QueryFilter, QueryTrait, Select};
use uuid::Uuid;

use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    input,
    scan_records::{Scan, ScanStatus, row, view},
    store,
};

#[derive(Debug, Clone, Default)]
pub struct ScanFilter {
    pub status: Option<ScanStatus>,
    pub depth: Option<Depth>,
    /// Only scans of this URL, or of one under it.
    pub target: Option<String>,
}

pub async fn get(platform: &Platform, actor: &Actor, id: &str) -> Result<Scan> {
    actor.require(Action::ReadScans)?;
    view(row(platform, actor, input::id("scan", id)?).await?)
}

/// Newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    filter: &ScanFilter,
    page: &PageRequest,
) -> Result<Page<Scan>> {
    actor.require(Action::ReadScans)?;
    let window = page.window::<Uuid>()?;
    let rows = window.newest_first(matching(actor, filter)?, Column::Id).all(platform.db.read()).await?;
    window.page(rows, |row| Ok((row.id, view(row)?)))
}

pub(crate) fn matching(actor: &Actor, filter: &ScanFilter) -> Result<Select<Entity>> {
    let target = filter
        .target
        .as_deref()
        .map(|typed| Target::parse(typed).map(|url| url.masked()))
        .transpose()
        .map_err(|why| Error::invalid("target", why))?;
    let query = Entity::find(actor.org)
        .filter(Column::RetestOf.is_null())
        .apply_if(target, |query, target| {
            let under =
                |rest| Column::Target.like(store::like("", target.as_str().trim_end_matches('/'), rest));
            query.filter(["", "/%", "?%"].map(under).into_iter().fold(Condition::any(), Condition::add))
        })
        .apply_if(filter.depth, |query, depth| query.filter(Column::Depth.eq(depth.as_str())))
        .apply_if(filter.status, |query, status| query.filter(Column::Status.eq(status)));
    Ok(query)
}
