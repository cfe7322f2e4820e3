//! When a check last reached a verdict on a scanned URL. The row is kept when that scan is deleted.

use sea_orm::entity::prelude::*;

use crate::{Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "check_evidence")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: Tenant,
    pub origin: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub target: String,
    #[sea_orm(primary_key, auto_increment = false)]
    pub check_id: String,
    pub tested_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!();
