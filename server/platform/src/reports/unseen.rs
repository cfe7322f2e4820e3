//! The findings of a scan's target that are still open, and that the scan did not see.

use parapet_entity::{ApplicationScope, SeverityRank, Within, finding::Column, occurrence, scan};
use parapet_reports::UnseenFinding;
use parapet_scanner::{Recheck, Severity};
use sea_orm::{ColumnTrait, ConnectionTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use crate::{
    Result,
    findings::{self, FindingStatus, Source},
    store,
};

const MAX_LISTED: u64 = 50;

/// The most severe first. A preview is another deployment, and has none.
pub(super) async fn of(
    db: &impl ConnectionTrait,
    scope: &ApplicationScope,
    scan: &scan::Model,
) -> Result<Vec<UnseenFinding>> {
    if scan.as_target.is_some() {
        return Ok(Vec::new());
    }
    let seen = occurrence::Entity::find(Within(scan.org_id)).filter(occurrence::Column::ScanId.eq(scan.id));
    let origin = store::parse::<url::Url>(&scan.target)?.origin().ascii_serialization();
    let under_target = Column::Origin.eq(&origin).and(Column::Url.like(store::like("", &scan.target, "%")));
    let rows = findings::of_target_or_origins(scope.org, &scan.target, [origin])
        .filter(scope.condition(Column::ApplicationId))
        .filter(Column::Status.eq(FindingStatus::Open))
        .filter(Column::Source.ne(Source::Preview))
        .filter(Column::Severity.gte(SeverityRank(Severity::Medium)))
        .filter(Column::FirstSeen.lte(scan.finished_at))
        .filter(Column::Target.eq(&scan.target).or(under_target))
        .filter(
            Column::Id.not_in_subquery(seen.select_only().column(occurrence::Column::FindingId).into_query()),
        )
        .order_by_desc(Column::Severity)
        .order_by_asc(Column::Id)
        .limit(MAX_LISTED)
        .all(db)
        .await?;
    let mut rechecks = findings::rechecks_of(scan)?;
    let unseen = rows.into_iter().map(|row| {
        let reason = match rechecks.remove(&row.fingerprint) {
            Some(Recheck::NotRetested(reason) | Recheck::NotCovered(reason)) => reason,
            Some(Recheck::Fixed(_)) => "This scan found it gone, and another has seen it since.".into(),
            None => {
                "It was found as another user or by another tool, so this scan did not look for it.".into()
            }
        };
        let severity = row.severity.0;
        Ok(UnseenFinding { id: row.id.to_string(), title: row.title, severity, url: row.url, reason })
    });
    unseen.collect()
}
