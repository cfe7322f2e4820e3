//! A scan as it is stored and shown. Findings and events name scans, so this lies below what runs them.

mod provenance;
mod settings;

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use parapet_entity::scan;
pub use parapet_reports::Summary;
use parapet_scanner::{Depth, Ending, Writes, word_enum};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, Select};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::{
    provenance::{DescriptionSummary, PlaybookRef, Provenance},
    settings::ScanSettings,
};
use crate::{Actor, Error, Platform, Result, store};

pub(crate) const CANCELLED: &str = "The scan was cancelled.";
/// How often a scan may lose its worker.
pub(crate) const MAX_ATTEMPTS: i32 = 3;

word_enum! {
    /// Where a scan stands. The last four are endings.
    pub enum ScanStatus {
        /// Waiting for a worker.
        Queued = "queued",
        /// Under way.
        Running = "running",
        /// It ran to its end and got into the application; `coverage` says what it tested.
        Completed = "completed",
        /// Something kept the scan from testing everything; `reason` says what.
        Incomplete = "incomplete",
        /// Parapet itself could not go on; `reason` says why.
        Failed = "failed",
        /// Someone stopped it.
        Cancelled = "cancelled",
    }
}

impl ScanStatus {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl From<Ending> for ScanStatus {
    fn from(ending: Ending) -> Self {
        match ending {
            Ending::Completed => Self::Completed,
            Ending::Incomplete => Self::Incomplete,
            Ending::Failed => Self::Failed,
            Ending::Cancelled => Self::Cancelled,
        }
    }
}

/// One scan of one target.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Scan {
    /// Its opaque id, which never changes.
    pub id: Uuid,
    /// The URL that is scanned. Its origin and path are the scope.
    pub target: String,
    /// How far it was asked to go.
    pub depth: Depth,
    /// What it may write, given its depth and its target. Null where that was not recorded.
    pub writes: Option<Writes>,
    /// Its own patterns of all that is scanned, or its playbook's. Its target's are not among them.
    pub include: Vec<String>,
    /// Its own patterns of what is never requested or probed, and its playbook's. Its target's hold too.
    pub exclude: Vec<String>,
    /// Whether it waits, is under way, or how it ended.
    pub status: ScanStatus,
    /// Whether it has been cancelled or given up, and ends as soon as its writes are cleaned up.
    pub stopping: bool,
    /// Why it did not complete.
    pub reason: Option<String>,
    /// Whether it was given credentials for the target.
    pub authenticated: bool,
    /// The finding, when this is a retest. Retests are not listed.
    pub retest_of: Option<Uuid>,
    /// The deployment that this is a preview of. Its findings are then no part of the organisation's.
    pub as_target: Option<String>,
    /// Whether it ran elsewhere, and its report was sent here.
    pub uploaded: bool,
    /// When it was asked for.
    pub created_at: DateTime<Utc>,
    /// When it began to run. Null until then.
    pub started_at: Option<DateTime<Utc>>,
    /// When it ended. Null until then.
    pub finished_at: Option<DateTime<Utc>>,
    #[serde(flatten)]
    pub provenance: Provenance,
    #[serde(flatten)]
    pub summary: Summary,
}

/// The row of a scan in the actor's organisation.
pub(crate) async fn row(platform: &Platform, actor: &Actor, id: Uuid) -> Result<scan::Model> {
    let own = scan::Entity::find_by_id(id).filter(scan::Column::OrgId.eq(actor.org.0));
    own.one(platform.db.read()).await?.ok_or(Error::NotFound("scan"))
}

/// Those of the ids that name scans of the actor's organisation.
pub(crate) async fn own_among(platform: &Platform, actor: &Actor, ids: &[Uuid]) -> Result<Vec<Uuid>> {
    let own = scan::Entity::find()
        .filter(scan::Column::OrgId.eq(actor.org.0))
        .filter(scan::Column::Id.is_in(ids.iter().copied()));
    Ok(own.select_only().column(scan::Column::Id).into_tuple().all(platform.db.read()).await?)
}

pub(crate) fn view(row: scan::Model) -> Result<Scan> {
    let tested: Tested = store::from_json_or_default(row.uploaded.as_deref())?;
    let ScanSettings { include, exclude, .. } = store::from_json_or_default(row.settings.as_deref())?;
    let mut provenance: Provenance = store::from_json_or_default(row.provenance.as_deref())?;
    // Where their number was not recorded, the credentials show that there was at least one.
    provenance.other_user_count = provenance.other_user_count.max(row.sealed_other_users.is_some().into());
    Ok(Scan {
        id: row.id,
        stopping: row.finished_at.is_none() && early_ending(&row).is_some(),
        writes: row.writes.as_deref().map(store::parse).transpose()?,
        include,
        exclude,
        target: row.target,
        depth: store::parse(&row.depth)?,
        status: store::parse(&row.status)?,
        reason: row.reason,
        authenticated: row.sealed_auth.is_some() || tested.authenticated,
        retest_of: row.retest_of,
        as_target: row.as_target,
        uploaded: row.uploaded.is_some(),
        created_at: row.created_at,
        started_at: row.started_at,
        finished_at: row.finished_at,
        provenance,
        summary: store::from_json(&row.summary)?,
    })
}

/// What an uploaded report says in place of the ledger's tested lines.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tested {
    pub endpoints: BTreeSet<String>,
    pub checks: BTreeMap<String, u32>,
    pub authenticated: bool,
}

/// How a scan is to end that will scan no further, and that a worker claims only to clean up.
pub(crate) fn early_ending(row: &scan::Model) -> Option<(Ending, String)> {
    if row.cancel_requested {
        return Some((Ending::Cancelled, CANCELLED.to_owned()));
    }
    let reason = || format!("The scan's worker stopped unexpectedly {MAX_ATTEMPTS} times.");
    (row.attempts > MAX_ATTEMPTS).then(|| (Ending::Failed, reason()))
}

/// Only they have a lease, and this form of the question is one that both databases answer from its index.
pub(crate) fn unfinished() -> Select<scan::Entity> {
    scan::Entity::find().filter(scan::Column::LeaseUntil.gt(DateTime::UNIX_EPOCH)).select_only()
}
