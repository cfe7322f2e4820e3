//! Findings. Each vulnerability is one lasting row, and each scan that sees it adds an occurrence.

pub(crate) mod cves;
mod filter;
mod fixes;
mod history;
pub mod imports;
mod location;
mod manual;
mod match_key;
mod observe;
mod overdue;
mod policy;
mod preview;
mod read;
mod record;
mod search;
mod tickets;
mod triage;
pub mod triage_rules;
mod view;
mod writer;

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use parapet_entity::{Json, LazyJson, SeverityRank, Tenant, Within, finding, finding::Tool};
pub use parapet_reports::{FindingStatus, import::Source};
use sea_orm::{
    ColumnTrait, ConnectionTrait, QueryFilter, QuerySelect, QueryTrait, Select,
    sea_query::{Expr, UnionType},
};
use uuid::Uuid;

use self::writer::Writer;
pub use self::{
    filter::FindingFilter,
    history::{HistoryEntry, HistoryKind, NewComment, comment, history},
    manual::{FindingDetails, NewFinding, delete, enter},
    overdue::announce_overdue,
    policy::{TriagePolicy, policy, set_policy},
    read::{get, list, list_of_scans, open_of_scans},
    tickets::{Ticket, tickets},
    triage::{FindingChange, change, change_many, expire_acceptances},
    view::Finding,
};
pub(crate) use self::{
    filter::{is_issue, opened_at, overdue as is_overdue},
    fixes::{earlier, mark_fixed_findings, not_retested, rechecks_of, to_recheck},
    imports::UNDATED,
    location::{LOCATION, hide_urls, retest_location, whole_location},
    observe::observe,
    overdue::overdue_now,
    preview::parents_of,
    read::{all_of_scan, with_ids},
    record::record,
    triage::{can_see, member},
    triage_rules::end_triage_rules,
    view::{ViewContext, view, view_in_scan},
    writer::as_event,
};
use crate::{Actor, Error, Result, input};

/// Leaves out the findings of previews, which are no part of the organisation's posture.
pub(crate) fn is_not_preview() -> Expr {
    finding::Column::Source.ne(Source::Preview)
}

/// The findings that a scan of `target` saw, or that are on one of the origins. As a plain `OR`, SQLite would read all of
/// the organisation's findings.
pub(crate) fn of_target_or_origins(
    org: Tenant,
    target: &str,
    origins: impl IntoIterator<Item = String>,
) -> Select<finding::Entity> {
    use finding::{Column, Entity};
    let ids =
        |condition: Expr| Entity::find(org).filter(condition).select_only().column(Column::Id).into_query();
    let mut either = ids(Column::Target.eq(target));
    either.union(UnionType::All, ids(Column::Origin.is_in(origins)));
    Entity::find(Within(org)).filter(Column::Id.in_subquery(either))
}

/// The row of a finding in the actor's applications.
pub(crate) async fn row(db: &impl ConnectionTrait, actor: &Actor, id: &str) -> Result<finding::Model> {
    let own = finding::Entity::find_by_id(actor.org, input::id("finding", id)?).one(db).await?;
    own.filter(|row| actor.scope.includes(row.application_id)).ok_or(Error::NotFound("finding"))
}

/// Whether a finding was imported or entered, so that Parapet cannot test it again.
pub(crate) fn is_editable(source: Source) -> bool {
    !matches!(source, Source::Scan | Source::Preview | Source::Asm)
}

/// All that report a finding. A row lists them only once an import has written it.
fn tools_of(source: Source, check: &str, listed: &[Tool]) -> Vec<Tool> {
    let driver = check
        .strip_prefix("sarif:")
        .and_then(|rule| rule.split('/').next())
        .filter(|_| source == Source::Sarif);
    let own = Tool { source, tool: driver.unwrap_or(source.as_str()).to_owned() };
    let is_listed = listed.iter().any(|it| it.source == source);
    (!is_listed).then_some(own).into_iter().chain(listed.iter().cloned()).collect()
}

/// The row for a new finding that is open since `now`. The caller fills in the scan, if there is one.
fn new_row(
    org_id: Tenant,
    source: Source,
    found: parapet_scanner::Finding,
    now: DateTime<Utc>,
) -> Result<finding::Model> {
    let origin = found.origin();
    let match_key = match_key::of(&match_key::Place::from(&found), &[]);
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
        application_id: None,
        tools: Json::default(),
        repository: None,
        match_key: Some(match_key),
        is_edited: false,
        triage_rule_id: None,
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

/// The organisation's rows with these ids, by id. There may be up to a thousand.
async fn by_id(
    db: &impl ConnectionTrait,
    org: Tenant,
    ids: Vec<Uuid>,
) -> Result<HashMap<Uuid, finding::Model>> {
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let rows = finding::Entity::find(Within(org)).filter(finding::Column::Id.is_in(ids)).all(db).await?;
    Ok(rows.into_iter().map(|row| (row.id, row)).collect())
}

/// Sets the status, and clears the fields that belonged to the previous status.
fn set_status(row: &mut finding::Model, status: FindingStatus, now: DateTime<Utc>) {
    row.status = status;
    row.announced_overdue = false;
    row.status_reason = None;
    row.accepted_until = None;
    row.triage_rule_id = None;
    row.fixed_at = (status == FindingStatus::Fixed).then_some(now);
}
