//! An organisation's identity provider, and the rules for those who sign in through it.

use async_graphql::{InputObject, SimpleObject};
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Json, Tenant, scoped_to_tenant, user::Role};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "sso_providers")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: Tenant,
    /// Exactly as the provider spells it.
    pub issuer: String,
    pub client_id: String,
    pub sealed_client_secret: String,
    pub default_role: Option<Role>,
    pub groups_claim: Option<String>,
    /// The role of each group.
    pub group_roles: Json<Vec<GroupRole>>,
    pub own_callback: bool,
    pub required: bool,
    pub enabled: bool,
    /// Changed settings that take effect once they have signed an admin in, encrypted.
    pub sealed_pending: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!();

/// The role of a group's members.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(input_name = "GroupRoleInput")]
pub struct GroupRole {
    /// Exactly as the provider spells it, letter case included.
    pub group: String,
    /// The role that the group gives. Someone in several groups gets the highest.
    pub role: Role,
}
