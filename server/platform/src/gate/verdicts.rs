//! Gate verdicts. Each is decided once, in the transaction that ends its scan, and is then stored.

use std::collections::HashMap;

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::{
    Tenant, Within,
    gate_run::{Column, Entity, Model},
    scan,
};
use parapet_scanner::{CoverageSummary, JournalSummary, LeftAlone, SeverityCounts};
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, DatabaseTransaction, ExprTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{baseline, call::label};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    application_map, findings, input,
    judgement::{Blocker, EndedScan, FailOn, Judgement, Verdict, VerdictRules},
    scan_records::{self, ScanStatus, Summary},
    store,
};

/// The result of a gate run.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, SimpleObject)]
pub struct GateResult {
    /// The verdict, or null until the scan has ended. Later triage does not change it.
    pub verdict: Option<Verdict>,
    /// The reason for the verdict.
    pub reason: String,
    /// The scan, which may since have been deleted.
    #[graphql(skip, owned, derived(name = "scan_id", into = "ID"))]
    pub scan_id: Uuid,
    /// The scan's current or final status.
    pub status: ScanStatus,
    /// The lowest severity that fails this build.
    pub fail_on: FailOn,
    /// Whether only findings that were not known before count.
    pub new_only: bool,
    /// All of the scan's findings, counted by severity.
    pub severity_counts: SeverityCounts,
    /// What the scan wrote to the target, and how much of that remains. Null if no journal was kept.
    pub journal_summary: Option<JournalSummary>,
    /// What the write policy kept the scan from testing, once it has ended.
    #[serde(default)]
    #[schema(required)]
    pub left_alone: LeftAlone,
    /// How many inputs the scan tested, and why it did not test the others. Null until the scan has ended, or if this
    /// was not recorded.
    #[serde(default)]
    #[schema(required)]
    pub coverage: Option<CoverageSummary>,
    /// The ten most severe findings that fail the build.
    pub blocking: Vec<Blocker>,
    /// Up to eight lines to end a build's log: the worst findings, how to reproduce them, and the verdict.
    pub log: String,
    /// The scan's page in the dashboard.
    pub report_url: String,
    /// The URL that was scanned.
    pub target: String,
    /// The deployment that `target` is a preview of. Null for an ordinary scan.
    pub as_target: Option<String>,
    /// The commit given in the request, if any.
    pub commit: Option<String>,
    /// The branch given in the request, if any.
    pub branch: Option<String>,
    /// When the scan was requested.
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Default)]
pub struct VerdictFilter {
    pub verdict: Option<Verdict>,
    /// Runs on this URL, and on its previews.
    pub target: Option<String>,
    pub branch: Option<String>,
    /// A commit's id, or a prefix of it.
    pub commit: Option<String>,
    /// An application's id or name, or `none`.
    pub application: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Decision {
    judgement: Judgement,
    status: ScanStatus,
    #[serde(flatten)]
    totals: Totals,
}

/// The parts of a scan's summary that are copied into its verdict, because the verdict outlives the scan.
#[derive(Default, Serialize, Deserialize)]
struct Totals {
    severity_counts: SeverityCounts,
    journal_summary: Option<JournalSummary>,
    #[serde(default)]
    left_alone: LeftAlone,
    coverage: Option<CoverageSummary>,
}

impl From<&Summary> for Totals {
    fn from(summary: &Summary) -> Self {
        Self {
            severity_counts: summary.severity_counts,
            journal_summary: summary.journal_summary,
            left_alone: summary.coverage.left_alone,
            coverage: summary.coverage.inputs_tested.map(|_| summary.coverage.clone()),
        }
    }
}

/// Returns a gate run's result to the caller who started the run, or to any caller who may read scans.
pub async fn result(platform: &Platform, actor: &Actor, scan_id: &str) -> Result<GateResult> {
    actor.require(Action::RunScans).or_else(|_| actor.require(Action::ReadScans))?;
    result_of(platform, actor, input::id("scan", scan_id)?).await
}

pub(crate) async fn result_of(platform: &Platform, actor: &Actor, scan_id: Uuid) -> Result<GateResult> {
    let own = Entity::find_by_id(actor.org, scan_id).filter(actor.scope.condition(Column::ApplicationId));
    let run = match own.one(platform.db.read()).await? {
        Some(run) => run,
        None => of_playbook_run(platform, scan_records::row(platform, actor, scan_id).await?).await?,
    };
    if run.started_by != actor.id {
        actor.require(Action::ReadScans)?;
    }
    let running = running(platform, actor.org, std::slice::from_ref(&run)).await?;
    view(platform, run, &running)
}

/// Lists gate runs, newest first.
pub async fn history(
    platform: &Platform,
    actor: &Actor,
    filter: VerdictFilter,
    page: &PageRequest,
) -> Result<Page<GateResult>> {
    actor.require(Action::ReadScans)?;
    let window = page.window::<Uuid>()?;
    let target = input::non_blank(filter.target)
        .map(|typed| input::parse_target_url("target", &typed).map(|url| url.masked()))
        .transpose()?;
    let scope = application_map::narrow(platform, actor, filter.application.as_deref()).await?;
    let chosen = Condition::all()
        .add_option(filter.verdict.map(|verdict| Column::Verdict.eq(verdict)))
        .add_option(target.map(|url| Column::Target.eq(url.as_str()).or(Column::AsTarget.eq(url.as_str()))))
        .add_option(label("branch", filter.branch)?.map(|branch| Column::Branch.eq(branch)))
        .add_option(
            label("commit", filter.commit)?.map(|start| Column::CommitId.like(store::like("", &start, "%"))),
        );
    let runs = window
        .newest_first(platform.db.read(), Entity::find_in(&scope).filter(chosen), Column::ScanId)
        .await?;
    let running = running(platform, actor.org, &runs).await?;
    window.page(runs, |run| Ok((run.scan_id, view(platform, run, &running)?)))
}

/// Decides and stores the verdict on a scan that has just ended. Returns `None` if the scan has no gate run.
pub(crate) async fn decide(
    platform: &Platform,
    txn: &DatabaseTransaction,
    scan: &scan::Model,
) -> Result<Option<Verdict>> {
    let Some(run) = Entity::find_by_id(scan.org_id, scan.id).one(txn).await? else { return Ok(None) };
    let decision = weigh(platform, txn, &run, scan).await?;
    Entity::update_many(Within(scan.org_id))
        .col_expr(Column::Verdict, decision.judgement.verdict.into())
        .col_expr(Column::Decision, store::to_json(&decision)?.into())
        .col_expr(Column::ApplicationId, scan.application_id.into())
        .col_expr(Column::Baseline, None::<String>.into())
        .filter(Column::ScanId.eq(scan.id))
        .exec(txn)
        .await?;
    Ok(Some(decision.judgement.verdict))
}

async fn weigh(
    platform: &Platform,
    db: &impl ConnectionTrait,
    run: &Model,
    scan: &scan::Model,
) -> Result<Decision> {
    let found = findings::all_of_scan(db, scan).await?;
    let unseen = findings::not_retested(db, scan).await?;
    let baseline = match &run.baseline {
        Some(named) => Some(named.parse()?.into_iter().collect()),
        None if run.new_only => {
            let judged: Vec<_> = found.iter().chain(unseen.iter().map(|(finding, _)| finding)).collect();
            Some(baseline::known_before(db, scan, &judged).await?)
        }
        None => None,
    };
    let rules = VerdictRules { fail_on: run.fail_on, allow_out_of_time: run.allow_out_of_time, baseline };
    let summary = &scan.summary.0;
    let unseen: Vec<_> =
        unseen.into_iter().map(|(finding, why)| (finding.reported(platform.now()), why)).collect();
    let ended = EndedScan {
        status: scan_records::ending(scan)?,
        reason: scan.reason.as_deref(),
        out_of_time: summary.out_of_time,
        coverage: &summary.coverage,
        not_retested: &unseen,
    };
    let found: Vec<_> = found.into_iter().map(|finding| finding.reported(platform.now())).collect();
    Ok(Decision {
        judgement: rules.judge(ended, &found),
        status: ended.status.into(),
        totals: summary.into(),
    })
}

/// Builds an unsaved gate run for a playbook scan that started outside the gate. Such a scan has a `fail_on` level too,
/// and is judged each time that its result is requested.
async fn of_playbook_run(platform: &Platform, scan: scan::Model) -> Result<Model> {
    let mut run = Model {
        scan_id: scan.id,
        org_id: scan.org_id,
        application_id: scan.application_id,
        started_by: scan.started_by,
        target: scan.target.clone(),
        as_target: scan.as_target.clone(),
        commit_id: None,
        branch: None,
        fail_on: scan.fail_on.ok_or(Error::NotFound("gate run"))?,
        new_only: false,
        allow_out_of_time: false,
        baseline: None,
        idempotency_key: None,
        request_hash: String::new(),
        created_at: scan.created_at,
        verdict: None,
        decision: None,
    };
    if scan.finished_at.is_some() {
        run.decision = Some(store::to_json(&weigh(platform, platform.db.read(), &run, &scan).await?)?);
    }
    Ok(run)
}

/// Loads the scans of the runs that have no verdict yet.
async fn running(
    platform: &Platform,
    org: Tenant,
    runs: &[Model],
) -> Result<HashMap<Uuid, scan_records::Scan>> {
    let ids: Vec<_> = runs.iter().filter(|run| run.decision.is_none()).map(|run| run.scan_id).collect();
    let rows =
        scan::Entity::find(Within(org)).filter(scan::Column::Id.is_in(ids)).all(platform.db.read()).await?;
    rows.into_iter().map(|row| Ok((row.id, scan_records::view(row)?))).collect()
}

fn view(platform: &Platform, run: Model, running: &HashMap<Uuid, scan_records::Scan>) -> Result<GateResult> {
    let report_url = platform.link("scans", run.scan_id);
    let decision: Option<Decision> = run.decision.as_deref().map(store::from_json).transpose()?;
    let log = decision.as_ref().map(|decision| decision.judgement.log(Some(&report_url)));
    let (verdict, reason, blocking, status, totals) = match decision {
        Some(Decision { judgement, status, totals }) => {
            (Some(judgement.verdict), judgement.reason, judgement.blocking, status, totals)
        }
        None => {
            let scan = running.get(&run.scan_id);
            // The scan may have ended since its run was read. It is reported as running, to match the missing verdict.
            let status = scan.map_or(ScanStatus::Running, |scan| Ord::min(scan.status, ScanStatus::Running));
            let totals = scan.map(|scan| Totals::from(&scan.summary)).unwrap_or_default();
            (None, format!("The scan is {status}. Ask again for the verdict."), Vec::new(), status, totals)
        }
    };
    Ok(GateResult {
        verdict,
        log: log.unwrap_or_else(|| reason.clone()),
        reason,
        scan_id: run.scan_id,
        status,
        fail_on: run.fail_on,
        new_only: run.new_only,
        severity_counts: totals.severity_counts,
        journal_summary: totals.journal_summary,
        left_alone: totals.left_alone,
        coverage: totals.coverage,
        blocking,
        report_url,
        target: run.target,
        as_target: run.as_target,
        commit: run.commit_id,
        branch: run.branch,
        created_at: run.created_at,
    })
}
