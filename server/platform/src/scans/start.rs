//! Admits a scan, takes its quota and hands it to the queue.

use parapet_entity::{finding, scan, scan_description};
use parapet_scanner::{AuthFields, Depth, Spot};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Events, Order, Provenance, Scan, ScanEvent, ScanStatus, Summary, follow, log::Entry,
    stored::sealed_description, view,
};
use crate::{
    Actor, Error, Platform, Result, actor::Action, audit, jobs, orgs::quota, schedules::Due, store, targets,
};

/// A scan to run.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanRequest {
    /// The URL to scan. Its origin and path are the scope.
    #[schema(example = "https://staging.example.com/")]
    pub target: String,
    /// `standard` unless given.
    pub depth: Option<Depth>,
    /// Credentials for the target. Unless given, those saved with the target are used; `{}` scans signed out.
    pub auth: Option<AuthFields>,
    /// Up to four further users, whose access is compared with that of `auth`.
    pub other_users: Option<Vec<AuthFields>>,
}

/// Why a scan is run.
pub(crate) enum Purpose {
    Scan,
    Schedule(Due),
    /// `signed_in` says that the finding was seen with credentials.
    Retest {
        finding: Uuid,
        spot: Spot,
        signed_in: bool,
    },
}

/// Returns as soon as the scan is stored. A request that is refused uses no quota.
pub async fn start(platform: &Platform, actor: &Actor, request: ScanRequest) -> Result<Scan> {
    view(submit(platform, actor, request.into(), Purpose::Scan).await?)
}

/// Starts a scan and follows it from its first event. Dropping the stream does not stop the scan.
pub async fn start_and_watch(platform: &Platform, actor: &Actor, request: ScanRequest) -> Result<Events> {
    actor.require(Action::ReadScans)?;
    let scan = submit(platform, actor, request.into(), Purpose::Scan).await?;
    Ok(follow(platform, actor, Action::ReadScans, scan.id, 0))
}

pub(crate) async fn submit(
    platform: &Platform,
    actor: &Actor,
    order: Order,
    purpose: Purpose,
) -> Result<scan::Model> {
    actor.require(if matches!(purpose, Purpose::Retest { .. }) {
        Action::Triage
    } else {
        Action::RunScans
    })?;
    let id = Uuid::now_v7();
    let takes_saved_auth = order.auth.is_none();
    let order = order.with_saved_credentials(platform, actor.org).await?;
    let mut plan = order.plan(platform)?;
    let (due, retest_of) = match purpose {
        Purpose::Scan => (None, None),
        Purpose::Schedule(due) => (Some(due), None),
        Purpose::Retest { signed_in: true, .. } if plan.auth.is_none() => {
            return Err(Error::invalid(
                "auth",
                "is needed: the finding was seen signed in, by a scan that has been deleted.",
            ));
        }
        Purpose::Retest { finding, spot, .. } => {
            plan.retest = Some(spot);
            (None, Some(finding))
        }
    };
    let plan = targets::admit(platform, actor.org, plan).await?;
    let sealed_auth =
        plan.auth.as_ref().map(|_| platform.vault.seal_json(id.as_bytes(), &order.auth)).transpose()?;
    let sealed_other_users =
        (!order.other_users.is_empty()).then(|| platform.vault.seal_json(id.as_bytes(), &order.other_users));
    let provenance = Provenance {
        playbook: order.playbook,
        schedule_id: due.as_ref().map(Due::schedule_id),
        description: order.description.as_deref().map(Into::into),
    };
    let description = match order.description {
        Some(description) => Some(sealed_description(platform, id, description).await?),
        None => None,
    };

    let now = platform.now();
    let row = scan::Model {
        id,
        org_id: actor.org.0,
        target: plan.target.to_string(),
        depth: plan.depth.to_string(),
        has_saved_auth: takes_saved_auth && sealed_auth.is_some(),
        sealed_auth,
        status: ScanStatus::Queued.to_string(),
        reason: None,
        summary: store::to_json(&Summary::default())?,
        started_by: actor.id,
        fail_on: order.fail_on.map(|fail_on| fail_on.to_string()),
        created_at: now,
        started_at: None,
        finished_at: None,
        epoch: 0,
        attempts: 0,
        lease_until: Some(now + jobs::QUEUE_PATIENCE),
        cancel_requested: false,
        checkpoint: None,
        last_seq: 0,
        retest_of,
        sights: None,
        spot: plan.retest.as_ref().map(store::to_json).transpose()?,
        sealed_other_users: sealed_other_users.transpose()?,
        settings: Some(store::to_json(&order.settings)?),
        provenance: Some(store::to_json(&provenance)?),
    };
    let txn = platform.db.begin().await?;
    if let Some(due) = due {
        due.settle(platform, &txn, Ok(id)).await?;
    }
    match retest_of {
        None => quota::take(platform, &txn, actor).await?,
        Some(finding) => refuse_second_retest(&txn, finding).await?,
    }
    scan::Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    if let Some(description) = description {
        scan_description::Entity::insert(description.into_active_model())
            .exec_without_returning(&txn)
            .await?;
    }
    let action = if retest_of.is_some() { "retest.started" } else { "scan.started" };
    audit::record(platform, &txn, actor, action, id, &row.target).await?;
    let mut entry = Entry::of(platform, txn, row);
    let target = plan.target.to_string();
    entry.append(&ScanEvent::Start { scan_id: id, target, depth: plan.depth, phases: plan.phases() }).await?;
    let row = entry.commit().await?;
    jobs::enqueue(platform, id).await;
    Ok(row)
}

/// Retests use no quota, so they are bounded by running one at a time for each finding.
async fn refuse_second_retest(txn: &DatabaseTransaction, finding: Uuid) -> Result<()> {
    finding::Entity::find_by_id(finding).lock_exclusive().one(txn).await?;
    let unfinished = scan::Entity::find().filter(scan::Column::LeaseUntil.is_not_null());
    let under_way = unfinished.filter(scan::Column::RetestOf.eq(finding)).one(txn).await?;
    under_way.map_or(Ok(()), |_| Err(Error::RetestUnderWay))
}
