//! Every table of the schema, and how its rows are tied to an organisation.

use parapet_entity as entity;

use super::table::{Owner, Table};

const OWN: Owner = Owner::Column("org_id");
const OF_SCAN: Owner = Owner::Parent { column: "scan_id", table: "scans" };

/// Lists each table after the tables that it refers to. A test fails if the schema has a table that is missing here,
/// apart from SQLite's search index, which its triggers fill.
pub(crate) fn tables() -> Vec<Table> {
    vec![
        Table::of::<entity::organisation::Entity>(Owner::Column("id")),
        Table::of::<entity::user::Entity>(OWN),
        Table::of::<entity::invitation::Entity>(OWN),
        Table::of::<entity::application::Entity>(OWN),
        Table::of::<entity::api_key::Entity>(OWN),
        Table::of::<entity::quota_day::Entity>(OWN),
        Table::of::<entity::audit_entry::Entity>(OWN),
        Table::of::<entity::scan::Entity>(OWN),
        Table::of::<entity::scan_event::Entity>(OF_SCAN),
        Table::of::<entity::coverage_entry::Entity>(OF_SCAN),
        Table::of::<entity::journal_entry::Entity>(OF_SCAN),
        Table::of::<entity::access_matrix::Entity>(OF_SCAN),
        Table::of::<entity::playbook::Entity>(OWN),
        Table::of::<entity::schedule::Entity>(OWN),
        Table::of::<entity::schedule_firing::Entity>(Owner::Parent {
            column: "schedule_id",
            table: "schedules",
        }),
        Table::of::<entity::finding::Entity>(OWN),
        Table::of::<entity::occurrence::Entity>(OWN),
        Table::of::<entity::finding_event::Entity>(OWN),
        Table::of::<entity::finding_source::Entity>(OWN),
        Table::of::<entity::import::Entity>(OWN),
        Table::of::<entity::import_change::Entity>(OWN),
        Table::of::<entity::triage_rule::Entity>(OWN),
        Table::of::<entity::report_schedule::Entity>(OWN),
        Table::of::<entity::day_tally::Entity>(OWN),
        Table::of::<entity::origin_tally::Entity>(OWN),
        Table::of::<entity::triage_policy::Entity>(OWN),
        Table::of::<entity::check_evidence::Entity>(OWN),
        Table::of::<entity::gate_policy::Entity>(OWN),
        Table::of::<entity::normal_reach::Entity>(OWN),
        Table::of::<entity::gate_run::Entity>(OWN),
        Table::of::<entity::trigger::Entity>(OWN),
        Table::of::<entity::trigger_event::Entity>(OWN),
        Table::of::<entity::delivery::Entity>(OWN),
        Table::of::<entity::delivery_lane::Entity>(Owner::Parent { column: "trigger_id", table: "triggers" }),
        Table::of::<entity::finding_issue::Entity>(OWN),
        Table::of::<entity::target::Entity>(OWN),
        Table::of::<entity::target_proof::Entity>(OWN),
        Table::of::<entity::ownership_token::Entity>(OWN),
        Table::of::<entity::domain::Entity>(OWN),
        Table::of::<entity::domain_run::Entity>(OWN),
        Table::of::<entity::asset::Entity>(OWN),
        Table::of::<entity::asset_change::Entity>(OWN),
        Table::of::<entity::host_lead::Entity>(OWN),
        Table::of::<entity::api_surface::Entity>(OWN),
        Table::of::<entity::sso_provider::Entity>(OWN),
        Table::of::<entity::sso_domain::Entity>(OWN),
        Table::of::<entity::sso_identity::Entity>(OWN),
        Table::of::<entity::sso_removal::Entity>(OWN),
        Table::of::<entity::session::Entity>(Owner::NotExported).short_lived(),
        Table::of::<entity::sso_attempt::Entity>(Owner::NotExported).short_lived(),
        Table::of::<entity::callback::Entity>(Owner::NotExported).short_lived(),
        Table::of::<entity::password_reset::Entity>(Owner::NotExported).short_lived(),
        Table::of::<entity::scan_description::Entity>(Owner::NotExported).bulky(),
        Table::of::<entity::feed::Entity>(Owner::NotExported).bulky(),
        Table::of::<entity::threat::Entity>(Owner::NotExported),
        Table::of::<entity::milestone::Entity>(Owner::NotExported),
    ]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use parapet_migration::{Migrator, MigratorTrait};
    use sea_orm::{ConnectionTrait, Database, DbBackend, Statement};

    #[tokio::test]
    async fn every_column_is_listed_and_every_table_follows_those_that_it_refers_to() {
        let db = Database::connect("sqlite::memory:").await.unwrap();
        Migrator::up(&db, None).await.unwrap();
        let pairs = async |pragma: &str, field: &str| -> BTreeSet<(String, String)> {
            let sql = format!(
                "SELECT t.name, p.\"{field}\" FROM sqlite_master t, pragma_{pragma}(t.name) p \
                 WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND t.name != 'seaql_migrations' \
                 AND t.name NOT LIKE 'search_%'"
            );
            let rows = db.query_all_raw(Statement::from_string(DbBackend::Sqlite, sql)).await.unwrap();
            rows.iter().map(|row| row.try_get_many_by_index().unwrap()).collect()
        };
        let tables = super::tables();
        let listed =
            tables.iter().flat_map(|table| table.columns().map(|name| (table.name.into(), name.into())));
        assert_eq!(pairs("table_info", "name").await, listed.collect(), "add the table to `tables()`");

        let place = |name: &str| tables.iter().position(|table| table.name == name);
        for (table, parent) in pairs("foreign_key_list", "table").await {
            assert!(place(&parent) < place(&table), "{table} refers to {parent}");
        }
    }
}
