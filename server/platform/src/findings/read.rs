//! Reading and listing findings, across the organisation or as one scan saw them.

use std::collections::HashMap;

use parapet_entity::{SeverityRank, Tenant, Within, finding, occurrence, scan};
use parapet_reports::FindingStatus;
use parapet_scanner::{Severity, SeverityCounts};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    Select, sea_query::Expr,
};
use uuid::Uuid;

use super::{Finding, FindingFilter, ViewContext, row, search, view, view_in_scan};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    application_map, input,
    page::{Window, union},
    scan_records,
};

const SEEN_ORDER: (occurrence::Column, occurrence::Column) =
    (occurrence::Column::Severity, occurrence::Column::FindingId);

/// Returns a finding with its latest evidence, or with the evidence from `scan_id`.
pub async fn get(platform: &Platform, actor: &Actor, id: &str, scan_id: Option<&str>) -> Result<Finding> {
    actor.require(Action::ReadScans)?;
    let db = platform.db.read();
    let context = ViewContext::of(db, actor.org).await?;
    let Some(scan_id) = scan_id else { return Ok(view(row(db, actor, id).await?, &context)) };
    // Whoever can read a scan can read all that it reported.
    let key = (input::id("scan", scan_id)?, input::id("finding", id)?);
    let is_visible = !scan_records::visible_ids(platform, actor, &[key.0]).await?.is_empty();
    let seen =
        occurrence::Entity::find_by_id(actor.org, key).find_both_related(finding::Entity).one(db).await?;
    Ok(view_in_scan(seen.filter(|_| is_visible).ok_or(Error::NotFound("finding"))?, &context))
}

/// Most severe first, then newest.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    filter: &FindingFilter,
    page: &PageRequest,
) -> Result<Page<Finding>> {
    actor.require(Action::ReadScans)?;
    let db = platform.db.read();
    let window = page.window()?;
    let context = ViewContext::of(db, actor.org).await?;
    let condition = filter.condition(platform, actor, &context.policy).await?;
    let scope = application_map::narrow(platform, actor, filter.application.as_deref()).await?;
    match &filter.scan_id {
        None => {
            let all = match search::candidates(db, actor.org, filter.search.as_deref().unwrap_or_default())
                .await?
            {
                Some(ids) => finding::Entity::find(Within(actor.org)).filter(finding::Column::Id.is_in(ids)),
                None => finding::Entity::find(actor.org),
            };
            let all = all.filter(scope.condition(finding::Column::ApplicationId)).filter(condition);
            let all = of_severity(all, finding::Column::Severity, filter.severity);
            window.count(db, &all).await?;
            let rows =
                by_severity(all, (finding::Column::Severity, finding::Column::Id), &window).all(db).await?;
            window.page(rows, |row| Ok(keyed(view(row, &context))))
        }
        Some(scan_id) => {
            let scan = scan_records::row(platform, actor, input::id("scan", scan_id)?).await?;
            let narrowed = (scope != actor.scope).then(|| scope.condition(finding::Column::ApplicationId));
            let all = seen_by(actor.org, &[scan.id], filter.severity).filter(condition.add_option(narrowed));
            window.count(db, &all.clone().inner_join(finding::Entity)).await?;
            let rows =
                by_severity(all, SEEN_ORDER, &window).find_both_related(finding::Entity).all(db).await?;
            window.page(rows, |row| Ok(keyed(view_in_scan(row, &context))))
        }
    }
}

/// Returns the same page of findings for each of these scans, in a fixed number of queries.
pub async fn list_of_scans(
    platform: &Platform,
    actor: &Actor,
    scan_ids: &[Uuid],
    severity: Option<Severity>,
    page: &PageRequest,
) -> Result<HashMap<Uuid, Page<Finding>>> {
    actor.require(Action::ReadScans)?;
    let db = platform.db.read();
    let window = page.window()?;
    let own = scan_records::visible_ids(platform, actor, scan_ids).await?;
    let key = [occurrence::Column::ScanId, occurrence::Column::FindingId];
    window.count_each(db, seen_by(actor.org, &own, severity), occurrence::Column::ScanId).await?;
    let parts = own.iter().map(|scan| {
        by_severity(seen_by(actor.org, &[*scan], severity), SEEN_ORDER, &window).select_only().columns(key)
    });
    let Some(keys) = union(parts) else { return Ok(HashMap::new()) };
    let context = ViewContext::of(db, actor.org).await?;
    let rows = occurrence::Entity::find(Within(actor.org))
        .filter(Expr::tuple(key.map(ColumnTrait::into_expr)).in_subquery(keys))
        .order_by_desc(occurrence::Column::Severity)
        .order_by_desc(occurrence::Column::FindingId)
        .find_both_related(finding::Entity)
        .all(db)
        .await?;
    window.pages(&own, rows, |(seen, _)| seen.scan_id, |row| Ok(keyed(view_in_scan(row, &context))))
}

