//! The CI gate: runs a scan and says whether the build may go on.

mod judge;

use parapet_entity::scan;
use parapet_scanner::{AuthFields, Depth, SeverityCounts};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::judge::{FailOn, Judgement, Verdict, judge};
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    findings, input,
    scans::{self, Purpose, ScanRequest, ScanStatus},
    store,
};

/// A scan to run and judge.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GateRequest {
    /// The URL to scan.
    #[schema(example = "https://staging.example.com/")]
    pub target: String,
    /// `high` unless given.
    pub fail_on: Option<FailOn>,
    /// `standard` unless given.
    pub depth: Option<Depth>,
    /// Credentials for the target.
    pub auth: Option<AuthFields>,
    /// `false` answers at once, and the verdict is fetched later.
    pub wait: Option<bool>,
}

/// The gate's answer.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct GateResult {
    /// Null until the scan has ended.
    pub verdict: Option<Verdict>,
    /// What the verdict rests on.
    pub reason: String,
    pub scan_id: Uuid,
    pub status: ScanStatus,
    pub fail_on: FailOn,
    pub severity_counts: SeverityCounts,
    /// The scan's page in the dashboard.
    pub report_url: String,
}

pub async fn run(platform: &Platform, actor: &Actor, request: GateRequest) -> Result<GateResult> {
    let GateRequest { target, fail_on, depth, auth, wait } = request;
    let scan = ScanRequest { target, depth, auth };
    let mut row = scans::submit(platform, actor, scan, Purpose::Gate(fail_on.unwrap_or_default())).await?;
    if wait.unwrap_or(true) {
        scans::until_ended(scans::follow(platform, actor, Action::RunScans, row.id, row.last_seq)).await?;
        row = scans::row(platform, actor, row.id).await?;
    }
    result_of(platform, row).await
}

/// The result of a gate run, for whoever started it and for all who may read scans.
pub async fn result(platform: &Platform, actor: &Actor, scan_id: &str) -> Result<GateResult> {
    actor.require(Action::RunScans).or_else(|_| actor.require(Action::ReadScans))?;
    let row = scans::row(platform, actor, input::id("scan", scan_id)?).await?;
    if row.started_by != actor.id {
        actor.require(Action::ReadScans)?;
    }
    result_of(platform, row).await
}

async fn result_of(platform: &Platform, row: scan::Model) -> Result<GateResult> {
    let fail_on = store::parse(row.fail_on.as_deref().ok_or(Error::NotFound("gate run"))?)?;
    let scan = scans::view(row.clone())?;
    let (verdict, reason) = if scan.status.has_ended() {
        let findings = findings::all_of_scan(platform, &row).await?.into_iter();
        let standing: Vec<_> = findings.filter_map(|finding| finding.standing(platform.now())).collect();
        let Judgement { verdict, reason } = judge(fail_on, scan.status, scan.reason.as_deref(), &standing);
        (Some(verdict), reason)
    } else {
        (None, format!("The scan is {}. Ask again for the verdict.", scan.status))
    };
    Ok(GateResult {
        verdict,
        reason,
        scan_id: scan.id,
        status: scan.status,
        fail_on,
        severity_counts: scan.summary.severity_counts,
        report_url: platform.public_url.join(&format!("scans/{}", scan.id)).map_err(Error::internal)?.into(),
    })
}
