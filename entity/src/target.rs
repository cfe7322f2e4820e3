//! A URL that an organisation scans.

use async_graphql::Enum;
use parapet_scanner::{Expectations, Writes};
use parapet_values::{word_column, word_enum};
use sea_orm::entity::prelude::*;

use crate::{Json, Tenant, scoped_to_applications, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "targets")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub url: String,
    pub tags: Json<Vec<String>>,
    pub importance: Importance,
    pub origins: Json<Vec<String>>,
    pub load_only_origins: Json<Vec<String>>,
    pub sealed_auth: Option<String>,
    /// The extra headers with their values, encrypted.
    pub sealed_headers: Option<String>,
    pub header_names: Json<Vec<String>>,
    /// The client certificate with its key, encrypted.
    pub sealed_certificate: Option<String>,
    pub created_at: DateTimeUtc,
    /// When a scan of its URL last completed. The value is kept when that scan is deleted.
    pub last_scanned_at: Option<DateTimeUtc>,
    /// What its scans may write by default, which is also the most that they may request.
    pub writes: Option<Writes>,
    pub include_patterns: Json<Vec<String>>,
    pub exclude_patterns: Json<Vec<String>>,
    /// Each is `name=value`.
    pub parameter_values: Json<Vec<String>>,
    pub certificate_fingerprints: Json<Vec<String>>,
    /// What its scans must achieve.
    pub expectations: Json<Expectations>,
    /// Its URLs with their tokens, encrypted. The other columns have them masked.
    pub sealed_urls: Option<String>,
    pub application_id: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();

word_enum! {
    /// How much a target matters to the business.
    #[derive(Default, Enum)]
    pub enum Importance {
        /// Its findings rank lower among the priorities.
        Low = "low",
        /// The default, which does not change the rank of its findings.
        #[default]
        Medium = "medium",
        /// Its findings rank higher among the priorities.
        High = "high",
        /// Its findings get the largest increase in priority.
        Critical = "critical",
    }
}
word_column!(Importance);
