//! An e-mail address is unique within an organisation, instead of across all of them.

use sea_orm_migration::{prelude::*, schema::*, sea_orm::DbBackend};

use crate::{index, owned_by};

/// The tables that refer to `users.id`.
const REFERRING: [&str; 3] = ["sessions", "password_resets", "sso_identities"];

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let db = manager.get_connection();
        match manager.get_database_backend() {
            DbBackend::Sqlite => {
                rebuild_assignees(manager).await?;
                rebuild_users(manager).await?;
            }
            // This also drops the foreign key of `findings.assignee`.
            _ => {
                _ = db.execute_unprepared("ALTER TABLE users DROP CONSTRAINT users_email_key CASCADE").await?
            }
        }
        // Only the foreign key used this index.
        manager
            .drop_index(Index::drop().name("findings_by_assignee_severity_id").if_exists().to_owned())
            .await?;
        manager.create_index(index("users", &["email", "org_id"]).unique().to_owned()).await?;
        let mut column = timestamp_with_time_zone_null("password_set_at");
        manager.alter_table(Table::alter().table("users").add_column(&mut column).to_owned()).await
    }
}

/// `findings.assignee` can no longer refer to `users.email`. SQLite drops a foreign key only with its column.
async fn rebuild_assignees(manager: &SchemaManager<'_>) -> Result<(), DbErr> {
    let replace = "DROP INDEX findings_by_assignee_severity_id; \
        DROP INDEX findings_by_org_id_assignee_severity_id; \
        ALTER TABLE findings ADD COLUMN kept TEXT; \
        UPDATE findings SET kept = assignee WHERE assignee IS NOT NULL; \
        ALTER TABLE findings DROP COLUMN assignee; \
        ALTER TABLE findings RENAME COLUMN kept TO assignee";
    manager.get_connection().execute_unprepared(replace).await?;
    manager.create_index(index("findings", &["org_id", "assignee", "severity", "id"])).await
}

/// SQLite cannot drop a constraint, so the table is made again. Dropping it also deletes or changes the rows that refer
/// to it, which are therefore copied too.
async fn rebuild_users(manager: &SchemaManager<'_>) -> Result<(), DbErr> {
    let db = manager.get_connection();
    let tables = || ["users"].into_iter().chain(REFERRING);
    for table in tables() {
        db.execute_unprepared(&format!("CREATE TEMP TABLE kept_{table} AS SELECT * FROM {table}")).await?;
    }
    manager.drop_table(Table::drop().table("users").to_owned()).await?;
    manager.create_table(users()).await?;
    manager.create_index(index("users", &["org_id", "id"])).await?;
    for table in tables() {
        let restore = format!(
            "DELETE FROM {table}; INSERT INTO {table} SELECT * FROM kept_{table}; DROP TABLE kept_{table}"
        );
        db.execute_unprepared(&restore).await?;
    }
    Ok(())
}

fn users() -> TableCreateStatement {
    Table::create()
        .table("users")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(text("email"))
        .col(text_null("password_hash"))
        .col(text("role"))
        .col(timestamp_with_time_zone("created_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}
