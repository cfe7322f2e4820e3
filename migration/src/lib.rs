//! Parapet's schema, as a list of migrations for SQLite and PostgreSQL.
//!
//! A released migration is never edited, and none imports the entities, which follow the newest schema.

use sea_orm_migration::prelude::*;

mod m0001_accounts;
mod m0002_scans;
mod m0003_audit;
mod m0004_members;
mod m0005_targets;
mod m0006_triage;
mod m0007_sso;
mod m0008_tallies;
mod m0009_target_use;
mod m0010_callbacks_and_feeds;
mod m0011_descriptions_and_access;
mod m0012_playbooks;
mod m0013_sources_and_gate;
mod m0014_triggers;
mod m0015_attack_surface;
mod m0016_writes_and_journal;
mod m0017_rechecks;
mod m0018_reach_and_expectations;
mod m0019_parameter_values;
mod m0020_epochs;
mod m0021_unattended_scans;
mod m0022_credential_origins;
mod m0023_accounts_per_organisation;
mod m0024_pending_sso;
mod m0025_sealed_urls;
mod m0026_applications;
mod m0027_imports;
mod m0028_tickets_and_triage_rules;
mod m0029_report_schedules;
mod m0030_search_index;
mod m0031_acceptance_history;
mod m0032_latest_scans;
mod m0033_findings_by_target;

pub use sea_orm_migration::MigratorTrait;

pub struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![
            Box::new(m0001_accounts::Migration),
            Box::new(m0002_scans::Migration),
            Box::new(m0003_audit::Migration),
            Box::new(m0004_members::Migration),
            Box::new(m0005_targets::Migration),
            Box::new(m0006_triage::Migration),
            Box::new(m0007_sso::Migration),
            Box::new(m0008_tallies::Migration),
            Box::new(m0009_target_use::Migration),
            Box::new(m0010_callbacks_and_feeds::Migration),
            Box::new(m0011_descriptions_and_access::Migration),
            Box::new(m0012_playbooks::Migration),
            Box::new(m0013_sources_and_gate::Migration),
            Box::new(m0014_triggers::Migration),
            Box::new(m0015_attack_surface::Migration),
            Box::new(m0016_writes_and_journal::Migration),
            Box::new(m0017_rechecks::Migration),
            Box::new(m0018_reach_and_expectations::Migration),
            Box::new(m0019_parameter_values::Migration),
            Box::new(m0020_epochs::Migration),
            Box::new(m0021_unattended_scans::Migration),
            Box::new(m0022_credential_origins::Migration),
            Box::new(m0023_accounts_per_organisation::Migration),
            Box::new(m0024_pending_sso::Migration),
            Box::new(m0025_sealed_urls::Migration),
            Box::new(m0026_applications::Migration),
            Box::new(m0027_imports::Migration),
            Box::new(m0028_tickets_and_triage_rules::Migration),
            Box::new(m0029_report_schedules::Migration),
            Box::new(m0030_search_index::Migration),
            Box::new(m0031_acceptance_history::Migration),
            Box::new(m0032_latest_scans::Migration),
            Box::new(m0033_findings_by_target::Migration),
        ]
    }
}

/// A foreign key whose row goes when its owner does.
fn owned_by(column: &'static str, owner: &'static str) -> ForeignKeyCreateStatement {
    ForeignKey::create().from_col(column).to(owner, "id").on_delete(ForeignKeyAction::Cascade).to_owned()
}

fn index(table: &'static str, columns: &[&'static str]) -> IndexCreateStatement {
    let mut index = Index::create();
    index.name(format!("{table}_by_{}", columns.join("_"))).table(table);
    for column in columns {
        index.col(*column);
    }
    index
}

async fn add_columns(
    manager: &SchemaManager<'_>,
    columns: impl IntoIterator<Item = (&'static str, ColumnDef)>,
) -> Result<(), DbErr> {
    for (table, mut column) in columns {
        manager.alter_table(Table::alter().table(table).add_column(&mut column).to_owned()).await?;
    }
    Ok(())
}
