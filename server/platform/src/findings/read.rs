//! Reading and listing findings, across the organisation or as one scan saw them.

use parapet_entity::{finding, occurrence};
use parapet_scanner::Severity;
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, sea_query::Expr,
};
use uuid::Uuid;

use super::{Finding, rank, view, view_in_scan};
use crate::{Actor, Error, Page, PageRequest, Platform, Result, actor::Action, input, page::Window, scans};

#[derive(Debug, Clone, Default)]
pub struct FindingFilter {
    /// Only what this scan saw, with its proof.
    pub scan_id: Option<String>,
    pub severity: Option<Severity>,
}

/// With the latest proof, or with that of `scan_id`.
pub async fn get(platform: &Platform, actor: &Actor, id: &str, scan_id: Option<&str>) -> Result<Finding> {
    actor.require(Action::ReadScans)?;
    let id = input::id("finding", id)?;
    let found = match scan_id {
        None => {
            let own = finding::Entity::find_by_id(id).filter(finding::Column::OrgId.eq(actor.org.0));
            own.one(platform.db.read()).await?.map(view)
        }
        Some(scan_id) => occurrence::Entity::find_by_id((input::id("scan", scan_id)?, id))
            .filter(occurrence::Column::OrgId.eq(actor.org.0))
            .find_both_related(finding::Entity)
            .one(platform.db.read())
            .await?
            .map(view_in_scan),
    };
    found.ok_or(Error::NotFound("finding"))?
}

/// Most severe first, then newest.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    filter: &FindingFilter,
    page: &PageRequest,
) -> Result<Page<Finding>> {
    actor.require(Action::ReadScans)?;
    let window = page.window()?;
    let keyed = |finding: Finding| ((rank(finding.weakness.severity), finding.id), finding);
    match &filter.scan_id {
        None => {
            let own = finding::Entity::find().filter(finding::Column::OrgId.eq(actor.org.0));
            let query = by_severity(own, (finding::Column::Severity, finding::Column::Id), filter, &window);
            window.page(query.all(platform.db.read()).await?, |row| view(row).map(keyed))
        }
        Some(scan_id) => {
            let scan = scans::row(platform, actor, input::id("scan", scan_id)?).await?;
            let seen = occurrence::Entity::find().filter(occurrence::Column::ScanId.eq(scan.id));
            let key = (occurrence::Column::Severity, occurrence::Column::FindingId);
            let query = by_severity(seen, key, filter, &window).find_both_related(finding::Entity);
            window.page(query.all(platform.db.read()).await?, |row| view_in_scan(row).map(keyed))
        }
    }
}

/// Everything that a scan saw, in the order in which it did. The caller has checked whose scan it is.
pub(crate) async fn all_of_scan(platform: &Platform, scan_id: Uuid) -> Result<Vec<Finding>> {
    let rows = occurrence::Entity::find()
        .filter(occurrence::Column::ScanId.eq(scan_id))
        .order_by_asc(occurrence::Column::Position)
        .find_both_related(finding::Entity)
        .all(platform.db.read())
        .await?;
    rows.into_iter().map(view_in_scan).collect()
}

fn by_severity<E: EntityTrait>(
    query: sea_orm::Select<E>,
    (severity, id): (E::Column, E::Column),
    filter: &FindingFilter,
    window: &Window<(i16, Uuid)>,
) -> sea_orm::Select<E> {
    query
        .apply_if(filter.severity, |query, only| query.filter(ColumnTrait::eq(&severity, rank(only))))
        .apply_if(window.after, |query, (last_severity, last_id)| {
            let key = Expr::tuple([severity.into_expr(), id.into_expr()]);
            query.filter(key.lt(Expr::tuple([Expr::value(last_severity), Expr::value(last_id)])))
        })
        .order_by_desc(severity)
        .order_by_desc(id)
        .limit(window.rows())
}
