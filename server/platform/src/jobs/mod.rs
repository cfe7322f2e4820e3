//! The single mechanism for background work: scans, deliveries, domain runs and periodic maintenance.
//!
//! The rows that record the work are also its queue, so a job is stored in the transaction that requests it and cannot
//! be lost in between. A [`Queue`] defines how to claim the next job and how to run it, and an apalis worker does the
//! rest. A [`Lease`] ensures that only one worker at a time holds a claimed row.

mod backend;
mod lease;
mod periodic;

use std::{sync::Arc, time::Duration};

use apalis::prelude::{Event, EventListenerExt, ParallelizeExt, WorkerBuilder, WorkerBuilderExt};
use futures::{
    FutureExt, Stream, TryFutureExt,
    future::{BoxFuture, join_all},
};
use sea_orm::{
    ExprTrait,
    sea_query::{Expr, SelectStatement},
};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::{
    lease::{Lease, Leased, OUTAGE_TIMEOUT},
    periodic::Periodic,
};
use crate::{Platform, Result, store::Topic};

/// An idle worker runs one indexed query this often, so this is also the longest that a due job waits for it.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// One kind of background work.
pub(crate) trait Queue: Send + 'static {
    type Job: Send + Sync + 'static;
    /// The wake-up that announces a new job, for work that a user is waiting for.
    const TOPIC: Option<Topic> = None;

    /// The queue's name in log messages.
    fn name(&self) -> &'static str;

    /// Takes the next job that is due. A process makes one claim at a time, and only while it has room for the job.
    fn claim(&mut self, platform: &Platform) -> impl Future<Output = Result<Option<Self::Job>>> + Send;

    /// Must return soon after shutdown begins. After an error, the job is due again when its lease expires.
    fn run(platform: &Platform, job: Self::Job) -> impl Future<Output = Result<()>> + Send;
}

/// Runs up to `concurrency` of the queue's jobs at a time. Returns after shutdown, when they have all returned.
pub(crate) fn work<Q: Queue>(platform: &Platform, queue: Q, concurrency: usize) -> BoxFuture<'static, ()> {
    let name = queue.name();
    let handle = platform.clone();
    let ended = Arc::new(Notify::new());
    let worker = WorkerBuilder::new(name)
        .backend(backend::Claims::new(claims(platform.clone(), queue, ended.clone())))
        .concurrency(concurrency)
        // A task for each job, so that jobs use every core and a panic ends only one of them.
        .parallelize(|job| AbortOnDropHandle::new(tokio::spawn(job)))
        .on_event(move |_, event| {
            if let Event::Error(cause) = event {
                tracing::warn!(queue = name, %cause, "a job was interrupted, and will be tried again");
            }
        })
        .build(move |job: Q::Job| {
            let platform = handle.clone();
            let ended = ended.clone();
            async move { Box::pin(Q::run(&platform, job)).inspect(|_| ended.notify_one()).await }
        });
    worker
        .run()
        .unwrap_or_else(move |cause| tracing::error!(queue = name, %cause, "a worker stopped"))
        .boxed()
}

/// The organisations that have `limit` jobs running already. `running` selects the `org_id` of each running job.
pub(crate) fn at_limit(mut running: SelectStatement, limit: i64) -> SelectStatement {
    running.group_by_col("org_id").and_having(Expr::col("org_id").count().gte(limit)).to_owned()
}

/// Runs due jobs without starting a worker. Returns when no due job is left to claim.
pub(crate) async fn run_due<Q: Queue>(platform: &Platform, mut queue: Q, concurrency: usize) -> Result<()> {
    loop {
        let mut running = Vec::new();
        while running.len() < concurrency
            && let Some(job) = queue.claim(platform).await?
        {
            running.push(Box::pin(Q::run(platform, job)));
        }
        if running.is_empty() {
            return Ok(());
        }
        join_all(running).await.into_iter().collect::<Result<()>>()?;
    }
}

/// Yields claimed jobs until shutdown. The stream ends by itself, because stopping apalis could abandon a claim midway,
/// and that claim's open transaction would block the running jobs from releasing their leases.
fn claims<Q: Queue>(
    platform: Platform,
    mut queue: Q,
    ended: Arc<Notify>,
) -> impl Stream<Item = Q::Job> + Send {
    async_stream::stream! {
        let mut wakeups = Q::TOPIC.map(|topic| platform.wakeups.listen(topic));
        while !platform.shutdown.is_cancelled() {
            // A database error is logged where it occurs, and the next poll tries again.
            if let Ok(Some(job)) = queue.claim(&platform).await {
                yield job;
                continue;
            }
            let idle = async {
                match &mut wakeups {
                    Some(wakeups) => wakeups.wait().await,
                    None => tokio::time::sleep(POLL_INTERVAL).await,
                }
            };
            // When a job ends, its organisation may have room for the next.
            tokio::select! {
                _ = platform.shutdown.run_until_cancelled(idle) => {}
                () = ended.notified() => {}
            }
        }
    }
}
