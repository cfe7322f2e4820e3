//! Reading and listing scans.

use parapet_entity::scan::{Column, Entity};
use parapet_scanner::{Depth, Target};
use sea_orm::{ColumnTrait, Condition, QueryFilter, QueryTrait, Select};
use uuid::Uuid;

use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    application_map, input,
    scan_records::{Scan, ScanStatus, row, view},
    store,
};

#[derive(Debug, Clone, Default)]
pub struct ScanFilter {
    pub status: Option<ScanStatus>,
    pub depth: Option<Depth>,
    /// Only scans of this URL, or of one under it.
    pub target: Option<String>,
    /// Words that must each appear in the scanned URL.
    pub search: Option<String>,
    /// An application's id or name, or `none`.
    pub application: Option<String>,
    /// Only scans requested at or after this RFC 3339 time, or on or after this date (UTC).
    pub since: Option<String>,
    /// Only scans requested before this time, or by the end of this date.
    pub until: Option<String>,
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
    let rows =
        window.newest_first(platform.db.read(), matching(platform, actor, filter).await?, Column::Id).await?;
    window.page(rows, |row| Ok((row.id, view(row)?)))
}

pub(crate) async fn matching(
    platform: &Platform,
    actor: &Actor,
    filter: &ScanFilter,
) -> Result<Select<Entity>> {
    let target = filter
        .target
        .as_deref()
        .map(|typed| Target::parse(typed).map(|url| url.masked()))
        .transpose()
        .map_err(|why| Error::invalid("target", why))?;
    let query =
        Entity::find_in(&application_map::narrow(platform, actor, filter.application.as_deref()).await?)
            .apply_if(input::bound("since", &filter.since, input::start)?, |query, at| {
                query.filter(Column::CreatedAt.gte(at))
            })
            .apply_if(input::bound("until", &filter.until, input::end)?, |query, at| {
                query.filter(Column::CreatedAt.lt(at))
            })
            .filter(Column::RetestOf.is_null())
            .filter(store::has_words(&[Column::Target], filter.search.as_deref())?)
            .apply_if(target, |query, target| {
                let under =
                    |rest| Column::Target.like(store::like("", target.as_str().trim_end_matches('/'), rest));
                query.filter(["", "/%", "?%"].map(under).into_iter().fold(Condition::any(), Condition::add))
            })
            .apply_if(filter.depth, |query, depth| query.filter(Column::Depth.eq(depth.as_str())))
            .apply_if(filter.status, |query, status| query.filter(Column::Status.eq(status)));
    Ok(query)
}
