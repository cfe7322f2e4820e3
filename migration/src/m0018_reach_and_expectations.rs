//! What scans of a target normally reach, what a target expects of them, and which findings the gate already knew.

use sea_orm_migration::{prelude::*, schema::*};

use crate::owned_by;

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        let mut columns = [
            ("scans", text_null("reach")),
            ("targets", text("expectations").default("{}").to_owned()),
            ("findings", timestamp_with_time_zone_null("known_opening")),
        ];
        for (table, column) in &mut columns {
            manager.alter_table(Table::alter().table(*table).add_column(column).to_owned()).await?;
        }
        let normal_reaches = Table::create()
            .table("normal_reaches")
            .col(big_integer("org_id"))
            .col(text("comparison"))
            .col(uuid("scan_id"))
            .col(text("reach"))
            .primary_key(Index::create().col("org_id").col("comparison"))
            .foreign_key(&mut owned_by("org_id", "organisations"))
            .to_owned();
        manager.create_table(normal_reaches).await
    }
}
