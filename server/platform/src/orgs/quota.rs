//! The daily scan quota, counted by UTC day.

use async_graphql::SimpleObject;
use chrono::{DateTime, NaiveTime, TimeDelta, Utc};
use parapet_entity::quota_day::{Column, Entity, Model};
use sea_orm::{
    DatabaseTransaction, EntityTrait, ExprTrait, IntoActiveModel,
    sea_query::{Expr, OnConflict},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Actor, Error, OrgId, Platform, Result, actor::Action};

/// How much of the plan's daily scan quota has been used today.
#[derive(Debug, Clone, Copy, Serialize, ToSchema, SimpleObject)]
pub struct Usage {
    /// How many scans have counted against the quota since midnight, UTC.
    pub scans_today: u32,
    /// How many scans the plan allows in a day.
    pub daily_limit: u32,
    /// When the count starts again: the next midnight, UTC.
    pub resets_at: DateTime<Utc>,
}

pub async fn usage(platform: &Platform, actor: &Actor, org: OrgId) -> Result<Usage> {
    actor.require_in(org, Action::ReadOrganisation)?;
    usage_of(platform, actor).await
}

pub(crate) async fn usage_of(platform: &Platform, actor: &Actor) -> Result<Usage> {
    let org = actor.org;
    let now = platform.now();
    let today = Entity::find_by_id((org, now.date_naive())).one(platform.db.read()).await?;
    Ok(Usage {
        scans_today: today.map_or(0, |today| today.used.unsigned_abs()),
        daily_limit: platform.plans.daily_scan_limit(actor.plan),
        resets_at: next_midnight(now),
    })
}

/// Takes one scan from today's quota. One statement both checks and increments, so concurrent calls cannot exceed the
/// limit.
pub(crate) async fn take(platform: &Platform, txn: &DatabaseTransaction, actor: &Actor) -> Result<()> {
    let limit = platform.plans.daily_scan_limit(actor.plan);
    let now = platform.now();
    let exceeded = Error::QuotaExceeded { plan: actor.plan, limit, wait: next_midnight(now) - now };
    // The day's first scan inserts the row, which bypasses the limit in the conflict clause.
    if limit == 0 {
        return Err(exceeded);
    }
    let used = || Expr::col((Entity, Column::Used));
    let count_if_room = OnConflict::columns([Column::OrgId, Column::Day])
        .value(Column::Used, used().add(1))
        .action_and_where(used().lt(i64::from(limit)))
        .to_owned();
    let first = Model { org_id: actor.org, day: now.date_naive(), used: 1 }.into_active_model();
    match Entity::insert(first).on_conflict(count_if_room).exec_without_returning(txn).await? {
        0 => Err(exceeded),
        _ => Ok(()),
    }
}

fn next_midnight(now: DateTime<Utc>) -> DateTime<Utc> {
    now.date_naive().and_time(NaiveTime::MIN).and_utc() + TimeDelta::days(1)
}
