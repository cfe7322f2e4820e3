//! An organisation's posture at a glance. Figures about findings come from running totals.

mod coverage;
mod overdue;
mod targets;
mod trend;

use chrono::{NaiveTime, TimeDelta};
use parapet_entity::scan;
use parapet_scanner::SeverityCounts;
use sea_orm::{
    ColumnTrait, ExprTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, Func},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    application_map,
    orgs::{self, Usage},
    scan_records::{self, Scan, ScanStatus},
};

pub use self::{
    coverage::LatestCoverage,
    targets::{RiskyTarget, StaleTarget},
    trend::{Day, TimeToFix},
};
pub(crate) use self::{
    coverage::LatestScans,
    overdue::count as count_overdue,
    targets::{risk_by_application, stale},
    trend::{Period, read as read_trend},
};

const DEFAULT_DAYS: u16 = 30;
pub(crate) const MAX_DAYS: u16 = 366;
/// The length of each list.
const LIST_LENGTH: u64 = 5;

/// The organisation's posture now, and how it changed in the last `days` days (UTC), today included.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Dashboard {
    /// The length of the period, in days.
    pub days: u16,
    /// The risk score of all open findings, from 0 to 100.
    pub risk_score: u8,
    /// How much the scans behind that score tested.
    pub coverage: LatestCoverage,
    /// The newest five of the scans that did not complete, and are the latest of their URLs.
    pub unfinished_scans: Vec<Scan>,
    /// The findings that are open now.
    pub open: SeverityCounts,
    /// The open findings that are past their due date.
    pub overdue: SeverityCounts,
    /// The findings that were first seen in the period.
    pub new: SeverityCounts,
    /// The findings that were reopened in the period, after a fix or because an acceptance expired.
    pub reopened: SeverityCounts,
    /// The findings that were fixed in the period.
    pub fixed: SeverityCounts,
    /// The mean time to fix for each severity that had a fix in the period, most severe first.
    pub time_to_fix: Vec<TimeToFix>,
    /// Every day of the period, oldest first.
    pub trend: Vec<Day>,
    /// The five origins with the most risk, worst first.
    pub riskiest_targets: Vec<RiskyTarget>,
    /// Five of the saved targets with no completed scan in the period, longest ago first.
    pub stale_targets: Vec<StaleTarget>,
    /// How many saved targets had no completed scan in the period.
    pub stale_target_count: u32,
    /// The newest five of the scans that are queued or running.
    pub active_scans: Vec<Scan>,
    /// How many scans are queued or running.
    pub active_scan_count: u32,
    /// Today's scans against the plan's quota.
    pub usage: Usage,
}

pub async fn get(
    platform: &Platform,
    actor: &Actor,
    days: Option<i64>,
    application: Option<&str>,
) -> Result<Dashboard> {
    actor.require(Action::ReadPosture)?;
    let days = u16::try_from(days.unwrap_or(DEFAULT_DAYS.into()))
        .ok()
        .filter(|days| (1..=MAX_DAYS).contains(days))
        .ok_or_else(|| Error::invalid("days", format!("must be from 1 to {MAX_DAYS}.")))?;
    let db = platform.db.read();
    let scope = &application_map::narrow(platform, actor, application).await?;
    let now = platform.now();
    let first_day = now.date_naive() - chrono::Days::new((days - 1).into());
    let period = trend::read(db, scope, first_day, days, now.date_naive()).await?;
    let (stale_targets, stale_target_count) = targets::stale(db, scope, first_day, LIST_LENGTH).await?;
    let active = scan::Entity::find_in(scope)
        .filter(scan::Column::Status.is_in([ScanStatus::Queued, ScanStatus::Running]))
        .filter(scan::Column::RetestOf.is_null());
    let newest = active.clone().order_by_desc(scan::Column::CreatedAt).limit(LIST_LENGTH).all(db).await?;
    let latest = LatestScans::within(
        db,
        scope,
        first_day.and_time(NaiveTime::MIN).and_utc()..now + TimeDelta::days(1),
    )
    .await?;
    let today = period.days.last().cloned().unwrap_or_default();
    Ok(Dashboard {
        days,
        risk_score: today.risk_score,
        coverage: latest.coverage(""),
        unfinished_scans: latest.unfinished(db, scope).await?,
        open: today.open,
        overdue: overdue::count(db, scope, now).await?,
        new: period.new,
        reopened: period.reopened,
        fixed: period.fixed,
        time_to_fix: period.time_to_fix,
        trend: period.days,
        riskiest_targets: targets::riskiest(db, scope, &latest).await?,
        stale_targets,
        stale_target_count,
        active_scans: newest.into_iter().map(scan_records::view).collect::<Result<_>>()?,
        active_scan_count: count_as_u32(active.count(db).await?),
        usage: orgs::quota::usage_of(platform, actor).await?,
    })
}

/// A sum cast to `BIGINT`, because PostgreSQL would return a decimal.
fn sum(of: Expr) -> Expr {
    Expr::from(Func::sum(of)).cast_as("BIGINT")
}

fn count_as_u32(count: impl TryInto<u32>) -> u32 {
    count.try_into().unwrap_or_default()
}
