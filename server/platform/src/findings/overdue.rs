//! Raises one `finding.overdue` event for each finding that passes its due date.

use parapet_entity::{
    ApplicationScope, Within,
    finding::{Column, Entity},
};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{Finding, TriagePolicy, ViewContext, Writer, filter::overdue, view};
use crate::{
    Platform, Result,
    events::{self, EventKind},
};

/// Limits how long the organisation's lock is held. The next call raises the remaining events.
const BATCH_SIZE: u64 = 2000;

/// Raises the events, but only in organisations that have a trigger for them. Any number of servers may call this at
/// once.
pub async fn announce_overdue(platform: &Platform) -> Result<()> {
    for org in events::organisations_with_trigger(platform, EventKind::FindingOverdue).await? {
        let policy = TriagePolicy::of(platform.db.read(), org).await?;
        let unannounced = Entity::find(org)
            .filter(overdue(&policy, platform.now()))
            .filter(Column::AnnouncedOverdue.eq(false));
        if unannounced.clone().one(platform.db.read()).await?.is_none() {
            continue;
        }
        let txn = platform.db.begin().await?;
        let mut writer = Writer::lock(platform, &txn, org).await?;
        let rows = unannounced.limit(BATCH_SIZE).all(&txn).await?;
        Entity::update_many(Within(org))
            .col_expr(Column::AnnouncedOverdue, true.into())
            .filter(Column::Id.is_in(rows.iter().map(|row| row.id).collect::<Vec<_>>()))
            .exec(&txn)
            .await?;
        for row in &rows {
            writer.announce(row, EventKind::FindingOverdue);
        }
        writer.finish(None).await?;
        txn.commit().await?;
    }
    Ok(())
}

/// Up to `limit` overdue findings, most severe first and then oldest.
pub(crate) async fn overdue_now(
    platform: &Platform,
    scope: &ApplicationScope,
    limit: u64,
) -> Result<Vec<Finding>> {
    let context = ViewContext::of(platform.db.read(), scope.org).await?;
    let late = Entity::find_in(scope).filter(overdue(&context.policy, platform.now()));
    let rows = late
        .order_by_desc(Column::Severity)
        .order_by_asc(super::opened_at())
        .limit(limit)
        .all(platform.db.read())
        .await?;
    Ok(rows.into_iter().map(|row| view(row, &context)).collect())
}
