//! The values that a target gives for the parameters of its API.

use sea_orm_migration::{prelude::*, schema::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut column = text("parameter_values").default("[]").to_owned();
        manager.alter_table(Table::alter().table("targets").add_column(&mut column).to_owned()).await
    }
}
