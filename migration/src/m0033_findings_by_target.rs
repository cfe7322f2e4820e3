//! An index that finds what the scans of one URL saw, without reading the organisation's other findings.

use sea_orm_migration::prelude::*;

use crate::index;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager.create_index(index("findings", &["org_id", "target", "origin"])).await
    }
}
