//! A place for the tokens in URLs. The platform moves them there at its next start, since that needs the secret key.

use sea_orm_migration::{prelude::*, schema::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in ["scans", "findings", "targets", "playbooks", "schedules", "gate_policies", "triggers"] {
            let mut column = text_null("sealed_urls");
            manager.alter_table(Table::alter().table(table).add_column(&mut column).to_owned()).await?;
        }
        Ok(())
    }
}
