//! Applications, what belongs to each, and who is limited to which.

use sea_orm_migration::{prelude::*, schema::*, sea_orm::DbBackend};

use crate::{add_columns, index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager.create_table(applications()).await?;
        let members = ["targets", "domains", "findings", "scans", "gate_runs", "triggers"];
        add_columns(manager, members.map(|table| (table, uuid_null("application_id")))).await?;
        add_columns(
            manager,
            ["users", "api_keys", "invitations"].map(|table| (table, text_null("applications"))),
        )
        .await?;

        let none = match manager.get_database_backend() {
            DbBackend::Sqlite => "zeroblob(16)",
            _ => "CAST('00000000-0000-0000-0000-000000000000' AS uuid)",
        };
        let mut days = tally("day").col(date("day")).to_owned();
        for column in ["open_change", "found", "reopened", "fixed", "fix_seconds"] {
            days.col(big_integer(column));
        }
        let copied = "org_id, severity, counted, open, day, open_change, found, reopened, fixed, fix_seconds";
        extend_key(manager, "day_tallies", days, copied, ("application_id", none)).await?;
        let origins = tally("origin").col(text("origin")).to_owned();
        let copied = "org_id, severity, counted, open, origin";
        extend_key(manager, "origin_tallies", origins, copied, ("application_id", none)).await?;
        let copied = "org_id, origin, check_id, tested_at";
        extend_key(manager, "check_evidence", check_evidence(), copied, ("target", "origin || '/'")).await?;

        for index in [
            index("applications", &["org_id", "name_key"]).unique().to_owned(),
            index("findings", &["org_id", "application_id", "severity", "id"]),
            index("scans", &["org_id", "application_id", "id"]),
        ] {
            manager.create_index(index).await?;
        }
        let in_brief = "DROP INDEX findings_in_brief; \
    CREATE INDEX findings_in_brief ON findings (org_id, status, source, severity, check_id, origin, \
    signature, confidence, found_severity, first_seen, reopened_at, cves, id, application_id)";
        manager.get_connection().execute_unprepared(in_brief).await.map(drop)
    }
}

fn applications() -> TableCreateStatement {
    Table::create()
        .table("applications")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(text("name"))
        .col(text("name_key"))
        .col(text_null("owner"))
        .col(text("importance"))
        .col(text("repositories"))
        .col(timestamp_with_time_zone("created_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn tally(key: &'static str) -> TableCreateStatement {
    Table::create()
        .col(big_integer("org_id"))
        .col(uuid("application_id"))
        .col(small_integer("severity"))
        .col(small_integer("counted"))
        .col(big_integer("open"))
        .primary_key(
            Index::create().col("org_id").col(key).col("severity").col("counted").col("application_id"),
        )
        .to_owned()
}

fn check_evidence() -> TableCreateStatement {
    Table::create()
        .col(big_integer("org_id"))
        .col(text("origin"))
        .col(text("target"))
        .col(text("check_id"))
        .col(timestamp_with_time_zone("tested_at"))
        .primary_key(Index::create().col("org_id").col("target").col("check_id"))
        .to_owned()
}

/// Adds a column to a table's primary key. SQLite cannot change a key, so the table is made again.
async fn extend_key(
    manager: &SchemaManager<'_>,
    table: &str,
    mut new: TableCreateStatement,
    copied: &str,
    (column, value): (&str, &str),
) -> Result<(), DbErr> {
    let db = manager.get_connection();
    db.execute_unprepared(&format!("CREATE TEMP TABLE kept AS SELECT * FROM {table}; DROP TABLE {table}"))
        .await?;
    new.table(table.to_owned()).foreign_key(&mut owned_by("org_id", "organisations"));
    manager.create_table(new).await?;
    let copy = format!(
        "INSERT INTO {table} ({copied}, {column}) SELECT {copied}, {value} FROM kept; DROP TABLE kept"
    );
    db.execute_unprepared(&copy).await.map(drop)
}
