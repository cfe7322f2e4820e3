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
    playbooks::{self, RunRequest},
    scans::{self, Order, Purpose, ScanStatus},
    store,
};

/// A scan to run and judge.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GateRequest {
    /// The URL to scan. Needed unless the playbook or the description names one.
    #[schema(example = "https://staging.example.com/")]
    pub target: Option<String>,
    /// `high` unless given.
    pub fail_on: Option<FailOn>,
    /// `standard` unless given.
    pub depth: Option<Depth>,
    /// Credentials for the target.
    pub auth: Option<AuthFields>,
    /// Up to four further users, whose access is compared with that of `auth`.
    pub other_users: Option<Vec<AuthFields>>,
    /// A playbook's id or name, from which omitted fields come.
    pub playbook: Option<String>,
    /// The address of a description whose operations are scanned.
    pub spec_url: Option<String>,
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
    actor.require(Action::RunScans)?;
    let GateRequest { target, fail_on, depth, auth, other_users, playbook, spec_url, wait } = request;
    // A blank target is an unset variable, and must not become another by default.
    target.as_deref().map(|target| input::address("target", target)).transpose()?;
    let mut order = match input::given(playbook) {
        Some(playbook) => {
            playbooks::order(platform, actor, &playbook, RunRequest { target, spec_url, auth, other_users })
                .await?
        }
        None => {
            let order =
                Order { target, auth, other_users: other_users.unwrap_or_default(), ..Order::default() };
            order.described_at(platform, actor, spec_url).await?
        }
    };
    order.depth = depth.unwrap_or(order.depth);
    order.fail_on = Some(fail_on.or(order.fail_on).unwrap_or_default());
    let mut row = scans::submit(platform, actor, order, Purpose::Scan).await?;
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
