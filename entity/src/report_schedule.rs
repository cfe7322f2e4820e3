//! A portfolio report that is mailed at set times.

use async_graphql::Enum;
use parapet_values::{word_column, word_enum};
use sea_orm::entity::prelude::*;

use crate::{Json, Tenant, scoped_to_applications, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "report_schedules")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub application_id: Option<Uuid>,
    pub recipients: Json<Vec<String>>,
    pub period: ReportPeriod,
    pub cron: String,
    pub time_zone: String,
    pub next_run_at: Option<DateTimeUtc>,
    /// Until this time a server is sending the due report, or waiting to try again.
    pub claimed_until: Option<DateTimeUtc>,
    pub last_sent_at: Option<DateTimeUtc>,
    /// What went wrong in the last attempt.
    pub problem: Option<String>,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();

word_enum! {
    /// The period that a mailed report covers.
    #[derive(Enum)]
    pub enum ReportPeriod {
        /// The last whole week, from Monday to Sunday.
        Week = "week",
        /// The last whole calendar month.
        Month = "month",
        /// The last whole calendar quarter.
        Quarter = "quarter",
    }
}

word_column!(ReportPeriod);
