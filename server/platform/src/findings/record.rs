//! Stores what a scan has just found.

use parapet_entity::{finding, occurrence, scan};
use sea_orm::{DatabaseTransaction, IntoActiveModel};

use super::{
    Finding, FindingStatus, HistoryEntry, HistoryKind, Source, Writer, by_fingerprint, hide_urls,
    lock_findings, new_row, preview, set_status, view_in_scan,
};
use crate::{Platform, Result, events::EventKind, store};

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
        preview::rekeyed(scan, row)
    };
    let observed_rows = reported.into_iter().map(to_row).collect::<Result<Vec<_>>>()?;
    let fingerprints = observed_rows.iter().map(|row| row.fingerprint.clone()).collect();
    let mut known = by_fingerprint(txn, scan.org_id, fingerprints).await?;

    let mut findings = Vec::new();
    let mut occurrences = Vec::new();
    for (position, observed) in positions.zip(observed_rows) {
        let known = known.remove(&observed.fingerprint);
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
        findings.push(view_in_scan((seen, row), &writer.policy));
    }
    writer.finish(Some(scan)).await?;
    // After `finish`, which inserts the new findings that these rows refer to.
    store::insert_all(txn, occurrences).await?;
    Ok(findings)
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
        writer.announce(row, EventKind::FindingNew);
        return writer.add(row.clone(), now);
    };
    if row.status == FindingStatus::Fixed {
        set_status(row, FindingStatus::Open, now);
        row.reopened_at = Some(now);
        writer.add_history(row, HistoryEntry::of_scan(HistoryKind::Reopened, now, scan_id));
        writer.announce(row, EventKind::FindingReopened);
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
        ..observed
    }
}
