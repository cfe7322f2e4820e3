//! How many findings of one severity are open on one origin.

use sea_orm::entity::prelude::*;

use crate::{SeverityRank, Tenant, scoped_to_applications, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "origin_tallies")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: Tenant,
    #[sea_orm(primary_key, auto_increment = false)]
    pub origin: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub severity: SeverityRank,
    /// The severity at which they count towards a risk score.
    #[sea_orm(primary_key, auto_increment = false)]
    pub counted: SeverityRank,
    pub open: i64,
    /// Nil for the findings of no application.
    #[sea_orm(primary_key, auto_increment = false)]
    pub application_id: Uuid,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!();
scoped_to_applications!();
