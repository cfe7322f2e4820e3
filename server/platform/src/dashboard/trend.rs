//! The period, day by day: what was open, found and fixed.

use std::collections::BTreeMap;

use async_graphql::SimpleObject;
use chrono::NaiveDate;
use parapet_entity::{
    ApplicationScope, SeverityRank,
    day_tally::{Column, Entity},
};
use parapet_scanner::{Risk, Severity, SeverityCounts};
use sea_orm::{ColumnTrait, ConnectionTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect};
use serde::Serialize;
use utoipa::ToSchema;

use super::{count_as_u32, sum};
use crate::Result;

/// The figures at the end of one UTC day, or so far for today.
#[derive(Debug, Clone, Default, Serialize, ToSchema, SimpleObject)]
pub struct Day {
    /// The date, in UTC.
    pub day: NaiveDate,
    /// The organisation's score at the end of the day, from 0 to 100.
    pub risk_score: u8,
    /// The findings that were open at the end of the day.
    pub open: SeverityCounts,
    /// How many findings were first seen on it.
    pub new: u32,
    /// How many findings were fixed on it.
    pub fixed: u32,
}

/// How long findings of one severity had been open when they were fixed.
#[derive(Debug, Clone, Copy, Serialize, ToSchema, SimpleObject)]
pub struct TimeToFix {
    /// The severity of the findings that are counted.
    pub severity: Severity,
    /// How many fixes there were in the period.
    pub fixed: u32,
    /// The mean time to a fix, in seconds, from when the finding was first seen or last reopened.
    pub mean_seconds: u32,
}

#[derive(FromQueryResult)]
struct Change {
    day: NaiveDate,
    severity: SeverityRank,
    counted: SeverityRank,
    open_change: i64,
    found: i64,
    reopened: i64,
    fixed: i64,
    fix_seconds: i64,
}

#[derive(Default)]
pub(crate) struct Period {
    /// The open findings and the risk score before the first day.
    pub start: (SeverityCounts, u8),
    pub days: Vec<Day>,
    pub new: SeverityCounts,
    pub reopened: SeverityCounts,
    pub fixed: SeverityCounts,
    pub time_to_fix: Vec<TimeToFix>,
}

pub(crate) async fn read(
    db: &impl ConnectionTrait,
    scope: &ApplicationScope,
    first: NaiveDate,
    days: u16,
    today: NaiveDate,
) -> Result<Period> {
    let own = || Entity::find_in(scope);
    let before: Vec<(SeverityRank, SeverityRank, i64)> = own()
        .filter(Column::Day.lt(first))
        .select_only()
        .columns([Column::Severity, Column::Counted])
        .expr(sum(Column::OpenChange.into_expr()))
        .group_by(Column::Severity)
        .group_by(Column::Counted)
        .into_tuple()
        .all(db)
        .await?;
    let mut open: BTreeMap<_, _> =
        before.into_iter().map(|(severity, counted, open)| ((severity, counted), open)).collect();
    // A finding that changed application can leave a negative figure in one, so the applications are summed first.
    let keys = [Column::Day, Column::Severity, Column::Counted];
    let changes = keys
        .into_iter()
        .fold(own().filter(Column::Day.gte(first)).select_only().columns(keys), QuerySelect::group_by);
    let figures = [Column::OpenChange, Column::Found, Column::Reopened, Column::Fixed, Column::FixSeconds];
    let changes =
        figures.into_iter().fold(changes, |query, figure| query.column_as(sum(figure.into_expr()), figure));
    let changes = changes.order_by_asc(Column::Day).into_model::<Change>().all(db).await?;
    let mut changes = changes.into_iter().peekable();

    let totals = |open: &BTreeMap<_, i64>| {
        counts_and_risk_score(open.iter().map(|(&(severity, counted), &open)| (severity, counted, open)))
    };
    let mut period = Period { start: totals(&open), ..Period::default() };
    let mut fixes = BTreeMap::<Severity, (i64, i64)>::new();
    for (date, days_left) in first.iter_days().zip((0..days).rev()) {
        let mut day = Day { day: date, ..Day::default() };
        // A server whose clock is ahead of this one's may have written tomorrow's row.
        while let Some(change) =
            changes.next_if(|change| change.day <= date || (days_left == 0 && date >= today))
        {
            let severity = change.severity.0;
            *open.entry((change.severity, change.counted)).or_default() += change.open_change;
            day.new += count_as_u32(change.found);
            day.fixed += count_as_u32(change.fixed);
            period.new.add(severity, count_as_u32(change.found));
            period.reopened.add(severity, count_as_u32(change.reopened));
            period.fixed.add(severity, count_as_u32(change.fixed));
            let (fixed, seconds) = fixes.entry(severity).or_default();
            *fixed += change.fixed;
            *seconds += change.fix_seconds;
        }
        (day.open, day.risk_score) = totals(&open);
        period.days.push(day);
    }
    let means = fixes.into_iter().rev().filter_map(|(severity, (fixed, seconds))| {
        Some(TimeToFix {
            severity,
            fixed: count_as_u32(fixed),
            mean_seconds: count_as_u32(seconds.checked_div(fixed)?),
        })
    });
    period.time_to_fix = means.collect();
    Ok(period)
}

/// The counts and the risk score of open findings. Each item is a severity, the severity at which it counts towards the
/// score, and a number of findings.
pub(crate) fn counts_and_risk_score(
    totals: impl Iterator<Item = (SeverityRank, SeverityRank, i64)>,
) -> (SeverityCounts, u8) {
    let mut counts = SeverityCounts::default();
    let mut risk = Risk::default();
    for (severity, counted, open) in totals {
        counts.add(severity.0, count_as_u32(open));
        risk.add(counted.0, count_as_u32(open));
    }
    (counts, risk.score())
}
