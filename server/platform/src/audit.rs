//! Writes audit entries, in the same transaction as the action that they record. The log is kept on every plan.

use std::fmt::Display;

use parapet_entity::{
    Tenant,
    audit_entry::{Entity, Model},
    user,
};
use parapet_scanner::mask_tokens;
use sea_orm::{ConnectionTrait, EntityTrait, IntoActiveModel};
use uuid::Uuid;

use crate::{Actor, Platform, Result};

/// The author of an entry, for cases where there is no [`Actor`].
pub(crate) struct Author {
    org: Tenant,
    id: Option<Uuid>,
    name: String,
}

impl Author {
    /// Someone who is not signed in yet.
    pub fn user(user: &user::Model) -> Self {
        Self { org: user.org_id, id: Some(user.id), name: user.email.clone() }
    }

    /// Whoever runs `parapet admin`.
    pub fn operator(org: Tenant) -> Self {
        Self { org, id: None, name: "Operator".to_owned() }
    }

    /// Parapet itself, as when a proof lapses.
    pub fn system(org: Tenant) -> Self {
        Self { org, id: None, name: "Parapet".to_owned() }
    }
}

/// `action` is a stable name such as `scan.started`. `detail` is for people, and never holds a secret.
pub(crate) async fn record(
    platform: &Platform,
    txn: &impl ConnectionTrait,
    actor: &Actor,
    action: &'static str,
    subject_id: impl Display,
    detail: impl Into<String>,
) -> Result<()> {
    let author = Author { org: actor.org, id: Some(actor.id), name: actor.name() };
    record_by(platform, txn, author, action, subject_id, detail).await
}

pub(crate) async fn record_by(
    platform: &Platform,
    txn: &impl ConnectionTrait,
    author: Author,
    action: &'static str,
    subject_id: impl Display,
    detail: impl Into<String>,
) -> Result<()> {
    let row = Model {
        id: Uuid::now_v7(),
        org_id: author.org,
        at: platform.now(),
        actor_id: author.id,
        actor: author.name,
        action: action.to_owned(),
        subject_id: subject_id.to_string(),
        detail: mask_tokens(&detail.into()).into_owned(),
    };
    Entity::insert(row.into_active_model()).exec_without_returning(txn).await?;
    Ok(())
}
