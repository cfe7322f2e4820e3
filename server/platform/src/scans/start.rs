//! Admits a scan, takes its quota and queues it.

use std::sync::Arc;

use async_graphql::InputObject;
use futures::future::BoxFuture;
use parapet_entity::{Json, LazyJson, Tenant, Within, scan, scan_description};
use parapet_scanner::{AuthFields, Depth, FindingLocation, JournalSummary, Target, Writes};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Events, PreparedRequest, ScanEvent, follow, hide_urls, log::ScanTransaction,
    stored::encrypted_description,
};
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    audit,
    orgs::quota,
    scan_records::{self, Provenance, Scan, ScanStatus, Summary, view},
    store::{self, Topic},
    targets,
};

/// For one organisation. It is half of a worker's default capacity.
const MAX_RETESTS: usize = 8;

/// A scan to run.
#[derive(Debug, Clone, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "StartScanInput")]
pub struct ScanRequest {
    /// The URL to scan. Its origin and path are the scope.
    #[schema(example = "https://staging.example.com/")]
    pub target: String,
    /// The scan's depth. The default is `standard`.
    pub depth: Option<Depth>,
    /// Credentials for the target. The default is those saved with the target; `{}` scans signed out.
    pub auth: Option<AuthFields>,
    /// Up to four further users, whose access is compared with that of `auth`.
    pub other_users: Option<Vec<AuthFields>>,
    /// What the scan may write. The default is the target's setting, or else `create`. A quick scan writes nothing.
    pub writes: Option<Writes>,
    /// Up to 100 patterns that the scan is limited to. They replace the target's.
    pub include: Option<Vec<String>>,
    /// Up to 100 patterns that are never requested or probed, such as `POST /checkout`. They are added to the target's.
    pub exclude: Option<Vec<String>>,
    /// Up to 100 values for the parameters of operations, such as `owner=alice`. They override the target's values.
    pub values: Option<Vec<String>>,
}

/// Why a scan is run.
pub(crate) enum Purpose {
    Scan,
    For(Box<dyn Requester>),
    /// `signed_in` is true if the finding was seen with credentials.
    Retest {
        finding: Uuid,
        application: Option<Uuid>,
        location: FindingLocation,
        signed_in: bool,
    },
}

/// Something that starts scans and keeps a record of each, as a schedule does.
pub(crate) trait Requester: Send + Sync {
    /// The origin that is recorded with the scan.
    fn provenance(&self) -> Provenance;

    /// Records the scan. This runs first in the transaction that stores the scan, so that neither a crash nor a second
    /// server can start it twice. An error rolls the scan back.
    fn record<'a>(
        self: Box<Self>,
        platform: &'a Platform,
        txn: &'a DatabaseTransaction,
        scan: &'a scan::Model,
    ) -> BoxFuture<'a, Result<()>>;
}

/// Returns as soon as the scan is stored. A request that is refused uses no quota.
pub async fn start(platform: &Platform, actor: &Actor, request: ScanRequest) -> Result<Scan> {
    view(submit(platform, actor, request.into(), Purpose::Scan).await?)
}

/// Starts a scan and follows it from its first event. Dropping the stream does not stop the scan.
pub async fn start_and_watch(platform: &Platform, actor: &Actor, request: ScanRequest) -> Result<Events> {
    actor.require(Action::ReadScans)?;
    let permit = platform.resources.streams.acquire(actor.org).await?;
    let scan = submit(platform, actor, request.into(), Purpose::Scan).await?;
    Ok(permit.held_by(follow(platform, actor, Action::ReadScans, scan.id, 0)))
}

/// Validates a scan request, then stores the queued scan with its first event and wakes the workers.
///
/// Boxed, because the future is large, and in a debug build each caller would keep copies of it on the stack.
pub(crate) fn submit<'a>(
    platform: &'a Platform,
    actor: &'a Actor,
    order: PreparedRequest,
    purpose: Purpose,
) -> BoxFuture<'a, Result<scan::Model>> {
    Box::pin(check_and_queue(platform, actor, order, purpose))
}

