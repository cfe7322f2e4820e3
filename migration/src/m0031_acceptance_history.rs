//! The end that each acceptance in a finding's history was given.

use sea_orm_migration::{prelude::*, schema::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut column = timestamp_with_time_zone_null("accepted_until");
        manager.alter_table(Table::alter().table("finding_events").add_column(&mut column).to_owned()).await
    }
}
