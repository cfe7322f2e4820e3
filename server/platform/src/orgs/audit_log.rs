//! Reading the audit log.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::audit_entry::{Column, Entity, Model};
use parapet_values::optional_id;
use sea_orm::{ColumnTrait, QueryFilter, QueryTrait};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Actor, OrgId, Page, PageRequest, Platform, Result, actor::Action, input, plans::Feature, store};

/// Who did what, and when.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct AuditEntry {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// When it was done.
    pub at: DateTime<Utc>,
    /// The user or API key. Null for the operator, and for Parapet itself.
    #[graphql(skip, owned, derived(name = "actor_id", into = "Option<ID>", with = "optional_id"))]
    pub actor_id: Option<Uuid>,
    /// The actor's name at the time.
    pub actor: String,
    /// What was done, as a stable name such as `member.removed`.
    #[schema(example = "member.removed")]
    pub action: String,
    /// The id of what was acted on.
    #[graphql(skip, owned, derived(name = "subject_id", into = "ID"))]
    pub subject_id: String,
    /// A human-readable description of what was acted on.
    pub detail: String,
}

/// Lists audit entries, newest first. With `action`, lists only the entries with that action.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    action: Option<&str>,
    search: Option<&str>,
    page: &PageRequest,
) -> Result<Page<AuditEntry>> {
    let org = actor.require_in(org, Action::ReadAuditData)?;
    platform.plans.require(actor, Feature::AuditLog)?;
    let action = action.map(|action| input::name("action", action)).transpose()?;
    let window = page.window::<Uuid>()?;
    let query = Entity::find(org)
        .filter(store::has_words(&[Column::Actor, Column::Action, Column::Detail], search)?)
        .apply_if(action, |query, action| query.filter(Column::Action.eq(action.to_lowercase())));
    let rows = window.newest_first(platform.db.read(), query, Column::Id).await?;
    window.page(rows, |Model { id, at, actor_id, actor, action, subject_id, detail, .. }| {
        Ok((id, AuditEntry { id, at, actor_id, actor, action, subject_id, detail }))
    })
}
