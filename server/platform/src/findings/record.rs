//! Stores what a scan has just found.

use std::collections::HashMap;

use parapet_entity::{Json, finding, occurrence, scan};
use sea_orm::{DatabaseTransaction, IntoActiveModel};

use super::{
    Finding, FindingStatus, HistoryEntry, HistoryKind, Source, Writer, by_fingerprint, by_id, hide_urls,
    match_key, new_row, preview, tools_of, view_in_scan,
};
use crate::{
    Platform, Result,
    store::{self, lock_findings},
};

/// Adds an occurrence for each reported vulnerability, to the finding with its fingerprint or to a new finding. The
/// fingerprints must be distinct.
pub(crate) async fn record(
    platform: &Platform,
    txn: &DatabaseTransaction,
    scan: &scan::Model,
    reported: Vec<parapet_scanner::Finding>,
) -> Result<Vec<Finding>> {
    let positions = lock_findings(txn, scan.org_id, reported.len()).await?;
    let mut writer = Writer::lock(platform, txn, scan.org_id).await?;
    let now = writer.now;
    let parents =
        preview::parents_of(txn, scan, reported.iter().map(|it| it.signature.clone()).collect()).await?;
    let to_row = |found| {
        let row = finding::Model {
            last_scan_id: scan.id,
            target: scan.target.clone(),
            signed_in: scan.sealed_auth.is_some(),
            ..new_row(scan.org_id, Source::Scan, found, now)?
        };
        let application_id = match scan.as_target {
            Some(_) => scan.application_id,
            None => writer.map.of_finding(&row.url, &row.target, None),
        };
        preview::rekeyed(scan, finding::Model { application_id, ..row })
    };
    let observed_rows = reported.into_iter().map(to_row).collect::<Result<Vec<_>>>()?;
    let fingerprints = observed_rows.iter().map(|row| row.fingerprint.clone()).collect();
    let mut known = by_fingerprint(txn, scan.org_id, fingerprints).await?;

    let mut taken_over = imported_matches(txn, scan, &observed_rows, &known).await?;
    let mut findings = Vec::new();
    let mut occurrences = Vec::new();
    for (position, observed) in positions.zip(observed_rows) {
        let imported = taken_over.remove(&observed.fingerprint);
        if let Some(imported) = &imported {
            let value = Some(Source::Scan.to_string());
            writer.add_history(
                imported,
                HistoryEntry { value, ..HistoryEntry::of_scan(HistoryKind::Merged, now, scan.id) },
            );
        }
        let known = known.remove(&observed.fingerprint).or(imported);
        let severity = observed.severity;
        let mut row = match &known {
            Some(known) => merged(known, observed),
            None => observed,
        };
        if let Some(parent) = parents.get(&row.signature) {
            preview::inherit(&mut row, parent, severity);
        }
        hide_urls(platform, &mut row)?;
        store_observed(&mut writer, known, &mut row).await?;
        let seen = occurrence::Model {
            scan_id: scan.id,
            finding_id: row.id,
            org_id: scan.org_id,
            position,
            title: row.title.clone(),
            severity,
            confidence: row.confidence,
            url: row.url.clone(),
            evidence: row.evidence.clone(),
            seen_at: now,
        };
        occurrences.push(seen.clone().into_active_model());
        findings.push(view_in_scan((seen, row), &writer.context));
    }
    writer.finish(Some(scan)).await?;
    // After `finish`, which inserts the new findings that these rows refer to.
    store::insert_all(txn, occurrences).await?;
    Ok(findings)
}

/// The imported and entered findings that the scan has now proved, by the fingerprint that each is to take.
async fn imported_matches(
    txn: &DatabaseTransaction,
    scan: &scan::Model,
    observed: &[finding::Model],
    known: &HashMap<String, finding::Model>,
) -> Result<HashMap<String, finding::Model>> {
    let new: Vec<_> = observed
        .iter()
        .filter(|row| row.source == Source::Scan && !known.contains_key(&row.fingerprint))
        .collect();
    let keys = new.iter().filter_map(|row| row.match_key.as_deref()).collect();
    let mut similar =
        match_key::find(txn, scan.org_id, keys, new.iter().map(|row| row.origin.clone()).collect()).await?;
    let mut fingerprints = HashMap::new();
    for row in new {
        // A decision on another tool's unproved result must not silence a proved one.
        let can_join = |it: &match_key::Similar| {
            super::is_editable(it.source)
                && matches!(it.status, FindingStatus::Open | FindingStatus::Fixed)
                && it.application_id.is_none_or(|id| row.application_id == Some(id))
        };
        let mut candidates = row.match_key.as_ref().and_then(|key| similar.remove(key)).into_iter().flatten();
        fingerprints.extend(candidates.find(can_join).map(|it| (it.id, row.fingerprint.clone())));
    }
    let rows = by_id(txn, scan.org_id, fingerprints.keys().copied().collect()).await?;
    Ok(rows.into_iter().filter_map(|(id, row)| Some((fingerprints.remove(&id)?, row))).collect())
}

/// Stores a finding that has just been seen: adds it if it is new, and reopens it if it was fixed.
pub(super) async fn store_observed(
    writer: &mut Writer<'_>,
    known: Option<finding::Model>,
    row: &mut finding::Model,
) -> Result<()> {
    let now = writer.now;
    let scan_id = row.last_scan_id;
    let Some(known) = known else {
        writer.add_history(row, HistoryEntry::of_scan(HistoryKind::Found, now, scan_id));
        writer.found(row, true);
        writer.add(row.clone(), now);
        return Ok(());
    };
    if row.status == FindingStatus::Fixed {
        writer.reopen(row, HistoryEntry::of_scan(HistoryKind::Reopened, now, scan_id));
    }
    writer.update(&known, row).await
}

/// The newly observed row, with the identity and the triage decisions of the known finding. A field that is not listed
/// here is reset to the new row's value.
pub(super) fn merged(known: &finding::Model, observed: finding::Model) -> finding::Model {
    let is_overridden = known.found_severity.is_some();
    finding::Model {
        id: known.id,
        first_seen: known.first_seen,
        severity: if is_overridden { known.severity } else { observed.severity },
        found_severity: is_overridden.then_some(observed.severity),
        status: known.status,
        status_reason: known.status_reason.clone(),
        accepted_until: known.accepted_until,
        assignee: known.assignee.clone(),
        reopened_at: known.reopened_at,
        fixed_at: known.fixed_at,
        tags: known.tags.clone(),
        announced_overdue: known.announced_overdue,
        known_opening: known.known_opening,
        application_id: known.application_id.or(observed.application_id),
        triage_rule_id: known.triage_rule_id,
        repository: known.repository.clone(),
        tools: match known.source == observed.source {
            true => known.tools.clone(),
            false => Json(tools_of(known.source, &known.check_id, &known.tools)),
        },
        ..observed
    }
}
