//! Portfolio reports that are mailed at set times.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let table = Table::create()
            .table("report_schedules")
            .col(pk_uuid("id"))
            .col(big_integer("org_id"))
            .col(uuid_null("application_id"))
            .col(text("recipients"))
            .col(text("period"))
            .col(text("cron"))
            .col(text("time_zone"))
            .col(timestamp_with_time_zone_null("next_run_at"))
            .col(timestamp_with_time_zone_null("claimed_until"))
            .col(timestamp_with_time_zone_null("last_sent_at"))
            .col(text_null("problem"))
            .col(timestamp_with_time_zone("created_at"))
            .foreign_key(&mut owned_by("org_id", "organisations"))
            .foreign_key(&mut owned_by("application_id", "applications"))
            .to_owned();
        manager.create_table(table).await?;
        manager.create_index(index("report_schedules", &["next_run_at"])).await
    }
}
