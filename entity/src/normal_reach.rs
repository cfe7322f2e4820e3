//! What the last comparable scan of a target reached. It outlives that scan.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "normal_reaches")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: i64,
    /// A digest that comparable scans share.
    #[sea_orm(primary_key, auto_increment = false)]
    pub comparison: String,
    pub scan_id: Uuid,
    /// As JSON.
    pub reach: String,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
