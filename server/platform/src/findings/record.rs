//! Stores what a scan has just found.

use chrono::{DateTime, Utc};
use parapet_entity::{finding, occurrence, organisation, scan};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter,
    sea_query::{Expr, OnConflict},
};
use uuid::Uuid;

use super::{Finding, FindingStatus, rank, view};
use crate::{Error, Result, store};

/// Adds an occurrence of each weakness, to the finding with its fingerprint or to a new one.
pub(crate) async fn record(
    txn: &DatabaseTransaction,
    scan: &scan::Model,
    weaknesses: Vec<parapet_scanner::Finding>,
    now: DateTime<Utc>,
) -> Result<Vec<Finding>> {
    let positions = reserve_positions(txn, scan.org_id, weaknesses.len()).await?;
    let mut findings = Vec::with_capacity(weaknesses.len());
    for (position, weakness) in positions.zip(weaknesses) {
        let row = upsert(txn, scan, weakness, now).await?;
        let seen = occurrence::Model {
            scan_id: scan.id,
            finding_id: row.id,
            org_id: scan.org_id,
            position,
            title: row.title.clone(),
            severity: row.severity,
            confidence: row.confidence.clone(),
            url: row.url.clone(),
            evidence: row.evidence.clone(),
            seen_at: now,
        };
        occurrence::Entity::insert(seen.into_active_model()).exec_without_returning(txn).await?;
        findings.push(view(row)?);
    }
    Ok(findings)
}

/// The organisation's row stays locked until the commit. So positions appear in order, which lets a
/// follower resume from one, and two scans of a target cannot deadlock on each other's findings.
async fn reserve_positions(
    txn: &DatabaseTransaction,
    org: i64,
    count: usize,
) -> Result<std::ops::Range<i64>> {
    let count = i64::try_from(count).map_err(Error::internal)?;
    let last = organisation::Column::LastPosition;
    let mut updated = organisation::Entity::update_many()
        .col_expr(last, Expr::col(last).add(count))
        .filter(organisation::Column::Id.eq(org))
        .exec_with_returning(txn)
        .await?;
    let end = updated.pop().ok_or(Error::NotFound("organisation"))?.last_position + 1;
    Ok(end - count..end)
}

async fn upsert(
    txn: &DatabaseTransaction,
    scan: &scan::Model,
    weakness: parapet_scanner::Finding,
    now: DateTime<Utc>,
) -> Result<finding::Model> {
    use finding::Column as C;
    let row = finding::Model {
        id: Uuid::now_v7(),
        org_id: scan.org_id,
        fingerprint: weakness.fingerprint,
        signature: weakness.signature,
        check_id: weakness.check,
        cwe: weakness.cwe.try_into().map_err(Error::internal)?,
        method: weakness.method,
        parameter: weakness.parameter,
        remediation: weakness.remediation,
        title: weakness.title,
        severity: rank(weakness.severity),
        confidence: weakness.confidence.to_string(),
        url: weakness.url,
        evidence: store::to_json(&weakness.evidence)?,
        status: FindingStatus::Open.to_string(),
        first_seen: now,
        last_seen: now,
        last_scan_id: scan.id,
    };
    let seen_again = OnConflict::columns([C::OrgId, C::Fingerprint])
        .update_columns([
            C::Title,
            C::Severity,
            C::Confidence,
            C::Method,
            C::Url,
            C::Evidence,
            C::Remediation,
        ])
        .update_columns([C::LastSeen, C::LastScanId])
        .to_owned();
    Ok(finding::Entity::insert(row.into_active_model())
        .on_conflict(seen_again)
        .exec_with_returning(txn)
        .await?)
}
