//! The latest check of ownership for one origin of a target.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "target_proofs")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub target_id: Uuid,
    #[sea_orm(primary_key, auto_increment = false)]
    pub origin: String,
    pub org_id: i64,
    /// Set for as long as the proof holds.
    pub method: Option<String>,
    /// For a proof by DNS, the domain that it covers.
    pub domain: Option<String>,
    /// JSON: what each method saw.
    pub observations: String,
    pub checked_at: Option<DateTimeUtc>,
    pub confirmed_at: Option<DateTimeUtc>,
    pub failing_since: Option<DateTimeUtc>,
    /// When it is checked again.
    pub due_at: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
