//! One entry of a finding's history. It outlives the scan and the person that it names.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "finding_events")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub org_id: i64,
    pub finding_id: Uuid,
    pub at: DateTimeUtc,
    pub kind: String,
    pub actor: Option<String>,
    pub scan_id: Option<Uuid>,
    pub value: Option<String>,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
