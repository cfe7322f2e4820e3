//! An application that an organisation scans.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "targets")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: i64,
    pub url: String,
    /// A JSON list, as are both kinds of origins.
    pub tags: String,
    pub importance: String,
    pub origins: String,
    pub load_only_origins: String,
    pub sealed_auth: Option<String>,
    /// The extra headers with their values, encrypted.
    pub sealed_headers: Option<String>,
    /// A JSON list.
    pub header_names: String,
    /// The client certificate with its key, encrypted.
    pub sealed_certificate: Option<String>,
    pub created_at: DateTimeUtc,
    /// When a scan of its URL last completed. It outlives that scan.
    pub last_scanned_at: Option<DateTimeUtc>,
    /// The default for its scans, and their ceiling.
    pub writes: Option<String>,
    /// A JSON list, as are the exclusions and the fingerprints.
    pub include_patterns: String,
    pub exclude_patterns: String,
    /// A JSON list of `name=value`.
    pub parameter_values: String,
    pub certificate_fingerprints: String,
    /// What its scans must achieve, as JSON.
    pub expectations: String,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
