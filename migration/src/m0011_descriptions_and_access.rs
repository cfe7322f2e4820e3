//! What scans are given beyond a URL, their access matrices, and the way through a target's access proxy.

use sea_orm_migration::{prelude::*, schema::*};

use crate::owned_by;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut columns = [
            ("scans", text_null("sealed_other_users")),
            ("scans", text_null("settings")),
            ("scans", text_null("provenance")),
            ("targets", text_null("sealed_headers")),
            ("targets", text("header_names").default("[]").to_owned()),
            ("targets", text_null("sealed_certificate")),
        ];
        for (table, column) in &mut columns {
            manager.alter_table(Table::alter().table(*table).add_column(column).to_owned()).await?;
        }
        for (table, column) in [("scan_descriptions", "sealed_description"), ("access_matrices", "matrix")] {
            let of_scan = Table::create()
                .table(table)
                .col(uuid("scan_id").primary_key())
                .col(text(column))
                .foreign_key(&mut owned_by("scan_id", "scans"))
                .to_owned();
            manager.create_table(of_scan).await?;
        }
        Ok(())
    }
}
