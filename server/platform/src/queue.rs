//! The apalis queue of scan ids, in SQLite or PostgreSQL.
//!
//! It has connections of its own, and on SQLite a file of its own: apalis stops polling a query while its
//! worker is full, which must not hold up anything else.

use std::{convert::Infallible, sync::Arc, time::Duration};

use apalis::prelude::{
    BackendExt, BoxDynError, Data, TaskSink, WorkerBuilder, WorkerBuilderExt, WorkerError,
};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use chrono::TimeDelta;
use futures::{StreamExt, future::BoxFuture, stream::BoxStream};
use sea_orm::sqlx::{
    self, PgPool, SqlitePool,
    postgres::PgPoolOptions,
    sqlite::{SqlitePoolOptions, SqliteSynchronous},
};
use secrecy::ExposeSecret;
use uuid::Uuid;

use crate::{
    DatabaseLocation, Platform,
    store::{self, Topic},
};

/// How long a queued scan waits before its id is taken for lost and enqueued again.
pub(crate) const QUEUE_TIMEOUT: TimeDelta = TimeDelta::seconds(20);
const NAME: &str = "scans";
const SQLITE_FILE: &str = "queue.sqlite3";
const CONNECTIONS: u32 = 3;
const TIMEOUT: Duration = Duration::from_secs(3);
const RESTART_DELAY: Duration = Duration::from_secs(1);
const SECOND_LOOK: Duration = Duration::from_millis(25);

pub(crate) enum Queue {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// Evaluates `$body` with the queue's storage, whose type differs between the two databases.
macro_rules! with_storage {
    ($queue:expr, |$storage:pat_param| $body:expr) => {
        // A batch of one, so that a busy worker holds no job that an idle one could run.
        match $queue {
            Queue::Sqlite(pool) => {
                let config = apalis_sqlite::Config::default().queue(NAME).batch_size(1);
                let $storage = SqliteStorage::<Uuid>::new(pool).with_config(config);
                $body
            }
            Queue::Postgres(pool) => {
                let config = apalis_postgres::Config::default().queue(NAME).batch_size(1);
                let $storage = PostgresStorage::<Uuid>::new(pool).with_config(config);
                $body
            }
        }
    };
}

impl Queue {
    pub async fn open(location: &DatabaseLocation) -> Result<Self, BoxDynError> {
        match location {
            DatabaseLocation::Embedded(directory) => {
                // A power cut may lose the newest ids, which the sweeper makes good, but not damage the file.
                let options = store::sqlite_options(&directory.join(SQLITE_FILE))
                    .synchronous(SqliteSynchronous::Normal);
                let pool =
                    SqlitePoolOptions::new().max_connections(CONNECTIONS).connect_with(options).await?;
                // Not `setup`, which would turn `synchronous` off.
                SqliteStorage::migrations().run(&pool).await?;
                Ok(Self::Sqlite(pool))
            }
            DatabaseLocation::Postgres(url) => {
                let pool = PgPoolOptions::new().max_connections(CONNECTIONS).acquire_timeout(TIMEOUT);
                let pool = pool.connect(url.expose_secret()).await?;
                PostgresStorage::setup(&pool).await?;
                Ok(Self::Postgres(pool))
            }
        }
    }

    pub async fn push(&self, scan_id: Uuid) -> Result<(), BoxDynError> {
        with_storage!(self, |mut storage| Ok(storage.push(scan_id).await?))
    }

    /// An apalis worker ends at its first database error, so another is started until shutdown.
    pub async fn consume(&self, platform: &Platform, concurrency: usize, on_call: OnCall) {
        while !platform.shutdown.is_cancelled() {
            let stop = platform.shutdown.clone();
            let stop = async move {
                stop.cancelled().await;
                Ok::<_, WorkerError>(())
            };
            let ended = with_storage!(self, |storage| {
                WorkerBuilder::new(format!("parapet-{}", Uuid::now_v7()))
                    .backend(storage.poll_with_stream(nudges(platform)))
                    .concurrency(concurrency)
                    .data(on_call.clone())
                    .build(handle)
                    .run_until(stop)
                    .await
            });
            if let Err(cause) = ended {
                tracing::warn!(%cause, "the job queue is unavailable");
                platform.shutdown.run_until_cancelled(tokio::time::sleep(RESTART_DELAY)).await;
            }
        }
    }

    /// How many calls no worker has taken yet.
    pub async fn unanswered(&self) -> sqlx::Result<i64> {
        match self {
            Self::Sqlite(pool) => {
                sqlx::query_scalar("SELECT count(*) FROM Jobs WHERE status = 'Pending'").fetch_one(pool).await
            }
            Self::Postgres(pool) => {
                sqlx::query_scalar("SELECT count(*) FROM apalis.jobs WHERE status = 'Pending'")
                    .fetch_one(pool)
                    .await
            }
        }
    }

    /// apalis keeps finished jobs for ever, and its own clean-up rewrites the whole SQLite file.
    pub async fn forget_finished(&self) -> sqlx::Result<()> {
        match self {
            Self::Sqlite(pool) => sqlx::query("DELETE FROM Jobs WHERE status IN ('Done', 'Killed')")
                .execute(pool)
                .await
                .map(drop),
            Self::Postgres(pool) => sqlx::query("DELETE FROM apalis.jobs WHERE status IN ('Done', 'Killed')")
                .execute(pool)
                .await
                .map(drop),
        }
    }
}

/// What a worker does when it is called.
#[derive(Clone)]
pub(crate) struct OnCall(pub Arc<dyn Fn() -> BoxFuture<'static, ()> + Send + Sync>);

/// Always succeeds: whether a scan is tried again is for its row to say, not for the queue.
/// The id only says why the call was made. Which scan runs is the worker's choice.
async fn handle(_: Uuid, on_call: Data<OnCall>) -> Result<(), Infallible> {
    let OnCall(run) = &*on_call;
    // A task of its own, so that scans use every core and outlive a restart of the apalis worker.
    if let Err(cause) = tokio::spawn(run()).await {
        tracing::error!(%cause, "a scan's task died");
    }
    Ok(())
}

/// When apalis should look for jobs. It misses a nudge that comes while it is looking, so each is repeated.
fn nudges(platform: &Platform) -> BoxStream<'static, ()> {
    let mut news = platform.wakeups.listen(Topic::Queue);
    let nudges = async_stream::stream! {
        loop {
            if news.wait().await {
                yield;
                tokio::time::sleep(SECOND_LOOK).await;
            }
            yield;
        }
    };
    nudges.boxed()
}

/// The scan is already stored, so a failure here only delays it until the next sweep.
pub(crate) async fn enqueue(platform: &Platform, scan_id: Uuid) {
    match platform.queue.push(scan_id).await {
        Ok(()) => platform.wakeups.wake(Topic::Queue),
        Err(cause) => tracing::warn!(%scan_id, %cause, "a scan was not enqueued, and waits for the sweeper"),
    }
}
