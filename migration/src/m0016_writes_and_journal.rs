//! What scans may write, the rules that a target sets for its scans, and each scan's journal of writes.

use sea_orm_migration::{prelude::*, schema::*};

use crate::{index, owned_by};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let list = |name: &'static str| text(name).default("[]").to_owned();
        let mut columns = [
            ("scans", text_null("writes")),
            ("targets", text_null("writes")),
            ("targets", list("include_patterns")),
            ("targets", list("exclude_patterns")),
            ("targets", list("certificate_fingerprints")),
        ];
        for (table, column) in &mut columns {
            manager.alter_table(Table::alter().table(*table).add_column(column).to_owned()).await?;
        }
        manager.create_table(journal_entries()).await?;
        for index in [
            index("journal_entries", &["scan_id", "number"]).unique().to_owned(),
            // The totals are counted again after each write, from this index alone.
            index("journal_entries", &["scan_id", "state", "kind"]),
        ] {
            manager.create_index(index).await?;
        }
        Ok(())
    }
}

fn journal_entries() -> TableCreateStatement {
    Table::create()
        .table("journal_entries")
        .col(big_pk_auto("id"))
        .col(uuid("scan_id"))
        .col(big_integer("number"))
        .col(text("method"))
        .col(text("url"))
        .col(text("kind"))
        .col(text("state"))
        .col(integer_null("status"))
        .col(text_null("marker"))
        .col(text_null("object_url"))
        .col(text_null("note"))
        .col(text_null("sealed_undo"))
        .foreign_key(&mut owned_by("scan_id", "scans"))
        .to_owned()
}
