//! The organisation's posture.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, NaiveDate, Utc};
use parapet_platform::dashboard;

use super::{Scan, Severity, SeverityCounts, Usage, each, targets::Importance};

/// The organisation's posture now, and how it changed in the last `days` days (UTC), today included.
#[derive(SimpleObject)]
pub struct Dashboard {
    /// The length of the period, in days.
    days: u16,
    /// Of all open findings, from 0 to 100.
    risk_score: u8,
    /// How much that score rests on.
    coverage: LatestCoverage,
    /// The newest five of the scans that did not complete, and are the latest of their URLs.
    unfinished_scans: Vec<Scan>,
    /// The findings that are open now.
    open: SeverityCounts,
    /// Open, and past the due date.
    overdue: SeverityCounts,
    /// First seen in the period.
    #[graphql(name = "new")]
    found: SeverityCounts,
    /// Back in the period after a fix, or because an acceptance ran out.
    reopened: SeverityCounts,
    /// Fixed in the period.
    fixed: SeverityCounts,
    /// For each severity that had a fix in the period, most severe first.
    time_to_fix: Vec<TimeToFix>,
    /// Every day of the period, oldest first.
    trend: Vec<Day>,
    /// The five origins with the most risk, worst first.
    riskiest_targets: Vec<RiskyTarget>,
    /// Five of the saved targets with no completed scan in the period, longest ago first.
    stale_targets: Vec<StaleTarget>,
    /// How many saved targets had no completed scan in the period.
    stale_target_count: u32,
    /// The newest five of the scans that are queued or running.
    active_scans: Vec<Scan>,
    /// How many scans are queued or running.
    active_scan_count: u32,
    /// Today's scans against the plan's quota.
    usage: Usage,
}

impl From<dashboard::Dashboard> for Dashboard {
    fn from(posture: dashboard::Dashboard) -> Self {
        Self {
            days: posture.days,
            risk_score: posture.risk_score,
            coverage: posture.coverage.into(),
            unfinished_scans: Scan::siblings(posture.unfinished_scans),
            open: posture.open.into(),
            overdue: posture.overdue.into(),
            found: posture.new.into(),
            reopened: posture.reopened.into(),
            fixed: posture.fixed.into(),
            time_to_fix: each(posture.time_to_fix),
            trend: each(posture.trend),
            riskiest_targets: each(posture.riskiest_targets),
            stale_targets: each(posture.stale_targets),
            stale_target_count: posture.stale_target_count,
            active_scans: Scan::siblings(posture.active_scans),
            active_scan_count: posture.active_scan_count,
            usage: posture.usage.into(),
        }
    }
}

/// The sums of the latest scan of each URL that was scanned in the period.
#[derive(SimpleObject)]
pub struct LatestCoverage {
    /// How many URLs were scanned.
    targets: u32,
    /// Of how many of them the latest scan did not complete.
    unfinished: u32,
    /// The inputs that those scans found.
    inputs: u32,
    /// Of those, how many they tested.
    inputs_tested: u32,
}

impl From<dashboard::LatestCoverage> for LatestCoverage {
    fn from(it: dashboard::LatestCoverage) -> Self {
        Self {
            targets: it.targets,
            unfinished: it.unfinished,
            inputs: it.inputs,
            inputs_tested: it.inputs_tested,
        }
    }
}

/// How one UTC day ended, or how today stands.
#[derive(SimpleObject)]
pub struct Day {
    /// The date, in UTC.
    day: NaiveDate,
    /// The organisation's score at the end of the day, from 0 to 100.
    risk_score: u8,
    /// The findings that were open at the end of the day.
    open: SeverityCounts,
    /// How many findings were first seen on it.
    #[graphql(name = "new")]
    found: u32,
    /// How many findings were fixed on it.
    fixed: u32,
}

impl From<dashboard::Day> for Day {
    fn from(dashboard::Day { day, risk_score, open, new, fixed }: dashboard::Day) -> Self {
        Self { day, risk_score, open: open.into(), found: new, fixed }
    }
}

/// How long findings of one severity had been open when they were fixed.
#[derive(SimpleObject)]
pub struct TimeToFix {
    /// The severity of the findings that are counted.
    severity: Severity,
    /// How many fixes there were in the period.
    fixed: u32,
    /// The mean time to a fix, in seconds, from the first sighting or the last reopening.
    mean_seconds: u32,
}

impl From<dashboard::TimeToFix> for TimeToFix {
    fn from(dashboard::TimeToFix { severity, fixed, mean_seconds }: dashboard::TimeToFix) -> Self {
        Self { severity: severity.into(), fixed, mean_seconds }
    }
}

/// An origin with open findings.
#[derive(SimpleObject)]
pub struct RiskyTarget {
    /// The scheme, host and port, such as `https://shop.example`.
    origin: String,
    /// The score of its open findings, from 0 to 100.
    risk_score: u8,
    /// How much that score rests on.
    coverage: LatestCoverage,
    /// Its open findings, by severity.
    open: SeverityCounts,
    /// That of the most important saved target on this origin, if there is one.
    importance: Option<Importance>,
}

impl From<dashboard::RiskyTarget> for RiskyTarget {
    fn from(
        dashboard::RiskyTarget { origin, risk_score, coverage, open, importance }: dashboard::RiskyTarget,
    ) -> Self {
        Self {
            origin,
            risk_score,
            coverage: coverage.into(),
            open: open.into(),
            importance: importance.map(Into::into),
        }
    }
}

/// A saved target that has had no completed scan lately.
#[derive(SimpleObject)]
pub struct StaleTarget {
    /// The saved target's id.
    id: ID,
    /// The application's address. A scan of exactly this URL uses the target's settings.
    url: String,
    /// How much it matters to the business. It weighs in the priority of its findings.
    importance: Importance,
    /// When a scan of it last completed. Null for never.
    last_scanned_at: Option<DateTime<Utc>>,
}

impl From<dashboard::StaleTarget> for StaleTarget {
    fn from(dashboard::StaleTarget { id, url, importance, last_scanned_at }: dashboard::StaleTarget) -> Self {
        Self { id: id.into(), url, importance: importance.into(), last_scanned_at }
    }
}
