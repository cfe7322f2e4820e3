//! Schedules: playbooks that run at set times.
//!
//! Reading, pausing and deleting a schedule work on every plan, so that an organisation that has lost the feature can
//! see why its scans have stopped.

mod edit;
mod fire;
mod read;
pub(crate) mod timing;

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::schedule;
use parapet_scanner::CoverageSummary;
use parapet_values::optional_id;
use sea_orm::Select;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::{
    edit::{NewSchedule, ScheduleChanges, create, delete, update},
    fire::fire_due,
    read::{firings, get, list},
};
pub(crate) use self::{
    fire::{FiringQueue, MAX_CONCURRENT_FIRINGS},
    timing::Timing,
};
use crate::{
    Actor, Platform, Result,
    hidden_urls::HiddenUrls,
    input,
    scan_records::{PlaybookRef, ScanStatus},
    version,
};

/// A playbook that runs at set times.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Schedule {
    /// The schedule's opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The playbook that it runs.
    pub playbook: PlaybookRef,
    /// The URL that is scanned instead of the playbook's target.
    pub target: Option<String>,
    /// When it runs: five cron fields such as `0 3 * * 1-5`, or a word such as `@daily`.
    pub cron: String,
    /// The IANA time zone in which `cron` is read, such as `Europe/Berlin`.
    pub time_zone: String,
    /// Whether the schedule is paused. Runs that fall within a pause are skipped.
    pub paused: bool,
    /// When the next run is due. Null while the schedule is paused.
    pub next_run_at: Option<DateTime<Utc>>,
    /// The result of the most recent run that was due. Null before the first.
    pub last_firing: Option<Firing>,
    /// When it was created.
    pub created_at: DateTime<Utc>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    pub version: String,
}

version::by_field!(Schedule);

/// The result of one scheduled run: either a scan was started, or the run was refused.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Firing {
    /// The firing's opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The time for which the run was scheduled.
    pub due_at: DateTime<Utc>,
    /// The id of the scan that was started. Null if the run was refused.
    #[graphql(skip, owned, derived(name = "scan_id", into = "Option<ID>", with = "optional_id"))]
    pub scan_id: Option<Uuid>,
    /// The scan's status. Null if there is no scan.
    pub scan_status: Option<ScanStatus>,
    /// Why the scan did not complete.
    pub scan_reason: Option<String>,
    /// What the scan tested. Null until it has ended.
    pub coverage: Option<CoverageSummary>,
    /// The error code of the refusal, such as `quota_exceeded`.
    pub code: Option<String>,
    /// Why the run was refused.
    pub reason: Option<String>,
}

/// The query for a schedule of the actor's organisation.
fn own(actor: &Actor, id: &str) -> Result<Select<schedule::Entity>> {
    Ok(schedule::Entity::find_by_id(actor.org, input::id("schedule", id)?))
}

fn hidden_urls(platform: &Platform, row: &schedule::Model) -> HiddenUrls {
    HiddenUrls::open(platform, row.id.as_bytes(), row.sealed_urls.as_deref())
}

fn playbook_id(row: &schedule::Model) -> String {
    row.built_in.clone().or(row.playbook_id.map(|id| id.to_string())).unwrap_or_default()
}

fn version_of(row: &schedule::Model) -> String {
    version::of(&(&row.target, &row.sealed_urls, &row.cron, &row.time_zone, row.next_run_at.is_none()))
}
