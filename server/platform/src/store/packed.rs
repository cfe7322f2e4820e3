//! Reads a few short columns of very many rows as one concatenated string. Fetching a row normally costs about twenty
//! microseconds, and fetching it this way about one.

use sea_orm::{ConnectionTrait, DbBackend, EntityTrait, QuerySelect, Select, sea_query::Expr};

use super::Pool;
use crate::Result;

/// An SQL expression whose value is never null and contains no tab or newline.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    Text(&'static str),
    /// Formatted so that `Uuid` can parse it. The strings sort in the same order as the ids. A null is empty.
    Id(&'static str),
    /// As seconds since 1970.
    Time(&'static str),
    /// As `1` or `0`.
    Flag(&'static str),
}

/// The rows, in no order.
pub(crate) struct Packed<const FIELDS: usize>(String);

impl<const FIELDS: usize> Packed<FIELDS> {
    pub async fn read<E: EntityTrait>(db: &Pool, rows: Select<E>, fields: [Field; FIELDS]) -> Result<Self> {
        let is_sqlite = db.get_database_backend() == DbBackend::Sqlite;
        let fields = fields.map(|field| match field {
            Field::Text(sql) => sql.to_owned(),
            Field::Id(sql) if is_sqlite => format!("hex({sql})"),
            Field::Id(sql) => format!("CAST({sql} AS TEXT)"),
            Field::Time(sql) if is_sqlite => format!("unixepoch({sql})"),
            Field::Time(sql) => format!("CAST(date_part('epoch', {sql}) AS BIGINT)"),
            Field::Flag(sql) => format!("CASE WHEN {sql} THEN '1' ELSE '0' END"),
        });
        let all = Expr::cust(format!("string_agg(concat({}), '\n')", fields.join(", '\t', ")));
        let text: Option<Option<String>> = rows.select_only().expr(all).into_tuple().one(db).await?;
        Ok(Self(text.flatten().unwrap_or_default()))
    }

    pub fn last_fields(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\n').filter_map(|line| line.rsplit('\t').next())
    }

    pub fn rows(&self) -> impl Iterator<Item = [&str; FIELDS]> {
        self.0.split_terminator('\n').map(|line| {
            let mut fields = line.split('\t');
            std::array::from_fn(|_| fields.next().unwrap_or_default())
        })
    }
}
