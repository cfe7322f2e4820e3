//! Scans: starting one, reading it, following its event log and cancelling it.

mod access;
mod cancel;
mod diff;
mod events;
mod ledger;
mod manage;
mod order;
mod provenance;
mod read;
mod settings;
mod start;
mod stored;
mod watch;

pub(crate) mod description;
pub(crate) mod log;

use chrono::{DateTime, Utc};
use parapet_entity::scan;
use parapet_scanner::{Assessment, AttackChain, CoverageSummary, Depth, Ending, SeverityCounts, word_enum};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub(crate) use self::{
    access::store_access,
    ledger::ledger_entry,
    order::Order,
    start::{Purpose, submit},
    stored::{repeated_order, stored_order},
    watch::{follow, until_ended},
};
pub use self::{
    access::{access, access_of_scans},
    cancel::cancel,
    diff::{ScanDiff, diff},
    events::{Completion, LoggedEvent, ScanEvent},
    ledger::{ledger, ledgers},
    manage::{delete, rerun},
    provenance::{DescriptionSummary, PlaybookRef, Provenance},
    read::{ScanFilter, get, list},
    settings::ScanSettings,
    start::{ScanRequest, start, start_and_watch},
    watch::{Events, watch},
};
use crate::{Actor, Error, Platform, Result, store};

word_enum! {
    /// Where a scan stands. The last four are endings.
    pub enum ScanStatus {
        /// Waiting for a worker.
        Queued = "queued",
        /// Under way.
        Running = "running",
        /// Everything in scope was tested.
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
    pub id: Uuid,
    pub target: String,
    pub depth: Depth,
    pub status: ScanStatus,
    /// Why it did not complete.
    pub reason: Option<String>,
    /// Whether it was given credentials for the target.
    pub authenticated: bool,
    /// The finding, when this is a retest. Retests are not listed.
    pub retest_of: Option<Uuid>,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    #[serde(flatten)]
    pub provenance: Provenance,
    #[serde(flatten)]
    pub summary: Summary,
}

/// What a scan has found and covered so far.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub total_findings: u32,
    pub severity_counts: SeverityCounts,
    /// From 0 to 100. It never falls when a finding is added.
    #[schema(maximum = 100)]
    pub risk_score: u8,
    pub phases_completed: Vec<String>,
    pub attack_chains: Vec<AttackChain>,
    pub coverage: CoverageSummary,
}

impl Summary {
    pub fn set_assessment(&mut self, assessment: Assessment) {
        self.total_findings = assessment.total_findings;
        self.severity_counts = assessment.severity_counts;
        self.risk_score = assessment.risk_score;
        self.attack_chains = assessment.attack_chains;
    }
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
    Ok(Scan {
        id: row.id,
        target: row.target,
        depth: store::parse(&row.depth)?,
        status: store::parse(&row.status)?,
        reason: row.reason,
        authenticated: row.sealed_auth.is_some(),
        retest_of: row.retest_of,
        created_at: row.created_at,
        started_at: row.started_at,
        finished_at: row.finished_at,
        provenance: store::from_json_or_default(row.provenance.as_deref())?,
        summary: store::from_json(&row.summary)?,
    })
}
