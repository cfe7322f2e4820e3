//! A trigram index for searching findings.

use sea_orm_migration::{prelude::*, sea_orm::DbBackend};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let statements = match manager.get_database_backend() {
            DbBackend::Sqlite => sqlite(),
            _ => POSTGRES.to_owned(),
        };
        manager.get_connection().execute_unprepared(&statements).await.map(drop)
    }
}

/// Without the extension, searches give the same results more slowly, so that must not stop an upgrade.
const POSTGRES: &str = "
DO $$ BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    CREATE INDEX findings_search ON findings
        USING gin (lower(title || ' ' || url || ' ' || COALESCE(parameter, '') || ' ' || check_id || ' ' || cves) gin_trgm_ops);
EXCEPTION WHEN insufficient_privilege OR undefined_file OR undefined_object OR feature_not_supported THEN
    RAISE WARNING 'findings are not indexed for search: %', SQLERRM;
END $$";

/// The index is keyed by a number, and `VACUUM` may renumber the rows of `findings`, so a table maps one to the other.
/// Each text begins with three private-use characters that stand for its organisation.
fn sqlite() -> String {
    let text = |row: &str| {
        format!(
            "char(57344 + {row}.org_id % 4096, 57344 + {row}.org_id / 4096 % 4096, 57344) || ' ' || {row}.title \
             || ' ' || {row}.url || ' ' || COALESCE({row}.parameter, '') || ' ' || {row}.check_id || ' ' || {row}.cves"
        )
    };
    let new = text("new");
    let old = text("old");
    let stored = text("findings");
    // With `contentless_delete` instead, SQLite shells before 3.43 could not write to `findings`.
    let remove_old = format!(
        "INSERT INTO search_index (search_index, rowid, text)
            SELECT 'delete', number, {old} FROM search_keys WHERE finding_id = old.id"
    );
    format!(
        "CREATE TABLE search_keys (number INTEGER PRIMARY KEY, finding_id BLOB NOT NULL UNIQUE);
        CREATE VIRTUAL TABLE search_index
            USING fts5(text, content = '', detail = none, tokenize = 'trigram');
        INSERT INTO search_keys (finding_id) SELECT id FROM findings;
        INSERT INTO search_index (rowid, text)
            SELECT number, {stored} FROM search_keys JOIN findings ON id = finding_id ORDER BY number;
        CREATE TRIGGER search_insert AFTER INSERT ON findings BEGIN
            INSERT INTO search_keys (finding_id) VALUES (new.id);
            INSERT INTO search_index (rowid, text) VALUES (last_insert_rowid(), {new});
        END;
        CREATE TRIGGER search_update AFTER UPDATE OF title, url, parameter, check_id, cves ON findings
        WHEN {new} != {old} BEGIN
            {remove_old};
            INSERT INTO search_index (rowid, text) SELECT number, {new} FROM search_keys WHERE finding_id = new.id;
        END;
        CREATE TRIGGER search_delete AFTER DELETE ON findings BEGIN
            {remove_old};
            DELETE FROM search_keys WHERE finding_id = old.id;
        END"
    )
}
