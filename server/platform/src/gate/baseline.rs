//! What a `new_only` run takes for known, where it is given no baseline.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use parapet_entity::{gate_run, occurrence, scan};
use parapet_scanner::{Confidence, Severity};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, ExprTrait, QueryFilter, QuerySelect, QueryTrait,
    sea_query::{Expr, SelectStatement},
};
use uuid::Uuid;

use super::Verdict;
use crate::{
    Result,
    findings::{self, Finding},
    scans::ScanStatus,
};

/// Of the findings that a scan is judged by, the signatures of those that are not new.
///
/// For a preview, those are its parent's. Otherwise a finding is known if a scan that someone asked for saw it since it
/// was last opened, or if a schedule's or a rule's scan was the first to. So no repeat of a failed build passes by itself.
pub(super) async fn known_before(
    db: &impl ConnectionTrait,
    scan: &scan::Model,
    found: &[&Finding],
) -> Result<HashSet<String>> {
    let serious =
        found.iter().filter(|it| it.severity_override.unwrap_or(it.weakness.severity) >= Severity::Medium);
    if scan.as_target.is_some() {
        let mut parents =
            findings::parents_of(db, scan, serious.map(|it| it.weakness.signature.clone()).collect()).await?;
        parents.retain(|_, parent| parent.confidence != Confidence::Tentative.as_str());
        return Ok(parents.into_keys().collect());
    }
    let by = |kind| scan::Column::Provenance.like(format!("%\"{kind}_id\":\"%"));
    let unattended = scans_of(scan.org_id, by("schedule").or(by("trigger")));
    let judged = occurrence::Column::FindingId.is_in(serious.clone().map(|finding| finding.id));
    let asked_for =
        last_seen(db, scan, judged.and(occurrence::Column::ScanId.not_in_subquery(unattended))).await?;
    let (mut known, mut new) = (HashSet::new(), HashSet::new());
    for finding in serious {
        let opened_at = finding.reopened_at.unwrap_or(finding.first_seen);
        let opening =
            occurrence::Column::FindingId.eq(finding.id).and(occurrence::Column::SeenAt.eq(opened_at));
        let is_known = asked_for.get(&finding.id).is_some_and(|seen| *seen >= opened_at)
            || (opened_at < scan.created_at && !last_seen(db, scan, opening).await?.is_empty());
        if is_known { &mut known } else { &mut new }.insert(finding.weakness.signature.clone());
    }
    // A weakness that is new on one origin shares its signature with the same one on another.
    Ok(&known - &new)
}

fn scans_of(org: i64, chosen: Expr) -> SelectStatement {
    let own = scan::Entity::find().filter(scan::Column::OrgId.eq(org)).filter(chosen);
    own.select_only().column(scan::Column::Id).into_query()
}

/// When each finding was last seen, among the `chosen` earlier occurrences that count.
async fn last_seen(
    db: &impl ConnectionTrait,
    scan: &scan::Model,
    chosen: Expr,
) -> Result<HashMap<Uuid, DateTime<Utc>>> {
    use occurrence::{Column, Entity};
    let not_passed = gate_run::Entity::find()
        .filter(gate_run::Column::OrgId.eq(scan.org_id))
        .filter(gate_run::Column::NewOnly.eq(true))
        .filter(gate_run::Column::Verdict.is_null().or(gate_run::Column::Verdict.eq(Verdict::Fail.as_str())))
        .select_only()
        .column(gate_run::Column::ScanId);
    let ran_to_its_end =
        scan::Column::Status.is_in([ScanStatus::Completed, ScanStatus::Incomplete].map(ScanStatus::as_str));
    let seen = Entity::find()
        .filter(chosen)
        .filter(Column::ScanId.lt(scan.id))
        .filter(Column::Confidence.ne(Confidence::Tentative.as_str()))
        .filter(Column::ScanId.not_in_subquery(not_passed.into_query()))
        .filter(
            Column::ScanId
                .in_subquery(scans_of(scan.org_id, ran_to_its_end.and(scan::Column::RetestOf.is_null()))),
        )
        .select_only()
        .column(Column::FindingId)
        .expr(Column::SeenAt.max())
        .group_by(Column::FindingId);
    Ok(seen.into_tuple::<(Uuid, DateTime<Utc>)>().all(db).await?.into_iter().collect())
}
