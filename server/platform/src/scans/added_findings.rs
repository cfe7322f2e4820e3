//! Streams findings as they are added, for one scan or for the whole organisation.

use async_stream::try_stream;
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use parapet_entity::{finding, occurrence, organisation};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};

use super::{ScanEvent, watch};
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    auth, detach,
    findings::{Finding, Source, ViewContext, view_in_scan},
    store::Topic,
};

/// Occurrences per query. This bounds the memory that a subscriber uses while it catches up.
const BATCH_SIZE: u64 = 100;

/// With `scan_id`, streams all of that scan's findings and ends when the scan does. Without it, streams what any scan
/// of the organisation finds from now on, except for previews.
pub async fn follow_findings(
    platform: &Platform,
    actor: &Actor,
    scan_id: Option<&str>,
) -> Result<BoxStream<'static, Result<Finding>>> {
    let Some(scan_id) = scan_id else { return follow_organisation(platform.clone(), actor.clone()).await };
    let events = stream::iter(watch(platform, actor, scan_id, None).await?).flatten();
    let findings = events.map_ok(|logged| match &*logged.event {
        ScanEvent::Findings { findings } => findings.clone(),
        _ => Vec::new(),
    });
    Ok(findings.map_ok(|findings| stream::iter(findings).map(Ok)).try_flatten().boxed())
}

async fn follow_organisation(
    platform: Platform,
    actor: Actor,
) -> Result<BoxStream<'static, Result<Finding>>> {
    actor.require(Action::ReadScans)?;
    let permit = platform.resources.streams.acquire(actor.org).await?;
    let org = organisation::Entity::find_by_id(actor.org).one(platform.db.read()).await?;
    let mut after = org.ok_or(Error::NotFound("organisation"))?.last_position;
    let findings = try_stream! {
        let mut wakeups = platform.wakeups.listen(Topic::Findings(actor.org.into()));
        loop {
            let rows = occurrence::Entity::find(actor.org)
                .filter(occurrence::Column::Position.gt(after))
                .order_by_asc(occurrence::Column::Position)
                .limit(BATCH_SIZE)
                .find_both_related(finding::Entity)
                .all(platform.db.read())
                .await?;
            // The actor may have lost access since the stream was opened.
            let actor = auth::confirm(&platform, &actor).await?;
            actor.require(Action::ReadScans)?;
            let context = ViewContext::of(platform.db.read(), actor.org).await?;
            let caught_up = (rows.len() as u64) < BATCH_SIZE;
            for row in rows {
                after = row.0.position;
                if row.1.source != Source::Preview && actor.scope.includes(row.1.application_id) { yield view_in_scan(row, &context); }
            }
            if caught_up {
                platform.shutdown.run_until_cancelled(wakeups.wait()).await.ok_or(Error::ShuttingDown)?;
            }
        }
    };
    Ok(permit.held_by(detach(findings)))
}
