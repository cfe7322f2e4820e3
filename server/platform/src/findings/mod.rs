//! Findings. Each vulnerability is one lasting row, and each scan that sees it adds an occurrence.

pub(crate) mod cves;
mod filter;
mod fixes;
mod history;
mod import;
mod location;
mod observe;
mod overdue;
mod policy;
mod preview;
mod read;
mod record;
mod tally;
mod triage;
mod writer;

use std::{collections::HashMap, ops::Range};

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::{Json, LazyJson, SeverityRank, Tenant, finding, occurrence, organisation};
use parapet_reports::FindingInReport;
pub use parapet_reports::{FindingStatus, import::Source};
use parapet_scanner::{Severity, fingerprint};
use parapet_values::optional_id;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, ExprTrait, QueryFilter, sea_query::Expr,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::{
    filter::FindingFilter,
    history::{HistoryEntry, HistoryKind, NewComment, comment, history},
    import::{ImportSummary, NewFinding, enter, import},
    overdue::announce_overdue,
    policy::{TriagePolicy, policy, set_policy},
    read::{get, list, list_of_scans},
    triage::{FindingChange, change, change_many, expire_acceptances},
};
pub(crate) use self::{
    filter::{is_issue, opened_at},
    fixes::{earlier, mark_fixed_findings, not_retested, rechecks_of, to_recheck},
    import::UNDATED,
    location::{LOCATION, hide_urls, retest_location, whole_location},
    observe::observe,
    overdue::overdue_now,
    preview::parents_of,
    read::{all_of_scan, with_ids},
    record::record,
    tally::backfill_totals,
    triage::member,
    writer::as_event_object,
};
use self::{location::stored_location, writer::Writer};
use crate::{Actor, Error, Result, input, version};

/// A vulnerability with its evidence, as one scan saw it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, SimpleObject)]
#[graphql(complex)]
pub struct Finding {
    /// The finding's id, which is the same in every scan that sees this vulnerability.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The scan that this evidence comes from. Null for a finding that was imported or entered, or is from the attack
    /// surface.
    #[graphql(skip, owned, derived(name = "scan_id", into = "Option<ID>", with = "optional_id"))]
    pub scan_id: Option<Uuid>,
    /// Where it comes from: a scan, the attack surface, an import or a person.
    #[serde(default)]
    pub source: Source,
    /// The labels that people and triggers have given it.
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(flatten)]
    #[graphql(flatten)]
    pub details: parapet_scanner::Finding,
    /// Whether it is open, accepted, dismissed or fixed.
    pub status: FindingStatus,
    /// When it was first seen.
    pub first_seen: DateTime<Utc>,
    /// When it was last seen.
    pub last_seen: DateTime<Utc>,
    /// Why it was accepted or dismissed.
    pub status_reason: Option<String>,
    /// When its acceptance expires and it reopens. Null unless it is accepted until a given time.
    pub accepted_until: Option<DateTime<Utc>>,
    /// The severity that a user set. `severity` has the same value, except in the results of a particular scan.
    pub severity_override: Option<Severity>,
    /// A member's e-mail address.
    pub assignee: Option<String>,
    /// When it has to be fixed, while it is open.
    pub due_at: Option<DateTime<Utc>>,
    /// When it was last reopened, after a fix or because its acceptance expired.
    pub reopened_at: Option<DateTime<Utc>>,
    /// When it was fixed. Null unless its status is `fixed`.
    pub fixed_at: Option<DateTime<Utc>>,
}

version::by_content!(Finding, |it| (
    it.id,
    it.status,
    &it.status_reason,
    it.accepted_until,
    it.severity_override,
    &it.assignee,
    &it.tags
));

impl Finding {
    /// The finding as reports and the gate see it. An expired acceptance counts as open, even before the row is
    /// updated.
    pub(crate) fn reported(self, now: DateTime<Utc>) -> FindingInReport {
        let has_lapsed = self.accepted_until.is_some_and(|end| end <= now);
        FindingInReport {
            id: self.id.to_string(),
            details: self.details,
            status: Some(if has_lapsed { FindingStatus::Open } else { self.status }),
            status_reason: self.status_reason.filter(|_| !has_lapsed),
            severity_override: self.severity_override,
            in_baseline: false,
        }
    }
}

/// Leaves out the findings of previews, which are no part of the organisation's posture.
pub(crate) fn is_not_preview() -> Expr {
    finding::Column::Source.ne(Source::Preview)
}

/// The row of a finding in the actor's organisation.
pub(crate) async fn row(db: &impl ConnectionTrait, actor: &Actor, id: &str) -> Result<finding::Model> {
    let own = finding::Entity::find_by_id(actor.org, input::id("finding", id)?);
    own.one(db).await?.ok_or(Error::NotFound("finding"))
}

