//! Playbooks, their schedules, and what came of each time that one was due.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in [playbooks(), schedules(), schedule_firings()] {
            manager.create_table(table).await?;
        }
        for index in [
            index("playbooks", &["org_id", "id"]),
            index("playbooks", &["org_id", "name_key"]).unique().to_owned(),
            index("schedules", &["org_id", "id"]),
            index("schedules", &["playbook_id"]),
            index("schedules", &["next_run_at"]),
            index("schedule_firings", &["schedule_id", "id"]),
        ] {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}

fn playbooks() -> TableCreateStatement {
    Table::create()
        .table("playbooks")
        .col(uuid("id").primary_key())
        .col(big_integer("org_id"))
        .col(text("name_key"))
        .col(text("definition"))
        .col(text_null("sealed_credentials"))
        .col(integer("other_user_count"))
        .col(timestamp_with_time_zone("created_at"))
        .col(timestamp_with_time_zone("updated_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn schedules() -> TableCreateStatement {
    Table::create()
        .table("schedules")
        .col(uuid("id").primary_key())
        .col(big_integer("org_id"))
        .col(uuid_null("playbook_id"))
        .col(text_null("built_in"))
        .col(text_null("target"))
        .col(text("cron"))
        .col(text("time_zone"))
        .col(timestamp_with_time_zone_null("next_run_at"))
        .col(timestamp_with_time_zone_null("claimed_until"))
        .col(uuid_null("last_firing_id"))
        .col(timestamp_with_time_zone("created_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .foreign_key(&mut owned_by("playbook_id", "playbooks"))
        .to_owned()
}

fn schedule_firings() -> TableCreateStatement {
    Table::create()
        .table("schedule_firings")
        .col(uuid("id").primary_key())
        .col(uuid("schedule_id"))
        .col(timestamp_with_time_zone("due_at"))
        .col(uuid_null("scan_id"))
        .col(text_null("code"))
        .col(text_null("reason"))
        .foreign_key(&mut owned_by("schedule_id", "schedules"))
        .to_owned()
}
