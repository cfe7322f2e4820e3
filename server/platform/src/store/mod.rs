//! The stores: the database, which is the record, and Redis, which only makes things known sooner.

mod database;
mod redis;
mod wakeups;

use std::{fmt::Display, str::FromStr};

use sea_orm::sea_query::LikeExpr;
use serde::{Serialize, de::DeserializeOwned};

pub use self::database::DatabaseLocation;
pub(crate) use self::{
    database::{Database, is_outage, sqlite_options},
    redis::Redis,
    wakeups::{Topic, Wakeups},
};
use crate::{Error, Result};

/// Reads a text column that holds a typed value. A failure is our fault, never the caller's.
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

/// A `LIKE` pattern in which `text` stands only for itself.
pub(crate) fn like(before: &str, text: &str, after: &str) -> LikeExpr {
    let literal = text.replace('!', "!!").replace('%', "!%").replace('_', "!_");
    LikeExpr::new(format!("{before}{literal}{after}")).escape('!')
}
