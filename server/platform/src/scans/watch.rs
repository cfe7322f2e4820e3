//! Follows a scan's event log. SSE, GraphQL subscriptions and the CI gate all read this one stream.

use async_stream::try_stream;
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use uuid::Uuid;

use super::{LoggedEvent, ScanEvent};
use crate::{
    Actor, Error, Platform, Result, actor::Action, auth, detach, input, scan_records::row, store::Topic,
};

/// Ends after the `complete` event, or with an error if the reader loses permission to read the scan.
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
    if scan.finished_at.is_some() && after == scan.last_seq {
        return Ok(None);
    }
    let permit = platform.resources.streams.acquire(actor.org).await?;
    Ok(Some(permit.held_by(follow(platform, actor, Action::ReadScans, scan.id, after))))
}

/// Streams a scan's events. The caller must have checked that the scan belongs to the actor's organisation. The
/// permission `right` is checked again before each batch.
pub(crate) fn follow(
    platform: &Platform,
    actor: &Actor,
    right: Action,
    scan_id: Uuid,
    mut after: i64,
) -> Events {
    let platform = platform.clone();
    let actor = actor.clone();
    let batches = try_stream! {
        let mut wakeups = platform.wakeups.listen(Topic::Events(scan_id));
        let tail = platform.tails.of(scan_id);
        loop {
            let batch = tail.after(&platform, after).await?;
            let actor = auth::confirm(&platform, &actor).await?;
            actor.require(right)?;
            if actor.scope.is_limited() {
                row(&platform, &actor, scan_id).await?;
            }
            if let Some(last) = batch.events.last() {
                after = last.seq;
                let has_ended = matches!(*last.event, ScanEvent::Complete(_));
                yield stream::iter(batch.events).map(Ok);
                if has_ended {
                    return;
                }
            }
            if batch.is_caught_up {
                platform.shutdown.run_until_cancelled(wakeups.wait()).await.ok_or(Error::ShuttingDown)?;
            }
        }
    };
    detach::<Result<_>>(batches).try_flatten().boxed()
}

pub(crate) async fn until_ended(events: Events) -> Result<()> {
    events.try_for_each(|_| async { Ok(()) }).await
}
