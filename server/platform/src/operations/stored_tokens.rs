//! Upgrades a database whose URLs have their tokens in clear. It runs once, at start, and can be repeated if it is
//! interrupted.

use std::borrow::Cow;

use parapet_entity::{Within, finding, gate_policy, milestone, playbook, scan, schedule, target, trigger};
use parapet_scanner::mask_tokens;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, Condition, DatabaseTransaction, EntityTrait, ExprTrait, IntoActiveModel,
    Iterable, ModelTrait, QueryFilter, QueryOrder, QuerySelect, Value,
    sea_query::{Expr, OnConflict},
};

use crate::{
    Error, Platform, Result, findings, gate::GatePolicy, hidden_urls::HiddenUrls, playbooks, scans, store,
    targets, triggers,
};

const MILESTONE: &str = "url_tokens_hidden";
/// Only a text with this in it can have a token.
const HAS_PARAMETER: &str = "%=%";
const BATCH: u64 = 200;

/// The columns whose URLs are only shown or compared, so that their tokens need not be kept.
const SHOWN: [(&str, &[&str]); 12] = [
    ("scans", &["as_target", "reason", "summary", "rechecks", "uploaded"]),
    ("scan_events", &["data"]),
    ("coverage_entries", &["endpoint", "reason"]),
    ("journal_entries", &["url", "object_url", "note"]),
    ("access_matrices", &["matrix"]),
    ("findings", &["target", "url", "title", "evidence"]),
    ("occurrences", &["url", "title", "evidence"]),
    ("gate_runs", &["target", "as_target", "decision"]),
    ("schedule_firings", &["reason"]),
    ("trigger_events", &["data"]),
    ("deliveries", &["parcel", "outcome"]),
    ("audit_entries", &["detail"]),
];

pub(crate) async fn hide_stored_tokens(platform: &Platform) -> Result<()> {
    if milestone::Entity::find_by_id(MILESTONE).one(platform.db.read()).await?.is_some() {
        return Ok(());
    }
    seal_urls(platform).await?;
    mask_shown_urls(platform).await?;
    let mark = milestone::Model { name: MILESTONE.to_owned(), reached_at: platform.now() };
    milestone::Entity::insert(mark.into_active_model())
        .on_conflict(OnConflict::column(milestone::Column::Name).do_nothing().to_owned())
        .exec_without_returning(platform.db.write())
        .await?;
    Ok(())
}

async fn seal_urls(platform: &Platform) -> Result<()> {
    rewrite::<scan::Entity>(
        platform,
        &["target", "awaited", "settings", "spot", "checkpoint"],
        async |_, row| {
            if let Some(checkpoint) = row.checkpoint.as_mut().filter(|checkpoint| checkpoint.starts_with('{'))
            {
                *checkpoint = platform.vault.encrypt(row.id.as_bytes(), checkpoint.as_bytes())?;
            }
            scans::hide_urls(platform, row)
        },
    )
    .await?;
    rewrite::<finding::Entity>(platform, &["spot"], async |_, row| findings::hide_urls(platform, row))
        .await?;
    rewrite::<trigger::Entity>(platform, &["actions"], async |_, row| triggers::hide_urls(platform, row))
        .await?;
    rewrite::<target::Entity>(platform, &["url"], async |txn, row| seal_target(platform, txn, row).await)
        .await?;
    rewrite::<playbook::Entity>(platform, &["definition"], async |_, row| {
        let mut definition: playbooks::Definition = store::from_json(&row.definition)?;
        let mut hidden = HiddenUrls::default();
        definition.urls_mut().for_each(|url| hidden.hide(&url.key, url.text));
        row.definition = store::to_json(&definition)?;
        hidden.seal(platform, &playbooks::credentials_owner(row)?).map(|sealed| row.sealed_urls = sealed)
    })
    .await?;
    rewrite::<schedule::Entity>(platform, &["target"], async |_, row| {
        let mut hidden = HiddenUrls::default();
        row.target.iter_mut().for_each(|url| hidden.hide("target", url));
        hidden.seal(platform, row.id.as_bytes()).map(|sealed| row.sealed_urls = sealed)
    })
    .await?;
    rewrite::<gate_policy::Entity>(platform, &["policy"], async |_, row| {
        let mut policy: GatePolicy = store::from_json(&row.policy)?;
        // A URL that was saved with a literal mask is refused here. It has no token to hide.
        *row = policy.hide_urls(platform, row.org_id, &HiddenUrls::default()).unwrap_or(row.clone());
        Ok(())
    })
    .await
}

