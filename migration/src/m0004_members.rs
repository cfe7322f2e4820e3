//! Invitations, links that reset a password, and the expiry of API keys.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager.create_table(invitations()).await?;
        manager.create_table(password_resets()).await?;
        manager.create_index(index("invitations", &["org_id", "id"])).await?;
        let expiry = timestamp_with_time_zone_null("expires_at");
        manager.alter_table(Table::alter().table("api_keys").add_column(expiry).to_owned()).await
    }
}

fn invitations() -> TableCreateStatement {
    Table::create()
        .table("invitations")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(text("email"))
        .col(text("role"))
        .col(text_uniq("token_hash"))
        .col(uuid("issued_by"))
        .col(timestamp_with_time_zone("created_at"))
        .col(timestamp_with_time_zone("expires_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn password_resets() -> TableCreateStatement {
    Table::create()
        .table("password_resets")
        .col(pk_uuid("user_id"))
        .col(text_uniq("token_hash"))
        .col(uuid("issued_by"))
        .col(timestamp_with_time_zone("expires_at"))
        .foreign_key(&mut owned_by("user_id", "users"))
        .to_owned()
}
