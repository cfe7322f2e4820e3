//! Counts overdue findings exactly. Days before the cutoff come from the running totals, and the day of the cutoff is
//! counted from the findings through an index.

use chrono::{DateTime, NaiveTime, Utc};
use parapet_entity::{ApplicationScope, SeverityRank, day_tally, finding};
use parapet_scanner::{Severity, SeverityCounts};
use sea_orm::{ColumnTrait, ConnectionTrait, ExprTrait, QueryFilter, QuerySelect};

use super::{count_as_u32, sum};
use crate::{
    Result,
    findings::{FindingStatus, TriagePolicy, is_not_preview, opened_at},
};

pub(crate) async fn count(
    db: &impl ConnectionTrait,
    scope: &ApplicationScope,
    now: DateTime<Utc>,
) -> Result<SeverityCounts> {
    let policy = TriagePolicy::of(db, scope.org).await?;
    let mut overdue = SeverityCounts::default();
    for &severity in Severity::ALL {
        let Some(allowed) = policy.time_to_fix(severity) else { continue };
        let cutoff = now - allowed;
        let whole_days = day_tally::Entity::find_in(scope)
            .filter(day_tally::Column::Day.lt(cutoff.date_naive()))
            .filter(day_tally::Column::Severity.eq(SeverityRank(severity)))
            .select_only()
            .expr(sum(day_tally::Column::Open.into_expr()));
        let last_day = finding::Entity::find_in(scope)
            .filter(finding::Column::Status.eq(FindingStatus::Open))
            .filter(finding::Column::Severity.eq(SeverityRank(severity)))
            .filter(opened_at().gte(cutoff.date_naive().and_time(NaiveTime::MIN).and_utc()))
            .filter(opened_at().lt(cutoff))
            .filter(is_not_preview())
            .select_only()
            .expr(finding::Column::OrgId.count());
        let whole_days = whole_days.into_tuple::<Option<i64>>().one(db).await?.flatten();
        let last_day = last_day.into_tuple::<i64>().one(db).await?;
        overdue.add(severity, count_as_u32(whole_days.unwrap_or(0) + last_day.unwrap_or(0)));
    }
    Ok(overdue)
}
