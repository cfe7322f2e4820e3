//! Triage: decisions on findings, their history, each organisation's policy, and retests.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut columns = [
            ("findings", text("origin").default("").to_owned()),
            ("findings", text("target").default("").to_owned()),
            ("findings", text_null("spot")),
            ("findings", boolean("signed_in").default(false).to_owned()),
            ("findings", small_integer_null("found_severity")),
            ("findings", text_null("status_reason")),
            ("findings", timestamp_with_time_zone_null("accepted_until")),
            ("findings", timestamp_with_time_zone_null("reopened_at")),
            ("findings", timestamp_with_time_zone_null("fixed_at")),
            ("scans", uuid_null("retest_of")),
            ("scans", text_null("spot")),
            ("scans", text_null("sights")),
        ];
        for (table, column) in &mut columns {
            manager.alter_table(Table::alter().table(*table).add_column(column).to_owned()).await?;
        }
        // SQLite adds a foreign key only in this form, which the query builder does not write.
        let assignee = "ALTER TABLE findings ADD COLUMN assignee TEXT \
            REFERENCES users (email) ON DELETE SET NULL ON UPDATE CASCADE";
        manager.get_connection().execute_unprepared(assignee).await?;

        for table in [finding_events(), triage_policies()] {
            manager.create_table(table).await?;
        }
        for index in [
            index("findings", &["org_id", "status", "severity", "id"]),
            index("findings", &["org_id", "origin", "status"]),
            index("findings", &["assignee", "severity", "id"]),
            index("findings", &["accepted_until"]),
            index("finding_events", &["finding_id", "id"]),
        ] {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}

fn finding_events() -> TableCreateStatement {
    Table::create()
        .table("finding_events")
        .col(big_pk_auto("id"))
        .col(big_integer("org_id"))
        .col(uuid("finding_id"))
        .col(timestamp_with_time_zone("at"))
        .col(text("kind"))
        .col(text_null("actor"))
        .col(uuid_null("scan_id"))
        .col(text_null("value"))
        .col(text_null("note"))
        .foreign_key(&mut owned_by("finding_id", "findings"))
        .to_owned()
}

fn triage_policies() -> TableCreateStatement {
    Table::create()
        .table("triage_policies")
        .col(big_integer("org_id").primary_key())
        .col(integer("critical_days"))
        .col(integer("high_days"))
        .col(integer("medium_days"))
        .col(integer("low_days"))
        .col(boolean("only_admins_accept"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}
