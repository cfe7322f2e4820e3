//! Stores the findings of a discovery run, and closes the findings that it showed to be gone.

use parapet_entity::Tenant;
use sea_orm::DatabaseTransaction;
use uuid::Uuid;

use super::{
    FindingStatus, HistoryEntry, HistoryKind, Source, Writer, by_fingerprint, new_row,
    record::{merged, store_observed},
    set_status,
};
use crate::{Platform, Result, events::EventKind};

/// `gone` holds fingerprints. No fingerprint may occur twice across `found` and `gone`.
pub(crate) async fn observe(
    platform: &Platform,
    txn: &DatabaseTransaction,
    (org, run_id): (Tenant, Uuid),
    found: Vec<parapet_scanner::Finding>,
    gone: Vec<String>,
) -> Result<()> {
    if found.is_empty() && gone.is_empty() {
        return Ok(());
    }
    let mut writer = Writer::lock(platform, txn, org).await?;
    writer.run_id = Some(run_id);
    let now = writer.now;
    let mut known = by_fingerprint(txn, org, found.iter().map(|it| it.fingerprint.clone()).collect()).await?;
    for finding in found {
        let known = known.remove(&finding.fingerprint);
        let mut observed = new_row(org, Source::Asm, finding, now)?;
        observed.application_id = writer.map.of_url(&observed.url);
        let mut row = match &known {
            Some(known) => merged(known, observed),
            None => observed,
        };
        store_observed(&mut writer, known, &mut row).await?;
    }
    for before in by_fingerprint(txn, org, gone).await?.into_values() {
        if [FindingStatus::Open, FindingStatus::Accepted].contains(&before.status) {
            let mut row = before.clone();
            set_status(&mut row, FindingStatus::Fixed, now);
            writer.update(&before, &row).await?;
            writer.add_history(&row, HistoryEntry::new(HistoryKind::Fixed, now));
            writer.announce(&row, EventKind::FindingFixed);
        }
    }
    writer.finish(None).await
}
