//! The state of tickets, and standing rules for triage.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{add_columns, index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        manager.create_table(triage_rules()).await?;
        let columns = [
            ("findings", uuid_null("triage_rule_id")),
            ("finding_issues", uuid_null("action_id")),
            ("finding_issues", boolean("is_closed").default(false).to_owned()),
            ("finding_issues", boolean("needs_check").default(false).to_owned()),
            ("finding_issues", uuid_null("retest_id")),
            ("delivery_lanes", timestamp_with_time_zone_null("next_sync_at")),
            ("delivery_lanes", timestamp_with_time_zone_null("synced_at")),
            ("delivery_lanes", text_null("sync_problem")),
        ];
        add_columns(manager, columns).await?;
        for index in [
            index("triage_rules", &["org_id", "id"]),
            index("finding_issues", &["org_id", "tracker"]),
            index("delivery_lanes", &["next_sync_at"]),
        ] {
            manager.create_index(index).await?;
        }
        // A lane that is not a tracker's clears this when it is next served.
        manager
            .get_connection()
            .execute_unprepared("UPDATE delivery_lanes SET next_sync_at = rests_until")
            .await
            .map(drop)
    }
}

fn triage_rules() -> TableCreateStatement {
    Table::create()
        .table("triage_rules")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(uuid_null("application_id"))
        .col(text_null("check_id"))
        .col(integer_null("cwe"))
        .col(text_null("title"))
        .col(text_null("url"))
        .col(small_integer_null("max_severity"))
        .col(text("status"))
        .col(text("reason"))
        .col(timestamp_with_time_zone("ends_at"))
        .col(text("created_by"))
        .col(timestamp_with_time_zone("created_at"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .foreign_key(&mut owned_by("application_id", "applications"))
        .to_owned()
}
