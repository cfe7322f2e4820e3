//! A domain whose attack surface an organisation watches.

use sea_orm::entity::prelude::*;

use crate::{Tenant, scoped_to_applications, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "domains")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub name: String,
    /// The hours between scheduled runs, or 0 for no schedule.
    pub every_hours: i32,
    pub next_run_at: Option<DateTimeUtc>,
    pub created_at: DateTimeUtc,
    /// Whether a run has recorded the initial inventory. Only later differences count as changes.
    pub has_baseline: bool,
    /// The domain whose TXT record held the ownership token: this domain or a parent of it.
    pub proven_by: Option<String>,
    pub confirmed_at: Option<DateTimeUtc>,
    pub checked_at: Option<DateTimeUtc>,
    /// Why the last ownership check failed.
    pub problem: Option<String>,
    pub application_id: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();
