//! A scan as it is stored and returned. This is separate from `scans`, which runs them, because findings and events
//! refer to scans and `scans` depends on both.

mod settings;

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{QueryScope, scan};
use parapet_scanner::{Depth, Ending, Writes};
use parapet_values::optional_id;
use sea_orm::{ColumnTrait, QueryFilter, QuerySelect, Select};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Actor, Error, Platform, Result, store};

pub use parapet_entity::{
    provenance::{DescriptionSummary, PlaybookRef, Provenance},
    scan::{ScanStatus, UploadedCoverage},
};
pub use parapet_reports::Summary;

pub use self::settings::ScanSettings;

/// The reason that is stored with a cancelled scan.
pub(crate) const CANCELLED: &str = "The scan was cancelled.";
/// How many times a scan may lose its worker before it fails. The limit stops a scan that crashes workers from being
/// retried for ever.
pub(crate) const MAX_ATTEMPTS: i32 = 3;

/// One scan of one target.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
#[graphql(name = "ScanFields")]
pub struct Scan {
    /// The scan's opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The URL that is scanned. Its origin and path are the scope.
    pub target: String,
    /// The application of its target, or of the deployment that it is a preview of.
    #[graphql(skip, owned, derived(name = "application_id", into = "Option<ID>", with = "optional_id"))]
    pub application_id: Option<Uuid>,
    /// The depth that was requested.
    pub depth: Depth,
    /// What the scan may write, given its depth and its target's settings. Null if that was not recorded.
    pub writes: Option<Writes>,
    /// The patterns that the scan is limited to, from the request or its playbook. The target's patterns are not
    /// listed.
    pub include: Vec<String>,
    /// The patterns that are never requested or probed, from the request and its playbook. The target's exclusions also
    /// apply, but are not listed.
    pub exclude: Vec<String>,
    /// Whether the scan is queued or running, or how it ended.
    pub status: ScanStatus,
    /// Whether the scan has been cancelled or abandoned, and will end as soon as its writes are cleaned up.
    pub stopping: bool,
    /// Why the scan did not complete.
    pub reason: Option<String>,
    /// Whether the scan was given credentials for the target.
    pub authenticated: bool,
    /// The id of the retested finding, if this scan is a retest. Lists of scans omit retests.
    #[graphql(skip, owned, derived(name = "retest_of", into = "Option<ID>", with = "optional_id"))]
    pub retest_of: Option<Uuid>,
    /// The URL of the deployment that the scanned target is a preview of. A preview's findings are kept apart from the
    /// organisation's findings.
    pub as_target: Option<String>,
    /// Whether the scan ran elsewhere and its report was uploaded.
    pub uploaded: bool,
    /// When the scan was requested.
    pub created_at: DateTime<Utc>,
    /// When the scan started running. Null until then.
    pub started_at: Option<DateTime<Utc>>,
    /// When the scan ended. Null until then.
    pub finished_at: Option<DateTime<Utc>>,
    #[serde(flatten)]
    #[graphql(flatten)]
    pub provenance: Provenance,
    #[serde(flatten)]
    #[graphql(flatten)]
    pub summary: Summary,
}

/// The row of a scan that the actor may see.
pub(crate) async fn row(platform: &Platform, actor: &Actor, id: Uuid) -> Result<scan::Model> {
    let own =
        scan::Entity::find_by_id(actor.org, id).filter(actor.scope.condition(scan::Column::ApplicationId));
    own.one(platform.db.read()).await?.ok_or(Error::NotFound("scan"))
}

/// Returns the ids in `ids` that belong to scans that the actor may see.
pub(crate) async fn visible_ids(platform: &Platform, actor: &Actor, ids: &[Uuid]) -> Result<Vec<Uuid>> {
    let own = scan::Entity::find_in(&actor.scope).filter(scan::Column::Id.is_in(ids.iter().copied()));
    Ok(own.select_only().column(scan::Column::Id).into_tuple().all(platform.db.read()).await?)
}

pub(crate) fn view(row: scan::Model) -> Result<Scan> {
    let ScanSettings { include, exclude, .. } = store::from_json_or_default(row.settings.as_deref())?;
    let stopping = row.finished_at.is_none() && early_ending(&row).is_some();
    let mut provenance = row.provenance.unwrap_or_default().0;
    // If the number of other users was not recorded, their stored credentials show that there was at least one.
    provenance.other_user_count = provenance.other_user_count.max(row.sealed_other_users.is_some().into());
    Ok(Scan {
        id: row.id,
        stopping,
        writes: row.writes,
        include,
        exclude,
        target: row.target,
        application_id: row.application_id,
        depth: row.depth,
        status: row.status,
        reason: row.reason,
        authenticated: row.sealed_auth.is_some()
            || row.uploaded.as_ref().is_some_and(|tested| tested.authenticated),
        retest_of: row.retest_of,
        as_target: row.as_target,
        uploaded: row.uploaded.is_some(),
        created_at: row.created_at,
        started_at: row.started_at,
        finished_at: row.finished_at,
        provenance,
        summary: row.summary.0,
    })
}

/// Returns how a scan ended. Calling this for an unfinished scan is an internal error.
pub(crate) fn ending(row: &scan::Model) -> Result<Ending> {
    row.status.ending().ok_or_else(|| Error::internal("the scan has not ended"))
}

/// Returns the status and reason to end a scan with, if it was cancelled or has used up its attempts. A worker claims
/// such a scan only to clean up its writes.
pub(crate) fn early_ending(row: &scan::Model) -> Option<(Ending, String)> {
    if row.cancel_requested {
        return Some((Ending::Cancelled, CANCELLED.to_owned()));
    }
    let reason = || format!("The scan's worker stopped unexpectedly {MAX_ATTEMPTS} times.");
    (row.attempts > MAX_ATTEMPTS).then(|| (Ending::Failed, reason()))
}

/// A query for unfinished scans, with no columns selected. Only unfinished scans have a lease. For SQLite to use the lease's
/// index, the range needs both ends, and the scope must not be a plain `Tenant`.
pub(crate) fn unfinished(scope: impl QueryScope) -> Select<scan::Entity> {
    let far_off = DateTime::UNIX_EPOCH + TimeDelta::days(1_000_000);
    scan::Entity::find(scope)
        .filter(scan::Column::LeaseUntil.between(DateTime::UNIX_EPOCH, far_off))
        .select_only()
}