async fn check_and_queue(
    platform: &Platform,
    actor: &Actor,
    order: PreparedRequest,
    purpose: Purpose,
) -> Result<scan::Model> {
    let is_retest = matches!(purpose, Purpose::Retest { .. });
    actor.require(if is_retest { Action::Triage } else { Action::RunScans })?;
    order.check_fields(platform, actor, is_retest).await?;
    let id = Uuid::now_v7();
    let application_id = match &purpose {
        Purpose::Retest { application, .. } => *application,
        _ => order.application(platform, actor).await?,
    };
    let takes_saved_auth = order.auth.is_none();
    let is_signed_out_on_purpose = order.auth == Some(AuthFields::default()) && !order.is_repeated();
    let mut order = order.with_saved_credentials(platform, actor.org).await?;
    let mut plan = order.plan(platform, actor.org).await?;
    // The target's expectations describe a signed-in scan, so they do not apply to one that is signed out on purpose.
    if is_signed_out_on_purpose && plan.expect.signed_in_page.is_some() {
        order.settings.expect.get_or_insert_default();
    }
    // A masked URL is stored as it is, so that the scan and its reruns take the saved target's current token.
    let named_target = order.target_url()?.to_string();
    let mut provenance = Provenance::default();
    let mut retest_of = None;
    match &purpose {
        Purpose::Scan => {}
        Purpose::For(requester) => provenance = requester.provenance(),
        Purpose::Retest { signed_in: true, .. } if plan.auth.is_none() => {
            return Err(Error::invalid(
                "auth",
                "is needed: the finding was seen signed in, by a scan that has been deleted.",
            ));
        }
        Purpose::Retest { finding, location, .. } => {
            (plan.retest, retest_of) = (Some(location.clone()), Some(*finding))
        }
    }
    if order.awaited.as_ref().is_some_and(|awaited| awaited.spec_url.is_some()) {
        // The description is fetched later. A placeholder makes the start event list the right phases.
        plan.description = Some(Arc::default());
    }

    let plan = targets::admit(platform, actor.org, plan).await?;
    let sealed_auth =
        plan.auth.as_ref().map(|_| platform.vault.encrypt_json(id.as_bytes(), &order.auth)).transpose()?;
    let sealed_other_users = (!order.other_users.is_empty())
        .then(|| platform.vault.encrypt_json(id.as_bytes(), &order.other_users));
    provenance.playbook = order.playbook;
    provenance.other_user_count = order.other_users.len();
    provenance.description = order.description.as_deref().map(Into::into);
    let description = match order.description {
        Some(description) => Some(encrypted_description(platform, id, description).await?),
        None => None,
    };

    let mut row = scan::Model {
        target: named_target,
        application_id,
        has_saved_auth: takes_saved_auth && sealed_auth.is_some(),
        sealed_auth,
        fail_on: order.fail_on,
        retest_of,
        location: plan.retest.as_ref().map(LazyJson::new),
        sealed_other_users: sealed_other_users.transpose()?,
        credential_origins: Json(targets::recipients(&plan)),
        settings: Some(store::to_json(&order.settings)?),
        is_unattended: provenance.schedule_id.is_some() || provenance.trigger_id.is_some(),
        provenance: Some(Json(provenance)),
        as_target: order.as_target,
        awaited: order.awaited.as_ref().map(store::to_json).transpose()?,
        writes: Some(plan.writes),
        summary: Json(Summary { journal_summary: Some(JournalSummary::default()), ..Summary::default() }),
        ..queued_row(platform, actor, id, &plan.target, plan.depth)
    };

    hide_urls(platform, &mut row)?;

    let txn = platform.db.begin().await?;
    if let Some(target) = order.new_target {
        targets::insert_in_application(platform, &txn, actor, target, None).await?;
    }
    if let Purpose::For(requester) = purpose {
        requester.record(platform, &txn, &row).await?;
    }
    match retest_of {
        None => quota::take(platform, &txn, actor).await?,
        Some(finding) => limit_retests(&txn, actor.org, finding).await?,
    }
    scan::Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    if let Some(description) = description {
        scan_description::Entity::insert(description.into_active_model())
            .exec_without_returning(&txn)
            .await?;
    }
    let action = if retest_of.is_some() { "retest.started" } else { "scan.started" };
    audit::record(platform, &txn, actor, action, id, &row.target).await?;
    let mut entry = ScanTransaction::of(platform, txn, row);
    let target = entry.row.target.clone();
    entry.append(&ScanEvent::Start { scan_id: id, target, depth: plan.depth, phases: plan.phases() }).await?;
    let row = entry.commit().await?;
    platform.wakeups.wake(Topic::Queue);
    Ok(row)
}

pub(crate) fn queued_row(
    platform: &Platform,
    actor: &Actor,
    id: Uuid,
    target: &Target,
    depth: Depth,
) -> scan::Model {
    let now = platform.now();
    scan::Model {
        id,
        org_id: actor.org,
        target: target.masked().to_string(),
        sealed_urls: None,
        application_id: None,
        depth,
        has_saved_auth: false,
        sealed_auth: None,
        status: ScanStatus::Queued,
        reason: None,
        summary: Json(Summary::default()),
        started_by: actor.id,
        is_unattended: false,
        fail_on: None,
        created_at: now,
        started_at: None,
        finished_at: None,
        epoch: 0,
        attempts: 0,
        lease_until: Some(now),
        cancel_requested: false,
        checkpoint: None,
        last_seq: 0,
        retest_of: None,
        examined_digests: None,
        rechecks: None,
        reach: None,
        location: None,
        sealed_other_users: None,
        credential_origins: Json::default(),
        settings: None,
        provenance: None,
        as_target: None,
        awaited: None,
        uploaded: None,
        writes: None,
    }
}

/// Retests use no quota, so they are limited in how many are under way: one for each finding, and a few in all.
async fn limit_retests(txn: &DatabaseTransaction, org: Tenant, finding: Uuid) -> Result<()> {
    store::lock_organisation(txn, org).await?;
    let unfinished = scan_records::unfinished(Within(org)).filter(scan::Column::RetestOf.is_not_null());
    let retested: Vec<Uuid> = unfinished.column(scan::Column::RetestOf).into_tuple().all(txn).await?;
    match retested.len() {
        _ if retested.contains(&finding) => Err(Error::RetestUnderWay),
        MAX_RETESTS.. => Err(Error::TooMany("retests")),
        _ => Ok(()),
    }
}
