//! Imports, what each changed, and which tools report each finding.

use sea_orm_migration::{prelude::*, schema::*, sea_orm::DbBackend};

use crate::{add_columns, index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in [imports(), import_changes(), finding_sources()] {
            manager.create_table(table).await?;
        }
        let columns = [
            ("findings", text("tools").default("[]").to_owned()),
            ("findings", text_null("repository")),
            ("findings", text_null("match_key")),
            ("findings", boolean("is_edited").default(false).to_owned()),
            ("finding_events", uuid_null("import_id")),
        ];
        add_columns(manager, columns).await?;
        for index in [
            index("imports", &["org_id", "id"]),
            index("import_changes", &["import_id", "id"]),
            index("import_changes", &["finding_id"]),
            index("finding_sources", &["org_id", "identity_key"]),
            index("findings", &["org_id", "match_key"]),
        ] {
            manager.create_index(index).await?;
        }

        // A SARIF finding's check is `sarif:tool/rule`.
        let position = if manager.get_database_backend() == DbBackend::Sqlite { "instr" } else { "strpos" };
        let stored = format!(
            "INSERT INTO finding_sources (finding_id, source, tool, org_id, identity_key, is_reported) \
     SELECT id, source, CASE source WHEN 'sarif' THEN substr(check_id, 7, {position}(check_id || '/', '/') - 7) \
     ELSE source END, org_id, fingerprint, TRUE \
     FROM findings WHERE source NOT IN ('scan', 'preview', 'manual', 'asm')"
        );
        manager.get_connection().execute_unprepared(&stored).await.map(drop)
    }
}

fn imports() -> TableCreateStatement {
    Table::create()
        .table("imports")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(uuid_null("application_id"))
        .col(text_null("repository"))
        .col(text("source"))
        .col(text("tools"))
        .col(text("actor"))
        .col(text("counts"))
        .col(timestamp_with_time_zone("created_at"))
        .col(timestamp_with_time_zone_null("undone_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn import_changes() -> TableCreateStatement {
    Table::create()
        .table("import_changes")
        .col(big_pk_auto("id"))
        .col(big_integer("org_id"))
        .col(uuid("import_id"))
        .col(uuid("finding_id"))
        .col(text("tool"))
        .col(text_null("previous"))
        .foreign_key(&mut owned_by("import_id", "imports"))
        .foreign_key(&mut owned_by("finding_id", "findings"))
        .to_owned()
}

fn finding_sources() -> TableCreateStatement {
    Table::create()
        .table("finding_sources")
        .col(uuid("finding_id"))
        .col(text("source"))
        .col(text("tool"))
        .col(big_integer("org_id"))
        .col(text("identity_key"))
        .col(text_null("snippet"))
        .col(big_integer_null("line"))
        .col(text_null("repository"))
        .col(boolean("is_reported"))
        .primary_key(Index::create().col("finding_id").col("source").col("tool"))
        .foreign_key(&mut owned_by("finding_id", "findings"))
        .to_owned()
}
