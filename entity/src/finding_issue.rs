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
    /// The trigger action that keeps the issue and the finding in step.
    pub action_id: Option<Uuid>,
    /// Its state when Parapet last read or set it.
    pub is_closed: bool,
    /// Whether the tracker has listed it as changed since then.
    pub needs_check: bool,
    /// The retest that closing it started, until the result has been reported.
    pub retest_id: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by (Uuid, String));
