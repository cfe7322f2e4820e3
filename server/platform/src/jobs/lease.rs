//! A worker's hold on a scan. The epoch fences it: once the scan is another's, its writes match no row.

use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::scan::{self, Column};
use sea_orm::{ColumnTrait, Condition, EntityTrait, ExprTrait, QueryFilter, QuerySelect, sea_query::Expr};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    ErrorKind, Platform, Result,
    scan_records::{MAX_ATTEMPTS, ScanStatus, early_ending},
    scans::{self, log::Entry},
    store::Topic,
    workflows::abandon,
};

const LEASE_DURATION: TimeDelta = TimeDelta::seconds(15);
const RENEW_WITH_LEFT: TimeDelta = TimeDelta::seconds(10);
/// By then the lease has run out.
pub(super) const OUTAGE_TIMEOUT: Duration = Duration::from_secs(15);
/// Further claims, which only clean up, of a scan that has used up its attempts.
const MAX_CLEANUP_ATTEMPTS: i32 = 3;
/// After this many claims an outage counts as an attempt too, so that no target is scanned for ever.
const MAX_REFUNDED_EPOCH: i32 = 20;

#[derive(Clone, Copy)]
pub(super) struct Lease<'a> {
    platform: &'a Platform,
    scan_id: Uuid,
    epoch: i32,
}

enum Standing {
    Held,
    CancelRequested,
    Lost,
}

impl<'a> Lease<'a> {
    /// `None` when the scan is not waiting: another worker has it, or it was cancelled.
    pub async fn claim(platform: &'a Platform, scan_id: Uuid) -> Result<Option<(Self, scan::Model)>> {
        let waiting = Condition::all().add(Column::Status.eq(ScanStatus::Queued.as_str()));
        let Some(mut entry) = Entry::open_for_worker(platform, scan_id, waiting).await? else {
            return Ok(None);
        };
        entry.row.attempts += 1;
        if let Some((status, reason)) = early_ending(&entry.row) {
            let may_clean_up = entry.row.attempts <= MAX_ATTEMPTS + MAX_CLEANUP_ATTEMPTS;
            if !(may_clean_up && scans::needs_cleanup(&entry.txn, scan_id).await?) {
                abandon(entry, status, reason).await?;
                return Ok(None);
            }
        }
        let now = platform.now();
        entry.row.status = ScanStatus::Running.to_string();
        entry.row.epoch += 1;
        entry.row.lease_until = Some(now + LEASE_DURATION);
        entry.row.started_at.get_or_insert(now);
        let row = entry.commit().await?;
        Ok(Some((Self { platform, scan_id, epoch: row.epoch }, row)))
    }

    /// Opens the scan for writing, which also renews the lease. `None` when it is lost.
    pub async fn write(&self) -> Result<Option<Entry<'a>>> {
        let mut entry = Entry::open_for_worker(self.platform, self.scan_id, self.fence()).await?;
        if let Some(entry) = &mut entry {
            entry.row.lease_until = Some(self.platform.now() + LEASE_DURATION);
        }
        Ok(entry)
    }

    /// Keeps the lease alive and passes on a request to cancel. Returns when the scan is no longer ours.
    pub async fn hold(self, cancel: &CancellationToken) -> Result<()> {
        let mut requests = self.platform.wakeups.listen(Topic::Cancel(self.scan_id));
        let mut answered = Instant::now();
        loop {
            requests.wait().await;
            match self.keep().await {
                Ok(Standing::Held) => answered = Instant::now(),
                Ok(Standing::CancelRequested) => {
                    answered = Instant::now();
                    cancel.cancel();
                }
                Ok(Standing::Lost) => return Ok(()),
                // A short outage need not cost the phase, as no write gets past the fence.
                Err(error)
                    if error.kind() == ErrorKind::Unavailable && answered.elapsed() < OUTAGE_TIMEOUT => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Looks at the row, and renews the lease when that is due.
    async fn keep(&self) -> Result<Standing> {
        let held = scan::Entity::find_by_id(self.scan_id)
            .filter(self.fence())
            .select_only()
            .columns([Column::LeaseUntil, Column::CancelRequested])
            .into_tuple::<(DateTime<Utc>, bool)>()
            .one(self.platform.db.read())
            .await?;
        let Some((until, cancel_requested)) = held else { return Ok(Standing::Lost) };
        if until - self.platform.now() <= RENEW_WITH_LEFT {
            let Some(renewal) = self.write().await? else { return Ok(Standing::Lost) };
            renewal.commit().await?;
        }
        Ok(if cancel_requested { Standing::CancelRequested } else { Standing::Held })
    }

    /// Gives the scan back in good order, for the next sweep to enqueue.
    pub async fn release(self) -> Result<()> {
        if let Some(mut entry) = self.write().await? {
            entry.row.status = ScanStatus::Queued.to_string();
            entry.row.attempts -= 1;
            entry.row.lease_until = Some(self.platform.now());
            entry.commit().await?;
        }
        Ok(())
    }

    /// Takes back the attempt, which an outage ended through no fault of the scan's.
    pub async fn refund_attempt(self) -> Result<()> {
        let counted =
            scan::Entity::update_many().filter(Column::Id.eq(self.scan_id)).filter(Column::Attempts.gt(0));
        let fewer = counted
            .filter(Column::Epoch.lte(MAX_REFUNDED_EPOCH))
            .col_expr(Column::Attempts, Expr::col(Column::Attempts).sub(1));
        fewer.exec(self.platform.db.write()).await?;
        Ok(())
    }

    fn fence(&self) -> Condition {
        Condition::all()
            .add(Column::Epoch.eq(self.epoch))
            .add(Column::Status.eq(ScanStatus::Running.as_str()))
    }
}