/// Locks the organisation's row and reserves `count` positions for occurrences. Every writer of findings takes this
/// lock first, so positions commit in order, and writers can neither deadlock nor lose each other's changes.
async fn lock_findings(txn: &DatabaseTransaction, org: Tenant, count: usize) -> Result<Range<i64>> {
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

/// Call this before writing any other row that the organisation's scans share, so that all writers take their locks in
/// the same order.
pub(crate) async fn lock_organisation(txn: &DatabaseTransaction, org: Tenant) -> Result<()> {
    lock_findings(txn, org, 0).await.map(drop)
}

/// The row for a new finding that is open since `now`. The caller fills in the scan, if there is one.
fn new_row(
    org_id: Tenant,
    source: Source,
    found: parapet_scanner::Finding,
    now: DateTime<Utc>,
) -> Result<finding::Model> {
    let origin = found.origin();
    Ok(finding::Model {
        id: Uuid::now_v7(),
        org_id,
        cves: cves::cves_in([&found.check, &found.title, &found.evidence.summary]),
        fingerprint: found.fingerprint,
        signature: found.signature,
        check_id: found.check,
        cwe: found.cwe.try_into().map_err(Error::internal)?,
        method: found.method,
        parameter: found.parameter,
        remediation: found.remediation,
        title: found.title,
        severity: SeverityRank(found.severity),
        confidence: found.confidence,
        target: origin.as_ref().map(|origin| format!("{origin}/")).unwrap_or_default(),
        origin: origin.unwrap_or_default(),
        url: found.url,
        evidence: Json(found.evidence),
        status: FindingStatus::Open,
        first_seen: now,
        last_seen: now,
        last_scan_id: Uuid::nil(),
        location: found.location.as_ref().map(LazyJson::new),
        signed_in: false,
        found_severity: None,
        status_reason: None,
        accepted_until: None,
        assignee: None,
        reopened_at: None,
        fixed_at: None,
        source,
        tags: Json::default(),
        announced_overdue: false,
        known_opening: None,
        sealed_urls: None,
    })
}

/// The organisation's rows with these fingerprints, by fingerprint.
async fn by_fingerprint(
    db: &impl ConnectionTrait,
    org: Tenant,
    fingerprints: Vec<String>,
) -> Result<HashMap<String, finding::Model>> {
    let mut known = HashMap::new();
    // Chunks keep each statement under the databases' limits on parameters.
    for chunk in fingerprints.chunks(1000) {
        let own = finding::Entity::find(org);
        let rows = own.filter(finding::Column::Fingerprint.is_in(chunk)).all(db).await?;
        known.extend(rows.into_iter().map(|row| (row.fingerprint.clone(), row)));
    }
    Ok(known)
}

/// Sets the status, and clears the fields that belonged to the previous status.
fn set_status(row: &mut finding::Model, status: FindingStatus, now: DateTime<Utc>) {
    row.status = status;
    row.announced_overdue = false;
    row.status_reason = None;
    row.accepted_until = None;
    row.fixed_at = (status == FindingStatus::Fixed).then_some(now);
}

/// A finding as it was last seen.
pub(crate) fn view(row: finding::Model, policy: &TriagePolicy) -> Finding {
    let severity = row.severity.0;
    let status = row.status;
    let source = row.source;
    let time_to_fix =
        policy.time_to_fix(severity).filter(|_| status == FindingStatus::Open && source != Source::Preview);
    let location = stored_location(&row);
    let mut finding = Finding {
        id: row.id,
        scan_id: Some(row.last_scan_id).filter(|id| !id.is_nil()),
        source,
        tags: row.tags.0,
        details: parapet_scanner::Finding {
            location,
            fingerprint: row.fingerprint,
            signature: row.signature,
            check: row.check_id,
            title: row.title,
            severity,
            confidence: row.confidence,
            cwe: row.cwe.unsigned_abs(),
            method: row.method,
            url: row.url,
            parameter: row.parameter,
            evidence: row.evidence.0,
            remediation: row.remediation,
        },
        status,
        first_seen: row.first_seen,
        last_seen: row.last_seen,
        status_reason: row.status_reason,
        accepted_until: row.accepted_until,
        severity_override: row.found_severity.map(|_| severity),
        assignee: row.assignee,
        due_at: time_to_fix.map(|time| row.reopened_at.unwrap_or(row.first_seen) + time),
        reopened_at: row.reopened_at,
        fixed_at: row.fixed_at,
    };
    if source == Source::Preview {
        // The stored fingerprint is a key that all previews of a deployment share, so compute the ordinary one.
        let found = &mut finding.details;
        found.fingerprint = fingerprint(&found.signature, &found.origin().unwrap_or_default());
    }
    finding
}

/// A finding as one scan saw it.
pub(crate) fn view_in_scan(
    (seen, row): (occurrence::Model, finding::Model),
    policy: &TriagePolicy,
) -> Finding {
    let occurrence::Model { scan_id, title, severity, confidence, url, evidence, .. } = seen;
    let mut finding =
        view(finding::Model { last_scan_id: scan_id, title, confidence, url, evidence, ..row }, policy);
    finding.details.severity = severity.0;
    finding
}
