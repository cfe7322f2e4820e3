//! Tracks which `SECRET_KEY` a database is used with, and re-encrypts stored credentials after the key changes.

use parapet_entity::{
    finding, gate_policy, journal_entry, milestone, organisation, playbook, scan, scan_description, schedule,
    sso_provider, target, trigger,
};
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, DbErr, EntityTrait, ExprTrait, IdenStatic, IntoActiveModel,
    Iterable, ModelTrait, QueryFilter, QueryOrder, QuerySelect, Value,
    sea_query::{Expr, OnConflict},
};
use serde::Serialize;

use crate::{Error, Platform, Result, gate, playbooks, scans, sso, targets};

/// The prefix of the milestone that records the id of the key that servers last started with.
const LAST_KEY_PREFIX: &str = "secret:";
/// Batches are small, because one row's API description can take many megabytes.
const BATCH: u64 = 10;

/// The outcome of re-encrypting the credentials that were encrypted with other secrets.
#[derive(Debug, Default, Serialize)]
pub struct ReencryptionSummary {
    pub resealed: u64,
    /// Credentials that are damaged, or encrypted with a secret that is not listed. They are left unchanged.
    pub unreadable: u64,
}

/// Records that a server or worker has started with this secret. Warns if the previous secret is no longer listed.
pub async fn record_current_secret(platform: &Platform) -> Result<()> {
    let last = last_key_id(platform.db.read()).await?;
    if last.as_deref() == Some(platform.vault.key_id()) {
        return Ok(());
    }
    if last.is_some_and(|id| !platform.vault.has_key(&id)) {
        tracing::warn!(
            "SECRET_KEY is not the one that this database was last used with. Stored credentials cannot be read \
             until PARAPET_PREVIOUS_SECRET_KEYS lists that one."
        );
    }
    let txn = platform.db.begin().await?;
    milestone::Entity::delete_many()
        .filter(milestone::Column::Name.starts_with(LAST_KEY_PREFIX))
        .exec(&txn)
        .await?;
    let mark = milestone::Model {
        name: format!("{LAST_KEY_PREFIX}{}", platform.vault.key_id()),
        reached_at: platform.now(),
    };
    milestone::Entity::insert(mark.into_active_model())
        .on_conflict(OnConflict::column(milestone::Column::Name).do_nothing().to_owned())
        .exec_without_returning(&txn)
        .await?;
    Ok(txn.commit().await?)
}

pub(super) async fn last_key_id(db: &impl ConnectionTrait) -> Result<Option<String>, DbErr> {
    let mark = milestone::Entity::find()
        .filter(milestone::Column::Name.starts_with(LAST_KEY_PREFIX))
        .one(db)
        .await?;
    Ok(mark.map(|mark| mark.name.replacen(LAST_KEY_PREFIX, "", 1)))
}

/// Re-encrypts with the current secret everything that is encrypted with a previous one. It is safe to run while
/// servers are running, and to repeat.
pub async fn reencrypt_credentials(platform: &Platform) -> Result<ReencryptionSummary> {
    // Reporting success on the wrong database would lead the operator to discard a secret that is still needed.
    if organisation::Entity::find().one(platform.db.read()).await?.is_none() {
        return Err(Error::invalid(
            "PARAPET_DATA_DIR or DATABASE_URL",
            "names a database that has no organisation. Set it to the value that the servers use.",
        ));
    }
    let mut job = Job { platform, done: ReencryptionSummary::default() };
    let own_id = |id: uuid::Uuid| Ok(id.as_bytes().to_vec());
    job.table::<scan::Entity>(|row| own_id(row.id)).await?;
    job.table::<scan_description::Entity>(|row| own_id(row.scan_id)).await?;
    job.table::<journal_entry::Entity>(|row| Ok(scans::undo_associated_data(row.scan_id, row.number)))
        .await?;
    job.table::<finding::Entity>(|row| own_id(row.id)).await?;
    job.table::<schedule::Entity>(|row| own_id(row.id)).await?;
    job.table::<gate_policy::Entity>(|row| Ok(gate::policy_associated_data(row.org_id))).await?;
    job.table::<trigger::Entity>(|row| own_id(row.id)).await?;
    job.table::<target::Entity>(|row| Ok(targets::credentials_associated_data(row))).await?;
    job.table::<playbook::Entity>(playbooks::credentials_owner).await?;
    job.table::<sso_provider::Entity>(|row| Ok(sso::secret_associated_data(row.org_id, &row.issuer))).await?;
    Ok(job.done)
}

struct Job<'a> {
    platform: &'a Platform,
    done: ReencryptionSummary,
}

impl Job<'_> {
    /// Re-encrypts one table, whose primary key must be its first column. `owner` returns the bytes that a row's
    /// ciphertext is bound to.
    async fn table<E: EntityTrait>(&mut self, owner: impl Fn(&E::Model) -> Result<Vec<u8>>) -> Result<()> {
        let vault = &self.platform.vault;
        let db = &self.platform.db;
        let Some(id) = E::Column::iter().next() else { return Ok(()) };
        for column in E::Column::iter().filter(|column| column.as_str().starts_with("sealed")) {
            let mut after = Condition::all();
            loop {
                let stale = E::find().filter(column.not_like(vault.current_pattern())).filter(after);
                let rows = stale.order_by_asc(id).limit(BATCH).all(db.read()).await?;
                let Some(last) = rows.last() else { break };
                after = Condition::all().add(Expr::col(id).gt(last.get(id)));
                for row in &rows {
                    let (owner, Value::String(Some(old))) = (owner(row)?, row.get(column)) else { continue };
                    let Ok(plain) = vault.decrypt(&owner, &old) else {
                        self.done.unreadable += 1;
                        continue;
                    };
                    // Update only if the value is unchanged, so that credentials saved in the meantime are not
                    // overwritten.
                    let unchanged = E::update_many().filter(id.eq(row.get(id))).filter(column.eq(old));
                    let change = unchanged.col_expr(column, Expr::value(vault.encrypt(&owner, &plain)?));
                    self.done.resealed += change.exec(db.write()).await?.rows_affected;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn reencryption_covers_every_lasting_table_with_an_encrypted_column() {
        let tables = crate::store::tables();
        let encrypted =
            tables.iter().filter(|table| !table.is_short_lived && table.sealed_columns().next().is_some());
        let names: Vec<_> = encrypted.map(|table| table.name).collect();
        assert_eq!(
            names,
            [
                "scans",
                "journal_entries",
                "playbooks",
                "schedules",
                "findings",
                "gate_policies",
                "triggers",
                "targets",
                "sso_providers",
                "scan_descriptions"
            ]
        );
    }
}
