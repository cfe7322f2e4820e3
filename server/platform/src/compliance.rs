//! The organisation's posture against each framework: its open and accepted findings, and when each control was last
//! tested.

use std::collections::HashMap;

use async_graphql::{ComplexObject, SimpleObject};
use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{SeverityRank, Within, check_evidence, coverage_entry, finding, occurrence, scan};
use parapet_reports::compliance::{Control, PLAIN_HTTP, UNMAPPED};
use parapet_scanner::{CHECKS, CoverageStatus, Family, SeverityCounts};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect, QueryTrait,
    sea_query::OnConflict,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Actor, Platform, Result,
    actor::Action,
    application_map::{self, ApplicationMap},
    findings::is_issue,
    plans::Feature,
    store,
};

pub use parapet_reports::compliance::{ControlStatus, Framework};

const STALE_AFTER_DAYS: u16 = 90;

/// What the organisation's scans and findings say about each framework. It is evidence, not an audit.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct CompliancePosture {
    /// The number of days after its last test at which a control counts as stale.
    pub stale_after_days: u16,
    /// The requested framework, or else all of them.
    pub frameworks: Vec<FrameworkPosture>,
}

/// One framework, with how many of its controls have each status.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
#[graphql(complex)]
pub struct FrameworkPosture {
    /// Which standard or law this is.
    pub framework: Framework,
    /// Its name for people to read.
    pub name: String,
    /// What a scan can and cannot show for this framework.
    pub note: String,
    /// How many of its controls have open or accepted findings against them.
    pub issues_found: usize,
    /// How many were tested, and have no such finding.
    pub none_observed: usize,
    /// How many have no such finding, and were not tested by any check.
    pub not_tested: usize,
    /// How many of its controls have stale evidence.
    pub stale: usize,
    /// The open and accepted findings, excluding `info`, that have no CWE or one that none of its controls names. They
    /// count only against controls that take every finding.
    pub unmapped: SeverityCounts,
    /// The value of the `control` filter that lists the unmapped findings.
    #[schema(example = "pci-dss/unmapped")]
    pub unmapped_filter: String,
    /// Each of its controls that Parapet lists, with its status.
    pub controls: Vec<ControlPosture>,
}

#[ComplexObject]
impl FrameworkPosture {
    /// Its name in REST, such as `pci-dss`.
    async fn key(&self) -> String {
        self.framework.to_string()
    }
}

/// One control.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct ControlPosture {
    /// Its number within the framework, such as `6.2.4`.
    pub id: String,
    /// What the control is about, in a line.
    pub title: String,
    /// What scans and findings say about it.
    pub status: ControlStatus,
    /// Its open and accepted findings, excluding `info`.
    pub findings: SeverityCounts,
    /// The value of the `control` filter that lists these findings.
    #[schema(example = "pci-dss/6.2.4")]
    pub filter: String,
    /// The checks that test it. Empty if it cannot be tested from outside.
    pub checks: Vec<String>,
    /// When one of its checks last reached a verdict, on any origin. Null if none ever did.
    pub last_tested_at: Option<DateTime<Utc>>,
    /// Whether it was tested, but on no origin within `stale_after_days`.
    pub stale: bool,
    /// On how many origins it was ever tested.
    pub tested_origins: usize,
    /// On how many of those origins its last test is stale.
    pub stale_origins: usize,
}

/// The posture against one framework, or against all of them.
pub async fn posture(
    platform: &Platform,
    actor: &Actor,
    only: Option<Framework>,
    application: Option<&str>,
) -> Result<CompliancePosture> {
    actor.require(Action::ReadPosture)?;
    platform.plans.require(actor, Feature::Intelligence)?;
    let db = platform.db.read();
    let scope = application_map::narrow(platform, actor, application).await?;
    let map = ApplicationMap::of(db, actor.org).await?;
    let issues = finding::Entity::find_in(&scope)
        .filter(is_issue())
        .select_only()
        .columns([finding::Column::Cwe, finding::Column::Severity])
        .expr(finding::Column::OrgId.count())
        .group_by(finding::Column::Cwe)
        .group_by(finding::Column::Severity);
    let own = check_evidence::Entity::find(actor.org);
    let mut evidence = Evidence {
        issues: issues.into_tuple().all(db).await?,
        by_check: HashMap::new(),
        stale_before: platform.now() - TimeDelta::days(STALE_AFTER_DAYS.into()),
    };
    for row in own.all(db).await?.into_iter().filter(|row| scope.includes(map.of_url(&row.target))) {
        evidence.by_check.entry(row.check_id).or_default().push((row.origin, row.tested_at));
    }
    let chosen = Framework::ALL.iter().filter(|framework| only.is_none_or(|only| only == **framework));
    let frameworks = chosen.map(|framework| evidence.framework_posture(*framework)).collect();
    Ok(CompliancePosture { stale_after_days: STALE_AFTER_DAYS, frameworks })
}

