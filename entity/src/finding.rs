//! A weakness that lasts across scans, as it was last seen.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "findings")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: i64,
    pub fingerprint: String,
    pub signature: String,
    pub check_id: String,
    pub cwe: i32,
    pub method: String,
    pub parameter: Option<String>,
    pub remediation: String,
    pub title: String,
    /// From 0 (info) to 4 (critical), so that an index sorts by it.
    pub severity: i16,
    pub confidence: String,
    pub url: String,
    /// The proof, as JSON.
    pub evidence: String,
    pub status: String,
    pub first_seen: DateTimeUtc,
    pub last_seen: DateTimeUtc,
    pub last_scan_id: Uuid,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
