//! A scan. The row is also the scan's entry in the job queue.

use std::collections::{BTreeMap, BTreeSet};

use async_graphql::Enum;
use parapet_reports::Summary;
use parapet_scanner::{Depth, Ending, FindingLocation, Recheck, ScanReach, Writes};
use parapet_values::{word_column, word_enum};
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Json, LazyJson, Tenant, gate_run::FailOn, provenance::Provenance, scoped_to_applications,
    scoped_to_tenant,
};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "scans")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub target: String,
    pub depth: Depth,
    /// The credentials for the target, encrypted.
    pub sealed_auth: Option<String>,
    /// Whether `sealed_auth` is a copy of the credentials that are saved with the target.
    pub has_saved_auth: bool,
    pub status: ScanStatus,
    pub reason: Option<String>,
    /// The results so far.
    pub summary: Json<Summary>,
    /// The user or API key that started it.
    pub started_by: Uuid,
    /// Whether a schedule or a trigger started it.
    pub is_unattended: bool,
    /// The threshold, when the CI gate started it.
    pub fail_on: Option<FailOn>,
    pub created_at: DateTimeUtc,
    pub started_at: Option<DateTimeUtc>,
    pub finished_at: Option<DateTimeUtc>,
    /// Incremented by every claim, so that the writes of a worker that lost the lease match no row.
    pub epoch: i32,
    /// How often a worker has claimed the scan, not counting claims that were released cleanly.
    pub attempts: i32,
    /// When its lease expires, while it runs. `None` once the scan has ended.
    pub lease_until: Option<DateTimeUtc>,
    pub cancel_requested: bool,
    /// The scanner's last checkpoint, encrypted. It is too short-lived to be encrypted again when the secret changes.
    pub checkpoint: Option<String>,
    /// The `seq` of the newest event.
    pub last_seq: i64,
    /// The finding, when this is a retest.
    pub retest_of: Option<Uuid>,
    /// The location of the finding that is retested.
    #[sea_orm(column_name = "spot")]
    pub location: Option<LazyJson<FindingLocation>>,
    /// Digests of the responses that checks examined conclusively. Set when the scan ends.
    #[sea_orm(column_name = "sights")]
    pub examined_digests: Option<LazyJson<Vec<String>>>,
    /// The result of rechecking each open finding that the scan did not see, by fingerprint. Set when the scan ends.
    pub rechecks: Option<LazyJson<BTreeMap<String, Recheck>>>,
    /// The scan's reach. Kept only while it is less than the target's normal reach and has not been accepted.
    pub reach: Option<LazyJson<ScanReach>>,
    /// The credentials of the users that are compared with the first, encrypted.
    pub sealed_other_users: Option<String>,
    /// The further origins and pinned certificates that its credentials were given for.
    pub credential_origins: Json<Vec<String>>,
    /// The settings that restrict or extend the scan, as JSON.
    pub settings: Option<String>,
    /// The playbook, schedule and description that it came from.
    pub provenance: Option<Json<Provenance>>,
    /// The URL of the deployment that it is a preview of.
    pub as_target: Option<String>,
    /// The deployment that the worker must wait for before it starts scanning, as JSON.
    pub awaited: Option<String>,
    /// What the scan tested, if it ran elsewhere and was uploaded. Its ledger then holds only untested entries.
    pub uploaded: Option<Json<UploadedCoverage>>,
    /// What it may write, once its depth and its target are taken into account. `None` if that was not recorded.
    pub writes: Option<Writes>,
    /// Its URLs with their tokens, encrypted. The other columns have them masked.
    pub sealed_urls: Option<String>,
    /// The application of its target, or of the deployment that it is a preview of.
    pub application_id: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();

word_enum! {
    /// The status of a scan. The last four are final.
    #[derive(Enum)]
    pub enum ScanStatus {
        /// Waiting for a worker.
        Queued = "queued",
        /// In progress.
        Running = "running",
        /// The scan finished and had access to the application; `coverage` says what it tested.
        Completed = "completed",
        /// Something kept the scan from testing everything; `reason` says what.
        Incomplete = "incomplete",
        /// Parapet itself could not continue; `reason` says why.
        Failed = "failed",
        /// Someone stopped it.
        Cancelled = "cancelled",
    }
}
word_column!(ScanStatus);

/// An uploaded report's summary of what was tested, which replaces the ledger's `tested` entries.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UploadedCoverage {
    pub endpoints: BTreeSet<String>,
    pub checks: BTreeMap<String, u32>,
    pub authenticated: bool,
}

impl ScanStatus {
    pub fn has_ended(self) -> bool {
        self.ending().is_some()
    }

    pub fn ending(self) -> Option<Ending> {
        match self {
            Self::Queued | Self::Running => None,
            Self::Completed => Some(Ending::Completed),
            Self::Incomplete => Some(Ending::Incomplete),
            Self::Failed => Some(Ending::Failed),
            Self::Cancelled => Some(Ending::Cancelled),
        }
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
