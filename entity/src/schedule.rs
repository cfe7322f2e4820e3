//! A playbook that runs at set times.

use sea_orm::entity::prelude::*;

use crate::{Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "schedules")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    /// Either this or `built_in` names the playbook.
    pub playbook_id: Option<Uuid>,
    pub built_in: Option<String>,
    pub target: Option<String>,
    pub cron: String,
    pub time_zone: String,
    /// `None` while the schedule is paused.
    pub next_run_at: Option<DateTimeUtc>,
    /// While one server prepares the due run, other servers skip the schedule until this time.
    pub claimed_until: Option<DateTimeUtc>,
    pub last_firing_id: Option<Uuid>,
    pub created_at: DateTimeUtc,
    /// Its URLs with their tokens, encrypted. The other columns have them masked.
    pub sealed_urls: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
