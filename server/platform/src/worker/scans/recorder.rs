//! Stores the scanner's events as rows and log entries, with one transaction for each batch.

use std::{collections::HashSet, ops::ControlFlow};

use parapet_entity::{Json, LazyJson, coverage_entry, scan};
use parapet_scanner::{CoverageEntry, Event, Finding, PhaseUpdate, ToolState, assess};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::lease::ScanLease;
use crate::{
    Platform, Result, asm, findings, intelligence,
    scan_records::Summary,
    scans::{self, ScanEvent, log::ScanTransaction},
    store, workflows,
};

pub(super) struct Recorder<'a> {
    platform: &'a Platform,
    lease: &'a ScanLease,
    summary: Summary,
    /// Each finding of this scan with its id, including those from before the scan was resumed.
    seen: Vec<(String, Finding)>,
    fingerprints: HashSet<String>,
    /// Held back until the next checkpoint, so that a phase that runs again after a resume is not listed twice.
    ledger: Vec<CoverageEntry>,
}

impl<'a> Recorder<'a> {
    pub async fn resume(
        platform: &'a Platform,
        lease: &'a ScanLease,
        row: &scan::Model,
        has_checkpoint: bool,
    ) -> Result<Self> {
        let earlier = findings::all_of_scan(platform.db.read(), row).await?;
        // The stored checkpoint is unreadable, so the scan starts over and will write its ledger again.
        if row.checkpoint.is_some()
            && !has_checkpoint
            && let Some(entry) = lease.write().await?
        {
            let stale = coverage_entry::Column::ScanId.eq(row.id);
            coverage_entry::Entity::delete_many().filter(stale).exec(&entry.txn).await?;
            entry.commit().await?;
        }
        Ok(Self {
            platform,
            lease,
            summary: row.summary.0.clone(),
            fingerprints: earlier.iter().map(|finding| finding.details.fingerprint.clone()).collect(),
            seen: earlier.into_iter().map(|finding| (finding.id.to_string(), finding.details)).collect(),
            ledger: Vec::new(),
        })
    }

    /// Stores a batch of events. Returns `Break` when the scan has ended or the lease is lost.
    pub async fn record(&mut self, events: Vec<Event>) -> Result<ControlFlow<()>> {
        let Some(mut entry) = self.lease.write().await? else { return Ok(ControlFlow::Break(())) };
        // The journal writer updates these totals on the row between batches, so they must not be overwritten.
        self.summary.journal_summary = Some(entry.row.summary.journal_summary.unwrap_or_default());
        let mut found = Vec::new();
        let mut flow = ControlFlow::Continue(());
        for event in events {
            // Store pending findings first, to keep the log in order and to have them stored before a checkpoint.
            if !matches!(event, Event::Finding(_) | Event::Coverage(_)) {
                self.store_findings(&mut entry, std::mem::take(&mut found)).await?;
            }
            match event {
                Event::Finding(finding) => found.push(finding),
                Event::Coverage(entries) => self.ledger.extend(entries),
                Event::Phase(update) => self.store_phase(&mut entry, update).await?,
                Event::Checkpoint(checkpoint) => {
                    self.store_ledger(&entry).await?;
                    entry.row.checkpoint =
                        Some(self.platform.vault.encrypt_json(entry.row.id.as_bytes(), &checkpoint)?);
                }
                Event::Finished(outcome) => {
                    self.store_ledger(&entry).await?;
                    if let Some(matrix) = &outcome.access {
                        scans::store_access(&entry, matrix).await?;
                    }
                    self.summary.phases_completed = outcome.phases_completed;
                    self.summary.coverage = outcome.coverage;
                    self.summary.out_of_time = outcome.out_of_time;
                    entry.row.examined_digests = Some(LazyJson::new(&outcome.examined_digests));
                    entry.row.rechecks = Some(LazyJson::new(&outcome.rechecks));
                    if entry.row.as_target.is_none() && entry.row.retest_of.is_none() {
                        store::lock_organisation(&entry.txn, entry.row.org_id).await?;
                        asm::record_host_leads(&entry.txn, &entry.row, &outcome.discoveries.hosts).await?;
                        intelligence::record_endpoints(
                            self.platform,
                            &entry.txn,
                            entry.row.org_id,
                            &outcome.discoveries,
                        )
                        .await?;
                    }
                    workflows::finish(
                        &mut entry,
                        outcome.status,
                        outcome.reason,
                        &mut self.summary,
                        outcome.reach.as_deref(),
                    )
                    .await?;
                    flow = ControlFlow::Break(());
                }
            }
        }
        self.store_findings(&mut entry, found).await?;
        entry.row.summary = Json(self.summary.clone());
        entry.commit().await?;
        Ok(flow)
    }

    async fn store_phase(&mut self, entry: &mut ScanTransaction<'_>, update: PhaseUpdate) -> Result<()> {
        let PhaseUpdate { tool, status, progress, message, scan_progress, seconds_left } = update;
        if status == ToolState::Completed && !self.summary.phases_completed.contains(&tool) {
            self.summary.phases_completed.push(tool.clone());
        }
        let scan_progress = Some(scan_progress);
        entry
            .append(&ScanEvent::ToolStatus { tool, status, progress, message, scan_progress, seconds_left })
            .await
    }

    async fn store_findings(
        &mut self,
        entry: &mut ScanTransaction<'_>,
        mut found: Vec<Finding>,
    ) -> Result<()> {
        found.retain(|finding| self.fingerprints.insert(finding.fingerprint.clone()));
        if found.is_empty() {
            return Ok(());
        }
        let findings = findings::record(self.platform, &entry.txn, &entry.row, found).await?;
        self.seen.extend(findings.iter().map(|finding| (finding.id.to_string(), finding.details.clone())));
        self.summary.set_assessment(assess(self.seen.iter().map(|(id, finding)| (id.as_str(), finding))));
        entry.append(&ScanEvent::Findings { findings }).await
    }

    async fn store_ledger(&mut self, entry: &ScanTransaction<'_>) -> Result<()> {
        scans::store_ledger(entry, std::mem::take(&mut self.ledger)).await
    }
}
