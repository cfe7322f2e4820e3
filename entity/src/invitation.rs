//! An open invitation to an organisation. Accepting or withdrawing it deletes the row.

use sea_orm::entity::prelude::*;

use crate::{Json, Tenant, scoped_to_tenant, user::Role};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "invitations")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub email: String,
    pub role: Role,
    pub token_hash: String,
    /// The admin who made it.
    pub issued_by: Uuid,
    pub created_at: DateTimeUtc,
    pub expires_at: DateTimeUtc,
    /// The applications that it is limited to. `None` is the whole organisation.
    pub applications: Option<Json<Vec<Uuid>>>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
