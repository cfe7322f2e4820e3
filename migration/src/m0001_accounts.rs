//! Organisations, their members, sessions, keys and quota.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in [milestones(), organisations(), users(), sessions(), api_keys(), quota_days()] {
            manager.create_table(table).await?;
        }
        for index in [
            index("users", &["org_id", "id"]),
            index("sessions", &["login_id"]),
            index("sessions", &["user_id", "network"]),
            index("sessions", &["expires_at"]),
            index("api_keys", &["org_id", "id"]),
        ] {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}

fn milestones() -> TableCreateStatement {
    Table::create()
        .table("milestones")
        .col(text("name").primary_key())
        .col(timestamp_with_time_zone("reached_at"))
        .to_owned()
}

fn organisations() -> TableCreateStatement {
    Table::create()
        .table("organisations")
        .col(big_pk_auto("id"))
        .col(text("name"))
        .col(text("plan"))
        .col(big_integer("last_position"))
        .col(timestamp_with_time_zone("created_at"))
        .to_owned()
}

fn users() -> TableCreateStatement {
    Table::create()
        .table("users")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(text_uniq("email"))
        .col(text_null("password_hash"))
        .col(text("role"))
        .col(timestamp_with_time_zone("created_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn sessions() -> TableCreateStatement {
    Table::create()
        .table("sessions")
        .col(pk_uuid("access_jti"))
        .col(uuid_uniq("refresh_jti"))
        .col(uuid("login_id"))
        .col(uuid("user_id"))
        .col(text("network"))
        .col(timestamp_with_time_zone("created_at"))
        .col(timestamp_with_time_zone("expires_at"))
        .col(timestamp_with_time_zone_null("refreshed_at"))
        .col(timestamp_with_time_zone_null("revoked_at"))
        .foreign_key(&mut owned_by("user_id", "users"))
        .to_owned()
}

fn api_keys() -> TableCreateStatement {
    Table::create()
        .table("api_keys")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(text("name"))
        .col(text("prefix"))
        .col(text_uniq("hash"))
        .col(text("scopes"))
        .col(timestamp_with_time_zone("created_at"))
        .col(timestamp_with_time_zone_null("last_used_at"))
        .col(timestamp_with_time_zone_null("revoked_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn quota_days() -> TableCreateStatement {
    Table::create()
        .table("quota_days")
        .col(big_integer("org_id"))
        .col(date("day"))
        .col(integer("used"))
        .primary_key(Index::create().col("org_id").col("day"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}
