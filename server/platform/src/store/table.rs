//! Reads and writes the rows of any table, on either database, without knowing what they mean.

use chrono::{DateTime, NaiveDate, Utc};
use parapet_entity::Tenant;
use sea_orm::{
    ColumnTrait, ColumnType, ConnectionTrait, DbBackend, DbErr, EntityTrait, ExprTrait, IdenStatic, Iterable,
    Order, PrimaryKeyToColumn, PrimaryKeyTrait, QueryResult, TryGetable, Value,
    sea_query::{Expr, Query},
};
use uuid::Uuid;

/// Rows per statement. This keeps an insert under either database's limit on parameters.
const BATCH: u64 = 200;
/// For tables whose rows can take many megabytes each.
const BULKY_BATCH: u64 = 2;

/// How a row is tied to its organisation.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    /// This column holds the organisation's id.
    Column(&'static str),
    /// This column holds the `id` of a row of `table`, which has an `org_id`.
    Parent { column: &'static str, table: &'static str },
    /// The rows are never exported for an organisation: they are credentials, are wholly encrypted, or belong to the
    /// deployment.
    NotExported,
}

/// A value for each column.
pub(crate) type Row = Vec<Value>;

pub(crate) struct Table {
    pub name: &'static str,
    /// Its rows are short-lived credentials, which a restore must not bring back.
    pub is_short_lived: bool,
    owner: Owner,
    columns: Vec<(&'static str, ColumnType)>,
    key: Vec<&'static str>,
    auto_increments: bool,
    batch: u64,
}

impl Table {
    pub fn of<E: EntityTrait>(owner: Owner) -> Self {
        Self {
            name: E::default().table_name(),
            is_short_lived: false,
            owner,
            columns: E::Column::iter().map(|it| (it.as_str(), it.def().get_column_type().clone())).collect(),
            key: E::PrimaryKey::iter().map(|part| part.into_column().as_str()).collect(),
            auto_increments: E::PrimaryKey::auto_increment(),
            batch: BATCH,
        }
    }

    pub fn short_lived(self) -> Self {
        Self { is_short_lived: true, ..self }
    }

    /// Marks a table whose rows can take many megabytes, so that it is read in small batches.
    pub fn bulky(self) -> Self {
        Self { batch: BULKY_BATCH, ..self }
    }

    pub fn columns(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|(name, _)| *name)
    }

    /// The columns that hold values encrypted by the vault.
    pub fn sealed_columns(&self) -> impl Iterator<Item = &'static str> {
        self.columns().filter(|name| name.starts_with("sealed"))
    }

    /// A condition that selects the organisation's rows. `None` if the table is not exported.
    pub fn owned_by(&self, org: Tenant) -> Option<Expr> {
        match self.owner {
            Owner::Column(column) => Some(Expr::col(column).eq(org)),
            Owner::Parent { column, table } => Some(Expr::col(column).in_subquery(
                Query::select().column("id").from(table).and_where(Expr::col("org_id").eq(org)).to_owned(),
            )),
            Owner::NotExported => None,
        }
    }

    /// Reads the next batch of rows that match `chosen`, in primary-key order. The result is empty at the end.
    pub async fn read(
        &self,
        db: &impl ConnectionTrait,
        chosen: Option<Expr>,
        after: Option<Row>,
    ) -> Result<Vec<Row>, DbErr> {
        let mut query = Query::select();
        query.columns(self.columns()).from(self.name).and_where_option(chosen).limit(self.batch);
        query.order_by_columns(self.key.iter().map(|part| (*part, Order::Asc)));
        if let Some(after) = after {
            let value_of = |part| self.columns().zip(&after).find(|(name, _)| *name == part);
            let values = self
                .key
                .iter()
                .filter_map(|part| value_of(*part))
                .map(|(_, value)| Expr::value(value.clone()));
            query
                .and_where(Expr::tuple(self.key.iter().map(|part| Expr::col(*part))).gt(Expr::tuple(values)));
        }
        let rows = db.query_all(&query).await?;
        rows.iter()
            .map(|row| self.columns.iter().map(|(name, kind)| value(row, name, kind)).collect())
            .collect()
    }

    /// Sets one column of a row that [`Self::read`] returned, unless that column has changed since.
    pub async fn replace_value(
        &self,
        db: &impl ConnectionTrait,
        row: &Row,
        column: &'static str,
        value: Value,
    ) -> Result<(), DbErr> {
        let mut update = Query::update();
        update.table(self.name).value(column, value);
        for (name, read) in
            self.columns().zip(row).filter(|(name, _)| *name == column || self.key.contains(name))
        {
            update.and_where(Expr::col(name).eq(read.clone()));
        }
        db.execute(&update).await.map(drop)
    }

    /// Replaces the table's rows in `to` with those in `from`, and returns how many were copied.
    pub async fn copy(&self, from: &impl ConnectionTrait, to: &impl ConnectionTrait) -> Result<usize, DbErr> {
        to.execute(Query::delete().from_table(self.name)).await?;
        let mut after = None;
        let mut count = 0;
        loop {
            let rows = self.read(from, None, after).await?;
            after = rows.last().cloned();
            if after.is_none() {
                break;
            }
            count += rows.len();
            let mut insert = Query::insert();
            insert.into_table(self.name).columns(self.columns());
            for row in rows {
                insert
                    .values(row.into_iter().map(Expr::value))
                    .map_err(|cause| DbErr::Custom(cause.to_string()))?;
            }
            to.execute(&insert).await?;
        }
        // PostgreSQL's sequence must be advanced past the copied ids. SQLite does that itself.
        if let (true, DbBackend::Postgres, [id]) =
            (self.auto_increments, to.get_database_backend(), &self.key[..])
        {
            let name = self.name;
            to.execute_unprepared(&format!(
                "SELECT setval(pg_get_serial_sequence('{name}', '{id}'), max({id})) FROM {name}"
            ))
            .await?;
        }
        Ok(count)
    }
}

fn value(row: &QueryResult, name: &str, kind: &ColumnType) -> Result<Value, DbErr> {
    fn get<T: TryGetable>(row: &QueryResult, name: &str) -> Result<Value, DbErr>
    where
        Option<T>: Into<Value>,
    {
        row.try_get::<Option<T>>("", name).map(Into::into)
    }
    match kind {
        ColumnType::Boolean => get::<bool>(row, name),
        ColumnType::SmallInteger => get::<i16>(row, name),
        ColumnType::Integer => get::<i32>(row, name),
        ColumnType::BigInteger => get::<i64>(row, name),
        ColumnType::Double => get::<f64>(row, name),
        ColumnType::String(_) | ColumnType::Text => get::<String>(row, name),
        ColumnType::Uuid => get::<Uuid>(row, name),
        ColumnType::Date => get::<NaiveDate>(row, name),
        ColumnType::TimestampWithTimeZone => get::<DateTime<Utc>>(row, name),
        _ => Err(DbErr::Type(format!("the type of {name} cannot be copied"))),
    }
}
