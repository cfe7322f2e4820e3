//! Scans with their event log and ledger; findings with their occurrences.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        for table in [scans(), scan_events(), coverage_entries(), findings(), occurrences()] {
            manager.create_table(table).await?;
        }
        for index in [
            index("scans", &["org_id", "id"]),
            index("scans", &["lease_until"]),
            index("coverage_entries", &["scan_id", "id"]),
            index("findings", &["org_id", "fingerprint"]).unique().to_owned(),
            index("findings", &["org_id", "severity", "id"]),
            index("occurrences", &["org_id", "position"]).unique().to_owned(),
            index("occurrences", &["scan_id", "severity", "finding_id"]),
            index("occurrences", &["finding_id"]),
        ] {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}

fn scans() -> TableCreateStatement {
    Table::create()
        .table("scans")
        .col(pk_uuid("id"))
        .col(big_integer("org_id"))
        .col(text("target"))
        .col(text("depth"))
        .col(text_null("sealed_auth"))
        .col(text("status"))
        .col(text_null("reason"))
        .col(text("summary"))
        .col(uuid("started_by"))
        .col(text_null("fail_on"))
        .col(timestamp_with_time_zone("created_at"))
        .col(timestamp_with_time_zone_null("started_at"))
        .col(timestamp_with_time_zone_null("finished_at"))
        .col(integer("epoch"))
        .col(integer("attempts"))
        .col(timestamp_with_time_zone_null("lease_until"))
        .col(boolean("cancel_requested"))
        .col(text_null("checkpoint"))
        .col(big_integer("last_seq"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}

fn scan_events() -> TableCreateStatement {
    Table::create()
        .table("scan_events")
        .col(uuid("scan_id"))
        .col(big_integer("seq"))
        .col(text("data"))
        .col(timestamp_with_time_zone("created_at"))
        .primary_key(Index::create().col("scan_id").col("seq"))
        .foreign_key(&mut owned_by("scan_id", "scans"))
        .to_owned()
}

fn coverage_entries() -> TableCreateStatement {
    Table::create()
        .table("coverage_entries")
        .col(big_pk_auto("id"))
        .col(uuid("scan_id"))
        .col(text("endpoint"))
        .col(text_null("input"))
        .col(text("check_id"))
        .col(text("status"))
        .col(text_null("reason"))
        .foreign_key(&mut owned_by("scan_id", "scans"))
        .to_owned()
}

fn findings() -> TableCreateStatement {
    sighting("findings")
        .col(pk_uuid("id"))
        .col(text("fingerprint"))
        .col(text("signature"))
        .col(text("check_id"))
        .col(integer("cwe"))
        .col(text("method"))
        .col(text_null("parameter"))
        .col(text("remediation"))
        .col(text("status"))
        .col(timestamp_with_time_zone("first_seen"))
        .col(timestamp_with_time_zone("last_seen"))
        .col(uuid("last_scan_id"))
        .to_owned()
}

fn occurrences() -> TableCreateStatement {
    sighting("occurrences")
        .col(uuid("scan_id"))
        .col(uuid("finding_id"))
        .col(big_integer("position"))
        .col(timestamp_with_time_zone("seen_at"))
        .primary_key(Index::create().col("scan_id").col("finding_id"))
        .foreign_key(&mut owned_by("scan_id", "scans"))
        .foreign_key(&mut owned_by("finding_id", "findings"))
        .to_owned()
}

/// A table with the columns that can differ from one sighting of a weakness to the next.
fn sighting(table: &'static str) -> TableCreateStatement {
    Table::create()
        .table(table)
        .col(big_integer("org_id"))
        .col(text("title"))
        .col(small_integer("severity"))
        .col(text("confidence"))
        .col(text("url"))
        .col(text("evidence"))
        .foreign_key(&mut owned_by("org_id", "organisations"))
        .to_owned()
}
