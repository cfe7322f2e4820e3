//! A trigger: an event, a condition and actions.

use sea_orm::entity::prelude::*;

use crate::{
    Json, Tenant, scoped_to_applications, scoped_to_tenant, trigger_action::ActionFields,
    trigger_event::EventKind,
};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "triggers")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub name: String,
    pub event: EventKind,
    pub condition: Option<String>,
    /// Without secrets.
    pub actions: Json<Vec<ActionFields>>,
    /// The secret of each action that has one, encrypted.
    pub sealed_secrets: String,
    pub enabled: bool,
    pub created_at: DateTimeUtc,
    pub updated_at: DateTimeUtc,
    /// Its URLs with their tokens, encrypted. The other columns have them masked.
    pub sealed_urls: Option<String>,
    /// The application whose events it responds to. `None` is the whole organisation.
    pub application_id: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();
