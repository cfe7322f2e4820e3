//! Moves findings and scans after a change to what the applications have.
//!
//! A record follows its target, domain or repository. One that someone put in another application stays there.

use std::collections::{BTreeMap, BTreeSet};

use parapet_entity::{ApplicationScope, Tenant, gate_run, scan};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, ExprTrait, QueryFilter, QuerySelect, QueryTrait,
    sea_query::{Expr, Func, LockBehavior, LockType},
};
use uuid::Uuid;

use super::ApplicationMap;
use crate::{Result, tallies};

const BATCH_SIZE: usize = 500;

/// `before` was read under the organisation's lock, in this transaction, before the change.
pub(crate) async fn reassign(txn: &DatabaseTransaction, org: Tenant, before: &ApplicationMap) -> Result<()> {
    let after = ApplicationMap::of(txn, org).await?;
    if before.applications.is_empty() && after.applications.is_empty() {
        return Ok(());
    }
    reassign_findings(txn, org, before, &after).await?;
    let scanned = scan::Entity::find(org)
        .select_only()
        .expr(deployment(scan::Column::AsTarget, scan::Column::Target))
        .column(scan::Column::ApplicationId)
        .distinct();
    let judged = gate_run::Entity::find(org)
        .select_only()
        .expr(deployment(gate_run::Column::AsTarget, gate_run::Column::Target))
        .column(gate_run::Column::ApplicationId)
        .distinct();
    let mut urls = BTreeSet::<(String, Option<Uuid>)>::from_iter(scanned.into_tuple().all(txn).await?);
    urls.extend(judged.into_tuple::<(String, Option<Uuid>)>().all(txn).await?);
    for (url, current) in urls {
        if let Some(application) = destination(current, before.of_url(&url), after.of_url(&url)) {
            reassign_scans(txn, org, Some(&url), current, application).await?;
        }
    }
    Ok(())
}

/// Where a record that is in `current` moves to, if it moves.
fn destination(current: Option<Uuid>, before: Option<Uuid>, after: Option<Uuid>) -> Option<Option<Uuid>> {
    (before != after && current != after && (current.is_none() || current == before)).then_some(after)
}

/// A preview belongs with the deployment that it is a preview of.
fn deployment(as_target: impl ColumnTrait, target: impl ColumnTrait) -> Expr {
    Func::coalesce([as_target.into_expr(), target.into_expr()]).into()
}

async fn reassign_findings(
    txn: &DatabaseTransaction,
    org: Tenant,
    before: &ApplicationMap,
    after: &ApplicationMap,
) -> Result<()> {
    use parapet_entity::finding::{Column, Entity};
    let places = Entity::find(org)
        .select_only()
        .columns([Column::Origin, Column::Target, Column::Repository])
        .distinct();
    for (origin, target, repository) in
        places.into_tuple::<(String, String, Option<String>)>().all(txn).await?
    {
        let place = |map: &ApplicationMap, url: &str| map.of_finding(url, &target, repository.as_deref());
        // A finding without an origin can still name a host.
        let may_differ = origin.is_empty()
            || before.roots_on(&origin) != after.roots_on(&origin)
            || place(before, &origin) != place(after, &origin);
        if !may_differ {
            continue;
        }
        let here = Entity::find(org)
            .filter(Column::Origin.eq(&origin))
            .filter(Column::Target.eq(&target))
            .filter(
                repository.as_ref().map_or(Column::Repository.is_null(), |name| Column::Repository.eq(name)),
            )
            .select_only()
            .columns([Column::Id, Column::Url, Column::ApplicationId]);
        let mut moves = BTreeMap::<_, Vec<Uuid>>::new();
        for (id, url, current) in here.into_tuple::<(Uuid, String, Option<Uuid>)>().all(txn).await? {
            if let Some(application) = destination(current, place(before, &url), place(after, &url)) {
                moves.entry(application).or_default().push(id);
            }
        }
        for (application, ids) in moves {
            for batch in ids.chunks(BATCH_SIZE) {
                tallies::move_findings(txn, org, batch, application).await?;
            }
        }
    }
    Ok(())
}

/// Moves the scans and verdicts in one application to another: all of them, or those of one URL.
pub(crate) async fn reassign_scans(
    txn: &DatabaseTransaction,
    org: Tenant,
    url: Option<&str>,
    from: Option<Uuid>,
    to: Option<Uuid>,
) -> Result<()> {
    let from = ApplicationScope::of(org, Some(from.unwrap_or_default()));
    // A worker that holds its scan's row may be waiting for the organisation's lock. Such a scan is moved when it ends.
    let idle = scan::Entity::find_in(&from)
        .filter(scan::Column::FinishedAt.is_null())
        .select_only()
        .column(scan::Column::Id)
        .lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
    let idle: Vec<Uuid> = idle.into_tuple().all(txn).await?;
    scan::Entity::update_many(org)
        .col_expr(scan::Column::ApplicationId, to.into())
        .filter(from.condition(scan::Column::ApplicationId))
        .filter(scan::Column::FinishedAt.is_not_null().or(scan::Column::Id.is_in(idle)))
        .apply_if(url, |query, url| {
            query.filter(deployment(scan::Column::AsTarget, scan::Column::Target).eq(url))
        })
        .exec(txn)
        .await?;
    gate_run::Entity::update_many(org)
        .col_expr(gate_run::Column::ApplicationId, to.into())
        .filter(from.condition(gate_run::Column::ApplicationId))
        .apply_if(url, |query, url| {
            query.filter(deployment(gate_run::Column::AsTarget, gate_run::Column::Target).eq(url))
        })
        .exec(txn)
        .await?;
    Ok(())
}
