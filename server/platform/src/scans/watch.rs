//! Follows a scan's event log. SSE, GraphQL subscriptions and the CI gate all read this one stream.

use async_stream::try_stream;
use futures::{TryStreamExt, stream::BoxStream};
use parapet_entity::scan_event::{Column, Entity};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use super::{LoggedEvent, ScanEvent, row};
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    auth, detach, input,
    store::{self, Topic},
};

const BATCH: u64 = 100;

/// Ends after `complete`, or with an error when the reader loses the right to it.
pub type Events = BoxStream<'static, Result<LoggedEvent>>;

/// The events after the one whose id is `after`: the stored ones, then new ones as they are written.
///
/// `None` when the scan has ended and the reader has seen it all.
pub async fn watch(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    after: Option<&str>,
) -> Result<Option<Events>> {
    actor.require(Action::ReadScans)?;
    let scan = row(platform, actor, input::id("scan", id)?).await?;
    let after = match after.map(input::trim).filter(|after| !after.is_empty()) {
        None => 0,
        Some(after) => after
            .parse()
            .ok()
            .filter(|seq| (0..=scan.last_seq).contains(seq))
            .ok_or_else(|| Error::invalid("after", "is not the id of an event of this scan."))?,
    };
    let has_more = scan.finished_at.is_none() || after < scan.last_seq;
    Ok(has_more.then(|| follow(platform, actor, Action::ReadScans, scan.id, after)))
}

/// The caller has checked that the scan is the actor's. `right` is checked again before each delivery.
pub(crate) fn follow(
    platform: &Platform,
    actor: &Actor,
    right: Action,
    scan_id: Uuid,
    mut after: i64,
) -> Events {
    let (platform, actor) = (platform.clone(), actor.clone());
    let events = try_stream! {
        let mut news = platform.wakeups.listen(Topic::Events(scan_id));
        loop {
            let rows = Entity::find()
                .filter(Column::ScanId.eq(scan_id))
                .filter(Column::Seq.gt(after))
                .order_by_asc(Column::Seq)
                .limit(BATCH)
                .all(platform.db.read())
                .await?;
            auth::confirm(&platform, &actor).await?.require(right)?;
            let caught_up = (rows.len() as u64) < BATCH;
            for row in rows {
                after = row.seq;
                let event: ScanEvent = store::from_json(&row.data)?;
                let last = matches!(event, ScanEvent::Complete(_));
                yield LoggedEvent { scan_id, seq: row.seq, event };
                if last {
                    return;
                }
            }
            if caught_up {
                platform.shutdown.run_until_cancelled(news.wait()).await.ok_or(Error::ShuttingDown)?;
            }
        }
    };
    detach(events)
}

pub(crate) async fn until_ended(events: Events) -> Result<()> {
    events.try_for_each(|_| async { Ok(()) }).await
}
