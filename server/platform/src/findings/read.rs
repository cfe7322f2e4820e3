//! Reading and listing findings, across the organisation or as one scan saw them.

use parapet_entity::{finding, occurrence, scan};
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, sea_query::Expr,
};
use uuid::Uuid;

use super::{Finding, FindingFilter, TriagePolicy, rank, row, view, view_in_scan};
use crate::{Actor, Error, Page, PageRequest, Platform, Result, actor::Action, input, page::Window, scans};

/// With the latest proof, or with that of `scan_id`.
pub async fn get(platform: &Platform, actor: &Actor, id: &str, scan_id: Option<&str>) -> Result<Finding> {
    actor.require(Action::ReadScans)?;
    let db = platform.db.read();
    let (finding, policy) = (row(db, actor, id).await?, TriagePolicy::of(db, actor.org.0).await?);
    let Some(scan_id) = scan_id else { return view(finding, &policy) };
    let seen = occurrence::Entity::find_by_id((input::id("scan", scan_id)?, finding.id)).one(db).await?;
    view_in_scan((seen.ok_or(Error::NotFound("finding"))?, finding), &policy)
}

/// Most severe first, then newest.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    filter: &FindingFilter,
    page: &PageRequest,
) -> Result<Page<Finding>> {
    actor.require(Action::ReadScans)?;
    let (db, window) = (platform.db.read(), page.window()?);
    let policy = TriagePolicy::of(db, actor.org.0).await?;
    let condition = filter.condition(actor, &policy, platform.now())?;
    let keyed = |finding: Finding| ((rank(finding.weakness.severity), finding.id), finding);
    match &filter.scan_id {
        None => {
            let own = finding::Entity::find().filter(finding::Column::OrgId.eq(actor.org.0));
            let query = by_severity(own, (finding::Column::Severity, finding::Column::Id), filter, &window);
            window.page(query.filter(condition).all(db).await?, |row| view(row, &policy).map(keyed))
        }
        Some(scan_id) => {
            let scan = scans::row(platform, actor, input::id("scan", scan_id)?).await?;
            let seen = occurrence::Entity::find().filter(occurrence::Column::ScanId.eq(scan.id));
            let key = (occurrence::Column::Severity, occurrence::Column::FindingId);
            let query = by_severity(seen, key, filter, &window).find_both_related(finding::Entity);
            window.page(query.filter(condition).all(db).await?, |row| view_in_scan(row, &policy).map(keyed))
        }
    }
}

/// Everything that a scan saw, in the order in which it did.
pub(crate) async fn all_of_scan(platform: &Platform, scan: &scan::Model) -> Result<Vec<Finding>> {
    let policy = TriagePolicy::of(platform.db.read(), scan.org_id).await?;
    let rows = occurrence::Entity::find()
        .filter(occurrence::Column::ScanId.eq(scan.id))
        .order_by_asc(occurrence::Column::Position)
        .find_both_related(finding::Entity)
        .all(platform.db.read())
        .await?;
    rows.into_iter().map(|row| view_in_scan(row, &policy)).collect()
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
