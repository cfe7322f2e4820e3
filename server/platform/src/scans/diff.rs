//! Compares the findings of two scans.

use std::{cmp::Reverse, collections::HashSet};

use async_graphql::{ID, SimpleObject};
use parapet_entity::{
    LazyJson, coverage_entry,
    scan::{self, Column},
};
use parapet_scanner::{Recheck, TestedLocations};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::ledger_entry;
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    findings::{self, Finding},
    input,
    scan_records::{ScanStatus, row},
};

/// How a scan's findings differ from those of a base scan. Each list has the most severe first.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct ScanDiff {
    /// The scan that is compared.
    #[graphql(skip, owned, derived(name = "scan_id", into = "ID"))]
    pub scan_id: Uuid,
    /// The scan that it is compared with.
    #[graphql(skip, owned, derived(name = "base_id", into = "ID"))]
    pub base_id: Uuid,
    /// Findings that only this scan has.
    pub new: Vec<Finding>,
    /// Findings that only the base scan has, and whose location this scan tested.
    pub fixed: Vec<Finding>,
    /// Findings that both scans have.
    pub unchanged: Vec<Finding>,
    /// Findings that only the base scan has, and whose location this scan did not test.
    pub not_retested: Vec<Finding>,
}

/// Compares a scan with `base`, which defaults to the previous completed scan of the same target.
pub async fn diff(platform: &Platform, actor: &Actor, id: &str, base: Option<&str>) -> Result<ScanDiff> {
    actor.require(Action::ReadScans)?;
    let head = row(platform, actor, input::id("scan", id)?).await?;
    let base = match base {
        Some(base) => row(platform, actor, input::id("scan", base)?).await?,
        None => scan::Entity::find_in(&actor.scope)
            .filter(Column::Id.lt(head.id))
            .filter(Column::Target.eq(&head.target))
            .filter(Column::Status.eq(ScanStatus::Completed))
            .filter(Column::RetestOf.is_null())
            .order_by_desc(Column::Id)
            .one(platform.db.read())
            .await?
            .ok_or_else(|| {
                Error::invalid("base", "no earlier scan of this target completed. Name one to compare with.")
            })?,
    };
    if head.finished_at.is_none() || base.finished_at.is_none() {
        return Err(Error::ScanNotEnded);
    }

    let rechecks = findings::rechecks_of(&head)?;
    let mut now = findings::all_of_scan(platform.db.read(), &head).await?;
    let mut before = findings::all_of_scan(platform.db.read(), &base).await?;
    for findings in [&mut now, &mut before] {
        findings.sort_by_key(|finding| Reverse(finding.details.severity));
    }
    // A preview has its own findings with their own ids, so they are matched with another deployment's by signature.
    let by_signature = head.as_target.is_some() || base.as_target.is_some();
    let key = |it: &Finding| if by_signature { it.details.signature.clone() } else { it.id.to_string() };
    let keys = |findings: &[Finding]| findings.iter().map(key).collect::<HashSet<_>>();
    let keys_now = keys(&now);
    let keys_before = keys(&before);
    let (unchanged, new) = now.into_iter().partition(|finding| keys_before.contains(&key(finding)));
    let reached = reached_by(platform, &head).await?;
    let is_same_user = head.sealed_auth.is_some() == base.sealed_auth.is_some();
    let is_fixed = |finding: &Finding| match rechecks.get(&finding.details.fingerprint) {
        Some(recheck) => matches!(recheck, Recheck::Fixed(_)),
        // The scan did not recheck this finding: it belongs to another deployment, or was not open when the scan began.
        // Decide from the scan's coverage instead.
        None => {
            is_same_user
                && finding.details.location.as_ref().is_some_and(|location| reached.covers(location))
                && (by_signature || finding.fixed_at.is_some_and(|at| Some(at) <= head.finished_at))
        }
    };
    let (fixed, not_retested) =
        before.into_iter().filter(|finding| !keys_now.contains(&key(finding))).partition(is_fixed);
    Ok(ScanDiff { scan_id: head.id, base_id: base.id, new, fixed, unchanged, not_retested })
}

/// Returns the locations that a scan tested. A scan that did not complete counts as having tested none, because its
/// target may have been failing for some time before the scan ended.
async fn reached_by(platform: &Platform, scan: &scan::Model) -> Result<TestedLocations> {
    if scan.status != ScanStatus::Completed {
        return Ok(TestedLocations::default());
    }
    let lines = coverage_entry::Entity::find().filter(coverage_entry::Column::ScanId.eq(scan.id));
    let ledger = lines.all(platform.db.read()).await?.into_iter().map(ledger_entry).collect();
    let examined_digests = scan.examined_digests.as_ref().map(LazyJson::parse).transpose()?;
    Ok(TestedLocations::new(ledger, examined_digests.unwrap_or_default()))
}
