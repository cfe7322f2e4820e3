//! Scans: starting one, reading it, following its event log and cancelling it.

mod access;
mod awaited;
mod cancel;
mod diff;
mod events;
mod journal;
mod ledger;
mod manage;
mod order;
mod provenance;
mod reach;
mod read;
mod settings;
mod site_tree;
mod start;
mod stored;
mod tail;
mod upload;
mod watch;

pub(crate) mod description;
pub(crate) mod log;

use chrono::{DateTime, Utc};
use parapet_entity::scan;
pub use parapet_reports::Summary;
use parapet_scanner::{Depth, Ending, Writes, word_enum};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

pub(crate) use self::{
    access::store_access,
    awaited::Awaited,
    cancel::CANCELLED,
    journal::{journal_records, needs_cleanup, store_journal, undo_owner, whole_journal},
    ledger::{ledger_entry, store_ledger},
    order::Order,
    read::matching,
    settings::checked_expectations,
    start::{Purpose, submit},
    stored::{repeated_order, stored_order},
    tail::Tails,
    upload::{Tested, keep_upload},
    watch::{follow, until_ended},
};
pub use self::{
    access::{access, access_of_scans},
    cancel::cancel,
    diff::{ScanDiff, diff},
    events::{Completion, LoggedEvent, ScanEvent},
    journal::{JournalFilter, journal, journals},
    ledger::{ledger, ledgers},
    manage::{delete, rerun},
    provenance::{DescriptionSummary, PlaybookRef, Provenance},
    reach::accept_reach,
    read::{ScanFilter, get, list},
    settings::ScanSettings,
    site_tree::{SiteNode, SiteTree, site_tree},
    start::{ScanRequest, start, start_and_watch},
    watch::{Events, watch},
};
pub(crate) use self::{reach::last_model, settings::given_values};
use crate::{Actor, Error, Platform, Result, jobs, store};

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
        stopping: row.finished_at.is_none() && jobs::early_ending(&row).is_some(),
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
