//! An organisation's own playbook.

use sea_orm::entity::prelude::*;

use crate::{Json, Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "playbooks")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    /// Its name in lower case, which is unique in the organisation.
    pub name_key: String,
    /// Its settings, as JSON.
    pub definition: String,
    pub sealed_credentials: Option<String>,
    /// The further origins, probed or load-only, that its credentials were given for.
    pub credential_origins: Json<Vec<String>>,
    pub other_user_count: i32,
    pub created_at: DateTimeUtc,
    pub updated_at: DateTimeUtc,
    /// Its URLs with their tokens, encrypted. The other columns have them masked.
    pub sealed_urls: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
