//! Stores the report of a scan that ran elsewhere. The report is untrusted: its text is sanitised and its totals are
//! recalculated.

use std::collections::HashSet;

use parapet_entity::{Json, scan};
use parapet_reports::{Report, Summary, import::MAX_FINDINGS};
use parapet_scanner::{
    AccessMatrix, CoverageEntry, CoverageStatus, CoverageSummary, Ending, Finding, JournalEntry,
    JournalRecord, UntestedInputs, assess, fingerprint, mask_tokens, text,
};
use sea_orm::{EntityTrait, IntoActiveModel};
use uuid::Uuid;

use super::finish;
use crate::{
    Actor, Error, Platform, Result,
    application_map::ApplicationMap,
    audit, findings,
    gate::GateCall,
    input,
    orgs::quota,
    scan_records::UploadedCoverage,
    scans::{
        Requester, ScanEvent, log::ScanTransaction, queued_row, store_access, store_journal, store_ledger,
    },
};

/// Bounds the size of one event in the scan's log.
const FINDINGS_PER_EVENT: usize = 200;
/// Bounds the rows that one upload inserts in its transaction.
const MAX_JOURNAL_ENTRIES: usize = 100_000;

/// Stores the report as a finished scan of a preview of `parent`. It counts against the quota like any other scan.
pub(super) async fn store_upload(
    platform: &Platform,
    actor: &Actor,
    report: Report,
    parent: String,
    call: GateCall,
) -> Result<scan::Model> {
    if report.findings.len() > MAX_FINDINGS {
        return Err(Error::invalid("report", format!("has more than {MAX_FINDINGS} findings.")));
    }
    if report.journal.len() > MAX_JOURNAL_ENTRIES {
        return Err(Error::invalid(
            "report",
            format!("has more than {MAX_JOURNAL_ENTRIES} journal entries."),
        ));
    }
    let target = input::parse_target_url("report.target", &report.target)?;
    let tested = UploadedCoverage {
        endpoints: report.endpoints.iter().map(|it| line(it)).collect(),
        checks: report.tested.iter().map(|(check, lines)| (line(check), *lines)).collect(),
        authenticated: report.authenticated,
    };
    let (status, reason, out_of_time) = match report.status {
        _ if report.tested.values().any(|lines| *lines > 0) => {
            (report.status, report.reason, report.summary.out_of_time)
        }
        Ending::Completed => (Ending::Incomplete, Some("Its report shows nothing tested.".into()), false),
        status => (status, report.reason, false),
    };
    let map = ApplicationMap::of(platform.db.read(), actor.org).await?;
    map.require(actor, &parent)?;
    let row = scan::Model {
        application_id: map.of_url(&parent),
        started_at: Some(report.started_at.clamp(chrono::DateTime::UNIX_EPOCH, platform.now())),
        provenance: Some(Json(call.provenance())),
        as_target: Some(parent),
        uploaded: Some(Json(tested)),
        writes: report.writes,
        ..queued_row(platform, actor, Uuid::now_v7(), &target, report.depth)
    };

    let txn = platform.db.begin().await?;
    Box::new(call).record(platform, &txn, &row).await?;
    quota::take(platform, &txn, actor).await?;
    scan::Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    audit::record(platform, &txn, actor, "scan.uploaded", row.id, &row.target).await?;
    let phases: Vec<_> =
        report.summary.phases_completed.iter().take(20).map(|it| text::line(it, 40)).collect();
    let start = ScanEvent::Start {
        scan_id: row.id,
        target: row.target.clone(),
        depth: report.depth,
        phases: phases.clone(),
    };
    let mut entry = ScanTransaction::of(platform, txn, row);
    entry.append(&start).await?;

    let reported = distinct(report.findings.into_iter().map(|finding| finding.details));
    let stored = findings::record(platform, &entry.txn, &entry.row, reported).await?;
    for batch in stored.chunks(FINDINGS_PER_EVENT) {
        entry.append(&ScanEvent::Findings { findings: batch.to_vec() }).await?;
    }
    store_ledger(&entry, report.not_tested.into_iter().map(untested_entry).collect()).await?;
    if let Some(matrix) = report.access {
        store_access(&entry, &cleaned(matrix)).await?;
    }
    let mut summary = Summary {
        phases_completed: phases,
        coverage: recounted(report.summary.coverage),
        out_of_time,
        ..Summary::default()
    };
    // A report without a journal has unknown writes, which is not the same as having sent none.
    if report.summary.journal_summary.is_some() || !report.journal.is_empty() {
        let numbered = (1..).zip(report.journal).map(|(id, write)| JournalEntry { id, ..write });
        let records: Vec<_> = numbered.map(|entry| JournalRecord { entry, undo: None }).collect();
        summary.journal_summary = Some(store_journal(platform, &mut entry, &records).await?);
    }
    let ids: Vec<_> = stored.iter().map(|finding| finding.id.to_string()).collect();
    summary.set_assessment(assess(ids.iter().map(String::as_str).zip(stored.iter().map(|it| &it.details))));
    finish(&mut entry, status, reason.as_deref().map(line), &mut summary, report.reach.as_ref()).await?;
    entry.commit().await
}

fn line(text: &str) -> String {
    text::line(&mask_tokens(text), 2100)
}

/// Rebuilds the coverage summary with one group per cause, using Parapet's own wording instead of the report's.
fn recounted(mut coverage: CoverageSummary) -> CoverageSummary {
    let mut causes = HashSet::new();
    let groups = coverage.untested.iter().filter(|group| causes.insert(group.cause));
    coverage.untested = groups.map(|group| UntestedInputs::new(group.cause, group.inputs)).collect();
    coverage.inputs_tested = coverage.inputs_tested.map(|tested| tested.min(coverage.inputs));
    coverage
}

/// Sanitises the findings and recomputes their fingerprints. Of two with the same fingerprint, the more severe is kept.
fn distinct(reported: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let mut reported = reported.map(Finding::cleaned).collect::<Vec<_>>();
    let mut seen = HashSet::new();
    reported.sort_by_key(|it| std::cmp::Reverse((it.severity, it.confidence)));
    reported.retain_mut(|finding| {
        finding.fingerprint = fingerprint(&finding.signature, &finding.origin().unwrap_or_default());
        seen.insert(finding.fingerprint.clone())
    });
    reported
}

/// Sanitises an entry of the report's `not_tested` list, which may not claim to have been tested.
fn untested_entry(CoverageEntry { endpoint, input, check, status, reason }: CoverageEntry) -> CoverageEntry {
    CoverageEntry {
        endpoint: line(&endpoint),
        input: input.as_deref().map(line),
        check: line(&check),
        status: status.max(CoverageStatus::Skipped),
        reason: reason.as_deref().map(line),
    }
}

fn cleaned(mut matrix: AccessMatrix) -> AccessMatrix {
    matrix.identities = matrix.identities.iter().take(8).map(|it| text::line(it, 100)).collect();
    matrix.rows.retain(|row| row.cells.len() == matrix.identities.len());
    matrix.rows.iter_mut().for_each(|row| row.endpoint = line(&row.endpoint));
    matrix
}
