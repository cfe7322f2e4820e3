//! A standing rule that accepts or dismisses the findings that match it.

use parapet_reports::FindingStatus;
use sea_orm::entity::prelude::*;

use crate::{SeverityRank, Tenant, scoped_to_applications, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "triage_rules")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub application_id: Option<Uuid>,
    pub check_id: Option<String>,
    pub cwe: Option<i32>,
    pub title: Option<String>,
    pub url: Option<String>,
    pub max_severity: Option<SeverityRank>,
    pub status: FindingStatus,
    pub reason: String,
    pub ends_at: DateTimeUtc,
    pub created_by: String,
    pub created_at: DateTimeUtc,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();