struct Evidence {
    /// How many issues have each CWE and severity.
    issues: Vec<(i32, SeverityRank, i64)>,
    by_check: HashMap<String, Vec<(String, DateTime<Utc>)>>,
    stale_before: DateTime<Utc>,
}

impl Evidence {
    fn framework_posture(&self, framework: Framework) -> FrameworkPosture {
        let mapping = framework.mapping();
        let controls =
            mapping.controls.iter().map(|it| self.control_posture(framework, it)).collect::<Vec<_>>();
        let with = |status| controls.iter().filter(|control| control.status == status).count();
        let mapped = mapping.cwes();
        FrameworkPosture {
            framework,
            unmapped: self.count_issues(|cwe| !mapped.contains(&cwe)),
            unmapped_filter: format!("{framework}/{UNMAPPED}"),
            name: mapping.name.clone(),
            note: mapping.note.clone(),
            issues_found: with(ControlStatus::IssuesFound),
            none_observed: with(ControlStatus::NoneObserved),
            not_tested: with(ControlStatus::NotTested),
            stale: controls.iter().filter(|control| control.stale).count(),
            controls,
        }
    }

    fn count_issues(&self, counts_cwe: impl Fn(u32) -> bool) -> SeverityCounts {
        let mut findings = SeverityCounts::default();
        for &(_, severity, count) in self.issues.iter().filter(|(cwe, ..)| counts_cwe(cwe.unsigned_abs())) {
            findings.add(severity.0, count.try_into().unwrap_or(u32::MAX));
        }
        findings
    }

    fn control_posture(&self, framework: Framework, control: &Control) -> ControlPosture {
        let findings = self.count_issues(|cwe| control.concerns(cwe));
        let mut origins = HashMap::new();
        for (origin, at) in control.checks().filter_map(|check| self.by_check.get(check.id)).flatten() {
            let latest = origins.entry(origin).or_insert(*at);
            *latest = (*latest).max(*at);
        }
        let last_tested_at = origins.values().max().copied();
        ControlPosture {
            id: control.id.clone(),
            title: control.title.clone(),
            status: ControlStatus::of(findings.total() > 0, last_tested_at.is_some()),
            findings,
            filter: format!("{framework}/{}", control.id),
            checks: control.checks().map(|check| check.id.to_owned()).collect(),
            last_tested_at,
            stale: last_tested_at.is_some_and(|at| at < self.stale_before),
            tested_origins: origins.len(),
            stale_origins: origins.values().filter(|at| **at < self.stale_before).count(),
        }
    }
}

/// Records the checks that reached a verdict in a scan that has just ended. A retest is too narrow to count.
pub(crate) async fn record_check_evidence(txn: &DatabaseTransaction, scan: &scan::Model) -> Result<()> {
    let Some(tested_at) = scan.finished_at.filter(|_| scan.retest_of.is_none()) else { return Ok(()) };
    let checks: Vec<String> = coverage_entry::Entity::find()
        .filter(coverage_entry::Column::ScanId.eq(scan.id))
        .filter(coverage_entry::Column::Status.eq(CoverageStatus::Tested))
        .select_only()
        .column(coverage_entry::Column::CheckId)
        .distinct()
        .into_tuple()
        .all(txn)
        .await?;
    let mut checks = std::collections::BTreeSet::from_iter(checks);
    let seen = occurrence::Entity::find(Within(scan.org_id))
        .filter(occurrence::Column::ScanId.eq(scan.id))
        .select_only()
        .column(occurrence::Column::FindingId);
    let plain = finding::Entity::find(Within(scan.org_id)).filter(finding::Column::CheckId.eq(PLAIN_HTTP));
    // A site on plain HTTP has no TLS to test, so the transport checks are not evidence for any control.
    if plain.filter(finding::Column::Id.in_subquery(seen.into_query())).one(txn).await?.is_some() {
        checks.retain(|id| !CHECKS.iter().any(|check| check.id == id && check.family == Family::Transport));
    }
    if checks.is_empty() {
        return Ok(());
    }
    use check_evidence::{Column, Entity, Model};
    let origin = store::parse::<url::Url>(&scan.target)?.origin().ascii_serialization();
    let row = |check_id| {
        Model {
            org_id: scan.org_id,
            origin: origin.clone(),
            target: scan.target.clone(),
            check_id,
            tested_at,
        }
        .into_active_model()
    };
    let rows: Vec<_> = checks.into_iter().map(row).collect();
    let renew = OnConflict::columns([Column::OrgId, Column::Target, Column::CheckId])
        .update_column(Column::TestedAt)
        .to_owned();
    Entity::insert_many(rows).on_conflict(renew).exec_without_returning(txn).await?;
    Ok(())
}
