//! The only way to write to a scan: a transaction that locks its row and appends to its event log.

use parapet_entity::{AllTenants, Within, scan, scan_event};
use sea_orm::{
    ActiveModelTrait, ColumnTrait, Condition, EntityTrait, IntoActiveModel, Iterable, ModelTrait,
    QueryFilter, QuerySelect,
};
use tokio::sync::OwnedSemaphorePermit;
use uuid::Uuid;

use super::ScanEvent;
use crate::{
    Error, Platform, Result,
    store::{self, Topic, Transaction},
};

/// An open transaction on one scan.
pub(crate) struct ScanTransaction<'a> {
    pub platform: &'a Platform,
    pub txn: Transaction,
    /// Written back by [`Self::commit`].
    pub row: scan::Model,
    /// The row as it was read, so that only changed columns are written.
    stored: scan::Model,
    has_findings: bool,
    permit: Option<OwnedSemaphorePermit>,
}

impl<'a> ScanTransaction<'a> {
    pub fn of(platform: &'a Platform, txn: Transaction, row: scan::Model) -> Self {
        Self { platform, txn, stored: row.clone(), row, has_findings: false, permit: None }
    }

    /// Locks a scan that has not ended and matches `fence`, or returns `None`. A scan that has ended cannot be written
    /// to.
    pub async fn open(platform: &'a Platform, id: Uuid, fence: Condition) -> Result<Option<Self>> {
        let txn = platform.db.begin().await?;
        let live =
            scan::Entity::find_by_id(AllTenants, id).filter(scan::Column::FinishedAt.is_null()).filter(fence);
        let row = live.lock_exclusive().one(&txn).await?;
        Ok(row.map(|row| Self::of(platform, txn, row)))
    }

    /// Like [`Self::open`], but first waits for a scan-writer permit, so that workers do not crowd out the writes of
    /// API requests.
    pub async fn open_for_worker(platform: &'a Platform, id: Uuid, fence: Condition) -> Result<Option<Self>> {
        let permit = platform.db.scan_writer_permit().await.map_err(Error::internal)?;
        Ok(Self::open(platform, id, fence).await?.map(|entry| Self { permit: Some(permit), ..entry }))
    }

    pub async fn append(&mut self, event: &ScanEvent) -> Result<()> {
        self.row.last_seq += 1;
        self.has_findings |= matches!(event, ScanEvent::Findings { .. });
        let row = scan_event::Model {
            scan_id: self.row.id,
            seq: self.row.last_seq,
            data: store::to_json(event)?,
            created_at: self.platform.now(),
        };
        scan_event::Entity::insert(row.into_active_model()).exec_without_returning(&self.txn).await?;
        Ok(())
    }

    pub async fn commit(self) -> Result<scan::Model> {
        let mut changes = self.stored.clone().into_active_model();
        for column in scan::Column::iter() {
            let value = self.row.get(column);
            if value != self.stored.get(column) {
                changes.set(column, value);
            }
        }
        if changes.is_changed() {
            let own_row = scan::Column::Id.eq(self.row.id);
            scan::Entity::update_many(Within(self.row.org_id))
                .set(changes)
                .filter(own_row)
                .exec(&self.txn)
                .await?;
        }
        self.txn.commit().await?;
        drop(self.permit);
        // Listeners are woken only after the commit, so that they can read what was written.
        if self.row.finished_at.is_some() {
            self.platform.counters.record_scan_end(&self.row);
        }
        if self.row.last_seq != self.stored.last_seq {
            self.platform.wakeups.wake(Topic::Events(self.row.id));
        }
        if self.has_findings {
            self.platform.wakeups.wake(Topic::Findings(self.row.org_id.into()));
        }
        Ok(self.row)
    }
}
