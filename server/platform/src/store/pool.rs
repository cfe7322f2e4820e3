//! A pool of database connections, of which one organisation's requests get only a share.
//!
//! A request's organisation is kept with its task, so that no query can bypass the share by omitting it.

use std::{
    cell::Cell,
    ops::Deref,
    sync::Mutex,
    time::{Duration, Instant},
};

use parapet_entity::Tenant;
use parapet_scanner::locked;
use sea_orm::{
    AccessMode, ConnAcquireErr, ConnectionTrait, DatabaseConnection, DatabaseTransaction, DbBackend, DbErr,
    ExecResult, IsolationLevel, QueryResult, SqliteTransactionMode, Statement, TransactionOptions,
    TransactionTrait, prelude::async_trait::async_trait,
};

use super::stop_if_dry_run;
use crate::shares::{Limits, Share, Shares, UNLIMITED};

/// How long a statement waits behind those of its own organisation.
const SHARE_TIMEOUT: Duration = Duration::from_secs(30);
/// Someone who has just used the pool is likely to do so again within this time.
const CONTENTION_WINDOW: Duration = Duration::from_secs(2);

tokio::task_local! {
    static TENANT: Cell<Option<Tenant>>;
}

/// Runs a client's request. Once it is authenticated, its statements count towards its organisation's share. A task
/// that a request starts keeps that organisation.
pub fn as_request<F: Future>(request: F) -> impl Future<Output = F::Output> {
    TENANT.scope(Cell::new(current_tenant()), request)
}

pub(super) fn set_tenant(org: Tenant) {
    TENANT.try_with(|tenant| tenant.set(Some(org))).ok();
}

fn current_tenant() -> Option<Tenant> {
    TENANT.try_with(Cell::get).ok().flatten()
}

pub(crate) struct Pool {
    connections: DatabaseConnection,
    writes: bool,
    shares: Shares<Tenant>,
    /// Who used the pool last, and when that last changed.
    handover: Mutex<(Option<Tenant>, Instant)>,
}

/// A transaction, which holds its organisation's share until it ends.
pub(crate) struct Transaction {
    inner: DatabaseTransaction,
    _share: Option<Share>,
}

impl Pool {
    pub(super) fn reader(connections: DatabaseConnection, each: usize) -> Self {
        let shares = Shares::new(Limits { total: UNLIMITED, each, waiting: UNLIMITED });
        Self { connections, writes: false, shares, handover: Mutex::new((None, Instant::now())) }
    }

    pub(super) fn writer(connections: DatabaseConnection, each: usize) -> Self {
        Self { writes: true, ..Self::reader(connections, each) }
    }

    /// On SQLite this takes the write lock at once, since a later upgrade could fail without waiting.
    pub(super) async fn begin(&self) -> Result<Transaction, DbErr> {
        let share = self.share().await?;
        let sqlite_transaction_mode = Some(SqliteTransactionMode::Immediate);
        let options = TransactionOptions { sqlite_transaction_mode, ..Default::default() };
        Ok(Transaction { inner: self.connections.begin_with_options(options).await?, _share: share })
    }

    /// A read-only transaction that sees the data as it is now. It is for the command line, and takes no share.
    pub async fn snapshot(&self) -> Result<DatabaseTransaction, DbErr> {
        self.connections
            .begin_with_config(Some(IsolationLevel::RepeatableRead), Some(AccessMode::ReadOnly))
            .await
    }

    pub(super) fn statements_of(&self, org: Tenant) -> usize {
        self.shares.requests_of(&org)
    }

    /// Whether more than one party has used the pool lately.
    pub fn is_contended(&self) -> bool {
        locked(&self.handover).1.elapsed() < CONTENTION_WINDOW
    }

    /// For a statement outside a transaction, which commits by itself.
    async fn statement_share(&self) -> Result<Option<Share>, DbErr> {
        if self.writes {
            stop_if_dry_run().await;
        }
        self.share().await
    }

    /// Background work has no share: its queues limit it instead.
    async fn share(&self) -> Result<Option<Share>, DbErr> {
        let tenant = current_tenant();
        self.note_use(tenant);
        let Some(org) = tenant else { return Ok(None) };
        let share = tokio::time::timeout(SHARE_TIMEOUT, self.shares.acquire(org)).await;
        share.map_err(|_| DbErr::ConnectionAcquire(ConnAcquireErr::Timeout))
    }

    fn note_use(&self, tenant: Option<Tenant>) {
        let mut handover = locked(&self.handover);
        if handover.0 != tenant {
            *handover = (tenant, Instant::now());
        }
    }
}

#[async_trait]
impl ConnectionTrait for Pool {
    fn get_database_backend(&self) -> DbBackend {
        self.connections.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        let _share = self.statement_share().await?;
        self.connections.execute_raw(statement).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        let _share = self.statement_share().await?;
        self.connections.execute_unprepared(sql).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        let _share = self.statement_share().await?;
        self.connections.query_one_raw(statement).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        let _share = self.statement_share().await?;
        self.connections.query_all_raw(statement).await
    }
}

impl Transaction {
    pub async fn commit(self) -> Result<(), DbErr> {
        stop_if_dry_run().await;
        self.inner.commit().await
    }

    pub async fn rollback(self) -> Result<(), DbErr> {
        self.inner.rollback().await
    }
}

impl Deref for Transaction {
    type Target = DatabaseTransaction;

    fn deref(&self) -> &DatabaseTransaction {
        &self.inner
    }
}

#[async_trait]
impl ConnectionTrait for Transaction {
    fn get_database_backend(&self) -> DbBackend {
        self.inner.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.inner.execute_raw(statement).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        self.inner.execute_unprepared(sql).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.inner.query_one_raw(statement).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.inner.query_all_raw(statement).await
    }
}
