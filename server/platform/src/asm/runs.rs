//! Queues discovery runs, and reads their results.

use std::collections::HashMap;

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, TimeDelta, Utc};
pub use parapet_entity::domain_run::RunStatus;
use parapet_entity::{
    AllTenants, Json, Tenant, Within, domain,
    domain_run::{Column, Entity, Model},
};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect,
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{SourceReport, domains, require};
use crate::{Actor, Error, Page, PageRequest, Platform, Result, actor::Action, audit, page::union};

const RETENTION: TimeDelta = TimeDelta::days(90);

/// One refresh of a domain's inventory.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
#[schema(as = DiscoveryRun)]
#[graphql(name = "DiscoveryRun")]
pub struct Run {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The watched domain whose inventory it refreshes.
    #[graphql(skip, owned, derived(name = "domain_id", into = "ID"))]
    pub domain_id: Uuid,
    /// Whether it is queued or running, or how it ended.
    pub status: RunStatus,
    /// Why it did not complete.
    pub reason: Option<String>,
    /// The member who started it, or `Schedule`.
    pub started_by: String,
    /// When it was queued.
    pub created_at: DateTime<Utc>,
    /// When a worker started it. Null until then.
    pub started_at: Option<DateTime<Utc>>,
    /// When it ended. Null until then.
    pub finished_at: Option<DateTime<Utc>>,
    /// The result from each source, once the run has ended.
    pub sources: Vec<SourceReport>,
    /// How many assets it has refreshed.
    pub hosts: u32,
    /// How many changes it has recorded. A domain's first run builds the initial inventory, and records none.
    pub changes: u32,
}

/// Queues a run, unless one is waiting already. It uses no quota.
pub async fn discover(platform: &Platform, actor: &Actor, id: &str) -> Result<Run> {
    require(platform, actor, Action::ManageTargets)?;
    let txn = platform.db.begin().await?;
    let domain =
        domains::own(actor, id)?.lock_exclusive().one(&txn).await?.ok_or(Error::NotFound("domain"))?;
    let run = queue(platform, &txn, &domain, actor.name()).await?;
    audit::record(platform, &txn, actor, "domain.discovered", domain.id, &domain.name).await?;
    txn.commit().await?;
    Ok(view(run))
}

/// Newest first.
pub async fn runs(
    platform: &Platform,
    actor: &Actor,
    domain_id: &str,
    page: &PageRequest,
) -> Result<Page<Run>> {
    let domain = domains::row(platform, actor, Action::ReadTargets, domain_id).await?;
    let window = page.window::<Uuid>()?;
    let own = Entity::find(Within(actor.org)).filter(Column::DomainId.eq(domain.id));
    window
        .page(window.newest_first(platform.db.read(), own, Column::Id).await?, |row| Ok((row.id, view(row))))
}

/// Queues a run, which also counts as the scheduled run if that is due. The caller must have locked the domain's row.
pub(super) async fn queue(
    platform: &Platform,
    txn: &DatabaseTransaction,
    domain: &domain::Model,
    started_by: String,
) -> Result<Model> {
    let now = platform.now();
    if domain.next_run_at.is_some_and(|due| due <= now) {
        domain::Entity::update_many(Within(domain.org_id))
            .col_expr(domain::Column::NextRunAt, (now + TimeDelta::hours(domain.every_hours.into())).into())
            .filter(domain::Column::Id.eq(domain.id))
            .exec(txn)
            .await?;
    }
    // Only a queued run is reused. A running one may have read the domain before the caller's latest change.
    let waiting = Entity::find(Within(domain.org_id))
        .filter(Column::DomainId.eq(domain.id))
        .filter(Column::Status.eq(RunStatus::Queued));
    if let Some(waiting) = waiting.one(txn).await? {
        return Ok(waiting);
    }
    let row = Model {
        id: Uuid::now_v7(),
        org_id: domain.org_id,
        domain_id: domain.id,
        status: RunStatus::Queued,
        reason: None,
        started_by,
        epoch: 0,
        attempts: 0,
        lease_until: Some(now),
        created_at: now,
        started_at: None,
        finished_at: None,
        sources: Json::default(),
        hosts: 0,
        changes: 0,
    };
    Entity::insert(row.clone().into_active_model()).exec_without_returning(txn).await?;
    Ok(row)
}

/// The most recent run of each of these domains, by domain id.
pub(super) async fn newest(platform: &Platform, org: Tenant, domains: &[Uuid]) -> Result<HashMap<Uuid, Run>> {
    let own = |domain: &Uuid| {
        Entity::find(Within(org)).filter(Column::DomainId.eq(*domain)).select_only().column(Column::Id)
    };
    let Some(ids) = union(domains.iter().map(|domain| own(domain).order_by_desc(Column::Id).limit(1))) else {
        return Ok(HashMap::new());
    };
    let rows = Entity::find(Within(org)).filter(Column::Id.in_subquery(ids)).all(platform.db.read()).await?;
    rows.into_iter().map(|row| Ok((row.domain_id, view(row)))).collect()
}

pub(crate) async fn delete_old_runs(platform: &Platform) -> Result<()> {
    Entity::delete_many(AllTenants)
        .filter(Column::FinishedAt.lt(platform.now() - RETENTION))
        .exec(platform.db.write())
        .await?;
    Ok(())
}

fn view(row: Model) -> Run {
    Run {
        id: row.id,
        domain_id: row.domain_id,
        status: row.status,
        reason: row.reason,
        started_by: row.started_by,
        created_at: row.created_at,
        started_at: row.started_at,
        finished_at: row.finished_at,
        sources: row.sources.0,
        hosts: row.hosts.unsigned_abs(),
        changes: row.changes.unsigned_abs(),
    }
}
