//! A scan's access matrix: the result of each operation for each identity.

use std::collections::HashMap;

use parapet_entity::{
    Json,
    access_matrix::{Column, Entity, Model},
};
use parapet_scanner::AccessMatrix;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};
use uuid::Uuid;

use super::log::ScanTransaction;
use crate::{
    Actor, Platform, Result,
    actor::Action,
    input,
    scan_records::{row, visible_ids},
};

/// Returns a scan's access matrix. It is empty until the scan has ended, and if the scan compared no identities.
pub async fn access(platform: &Platform, actor: &Actor, id: &str) -> Result<AccessMatrix> {
    actor.require(Action::ReadScans)?;
    let id = row(platform, actor, input::id("scan", id)?).await?.id;
    Ok(access_of_scans(platform, actor, &[id]).await?.remove(&id).unwrap_or_default())
}

/// Returns the access matrices of several scans. Scans without a matrix are omitted.
pub async fn access_of_scans(
    platform: &Platform,
    actor: &Actor,
    ids: &[Uuid],
) -> Result<HashMap<Uuid, AccessMatrix>> {
    actor.require(Action::ReadScans)?;
    let own = visible_ids(platform, actor, ids).await?;
    let rows = Entity::find().filter(Column::ScanId.is_in(own)).all(platform.db.read()).await?;
    rows.into_iter().map(|row| Ok((row.scan_id, row.matrix.0))).collect()
}

pub(crate) async fn store_access(entry: &ScanTransaction<'_>, matrix: &AccessMatrix) -> Result<()> {
    let row = Model { scan_id: entry.row.id, matrix: Json(matrix.clone()) };
    Entity::insert(row.into_active_model()).exec_without_returning(&entry.txn).await?;
    Ok(())
}
