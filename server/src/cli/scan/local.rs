//! Runs the scanner in this process, and gathers its report.

use std::sync::Arc;

use anyhow::anyhow;
use futures::StreamExt;
use parapet_platform::{Clock, SystemClock};
use parapet_reports::{Report, Summary};
use parapet_scanner::{Egress, Event, JournalSummary, Plan, assess};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{journal_file::JournalFile, leftovers, progress::Progress};
use crate::cli::stop_signal;

/// Runs the scan. Ctrl-C, SIGTERM and SIGHUP cancel it, after which it still cleans up and reports what it found.
pub async fn scan(
    scan_id: Uuid,
    egress: Egress,
    mut plan: Plan,
    journal: JournalFile,
) -> anyhow::Result<Report> {
    let cancel = CancellationToken::new();
    cancel_on(stop_signal()?, &cancel);
    #[cfg(unix)]
    if !ignores_hangup() {
        use tokio::signal::unix::{SignalKind, signal};
        let mut hangup = signal(SignalKind::hangup())?;
        cancel_on(async move { hangup.recv().await }, &cancel);
    }

    plan.journal_store = Some(Arc::new(journal.clone()));
    let writes = plan.writes;
    let target = plan.target.masked().to_string();
    let depth = plan.depth;
    let mut progress = Progress::start();
    let started_at = SystemClock.now();
    let authenticated = plan.auth.is_some();
    let mut findings = Vec::new();
    let mut ledger = Vec::new();
    let mut events = std::pin::pin!(parapet_scanner::scan(egress, plan, None, cancel));
    let outcome = loop {
        match events.next().await.ok_or_else(|| anyhow!("the scanner stopped without an outcome"))? {
            Event::Phase(update) => progress.show(&update, findings.len()),
            Event::Finding(finding) => findings.push(finding),
            Event::Coverage(entries) => ledger.extend(entries),
            Event::Checkpoint(_) => {}
            Event::Finished(outcome) => break outcome,
        }
    };

    drop(progress);
    leftovers::close(journal);

    let mut summary = Summary {
        phases_completed: outcome.phases_completed,
        coverage: outcome.coverage,
        out_of_time: outcome.out_of_time,
        journal_summary: Some(JournalSummary::of(&outcome.journal)),
        ..Summary::default()
    };
    summary.set_assessment(assess(findings.iter().map(|finding| (finding.fingerprint.as_str(), finding))));
    let mut report = Report {
        target,
        depth,
        writes: Some(writes),
        scan_id,
        status: outcome.status,
        reason: outcome.reason,
        summary,
        started_at,
        finished_at: SystemClock.now(),
        authenticated,
        organisation: None,
        report_url: None,
        findings: Vec::new(),
        endpoints: Default::default(),
        tested: Default::default(),
        not_tested: Vec::new(),
        journal: outcome.journal,
        access: outcome.access,
        open_unseen: Vec::new(),
        reach: outcome.reach.map(|reach| *reach),
    };
    report.fill(findings.into_iter().map(Into::into).collect(), ledger);
    Ok(report)
}

fn cancel_on(signal: impl Future + Send + 'static, cancel: &CancellationToken) {
    let cancel = cancel.clone();
    tokio::spawn(async move {
        signal.await;
        cancel.cancel();
    });
}

/// Whether SIGHUP is ignored, as under `nohup`. Installing a handler would override that. Detected on Linux only.
#[cfg(unix)]
fn ignores_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    // SIGHUP is signal 1, which is the lowest bit of the mask.
    ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).is_some_and(|mask| mask & 1 == 1)
}