/// All findings of a scan, in the order in which the scan reported them.
pub(crate) async fn all_of_scan(db: &impl ConnectionTrait, scan: &scan::Model) -> Result<Vec<Finding>> {
    let context = ViewContext::of(db, scan.org_id).await?;
    let rows = occurrence::Entity::find(Within(scan.org_id))
        .filter(occurrence::Column::ScanId.eq(scan.id))
        .order_by_asc(occurrence::Column::Position)
        .find_both_related(finding::Entity)
        .all(db)
        .await?;
    Ok(rows.into_iter().map(|row| view_in_scan(row, &context)).collect())
}

fn keyed(finding: Finding) -> ((SeverityRank, Uuid), Finding) {
    ((SeverityRank(finding.details.severity), finding.id), finding)
}

fn seen_by(org: Tenant, scans: &[Uuid], only: Option<Severity>) -> Select<occurrence::Entity> {
    let seen =
        occurrence::Entity::find(Within(org)).filter(occurrence::Column::ScanId.is_in(scans.iter().copied()));
    of_severity(seen, occurrence::Column::Severity, only)
}

fn of_severity<E: EntityTrait>(query: Select<E>, severity: E::Column, only: Option<Severity>) -> Select<E> {
    query.apply_if(only, |query, only| query.filter(ColumnTrait::eq(&severity, SeverityRank(only))))
}

fn by_severity<E: EntityTrait>(
    query: Select<E>,
    (severity, id): (E::Column, E::Column),
    window: &Window<(SeverityRank, Uuid)>,
) -> Select<E> {
    query
        .apply_if(window.after, |query, (last_severity, last_id)| {
            let key = Expr::tuple([severity.into_expr(), id.into_expr()]);
            query.filter(key.lt(Expr::tuple([Expr::value(last_severity), Expr::value(last_id)])))
        })
        .order_by_desc(severity)
        .order_by_desc(id)
        .limit(window.rows())
}

/// Those of the organisation's findings that have these ids.
pub(crate) async fn with_ids(
    platform: &Platform,
    org: Tenant,
    ids: Vec<Uuid>,
) -> Result<HashMap<Uuid, Finding>> {
    let context = ViewContext::of(platform.db.read(), org).await?;
    let rows = super::by_id(platform.db.read(), org, ids).await?;
    Ok(rows.into_iter().map(|(id, row)| (id, view(row, &context))).collect())
}

/// The findings that each of these scans reported and that are open now, at their current severity.
pub async fn open_of_scans(
    platform: &Platform,
    actor: &Actor,
    scan_ids: &[Uuid],
) -> Result<HashMap<Uuid, SeverityCounts>> {
    actor.require(Action::ReadScans)?;
    let own = scan_records::visible_ids(platform, actor, scan_ids).await?;
    let is_open = finding::Column::Status
        .eq(FindingStatus::Open)
        .or(finding::Column::AcceptedUntil.lte(platform.now()));
    // As in a report, the scan's own severity counts unless someone has overridden it.
    let rows = seen_by(actor.org, &own, None)
        .inner_join(finding::Entity)
        .filter(is_open)
        .select_only()
        .columns([occurrence::Column::ScanId, occurrence::Column::Severity])
        .columns([finding::Column::Severity, finding::Column::FoundSeverity])
        .into_tuple::<(Uuid, SeverityRank, SeverityRank, Option<SeverityRank>)>();
    let mut open = HashMap::<_, SeverityCounts>::new();
    for (scan, seen, current, found) in rows.all(platform.db.read()).await? {
        open.entry(scan).or_default().add(if found.is_some() { current.0 } else { seen.0 }, 1);
    }
    Ok(open)
}
