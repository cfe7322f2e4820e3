//! Single sign-on settings that have yet to sign an admin in.

use sea_orm_migration::{prelude::*, schema::*};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut column = text_null("sealed_pending");
        manager.alter_table(Table::alter().table("sso_providers").add_column(&mut column).to_owned()).await
    }
}
