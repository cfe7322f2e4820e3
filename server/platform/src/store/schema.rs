//! Brings the schema up to date, once however many processes start together.

use parapet_migration::{Migrator, MigratorTrait};
use sea_orm::{ConnectionTrait, DbBackend, DbErr, sea_query::Query};

use super::{Database, Transaction};

/// The advisory lock under which one of several starting servers migrates: "parapet" in ASCII.
const MIGRATION_LOCK: i64 = 0x0070_6172_6170_6574;

/// How a database's schema compares with this version's.
#[derive(PartialEq)]
pub(crate) enum SchemaState {
    Older,
    Current,
    /// The database has this migration, which this version does not know.
    Newer(String),
}

impl SchemaState {
    /// Fails if the database has never been migrated.
    pub async fn of(db: &impl ConnectionTrait) -> Result<Self, DbErr> {
        let known: Vec<_> =
            Migrator::migrations().iter().map(|migration| migration.name().to_owned()).collect();
        let applied = db.query_all(Query::select().column("version").from("seaql_migrations")).await?;
        for row in &applied {
            let name = row.try_get_by_index(0)?;
            if !known.contains(&name) {
                return Ok(Self::Newer(name));
            }
        }
        Ok(if applied.len() < known.len() { Self::Older } else { Self::Current })
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum MigrationError {
    #[error(
        "it was written by a newer version of Parapet than this one, {version}, which does not know its migration {0}. \
         Nothing was changed. Run that version, or restore a backup from before the upgrade.",
        version = env!("CARGO_PKG_VERSION")
    )]
    Newer(String),
    #[error(transparent)]
    Database(#[from] DbErr),
}

impl Database {
    /// Keeps other processes from changing a schema until the transaction ends.
    pub async fn lock_schema(&self) -> Result<Transaction, DbErr> {
        let txn = self.begin().await?;
        if txn.get_database_backend() == DbBackend::Postgres {
            txn.execute_unprepared(&format!("SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")).await?;
        }
        Ok(txn)
    }

    pub(super) async fn migrate(&self) -> Result<(), MigrationError> {
        let txn = self.lock_schema().await?;
        Migrator::install(&*txn).await?;
        match SchemaState::of(&txn).await? {
            SchemaState::Newer(migration) => return Err(MigrationError::Newer(migration)),
            SchemaState::Older => Migrator::up(&*txn, None).await?,
            SchemaState::Current => {}
        }
        Ok(txn.commit().await?)
    }
}
