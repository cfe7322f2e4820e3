//! Finds scans whose worker died or whose id the queue lost, and enqueues them again. It also ends
//! acceptances that have run out, and has proofs of ownership checked, schedules fired, deliveries made and domains refreshed when they are due.

use std::time::Duration;

use parapet_entity::scan::{Column, Entity};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, sea_query::Expr};

use crate::{
    Error, Platform, Result, asm, auth, callbacks, findings, operations,
    queue::{QUEUE_TIMEOUT, enqueue},
    scan_records::ScanStatus,
    schedules, sso, targets, triggers,
};

const SWEEP_INTERVAL: Duration = Duration::from_secs(3);
/// Long enough for findings that fall due together to make one message.
const ANNOUNCE_INTERVAL: Duration = Duration::from_secs(60);
const TIDY_INTERVAL: Duration = Duration::from_secs(300);

/// Returns how many scans had gone quiet. One statement takes them, so any number of sweepers may run.
pub async fn sweep(platform: &Platform) -> Result<usize> {
    let now = platform.now();
    let lost = Entity::update_many()
        .col_expr(Column::Status, Expr::value(ScanStatus::Queued.as_str()))
        .col_expr(Column::LeaseUntil, Expr::value(now + QUEUE_TIMEOUT))
        .filter(Column::LeaseUntil.lte(now))
        .exec_with_returning(platform.db.write())
        .await?;
    // While all workers are busy, the calls that they have yet to answer will do.
    let unanswered = if lost.is_empty() { 0 } else { platform.queue.unanswered().await.unwrap_or(0) };
    for scan in lost.iter().skip(unanswered.try_into().unwrap_or(0)) {
        enqueue(platform, scan.id).await;
    }
    findings::expire_acceptances(platform).await?;
    Ok(lost.len())
}

pub(super) async fn keep_sweeping(platform: &Platform) {
    // Side by side, because a proof on a slow host must not hold up a lost scan.
    tokio::join!(
        keep_recovering(platform),
        platform.shutdown.run_until_cancelled(keep_rechecking(platform)),
        platform.shutdown.run_until_cancelled(keep_firing(platform)),
        platform.shutdown.run_until_cancelled(keep_announcing(platform)),
        platform.shutdown.run_until_cancelled(keep_tidying(platform)),
        triggers::keep_delivering(platform),
        asm::keep_running(platform)
    );
}

async fn keep_firing(platform: &Platform) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        schedules::fire_due(platform).await.ok();
    }
}

async fn keep_announcing(platform: &Platform) {
    loop {
        findings::announce_overdue(platform).await.ok();
        tokio::time::sleep(ANNOUNCE_INTERVAL).await;
    }
}

async fn keep_rechecking(platform: &Platform) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        targets::recheck(platform).await.ok();
        sso::recheck(platform).await.ok();
    }
}

async fn keep_recovering(platform: &Platform) {
    loop {
        // Each failure is logged where it is met, and the next round tries again.
        sweep(platform).await.ok();
        if platform.shutdown.run_until_cancelled(tokio::time::sleep(SWEEP_INTERVAL)).await.is_none() {
            return;
        }
    }
}

async fn keep_tidying(platform: &Platform) {
    loop {
        tidy(platform).await.ok();
        tokio::time::sleep(TIDY_INTERVAL).await;
    }
}

/// Deletes what has expired, and what is older than the operator wants kept.
pub async fn tidy(platform: &Platform) -> Result<()> {
    auth::forget_expired(platform).await?;
    sso::forget_expired(platform).await?;
    callbacks::forget_expired(platform).await?;
    triggers::forget_expired(platform).await?;
    asm::forget_old_runs(platform).await?;
    operations::forget_old_records(platform).await?;
    platform.queue.forget_finished().await.map_err(Error::internal)
}
