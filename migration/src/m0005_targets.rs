//! Targets, the proofs of their origins, and each organisation's token for those proofs.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in [ownership_tokens(), targets(), target_proofs()] {
            manager.create_table(table).await?;
        }
        for index in [
            index("targets", &["org_id", "id"]),
            index("targets", &["org_id", "url"]).unique().to_owned(),
            index("target_proofs", &["org_id"]),
            index("target_proofs", &["due_at"]),
        ] {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}

fn ownership_tokens() -> TableCreateStatement {
    Table::create()
        .table("ownership_tokens")
        .col(big_integer("org_id").primary_key())
        .col(text("token"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn targets() -> TableCreateStatement {
    Table::create()
        .table("targets")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(text("url"))
        .col(text("tags"))
        .col(text("importance"))
        .col(text("origins"))
        .col(text("load_only_origins"))
        .col(text_null("sealed_auth"))
        .col(timestamp_with_time_zone("created_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn target_proofs() -> TableCreateStatement {
    Table::create()
        .table("target_proofs")
        .col(uuid("target_id"))
        .col(text("origin"))
        .col(big_integer("org_id"))
        .col(text_null("method"))
        .col(text_null("domain"))
        .col(text("observations"))
        .col(timestamp_with_time_zone_null("checked_at"))
        .col(timestamp_with_time_zone_null("confirmed_at"))
        .col(timestamp_with_time_zone_null("failing_since"))
        .col(timestamp_with_time_zone_null("due_at"))
        .primary_key(Index::create().col("target_id").col("origin"))
        .foreign_key(&mut owned_by("target_id", "targets"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}
