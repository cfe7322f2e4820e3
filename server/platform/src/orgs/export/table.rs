//! Reads one organisation's rows of any table as JSON, without their secrets.

use futures::{FutureExt, future::BoxFuture};
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, IdenStatic, Iterable, ModelTrait, PrimaryKeyToColumn, QueryFilter,
    QueryOrder, QuerySelect, Value,
    sea_query::{Expr, Query},
};
use serde_json::json;

use crate::{Error, OrgId, Platform, Result, store};

const BATCH: u64 = 200;

/// How a row is tied to its organisation.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    /// This column holds the organisation's id.
    Column(&'static str),
    /// This column holds the `id` of a row of `table`, which has an `org_id`.
    Parent { column: &'static str, table: &'static str },
}

/// The values of a primary key.
type Key = Vec<Value>;

pub(super) struct Batch {
    pub rows: Vec<String>,
    pub last_key: Option<Key>,
}

type Reader = fn(Platform, Expr, Option<Key>) -> BoxFuture<'static, Result<Batch>>;

pub(super) struct Table {
    pub name: &'static str,
    owner: Owner,
    reader: Reader,
}

impl Table {
    pub fn of<E: EntityTrait>(owner: Owner) -> Self {
        let reader: Reader = |platform, owned, after| read::<E>(platform, owned, after).boxed();
        Self { name: E::default().table_name(), owner, reader }
    }

    /// The next rows, in the order of their primary key.
    pub async fn read(&self, platform: &Platform, org: OrgId, after: Option<Key>) -> Result<Batch> {
        let owned = match self.owner {
            Owner::Column(column) => Expr::col(column).eq(org.0),
            Owner::Parent { column, table } => Expr::col(column).in_subquery(
                Query::select().column("id").from(table).and_where(Expr::col("org_id").eq(org.0)).to_owned(),
            ),
        };
        (self.reader)(platform.clone(), owned, after).await
    }
}

/// Goes by the column's name, so that a new table's secrets are withheld without being listed.
/// A scan's checkpoint is the scanner's raw state, which is not masked as evidence is.
fn is_secret(column: &str) -> bool {
    column.ends_with("hash") || column.starts_with("sealed") || column == "checkpoint"
}

async fn read<E: EntityTrait>(platform: Platform, owned: Expr, after: Option<Key>) -> Result<Batch> {
    let key: Vec<E::Column> = E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column).collect();
    let mut query = E::find().filter(owned).limit(BATCH);
    if let Some(after) = after {
        let columns = Expr::tuple(key.iter().map(|column| column.into_expr()));
        query = query.filter(columns.gt(Expr::tuple(after.into_iter().map(Expr::value))));
    }
    for column in &key {
        query = query.order_by_asc(*column);
    }
    let models = query.all(platform.db.read()).await?;
    Ok(Batch {
        rows: models.iter().map(to_json::<E>).collect::<Result<_>>()?,
        last_key: models.last().map(|last| key.iter().map(|column| last.get(*column)).collect()),
    })
}

fn to_json<E: EntityTrait>(model: &E::Model) -> Result<String> {
    let mut row = serde_json::Map::new();
    for column in E::Column::iter().filter(|column| !is_secret(column.as_str())) {
        let value = match model.get(column) {
            Value::Bool(value) => json!(value),
            Value::SmallInt(value) => json!(value),
            Value::Int(value) => json!(value),
            Value::BigInt(value) => json!(value),
            Value::Double(value) => json!(value),
            Value::String(value) => json!(value),
            Value::Uuid(value) => json!(value),
            Value::ChronoDate(value) => json!(value),
            Value::ChronoDateTimeUtc(value) => json!(value),
            _ => return Err(Error::internal(format!("the type of {} cannot be exported", column.as_str()))),
        };
        row.insert(column.as_str().to_owned(), value);
    }
    store::to_json(&row)
}
