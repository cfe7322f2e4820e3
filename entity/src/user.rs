//! A member of one organisation.

use async_graphql::Enum;
use parapet_values::{word_column, word_enum};
use sea_orm::entity::prelude::*;

use crate::{Json, Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "users")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub email: String,
    pub password_hash: Option<String>,
    /// Decides between the accounts of one address that have the same password. `None` counts as oldest.
    pub password_set_at: Option<DateTimeUtc>,
    pub role: Role,
    pub created_at: DateTimeUtc,
    /// The applications that it is limited to. `None` is the whole organisation.
    pub applications: Option<Json<Vec<Uuid>>>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {
    #[sea_orm(
        belongs_to = "super::organisation::Entity",
        from = "Column::OrgId",
        to = "super::organisation::Column::Id"
    )]
    Organisation,
}

impl Related<super::organisation::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Organisation.def()
    }
}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);

word_enum! {
    /// What a member may do. Each role includes the ones before it.
    #[derive(Enum)]
    pub enum Role {
        /// Has read-only access.
        Viewer = "viewer",
        /// Can also run scans and triage findings.
        Analyst = "analyst",
        /// Can also manage the organisation.
        Admin = "admin",
    }
}
impl Role {
    /// The applications that a member with this role and this stored limit may see. `None` is all of them.
    ///
    /// An admin could lift their own limit, so it does not apply to them.
    pub fn limit(self, stored: Option<Json<Vec<Uuid>>>) -> Option<Vec<Uuid>> {
        stored.filter(|_| self != Self::Admin).map(|ids| ids.0)
    }
}

word_column!(Role);
