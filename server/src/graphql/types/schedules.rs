//! Schedules and their firings.

use async_graphql::{ID, InputObject, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_platform::schedules;

use super::{CoverageSummary, ScanStatus, provenance::PlaybookRef};

/// A playbook that runs at set times.
#[derive(SimpleObject)]
pub struct Schedule {
    /// Its opaque id, which never changes.
    id: ID,
    /// The playbook that it runs.
    playbook: PlaybookRef,
    /// In place of the playbook's own.
    target: Option<String>,
    /// When it runs: five cron fields such as `0 3 * * 1-5`, or a word such as `@daily`.
    cron: String,
    /// The IANA time zone in which `cron` is read, such as `Europe/Berlin`.
    time_zone: String,
    /// Whether it is paused. Runs that fall within a pause are dropped.
    paused: bool,
    /// Null while it is paused.
    next_run_at: Option<DateTime<Utc>>,
    /// What came of the last time that it was due. Null before the first.
    last_firing: Option<Firing>,
    /// When it was created.
    created_at: DateTime<Utc>,
}

impl From<schedules::Schedule> for Schedule {
    fn from(it: schedules::Schedule) -> Self {
        Self {
            id: it.id.into(),
            playbook: it.playbook.into(),
            target: it.target,
            cron: it.cron,
            time_zone: it.time_zone,
            paused: it.paused,
            next_run_at: it.next_run_at,
            last_firing: it.last_firing.map(Into::into),
            created_at: it.created_at,
        }
    }
}

/// One time that a schedule was due: a scan, or a refusal.
#[derive(SimpleObject)]
pub struct Firing {
    /// Its opaque id, which never changes.
    id: ID,
    /// The time for which the run was scheduled.
    due_at: DateTime<Utc>,
    /// Null if it was refused.
    scan_id: Option<ID>,
    /// How its scan stands. Null without one, as is `scanReason`.
    scan_status: Option<ScanStatus>,
    /// Why its scan did not complete.
    scan_reason: Option<String>,
    /// What its scan tested, once that has ended.
    coverage: Option<CoverageSummary>,
    /// The refusal's stable name, such as `quota_exceeded`.
    code: Option<String>,
    /// Why it was refused.
    reason: Option<String>,
}

impl From<schedules::Firing> for Firing {
    fn from(it: schedules::Firing) -> Self {
        Self {
            id: it.id.into(),
            due_at: it.due_at,
            scan_id: it.scan_id.map(Into::into),
            scan_status: it.scan_status.map(Into::into),
            scan_reason: it.scan_reason,
            coverage: it.coverage.map(Into::into),
            code: it.code,
            reason: it.reason,
        }
    }
}

/// A schedule to add.
#[derive(InputObject)]
pub struct CreateScheduleInput {
    /// The id or name of the playbook to run.
    playbook_id: ID,
    /// The URL to scan, in place of the playbook's own.
    target: Option<String>,
    /// Five fields, such as `0 3 * * 1-5`. Runs must be at least 15 minutes apart.
    cron: String,
    /// An IANA name, such as `Europe/Berlin`. `UTC` unless given.
    time_zone: Option<String>,
    /// `true` adds it without starting any run until it is resumed.
    paused: Option<bool>,
}

impl From<CreateScheduleInput> for schedules::NewSchedule {
    fn from(input: CreateScheduleInput) -> Self {
        Self {
            playbook_id: input.playbook_id.0,
            target: input.target,
            cron: input.cron,
            time_zone: input.time_zone,
            paused: input.paused,
        }
    }
}

/// Changes to a schedule. What is left out stays as it is.
#[derive(InputObject)]
pub struct UpdateScheduleInput {
    /// An empty text gives the playbook's own back.
    target: Option<String>,
    /// When it runs, as five cron fields. Runs must be at least 15 minutes apart.
    cron: Option<String>,
    /// The IANA time zone in which `cron` is read.
    time_zone: Option<String>,
    /// `true` pauses it, and `false` resumes it. Runs that fall within a pause are dropped.
    paused: Option<bool>,
}

impl From<UpdateScheduleInput> for schedules::ScheduleChanges {
    fn from(input: UpdateScheduleInput) -> Self {
        Self { target: input.target, cron: input.cron, time_zone: input.time_zone, paused: input.paused }
    }
}
