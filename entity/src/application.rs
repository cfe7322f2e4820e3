//! An application: the targets, domains and repositories that one team answers for.

use sea_orm::entity::prelude::*;

use crate::{Json, Tenant, scoped_to_tenant, target::Importance};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "applications")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub name: String,
    /// Its name in lower case, which is unique in the organisation.
    pub name_key: String,
    /// A member's e-mail address. Removing the member clears it.
    pub owner: Option<String>,
    pub importance: Importance,
    pub repositories: Json<Vec<String>>,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
