//! The lease on one action's deliveries, which only one worker holds at a time.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "delivery_lanes")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub action_id: Uuid,
    pub trigger_id: Uuid,
    /// Incremented by every claim, so that the writes of a worker that lost the lease match no row.
    pub epoch: i32,
    /// When its lease expires.
    pub taken_until: DateTimeUtc,
    /// Nothing is sent to the receiver before this time.
    pub rests_until: DateTimeUtc,
    /// When to ask the action's tracker for changes. `None` for other actions.
    pub next_sync_at: Option<DateTimeUtc>,
    /// The time up to which the tracker's changes are known.
    pub synced_at: Option<DateTimeUtc>,
    /// Why the last synchronisation failed.
    pub sync_problem: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
