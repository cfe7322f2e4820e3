//! An index that finds the latest scan of each URL without reading any scan's row.

use sea_orm_migration::prelude::*;

use crate::index;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let columns =
            ["org_id", "target", "created_at", "finished_at", "retest_of", "as_target", "application_id"];
        // The usual name would be too long for PostgreSQL.
        manager.create_index(index("scans", &columns).name("scans_latest").to_owned()).await
    }
}
