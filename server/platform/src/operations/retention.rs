//! Deletes records that are past the operator's retention periods. Findings and their history are never deleted.

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    AllTenants, Tenant, asset_change, audit_entry, finding, gate_run, scan, schedule_firing,
};
use sea_orm::{
    ColumnTrait, ConnectionTrait, ExprTrait, QueryFilter, QuerySelect, QueryTrait,
    sea_query::{Expr, Query},
};
use uuid::Uuid;

use crate::{
    Platform, Result,
    findings::{FindingStatus, Source},
    gate, store,
};

/// Each statement deletes only this many rows, so that other writers are not blocked for long.
const BATCH_SIZE: usize = 500;
/// Bounds the ids that one run holds in memory for each table. The next run deletes the rest.
const MAX_PER_ROUND: u64 = 20_000;

/// How long each kind of record is kept. `None` is for ever.
#[derive(Debug, Clone, Copy, Default)]
pub struct Retention {
    /// Scans, with their events, ledgers, journals, reports and credentials.
    pub scans: Option<TimeDelta>,
    /// The gate's verdicts, the runs of schedules, and the attack surface's timeline.
    pub history: Option<TimeDelta>,
    pub audit_log: Option<TimeDelta>,
}

pub(crate) async fn delete_old_records(platform: &Platform) -> Result<()> {
    let Retention { scans, history, audit_log } = platform.retention;
    let since = |kept: Option<TimeDelta>| platform.now().checked_sub_signed(kept?);
    if let Some(since) = since(scans) {
        delete_scans(platform, since).await?;
    }
    if let Some(since) = since(history) {
        // Keep a verdict while its scan exists. Without the verdict, the findings of a failed build would count as
        // known.
        let scans = scan::Entity::find(AllTenants).select_only().column(scan::Column::Id);
        let with_scan = scans.filter(
            Expr::col((scan::Entity, scan::Column::Id)).equals((gate_run::Entity, gate_run::Column::ScanId)),
        );
        let verdicts = gate_run::Column::CreatedAt.lt(since).and(Expr::exists(with_scan.into_query()).not());
        delete_rows(platform, gate_run::Column::ScanId, verdicts).await?;
        delete_rows(platform, schedule_firing::Column::Id, schedule_firing::Column::DueAt.lt(since)).await?;
        delete_rows(platform, asset_change::Column::Id, asset_change::Column::At.lt(since)).await?;
    }
    if let Some(since) = since(audit_log) {
        delete_rows(platform, audit_entry::Column::Id, audit_entry::Column::At.lt(since)).await?;
    }
    Ok(())
}

/// Deletes old scans one at a time, because each deletion cascades to thousands of rows.
async fn delete_scans(platform: &Platform, since: DateTime<Utc>) -> Result<()> {
    let old = scan::Entity::find(AllTenants).filter(old_scans(since)).limit(MAX_PER_ROUND).select_only();
    let old = old.columns([scan::Column::Id, scan::Column::OrgId]).into_tuple::<(Uuid, Tenant)>();
    for (id, org) in old.all(platform.db.read()).await? {
        let txn = platform.db.begin().await?;
        store::lock_organisation(&txn, org).await?;
        // This reads the scan's occurrences, so it must come before the deletion.
        gate::remember_known(&txn, org, id).await?;
        scan::Entity::delete_by_id(org, id).exec(&txn).await?;
        txn.commit().await?;
    }
    Ok(())
}

/// Matches the scans that ended before `since`. The last scan that saw an unfixed finding is kept, because a retest of
/// that finding repeats it.
fn old_scans(since: DateTime<Utc>) -> Expr {
    let needed = finding::Entity::find(AllTenants)
        .filter(finding::Column::Status.ne(FindingStatus::Fixed))
        .filter(finding::Column::Source.ne(Source::Preview))
        .select_only()
        .column(finding::Column::LastScanId)
        .distinct();
    scan::Column::FinishedAt.lt(since).and(scan::Column::Id.not_in_subquery(needed.into_query()))
}

async fn delete_rows<C: ColumnTrait>(platform: &Platform, id: C, old: Expr) -> Result<()> {
    let table = id.entity_name();
    let select =
        Query::select().column(id).from(table.clone()).and_where(old).limit(MAX_PER_ROUND).to_owned();
    let ids = platform.db.read().query_all(&select).await?;
    let ids = ids.iter().map(|row| row.try_get_by_index(0)).collect::<Result<Vec<Uuid>, _>>()?;
    for some in ids.chunks(BATCH_SIZE) {
        let delete =
            Query::delete().from_table(table.clone()).and_where(id.is_in(some.iter().copied())).to_owned();
        platform.db.write().execute(&delete).await?;
    }
    Ok(())
}
