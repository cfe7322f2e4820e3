//! The audit log.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let table = Table::create()
            .table("audit_entries")
            .col(pk_uuid("id"))
            .col(big_integer("org_id"))
            .col(timestamp_with_time_zone("at"))
            .col(uuid_null("actor_id"))
            .col(text("actor"))
            .col(text("action"))
            .col(text("subject_id"))
            .col(text("detail"))
            .foreign_key(&mut owned_by("org_id", "organisations"))
            .to_owned();
        manager.create_table(table).await?;
        manager.create_index(index("audit_entries", &["org_id", "id"])).await
    }
}
