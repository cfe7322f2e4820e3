//! Compares a scan's reach with that of the last comparable scan (the "normal" reach), and lets an analyst accept a
//! smaller reach as the new normal.

use std::sync::Arc;

use parapet_entity::{
    Json, LazyJson, Within,
    normal_reach::{Column, Entity, Model},
    scan,
};
use parapet_reports::{ReachStatus, Summary};
use parapet_scanner::{Plan, ScanReach, SiteModel, digest};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect,
    sea_query::OnConflict,
};

use super::log::ScanTransaction;
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    audit, input,
    scan_records::{Scan, row, view},
    store,
};

const HOW_TO_ACCEPT: &str = "If the application is really like that now, accept this scan's reach.";

/// Compares a scan's reach with the normal reach. If too much is missing, returns the reason why the scan is
/// incomplete. Otherwise this reach becomes the normal one.
pub(crate) async fn compare_reach(
    entry: &mut ScanTransaction<'_>,
    summary: &mut Summary,
    reach: &ScanReach,
) -> Result<Option<String>> {
    let ScanTransaction { txn, row, .. } = entry;
    store::lock_organisation(txn, row.org_id).await?;
    let stored = normal(txn, row, reach).await?;
    let normal: Option<ScanReach> = stored.as_ref().map(|row| row.reach.parse()).transpose()?;
    let Some(reason) = reach.incomplete_reason(normal.as_ref(), summary.out_of_time) else {
        // Ids are ordered by time. A scan that ends late must not replace the reach of a newer scan.
        if stored.is_none_or(|stored| stored.scan_id < row.id) {
            make_normal(txn, row, reach).await?;
        }
        summary.reach_status = Some(ReachStatus::Normal);
        return Ok(None);
    };
    row.reach = Some(LazyJson::new(reach));
    summary.reach_status = Some(ReachStatus::Short);
    summary.out_of_time = false;
    Ok(Some(format!("{reason} {HOW_TO_ACCEPT}")))
}

/// Makes a scan's reach the normal one for the next comparable scan. The scan's own status and verdict do not change.
pub async fn accept_reach(platform: &Platform, actor: &Actor, id: &str) -> Result<Scan> {
    actor.require(Action::AcceptReach)?;
    let id = row(platform, actor, input::id("scan", id)?).await?.id;
    let txn = platform.db.begin().await?;
    // Lock the scan's row before its organisation, in the same order as when a scan ends, to avoid a deadlock.
    let mut scan = scan::Entity::find_by_id(actor.org, id)
        .lock_exclusive()
        .one(&txn)
        .await?
        .ok_or(Error::NotFound("scan"))?;
    let mut summary: Summary = scan.summary.0.clone();
    if summary.reach_status == Some(ReachStatus::Accepted) {
        return view(scan);
    }
    let reach = scan.reach.take().ok_or(Error::ReachNotAcceptable(
        "its reach was not lower than normal, or it has another problem too",
    ))?;
    let reach: ScanReach = reach.parse()?;
    store::lock_organisation(&txn, scan.org_id).await?;
    if normal(&txn, &scan, &reach).await?.is_some_and(|normal| normal.scan_id > scan.id) {
        return Err(Error::ReachNotAcceptable("a later scan has already set the normal reach"));
    }
    make_normal(&txn, &scan, &reach).await?;
    summary.reach_status = Some(ReachStatus::Accepted);
    scan.summary = Json(summary);
    scan::Entity::update_many(Within(actor.org))
        .col_expr(scan::Column::Summary, scan.summary.clone().into())
        .col_expr(scan::Column::Reach, None::<String>.into())
        .filter(scan::Column::Id.eq(id))
        .exec(&txn)
        .await?;
    audit::record(platform, &txn, actor, "scan.reach_accepted", id, &scan.target).await?;
    txn.commit().await?;
    view(scan)
}

/// Returns the site model of the last comparable scan, which this scan starts from.
pub(crate) async fn last_model(
    platform: &Platform,
    scan: &scan::Model,
    plan: &Plan,
) -> Result<Option<Arc<SiteModel>>> {
    let key = (scan.org_id, comparison(scan, &plan.settings_digest()));
    let Some(row) = Entity::find_by_id(key).one(platform.db.read()).await? else { return Ok(None) };
    Ok(Some(row.reach.parse()?.model.into()))
}

/// The key that comparable scans share. Each preview has its own URL and different data from its parent, so the
/// previews of one parent are compared with one another.
fn comparison(scan: &scan::Model, settings: &str) -> String {
    match &scan.as_target {
        Some(parent) => digest(&["preview", parent, settings]),
        None => digest(&["target", &scan.target, settings]),
    }
}

async fn normal(txn: &DatabaseTransaction, scan: &scan::Model, reach: &ScanReach) -> Result<Option<Model>> {
    Ok(Entity::find_by_id((scan.org_id, comparison(scan, &reach.settings))).one(txn).await?)
}

async fn make_normal(txn: &DatabaseTransaction, scan: &scan::Model, reach: &ScanReach) -> Result<()> {
    let row = Model {
        org_id: scan.org_id,
        comparison: comparison(scan, &reach.settings),
        scan_id: scan.id,
        reach: LazyJson::new(reach),
    };
    let replace = OnConflict::columns([Column::OrgId, Column::Comparison])
        .update_columns([Column::ScanId, Column::Reach])
        .to_owned();
    Entity::insert(row.into_active_model()).on_conflict(replace).exec_without_returning(txn).await?;
    Ok(())
}
