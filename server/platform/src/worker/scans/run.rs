//! Runs a claimed scan: starts the scanner from its checkpoint and records the events that it emits.

use std::sync::LazyLock;

use futures::{Stream, StreamExt};
use parapet_entity::scan;
use parapet_scanner::{Ending, Event, Plan, text};
use tokio::runtime::{self, Runtime};
use tokio_util::sync::CancellationToken;

use super::{cleanup::clean_up_and_end, journal, lease::ScanLease, recorder::Recorder};
use crate::{
    Error, ErrorKind, Platform, Result, callbacks, feeds, findings, scan_records::early_ending, scans,
    workflows::abandon,
};

/// Events that accumulate during one commit are stored together in the next, up to this many.
const BATCH: usize = 64;

/// Scanners run on their own runtime, so that API requests never queue behind them.
static SCANNERS: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| runtime::Builder::new_multi_thread().thread_name("scanner").enable_all().build());

pub(super) fn scanners() -> Result<&'static Runtime> {
    SCANNERS.as_ref().map_err(Error::internal)
}

pub(super) async fn run(platform: &Platform, lease: &ScanLease, row: scan::Model) -> Result<()> {
    if let Some(ending) = early_ending(&row) {
        return Box::pin(clean_up_and_end(platform, lease, &row, ending)).await;
    }
    let scanners = scanners()?;
    let Some(row) = when_ready(platform, lease, row).await? else { return Ok(()) };
    let mut plan = match plan_of(platform, &row).await {
        Ok(plan) => plan,
        Err(error) => return give_up(lease, "The stored scan cannot be read.", error).await,
    };
    plan.earlier_writes = scans::journal_records(platform, row.id).await?;
    plan.open_findings = findings::to_recheck(platform, &row, &plan).await?;
    plan.earlier_findings = findings::earlier(platform, &row, &plan).await?;
    plan.earlier_model = scans::last_model(platform, &row, &plan).await?;
    update_write_level(lease, &row, &plan).await?;
    let (store, journal_writer) = journal::channel();
    plan.journal_store = Some(store);
    plan.callbacks = callbacks::listener(platform, &plan).await;
    plan.advisories = feeds::advisories(platform).await?;

    let checkpoint = scans::stored_checkpoint(platform, &row);
    let recorder = Recorder::resume(platform, lease, &row, checkpoint.is_some()).await?;

    let cancel = CancellationToken::new();
    if row.cancel_requested {
        cancel.cancel();
    }
    let mut events = parapet_scanner::scan(platform.egress.clone(), plan, checkpoint, cancel.clone()).boxed();
    // The scanner starts its task on the runtime from which it is first polled.
    let events = futures::stream::poll_fn(move |context| {
        let _runtime_guard = scanners.enter();
        events.poll_next_unpin(context)
    });
    tokio::select! {
        biased;
        // Polled first, so that a scan whose journal cannot be stored is resumed, whatever ending the scanner then
        // reports.
        lost = journal_writer.serve(platform, lease) => return lost,
        recorded = record(recorder, events) => return recorded,
        lost = lease.hold(&cancel) => return lost,
        () = platform.shutdown.cancelled() => {}
    }
    lease.requeue().await
}

/// Waits for the deployment if the scan requested that, and returns the updated row. Returns `None` if the scan has
/// ended, was requeued or lost its lease.
async fn when_ready(platform: &Platform, lease: &ScanLease, row: scan::Model) -> Result<Option<scan::Model>> {
    let Some(awaited) = scans::stored_wait(platform, &row)? else { return Ok(Some(row)) };
    let cancel = CancellationToken::new();
    let arrival = tokio::select! {
        arrival = Box::pin(awaited.wait(platform, &row)) => Some(arrival),
        lost = lease.hold(&cancel) => return lost.map(|()| None),
        // Start the scanner anyway, which then ends the scan as cancelled.
        () = cancel.cancelled() => return Ok(Some(scan::Model { cancel_requested: true, ..row.clone() })),
        () = platform.shutdown.cancelled() => None,
    };
    match arrival {
        None => lease.requeue().await?,
        Some(Err(error)) => give_up(lease, "The scan could not start.", error).await?,
        Some(Ok(arrival)) => {
            if let Some(entry) = lease.write().await? {
                return arrival.store(entry).await.map(Some);
            }
        }
    }
    Ok(None)
}

/// Fails the scan, unless the cause is an outage that a later attempt may avoid. No cleanup runs, because there is no
/// plan to run it with.
async fn give_up(lease: &ScanLease, lead: &str, error: Error) -> Result<()> {
    if error.kind() == ErrorKind::Unavailable {
        return Err(error);
    }
    if let Some(entry) = lease.write().await? {
        abandon(entry, Ending::Failed, text::line(&format!("{lead} {error}"), 2000)).await?;
    }
    Ok(())
}

async fn plan_of(platform: &Platform, row: &scan::Model) -> Result<Plan> {
    let mut plan = scans::stored_request(platform, row).await?.plan(platform, row.org_id).await?;
    plan.label = row.id.to_string();
    plan.retest = row
        .location
        .as_ref()
        .map(|location| findings::whole_location(platform, row.id, row.sealed_urls.as_deref(), location))
        .transpose()?;
    Ok(plan)
}

/// Updates the scan's stored write level, since the target's limit may have been lowered while the scan was queued. A
/// scan that has already written keeps showing the level that it wrote under.
async fn update_write_level(lease: &ScanLease, row: &scan::Model, plan: &Plan) -> Result<()> {
    let writes = Some(plan.writes);
    if row.writes != writes
        && plan.earlier_writes.is_empty()
        && let Some(mut entry) = lease.write().await?
    {
        entry.row.writes = writes;
        entry.commit().await?;
    }
    Ok(())
}

async fn record(mut recorder: Recorder<'_>, events: impl Stream<Item = Event>) -> Result<()> {
    let mut batches = std::pin::pin!(events.ready_chunks(BATCH));
    while let Some(batch) = batches.next().await {
        if recorder.record(batch).await?.is_break() {
            return Ok(());
        }
    }
    Err(Error::internal("the scanner stopped without an outcome"))
}
