//! Notes who did what, in the transaction that does it. It is kept on every plan.

use std::fmt::Display;

use parapet_entity::audit_entry::{Entity, Model};
use sea_orm::{ConnectionTrait, EntityTrait, IntoActiveModel};
use uuid::Uuid;

use crate::{Actor, Platform, Result};

/// `action` is a stable name such as `scan.started`. `detail` is for people, and never holds a secret.
pub(crate) async fn record(
    platform: &Platform,
    txn: &impl ConnectionTrait,
    actor: &Actor,
    action: &'static str,
    subject_id: impl Display,
    detail: impl Into<String>,
) -> Result<()> {
    let row = Model {
        id: Uuid::now_v7(),
        org_id: actor.org.0,
        at: platform.now(),
        actor_id: Some(actor.id),
        actor: actor.name(),
        action: action.to_owned(),
        subject_id: subject_id.to_string(),
        detail: detail.into(),
    };
    Entity::insert(row.into_active_model()).exec_without_returning(txn).await?;
    Ok(())
}
