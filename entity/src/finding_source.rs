//! One tool's report of a finding, by which its next file is matched with that finding.

use parapet_reports::import::Source;
use sea_orm::entity::prelude::*;

use crate::{Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "finding_sources")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub finding_id: Uuid,
    #[sea_orm(primary_key, auto_increment = false)]
    pub source: Source,
    #[sea_orm(primary_key, auto_increment = false)]
    pub tool: String,
    pub org_id: Tenant,
    /// Shared by the results that differ only in their code and line.
    pub identity_key: String,
    /// A digest of the quoted code. `None` while `identity_key` is a fingerprint of format version 1.
    pub snippet: Option<String>,
    pub line: Option<i64>,
    /// The repository that the tool's last file was about.
    pub repository: Option<String>,
    /// Cleared when an import with `close_missing` lacks it.
    pub is_reported: bool,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {
    #[sea_orm(
        belongs_to = "super::finding::Entity",
        from = "Column::FindingId",
        to = "super::finding::Column::Id"
    )]
    Finding,
}

impl Related<super::finding::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Finding.def()
    }
}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!();
