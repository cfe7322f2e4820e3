//! Organisations: how they come to be, their members, plans, quota, API keys and records.

pub mod audit_log;
pub mod keys;
pub mod members;
pub mod provision;
pub(crate) mod quota;

mod export;
mod resets;

use chrono::{DateTime, Utc};
use parapet_entity::organisation;
use sea_orm::EntityTrait;
use serde::Serialize;
use utoipa::ToSchema;

pub use self::{
    export::export,
    quota::{Usage, usage},
    resets::issue_reset,
};
use crate::{Actor, Error, OrgId, Platform, Result, actor::Action, plans::Plan, store};

/// A tenant. Users, keys, scans and findings each belong to one.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Organisation {
    /// Its number, which REST routes take as `org_id`.
    pub id: OrgId,
    /// Its name for people to read.
    pub name: String,
    /// The plan that sets its daily scan quota and its features.
    pub plan: Plan,
    /// When it was created.
    pub created_at: DateTime<Utc>,
}

pub async fn get(platform: &Platform, actor: &Actor, org: OrgId) -> Result<Organisation> {
    actor.require_in(org, Action::ReadOrganisation)?;
    let row = organisation::Entity::find_by_id(org.0).one(platform.db.read()).await?;
    let row = row.ok_or(Error::NotFound("organisation"))?;
    Ok(Organisation { id: org, name: row.name, plan: store::parse(&row.plan)?, created_at: row.created_at })
}
