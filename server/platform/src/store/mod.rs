//! The data stores: the database, which is the source of truth, and Redis, which only coordinates processes.

mod coalesce;
mod database;
mod dry_run;
mod faults;
mod lock;
mod pace;
mod packed;
mod pool;
mod redis;
mod schema;
mod table;
mod tables;
mod wakeups;
mod words;

use std::{fmt::Display, str::FromStr};

use sea_orm::{ActiveModelTrait, ConnectionTrait, EntityTrait, IntoActiveModel, sea_query::LikeExpr};
use serde::{Serialize, de::DeserializeOwned};

pub(crate) use self::{
    coalesce::{ReadCoalescer, padded},
    database::{Database, SQLITE_FILE},
    dry_run::stop_if_dry_run,
    faults::{DatabaseFault, fault_of},
    lock::{lock_findings, lock_organisation},
    pace::RedisPace,
    packed::{Field, Packed},
    pool::{Pool, Transaction},
    redis::Redis,
    schema::SchemaState,
    table::{Row, Table},
    tables::tables,
    wakeups::{Topic, Wakeups},
    words::{has_words, mentions},
};
pub use self::{database::DatabaseLocation, dry_run::dry_run, pool::as_request};
use crate::{Error, Result};

/// Reads a text column that holds a typed value. A failure is an internal error, never the caller's.
pub(crate) fn parse<T: FromStr<Err: Display>>(stored: &str) -> Result<T> {
    stored.parse().map_err(Error::internal)
}

pub(crate) fn from_json<T: DeserializeOwned>(stored: &str) -> Result<T> {
    serde_json::from_str(stored).map_err(Error::internal)
}

pub(crate) fn from_json_or_default<T: Default + DeserializeOwned>(stored: Option<&str>) -> Result<T> {
    stored.map_or_else(|| Ok(T::default()), from_json)
}

/// JSON is kept as text: PostgreSQL's own JSON types refuse an escaped NUL.
pub(crate) fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(Error::internal)
}

/// A `LIKE` pattern that matches `text` literally, between the patterns `before` and `after`.
pub(crate) fn like(before: &str, text: &str, after: &str) -> LikeExpr {
    let literal = text.replace('!', "!!").replace('%', "!%").replace('_', "!_");
    LikeExpr::new(format!("{before}{literal}{after}")).escape('!')
}

/// Matches a JSON list that holds the tag.
pub(crate) fn listing(tag: &str) -> LikeExpr {
    like("%\"", tag, "\"%")
}

/// Inserts any number of rows, in statements that stay under either database's limit on parameters.
pub(crate) async fn insert_all<A>(db: &impl ConnectionTrait, rows: Vec<A>) -> Result<()>
where
    A: ActiveModelTrait<Entity: EntityTrait<Model: IntoActiveModel<A>>>,
{
    const BATCH_SIZE: usize = 500;
    let mut rows = rows.into_iter();
    while rows.len() > 0 {
        let some: Vec<_> = rows.by_ref().take(BATCH_SIZE).collect();
        <A::Entity as EntityTrait>::insert_many(some).exec_without_returning(db).await?;
    }
    Ok(())
}
