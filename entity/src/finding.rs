//! A vulnerability that is tracked across scans, as it was last seen.

use parapet_reports::{FindingStatus, import::Source};
use parapet_scanner::{Confidence, Evidence, FindingLocation};
use sea_orm::entity::prelude::*;

use crate::{Json, LazyJson, SeverityRank, Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "findings")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub id: Uuid,
    pub org_id: Tenant,
    pub fingerprint: String,
    pub signature: String,
    pub check_id: String,
    pub cwe: i32,
    pub method: String,
    pub parameter: Option<String>,
    pub remediation: String,
    pub title: String,
    pub severity: SeverityRank,
    pub confidence: Confidence,
    pub url: String,
    pub evidence: Json<Evidence>,
    pub status: FindingStatus,
    pub first_seen: DateTimeUtc,
    pub last_seen: DateTimeUtc,
    /// Nil for a finding that was imported or entered.
    pub last_scan_id: Uuid,
    pub origin: String,
    /// The target of the scan that last saw it.
    pub target: String,
    /// What the scanner needs to locate the vulnerability and test it again.
    #[sea_orm(column_name = "spot")]
    pub location: Option<LazyJson<FindingLocation>>,
    /// Whether the scan that last saw it had credentials.
    pub signed_in: bool,
    /// The severity that the scanner reported. Set only while `severity` holds a user's override.
    pub found_severity: Option<SeverityRank>,
    pub status_reason: Option<String>,
    pub accepted_until: Option<DateTimeUtc>,
    /// A member's e-mail address. Removing the member clears it.
    pub assignee: Option<String>,
    pub reopened_at: Option<DateTimeUtc>,
    pub fixed_at: Option<DateTimeUtc>,
    pub source: Source,
    pub tags: Json<Vec<String>>,
    /// Whether a `finding.overdue` event has been raised since its status last changed.
    pub announced_overdue: bool,
    /// The CVEs that it names, separated by spaces.
    pub cves: String,
    /// Set when retention deletes a scan that made this finding known to the gate, to the time at which the finding was
    /// last opened. The gate treats the finding as known until it is reopened.
    pub known_opening: Option<DateTimeUtc>,
    /// Its URLs with their tokens, encrypted. The other columns have them masked.
    pub sealed_urls: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
