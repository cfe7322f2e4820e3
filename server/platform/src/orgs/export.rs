//! All of an organisation's rows as one JSON document, without their secrets, streamed a batch at a time.

use async_stream::try_stream;
use futures::stream::BoxStream;
use sea_orm::Value;
use serde_json::json;

use crate::{
    Actor, Error, OrgId, Platform, Result,
    actor::Action,
    audit, auth, detach,
    store::{self, Row, Table},
};

/// Streams the chunks of a JSON object that has `exported_at`, and a list of rows under each table's name.
///
/// If the caller loses permission during the export, the stream ends with an error, which leaves the JSON invalid.
pub async fn export(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
) -> Result<BoxStream<'static, Result<String>>> {
    let org = actor.require_in(org, Action::ReadAuditData)?;
    let share = platform.resources.exports.acquire(org).await?;
    audit::record(platform, platform.db.write(), actor, "organisation.exported", org, "").await?;
    let exported_at = store::to_json(&platform.now())?;
    let platform = platform.clone();
    let actor = actor.clone();
    Ok(share.held_by(detach(try_stream! {
            yield format!("{{\"exported_at\":{exported_at}");
            for table in store::tables() {
                let Some(owned) = table.owned_by(org) else { continue };
                yield format!(",\n\"{}\":[", table.name);
    let mut after = None;
    let mut separator = "\n";
                loop {
                    let mut rows = table.read(platform.db.read(), Some(owned.clone()), after).await?;
                    // Checked after each read, so that no row that was read after a revocation is sent.
                    auth::confirm(&platform, &actor).await?.require(Action::ReadAuditData)?;
                    if rows.is_empty() {
                        break;
                    }
                    let written = rows.iter().map(|row| to_json(&table, row)).collect::<Result<Vec<_>>>()?;
                    yield format!("{separator}{}", written.join(",\n"));
    after = rows.pop();
    separator = ",\n";
                }
                yield "]".to_owned();
            }
            yield "}\n".to_owned();
        })))
}

/// Whether to omit a column. This goes by the column's name, so that a new table's secrets are withheld without being
/// listed here. A scan's checkpoint is the scanner's raw state, which, unlike evidence, is not masked.
fn is_secret(column: &str) -> bool {
    column.ends_with("hash") || column.starts_with("sealed") || column == "checkpoint"
}

fn to_json(table: &Table, row: &Row) -> Result<String> {
    let mut object = serde_json::Map::new();
    for (column, value) in table.columns().zip(row).filter(|(column, _)| !is_secret(column)) {
        let value = match value {
            Value::Bool(value) => json!(value),
            Value::SmallInt(value) => json!(value),
            Value::Int(value) => json!(value),
            Value::BigInt(value) => json!(value),
            Value::Double(value) => json!(value),
            Value::String(value) => json!(value),
            Value::Uuid(value) => json!(value),
            Value::ChronoDate(value) => json!(value),
            Value::ChronoDateTimeUtc(value) => json!(value),
            _ => return Err(Error::internal(format!("the type of {column} cannot be exported"))),
        };
        object.insert(column.to_owned(), value);
    }
    store::to_json(&object)
}
