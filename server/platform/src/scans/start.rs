//! Admits a scan, takes its quota and hands it to the queue.

use chrono::{DateTime, Utc};
use parapet_entity::scan;
use parapet_scanner::{Auth, AuthFields, Depth, Plan, Target};
use sea_orm::{EntityTrait, IntoActiveModel};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Events, Scan, ScanEvent, ScanStatus, Summary, follow, log::Entry, view};
use crate::{Actor, Error, Platform, Result, actor::Action, audit, gate::FailOn, jobs, orgs::quota, store};

/// A scan to run.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScanRequest {
    /// The URL to scan. Its origin and path are the scope.
    #[schema(example = "https://staging.example.com/")]
    pub target: String,
    /// `standard` unless given.
    pub depth: Option<Depth>,
    /// Credentials for the target.
    pub auth: Option<AuthFields>,
}

/// Returns as soon as the scan is stored. A request that is refused uses no quota.
pub async fn start(platform: &Platform, actor: &Actor, request: ScanRequest) -> Result<Scan> {
    view(submit(platform, actor, request, None).await?)
}

/// Starts a scan and follows it from its first event. Dropping the stream does not stop the scan.
pub async fn start_and_watch(platform: &Platform, actor: &Actor, request: ScanRequest) -> Result<Events> {
    actor.require(Action::ReadScans)?;
    let scan = submit(platform, actor, request, None).await?;
    Ok(follow(platform, actor, Action::ReadScans, scan.id, 0))
}

pub(crate) async fn submit(
    platform: &Platform,
    actor: &Actor,
    request: ScanRequest,
    fail_on: Option<FailOn>,
) -> Result<scan::Model> {
    actor.require(Action::RunScans)?;
    let id = Uuid::now_v7();
    let plan = plan_for(id, &request, platform.now())?;
    platform.egress.admit(&plan).await?;
    let sealed_auth = match plan.auth {
        Some(_) => Some(platform.vault.seal(id.as_bytes(), store::to_json(&request.auth)?.as_bytes())?),
        None => None,
    };

    let now = platform.now();
    let row = scan::Model {
        id,
        org_id: actor.org.0,
        target: plan.target.to_string(),
        depth: plan.depth.to_string(),
        sealed_auth,
        status: ScanStatus::Queued.to_string(),
        reason: None,
        summary: store::to_json(&Summary::default())?,
        started_by: actor.id,
        fail_on: fail_on.map(|fail_on| fail_on.to_string()),
        created_at: now,
        started_at: None,
        finished_at: None,
        epoch: 0,
        attempts: 0,
        lease_until: Some(now + jobs::QUEUE_PATIENCE),
        cancel_requested: false,
        checkpoint: None,
        last_seq: 0,
    };
    let txn = platform.db.begin().await?;
    quota::take(platform, &txn, actor).await?;
    scan::Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    audit::record(platform, &txn, actor, "scan.started", id, &row.target).await?;
    let mut entry = Entry::of(platform, txn, row);
    let target = plan.target.to_string();
    entry.append(&ScanEvent::Start { scan_id: id, target, depth: plan.depth, phases: plan.phases() }).await?;
    let row = entry.commit().await?;
    jobs::enqueue(platform, id).await;
    Ok(row)
}

/// The one reading of a request: checked when it arrives, and built again by the worker that runs it.
pub(crate) fn plan_for(id: Uuid, request: &ScanRequest, now: DateTime<Utc>) -> Result<Plan> {
    let target = Target::parse(&request.target).map_err(|error| Error::invalid("target", error))?;
    let auth = Auth::from_fields(request.auth.clone().unwrap_or_default(), &target)
        .map_err(|error| Error::invalid(format!("auth.{}", error.field), error.message))?;
    let mut plan = Plan::new(target, now);
    plan.depth = request.depth.unwrap_or_default();
    plan.auth = auth;
    plan.label = id.to_string();
    Ok(plan)
}
