//! A finding's one issue in a tracker, or the attempt to open it.

use sea_orm::entity::prelude::*;

use crate::{Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "finding_issues")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub finding_id: Uuid,
    /// The repository or project.
    #[sea_orm(primary_key, auto_increment = false)]
    pub tracker: String,
    pub org_id: Tenant,
    /// The delivery that last tried to open the issue.
    pub delivery_id: Uuid,
    /// When the tracker was last asked to open the issue.
    #[sea_orm(column_name = "first_tried_at")]
    pub sent_at: DateTimeUtc,
    pub last_tried_at: DateTimeUtc,
    /// `None` until the issue is known to exist.
    pub url: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by (Uuid, String));
