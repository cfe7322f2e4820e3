//! A finding as it was before an import changed it.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use parapet_entity::{
    Json, SeverityRank, Tenant, Within,
    finding::{Model, Tool},
};
use parapet_reports::{FindingStatus, import::Source};
use parapet_scanner::{Confidence, Evidence};
use sea_orm::{ColumnTrait, DatabaseTransaction, IntoActiveModel, QueryFilter, QueryOrder};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Result;

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Snapshot {
    pub details: Details,
    pub decision: Decision,
    pub application_id: Option<Uuid>,
    pub repository: Option<String>,
    pub tools: Vec<Tool>,
    pub reports: Vec<Report>,
}

/// What a tool says about a finding.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Details {
    title: String,
    severity: SeverityRank,
    confidence: Confidence,
    cwe: i32,
    url: String,
    origin: String,
    target: String,
    parameter: Option<String>,
    evidence: Evidence,
    remediation: String,
    cves: String,
    match_key: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Decision {
    status: FindingStatus,
    status_reason: Option<String>,
    accepted_until: Option<DateTime<Utc>>,
    triage_rule_id: Option<Uuid>,
    reopened_at: Option<DateTime<Utc>>,
    fixed_at: Option<DateTime<Utc>>,
    announced_overdue: bool,
}

/// A row of `finding_sources`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Report {
    pub source: Source,
    pub tool: String,
    pub identity_key: String,
    pub snippet: Option<String>,
    pub line: Option<i64>,
    pub repository: Option<String>,
    pub is_reported: bool,
}

impl Snapshot {
    pub fn of(row: &Model, reports: &[Report]) -> Self {
        let decision = Decision {
            status: row.status,
            status_reason: row.status_reason.clone(),
            accepted_until: row.accepted_until,
            triage_rule_id: row.triage_rule_id,
            reopened_at: row.reopened_at,
            fixed_at: row.fixed_at,
            announced_overdue: row.announced_overdue,
        };
        Self {
            details: Details::of(row.clone()),
            decision,
            application_id: row.application_id,
            repository: row.repository.clone(),
            tools: row.tools.0.clone(),
            reports: reports.to_vec(),
        }
    }
}

impl Details {
    pub fn of(row: Model) -> Self {
        Self {
            title: row.title,
            severity: row.found_severity.unwrap_or(row.severity),
            confidence: row.confidence,
            cwe: row.cwe,
            url: row.url,
            origin: row.origin,
            target: row.target,
            parameter: row.parameter,
            evidence: row.evidence.0,
            remediation: row.remediation,
            cves: row.cves,
            match_key: row.match_key,
        }
    }

    /// A severity that someone set stays.
    pub fn given_to(self, row: Model) -> Model {
        let Self {
            title,
            severity,
            confidence,
            cwe,
            url,
            origin,
            target,
            parameter,
            evidence,
            remediation,
            cves,
            match_key,
        } = self;
        let found_severity = row.found_severity.map(|_| severity);
        let severity = if found_severity.is_some() { row.severity } else { severity };
        Model {
            title,
            severity,
            found_severity,
            confidence,
            cwe,
            url,
            origin,
            target,
            parameter,
            evidence: Json(evidence),
            remediation,
            cves,
            match_key,
            ..row
        }
    }
}

impl Decision {
    pub fn given_to(self, row: Model) -> Model {
        let Self {
            status,
            status_reason,
            accepted_until,
            triage_rule_id,
            reopened_at,
            fixed_at,
            announced_overdue,
        } = self;
        Model {
            status,
            status_reason,
            accepted_until,
            triage_rule_id,
            reopened_at,
            fixed_at,
            announced_overdue,
            ..row
        }
    }
}

/// The reports of each of these findings, in the order of their tools' names.
pub(super) async fn reports_of(
    txn: &DatabaseTransaction,
    org: Tenant,
    ids: &[Uuid],
) -> Result<HashMap<Uuid, Vec<Report>>> {
    use parapet_entity::finding_source::{Column, Entity, Model};
    let mut reports = HashMap::<_, Vec<_>>::new();
    let rows = Entity::find(Within(org))
        .filter(Column::FindingId.is_in(ids.iter().copied()))
        .order_by_asc(Column::Tool)
        .all(txn)
        .await?;
    for Model { finding_id, source, tool, identity_key, snippet, line, repository, is_reported, .. } in rows {
        reports.entry(finding_id).or_default().push(Report {
            source,
            tool,
            identity_key,
            snippet,
            line,
            repository,
            is_reported,
        });
    }
    Ok(reports)
}

/// Replaces the reports of these findings.
pub(super) async fn store_reports(
    txn: &DatabaseTransaction,
    org_id: Tenant,
    reports: HashMap<Uuid, Vec<Report>>,
) -> Result<()> {
    use parapet_entity::finding_source::{Column, Entity, Model};

    use crate::store;
    if reports.is_empty() {
        return Ok(());
    }
    Entity::delete_many(Within(org_id))
        .filter(Column::FindingId.is_in(reports.keys().copied()))
        .exec(txn)
        .await?;
    let rows = reports.into_iter().flat_map(|(finding_id, reports)| {
        reports.into_iter().map(
            move |Report { source, tool, identity_key, snippet, line, repository, is_reported }| {
                Model {
                    finding_id,
                    source,
                    tool,
                    org_id,
                    identity_key,
                    snippet,
                    line,
                    repository,
                    is_reported,
                }
                .into_active_model()
            },
        )
    });
    store::insert_all(txn, rows.collect()).await
}
