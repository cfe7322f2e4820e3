//! Connections to SQLite or PostgreSQL, behind one pair of handles: read and write.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use parapet_entity::Tenant;
use sea_orm::{
    ConnectionTrait, DbErr, SqlxPostgresConnector, SqlxSqliteConnector,
    sqlx::{
        Connection, Executor,
        postgres::{PgConnectOptions, PgConnection, PgPoolOptions},
        sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
    },
};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::{AcquireError, OwnedSemaphorePermit, Semaphore};

use super::{Pool, Transaction, pool};
use crate::Error;

pub(crate) const SQLITE_FILE: &str = "parapet.sqlite3";
const LOCK_FILE: &str = "start.lock";
/// In WAL mode, these readers run concurrently with the single writer.
const SQLITE_READERS: u32 = 4;
/// Long, because all writers queue for one connection.
const SQLITE_TIMEOUT: Duration = Duration::from_secs(30);
/// Per process. Several processes must fit within the server's connection limit.
const POSTGRES_CONNECTIONS: u32 = 16;
/// Short, so that requests fail quickly during an outage instead of piling up.
const POSTGRES_TIMEOUT: Duration = Duration::from_secs(3);
const POSTGRES_STARTUP_TIMEOUT: Duration = Duration::from_secs(15);
/// A process that freezes inside a transaction would otherwise keep its row locks and block the process that replaces
/// it.
const END_FROZEN_TRANSACTIONS: &str = "SET idle_in_transaction_session_timeout = '15s'";

/// An organisation with this many statements waiting gets no more requests in.
const MAX_WAITING_STATEMENTS: usize = 1000;
/// Less than a large write needs.
const MIN_FREE_BYTES: u64 = 1024 * 1024;
/// PostgreSQL cannot report its free space. This makes it write a small temporary file, and changes no data.
const SPILL_TO_DISK: &str = "SET LOCAL work_mem = '64kB'; SELECT count(*) FROM generate_series(1, 20000)";

type BoxError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, Clone)]
pub enum DatabaseLocation {
    /// A directory that holds SQLite files.
    Embedded(PathBuf),
    /// A `postgres://` URL.
    Postgres(SecretString),
}

pub(crate) struct Database {
    reader: Pool,
    /// On SQLite this is a single connection, so writers queue in the pool instead of failing on a locked file.
    writer: Pool,
    /// Where the SQLite files are.
    directory: Option<PathBuf>,
    statements: Arc<AtomicU64>,
    scan_writers: Arc<Semaphore>,
}

impl Database {
    /// Connects, and brings the schema up to date.
    pub async fn open(location: &DatabaseLocation) -> Result<Self, BoxError> {
        let db = Self::connect(location).await?;
        db.migrate().await?;
        Ok(db)
    }

    /// Connects without migrating the schema.
    pub async fn connect(location: &DatabaseLocation) -> Result<Self, BoxError> {
        let (mut reader, mut writer) = match location {
            DatabaseLocation::Embedded(directory) => {
                let options = sqlite_options(&directory.join(SQLITE_FILE));
                let pool = |size| {
                    SqlitePoolOptions::new()
                        .max_connections(size)
                        .acquire_timeout(SQLITE_TIMEOUT)
                        .test_before_acquire(false)
                };
                let _lock = lock_directory(directory).await?;
                let writer = pool(1).connect_with(options.clone()).await?;
                let reader = pool(SQLITE_READERS).connect_lazy_with(options.pragma("query_only", "on"));
                (
                    SqlxSqliteConnector::from_sqlx_sqlite_pool(reader),
                    SqlxSqliteConnector::from_sqlx_sqlite_pool(writer),
                )
            }
            DatabaseLocation::Postgres(url) => {
                // PgBouncer refuses this start-up parameter. It only affects floats as text, and ours are binary.
                let options = url.expose_secret().parse::<PgConnectOptions>()?.extra_float_digits(None);
                // A pool reports only that it timed out; one plain connection gives the cause.
                tokio::time::timeout(POSTGRES_STARTUP_TIMEOUT, PgConnection::connect_with(&options))
                    .await??
                    .close()
                    .await?;
                let pool = PgPoolOptions::new()
                    .max_connections(POSTGRES_CONNECTIONS)
                    .acquire_timeout(POSTGRES_TIMEOUT)
                    .after_connect(|connection, _| {
                        Box::pin(async { connection.execute(END_FROZEN_TRANSACTIONS).await.map(drop) })
                    })
                    .connect_lazy_with(options);
                let pool = SqlxPostgresConnector::from_sqlx_postgres_pool(pool);
                (pool.clone(), pool)
            }
        };
        let statements = Arc::new(AtomicU64::new(0));
        for connection in [&mut reader, &mut writer] {
            let statements = statements.clone();
            connection.set_metric_callback(move |_| {
                statements.fetch_add(1, Ordering::Relaxed);
            });
        }
        // Scans, and each organisation's requests, get only a share of the connections.
        let (directory, reads_each, writes_each) = match location {
            DatabaseLocation::Embedded(directory) => (Some(directory.clone()), SQLITE_READERS / 2, 1),
            DatabaseLocation::Postgres(_) => (None, POSTGRES_CONNECTIONS * 3 / 8, POSTGRES_CONNECTIONS / 4),
        };
        Ok(Self {
            reader: Pool::reader(reader, reads_each as usize),
            writer: Pool::writer(writer, writes_each as usize),
            directory,
            statements,
            scan_writers: Arc::new(Semaphore::new(writes_each as usize)),
        })
    }

    pub fn statements_run(&self) -> u64 {
        self.statements.load(Ordering::Relaxed)
    }

    pub fn read(&self) -> &Pool {
        &self.reader
    }

    /// For a write of one statement. Never use it while holding a transaction from [`Self::begin`].
    pub fn write(&self) -> &Pool {
        &self.writer
    }

    pub async fn begin(&self) -> Result<Transaction, DbErr> {
        self.writer.begin().await
    }

    /// Counts the rest of the current request towards the organisation's share of connections. Refuses the request if
    /// the organisation has too many statements waiting already.
    pub fn admit(&self, org: Tenant) -> crate::Result<()> {
        pool::set_tenant(org);
        let waiting = self.reader.statements_of(org) + self.writer.statements_of(org);
        if waiting < MAX_WAITING_STATEMENTS { Ok(()) } else { Err(Error::TooMany("requests")) }
    }

    /// Fails if the database has no room for more data.
    pub async fn check_room(&self) -> crate::Result<()> {
        let Some(directory) = &self.directory else {
            return Ok(self.reader.execute_unprepared(SPILL_TO_DISK).await.map(drop)?);
        };
        let free = fs4::available_space(directory).map_err(|_| Error::StoreUnavailable)?;
        if free < MIN_FREE_BYTES { Err(Error::StoreFull) } else { Ok(()) }
    }

    /// Limits how many scans store results at once, so that an API request's write never waits behind all of them.
    pub async fn scan_writer_permit(&self) -> Result<OwnedSemaphorePermit, AcquireError> {
        self.scan_writers.clone().acquire_owned().await
    }
}

/// Serialises start-up across processes, because SQLite does not wait for another process that is switching a new file
/// to WAL mode.
async fn lock_directory(directory: &Path) -> std::io::Result<File> {
    let file = File::create(directory.join(LOCK_FILE))?;
    tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await?
}

/// Options under which a committed write survives a power cut.
fn sqlite_options(file: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(file)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .busy_timeout(SQLITE_TIMEOUT)
}