/// A target's secrets are bound to its URL, so they are encrypted again for the masked one.
async fn seal_target(platform: &Platform, txn: &DatabaseTransaction, row: &mut target::Model) -> Result<()> {
    let old_owner = targets::credentials_associated_data(row);
    let mut hidden = HiddenUrls::default();
    hidden.hide("url", &mut row.url);
    // Targets that differ only in their tokens need masks of different lengths.
    let others = target::Entity::find(Within(row.org_id)).filter(target::Column::Id.ne(row.id));
    while others.clone().filter(target::Column::Url.eq(&row.url)).one(txn).await?.is_some() {
        row.url = row.url.replacen("=*", "=**", 1);
    }
    let owner = targets::credentials_associated_data(row);
    for sealed in
        [&mut row.sealed_auth, &mut row.sealed_headers, &mut row.sealed_certificate].into_iter().flatten()
    {
        if let Ok(plain) = platform.vault.decrypt(&old_owner, sealed) {
            *sealed = platform.vault.encrypt(&owner, &plain)?;
        }
    }
    row.sealed_urls = hidden.seal(platform, &owner)?;
    Ok(())
}

/// Changes the rows that may have a token in one of `columns`. The table's primary key must be its first column.
async fn rewrite<E>(
    platform: &Platform,
    columns: &[&'static str],
    change: impl AsyncFn(&DatabaseTransaction, &mut E::Model) -> Result<()>,
) -> Result<()>
where
    E: EntityTrait<Model: IntoActiveModel<E::ActiveModel> + PartialEq, ActiveModel: Send>,
{
    let id = E::Column::iter().next().ok_or(Error::Internal)?;
    let candidates = E::find()
        .filter(with_parameter(columns))
        .filter(Expr::col("sealed_urls").is_null())
        .order_by_asc(id)
        .limit(BATCH);
    let mut after = Condition::all();
    loop {
        let txn = platform.db.begin().await?;
        let rows = candidates.clone().filter(after).lock_exclusive().all(&txn).await?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = Condition::all().add(Expr::col(id).gt(last.get(id)));
        for before in rows {
            let mut row = before.clone();
            change(&txn, &mut row).await?;
            if row != before {
                row.into_active_model().reset_all().update(&txn).await?;
            }
        }
        txn.commit().await?;
    }
}

async fn mask_shown_urls(platform: &Platform) -> Result<()> {
    let tables = store::tables();
    for (name, columns) in SHOWN {
        let table = tables
            .iter()
            .find(|table| table.name == name)
            .ok_or_else(|| Error::internal(format!("there is no table {name}")))?;
        let mut after = None;
        loop {
            let txn = platform.db.begin().await?;
            let mut rows = table.read(&txn, Some(with_parameter(columns).into()), after).await?;
            for row in &rows {
                for (column, value) in table.columns().zip(row).filter(|(column, _)| columns.contains(column))
                {
                    if let Value::String(Some(text)) = value
                        && let Cow::Owned(masked) = mask_tokens(text)
                    {
                        table.replace_value(&txn, row, column, masked.into()).await?;
                    }
                }
            }
            txn.commit().await?;
            after = rows.pop();
            if after.is_none() {
                break;
            }
        }
    }
    Ok(())
}

fn with_parameter(columns: &[&'static str]) -> Condition {
    columns.iter().map(|column| Expr::col(*column).like(HAS_PARAMETER)).fold(Condition::any(), Condition::add)
}
