//! Gives a scan the open findings to recheck, and applies its results to the findings that it does not see again.

use std::collections::BTreeMap;

use parapet_entity::{LazyJson, finding, scan};
use parapet_scanner::{EarlierFinding, OpenFinding, Plan, Recheck};
use sea_orm::{ColumnTrait, ConnectionTrait, DatabaseTransaction, QueryFilter, QueryOrder, QuerySelect};

use super::{
    Finding, FindingStatus, HistoryEntry, HistoryKind, ViewContext, Writer, by_fingerprint,
    of_target_or_origins, retest_location, set_status, view,
};
use crate::{Platform, Result, events::EventKind, scan_records::ScanStatus};

/// The most findings that a scan rechecks, most severe first. This is well above the 2,000 that one scan can report.
const MAX_RECHECKED: u64 = 5000;
const UNFIXED: [FindingStatus; 2] = [FindingStatus::Open, FindingStatus::Accepted];

/// The findings that a scan should recheck. None for a preview, which is a different deployment.
pub(crate) async fn to_recheck(
    platform: &Platform,
    scan: &scan::Model,
    plan: &Plan,
) -> Result<Vec<OpenFinding>> {
    use finding::Column;
    if scan.as_target.is_some() {
        return Ok(Vec::new());
    }
    let origins =
        plan.origins.iter().chain([plan.target.url()]).map(|url| url.origin().ascii_serialization());
    let chosen = match scan.retest_of {
        Some(id) => finding::Entity::find_by_id(scan.org_id, id),
        // The target may redirect to its HTTPS or `www` form, which is then its findings' origin.
        None => {
            of_target_or_origins(scan.org_id, &scan.target, origins).filter(Column::Status.is_in(UNFIXED))
        }
    };
    let rows = chosen
        // Only findings from a scan of this deployment have a stored location.
        .filter(Column::Location.is_not_null())
        // A page can be public and still be vulnerable only for a signed-in user, or only for an anonymous one.
        .filter(Column::SignedIn.eq(scan.sealed_auth.is_some()))
        .order_by_desc(Column::Severity)
        .limit(MAX_RECHECKED)
        .all(platform.db.read())
        .await?;
    let context = ViewContext::of(platform.db.read(), scan.org_id).await?;
    let open = |row| {
        let location = retest_location(platform, &row);
        OpenFinding::of(parapet_scanner::Finding { location, ..view(row, &context).details })
    };
    Ok(rows.into_iter().filter_map(open).collect())
}

/// The earlier findings whose signatures a scan should keep. For a preview, these are the findings of its parent.
pub(crate) async fn earlier(
    platform: &Platform,
    scan: &scan::Model,
    plan: &Plan,
) -> Result<Vec<EarlierFinding>> {
    use finding::Column;
    let target = scan.as_target.as_ref().unwrap_or(&scan.target);
    let roots = plan.origins.iter().cloned().chain(target.parse());
    let origins = roots.map(|url| url.origin().ascii_serialization());
    let rows: Vec<(String, String, String, String, Option<String>)> =
        of_target_or_origins(scan.org_id, target, origins)
            .filter(Column::Location.is_not_null())
            .select_only()
            .columns([Column::Signature, Column::CheckId, Column::Method, Column::Url, Column::Parameter])
            .order_by_desc(Column::LastSeen)
            .limit(MAX_RECHECKED)
            .into_tuple()
            .all(platform.db.read())
            .await?;
    let earlier = |(signature, check, method, url, parameter)| EarlierFinding {
        signature,
        check,
        method,
        url,
        parameter,
    };
    Ok(rows.into_iter().map(earlier).collect())
}

/// A scan's recheck results, by fingerprint. A scan that did not complete marks nothing as fixed, because its target
/// may have been failing for a while.
pub(crate) fn rechecks_of(scan: &scan::Model) -> Result<BTreeMap<String, Recheck>> {
    let mut rechecks = scan.rechecks.as_ref().map(LazyJson::parse).transpose()?.unwrap_or_default();
    if scan.status != ScanStatus::Completed {
        let fixes = rechecks.values_mut().filter(|recheck| matches!(recheck, Recheck::Fixed(_)));
        fixes
            .for_each(|fix| *fix = Recheck::NotRetested("Only a scan that completes can show a fix.".into()));
    }
    Ok(rechecks)
}

/// Marks as fixed the findings that a scan that has just ended showed to be gone.
pub(crate) async fn mark_fixed_findings(
    platform: &Platform,
    txn: &DatabaseTransaction,
    scan: &scan::Model,
) -> Result<()> {
    let fixes = rechecks_of(scan)?.into_iter().filter_map(|(fingerprint, recheck)| match recheck {
        Recheck::Fixed(reason) => Some((fingerprint, reason)),
        _ => None,
    });
    let mut fixes: Vec<_> = fixes.collect();
    if fixes.is_empty() {
        return Ok(());
    }
    fixes.sort();
    let mut writer = Writer::lock(platform, txn, scan.org_id).await?;
    let now = writer.now;
    let mut rows =
        by_fingerprint(txn, scan.org_id, fixes.iter().map(|(key, _)| key.clone()).collect()).await?;
    for (fingerprint, reason) in fixes {
        // Skip a finding that was seen after this scan started: that observation may be newer than this scan's recheck.
        let can_mark_fixed =
            |row: &finding::Model| UNFIXED.contains(&row.status) && Some(row.last_seen) <= scan.started_at;
        let Some(mut finding) = rows.remove(&fingerprint).filter(can_mark_fixed) else { continue };
        let before = finding.clone();
        set_status(&mut finding, FindingStatus::Fixed, now);
        finding.status_reason.clone_from(&reason);
        writer.update(&before, &finding).await?;
        writer.add_history(
            &finding,
            HistoryEntry { note: reason, ..HistoryEntry::of_scan(HistoryKind::Fixed, now, scan.id) },
        );
        writer.announce(&finding, EventKind::FindingFixed);
    }
    writer.finish(Some(scan)).await
}

/// The open findings that a scan's settings cover and that it neither saw nor fixed, each with the reason.
pub(crate) async fn not_retested(
    db: &impl ConnectionTrait,
    scan: &scan::Model,
) -> Result<Vec<(Finding, String)>> {
    let reasons = rechecks_of(scan)?.into_iter().filter_map(|(fingerprint, recheck)| match recheck {
        Recheck::NotRetested(reason) => Some((fingerprint, reason)),
        Recheck::Fixed(_) => Some((fingerprint, "Another scan saw it while this one ran.".into())),
        Recheck::NotCovered(_) => None,
    });
    let mut reasons: Vec<_> = reasons.collect();
    if reasons.is_empty() {
        return Ok(Vec::new());
    }
    reasons.sort();
    let mut rows =
        by_fingerprint(db, scan.org_id, reasons.iter().map(|(key, _)| key.clone()).collect()).await?;
    rows.retain(|_, row| row.status == FindingStatus::Open);
    let context = ViewContext::of(db, scan.org_id).await?;
    let open =
        reasons.into_iter().filter_map(|(fingerprint, reason)| Some((rows.remove(&fingerprint)?, reason)));
    open.map(|(row, reason)| Ok((view(row, &context), reason))).collect()
}
