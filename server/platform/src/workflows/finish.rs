//! Ends a scan and, in the same transaction, updates everything that depends on its result.

use parapet_entity::{Json, scan};
use parapet_scanner::{Ending, ScanReach, mask_tokens};

use crate::{
    Result,
    application_map::ApplicationMap,
    compliance, events, findings, gate,
    scan_records::Summary,
    scans::{self, Completion, ScanEvent, log::ScanTransaction},
    store, targets,
};

/// Ends a scan that a scanner has run. If its `reach` lacks too much of the last comparable scan's, it ends as
/// incomplete.
pub(crate) async fn finish(
    entry: &mut ScanTransaction<'_>,
    status: Ending,
    reason: Option<String>,
    summary: &mut Summary,
    reach: Option<&ScanReach>,
) -> Result<()> {
    let is_judged = status == Ending::Completed || summary.out_of_time;
    let missing_reach = match reach.filter(|_| is_judged) {
        Some(reach) => scans::compare_reach(entry, summary, reach).await?,
        None => None,
    };
    let Some(missing_reach) = missing_reach else { return end(entry, status, reason, summary.clone()).await };
    let sentences: Vec<_> = reason.into_iter().chain([missing_reach]).collect();
    end(entry, Ending::Incomplete, Some(sentences.join(" ")), summary.clone()).await
}

/// Ends a scan that no scanner is running, keeping what it has found, and commits.
pub(crate) async fn abandon(
    mut entry: ScanTransaction<'_>,
    status: Ending,
    reason: String,
) -> Result<scan::Model> {
    let mut summary: Summary = entry.row.summary.0.clone();
    let checkpoint = scans::stored_checkpoint(entry.platform, &entry.row);
    let (coverage, pending) =
        checkpoint.unwrap_or_default().coverage("The scan stopped before this was tested.");
    summary.coverage = coverage;
    scans::store_ledger(&entry, pending).await?;
    end(&mut entry, status, Some(reason), summary).await?;
    entry.commit().await
}

async fn end(
    entry: &mut ScanTransaction<'_>,
    status: Ending,
    reason: Option<String>,
    summary: Summary,
) -> Result<()> {
    let reason = reason.map(|reason| mask_tokens(&reason).into_owned());
    let row = &mut entry.row;
    row.status = status.into();
    row.reason = reason.clone();
    row.summary = Json(summary.clone());
    row.finished_at = Some(entry.platform.now());
    row.lease_until = None;
    row.checkpoint = None;
    let completion = Completion { scan_id: row.id, status, reason, summary };
    entry.append(&ScanEvent::Complete(completion)).await?;
    // Lock the organisation before any other row that scans share, so that two scans that end together cannot deadlock.
    store::lock_organisation(&entry.txn, entry.row.org_id).await?;
    // Its target may have changed application while the scan's row was locked.
    let map = ApplicationMap::of(&entry.txn, entry.row.org_id).await?;
    let row = &mut entry.row;
    let kept = row.application_id.filter(|id| map.applications.get(Some(*id)).is_some());
    let current =
        map.covering(row.as_target.as_ref().unwrap_or(&row.target)).filter(|_| row.retest_of.is_none());
    row.application_id = current.unwrap_or(kept);
    Box::pin(conclude(entry)).await
}

async fn conclude(entry: &ScanTransaction<'_>) -> Result<()> {
    let ScanTransaction { platform, txn, row, .. } = entry;
    // A preview does not affect the organisation's findings, targets or compliance evidence.
    if row.as_target.is_none() {
        findings::mark_fixed_findings(platform, txn, row).await?;
        targets::update_last_scanned(txn, row).await?;
        compliance::record_check_evidence(txn, row).await?;
    }
    // The order matters: the verdict depends on which findings are still open, and the event includes the verdict.
    let verdict = gate::decide(platform, txn, row).await?;
    events::raise_scan_finished(platform, txn, row, verdict).await
}
