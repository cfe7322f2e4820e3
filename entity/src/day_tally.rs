//! What happened to the findings of one severity on one UTC day.

use sea_orm::entity::prelude::*;

use crate::{SeverityRank, Tenant, scoped_to_applications, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "day_tallies")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub org_id: Tenant,
    #[sea_orm(primary_key, auto_increment = false)]
    pub day: Date,
    #[sea_orm(primary_key, auto_increment = false)]
    pub severity: SeverityRank,
    /// The severity at which these findings count towards a risk score.
    #[sea_orm(primary_key, auto_increment = false)]
    pub counted: SeverityRank,
    /// The findings that were found or last reopened on this day, and are open now.
    pub open: i64,
    /// How many more were open at the end of the day than at its start.
    pub open_change: i64,
    pub found: i64,
    pub reopened: i64,
    pub fixed: i64,
    /// The total time for which the fixed findings had been open.
    pub fix_seconds: i64,
    /// Nil for the findings of no application.
    #[sea_orm(primary_key, auto_increment = false)]
    pub application_id: Uuid,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!();
scoped_to_applications!();
