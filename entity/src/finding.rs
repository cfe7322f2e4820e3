//! A vulnerability that is tracked across scans, as it was last seen.

use async_graphql::SimpleObject;
use parapet_reports::{FindingStatus, import::Source};
use parapet_scanner::{Confidence, Evidence, FindingLocation};
use sea_orm::entity::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Json, LazyJson, SeverityRank, Tenant, scoped_to_applications, scoped_to_tenant};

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
    pub application_id: Option<Uuid>,
    /// The tools whose files report it. This repeats `finding_sources`, for lists.
    pub tools: Json<Vec<Tool>>,
    pub repository: Option<String>,
    /// Equal for the same vulnerability in different tools' results.
    pub match_key: Option<String>,
    /// Whether someone has edited it, after which imports leave its details alone.
    pub is_edited: bool,
    /// The standing rule that gave it its status.
    pub triage_rule_id: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();

/// A tool or a person that reported a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
#[schema(as = FindingReporter)]
#[graphql(name = "FindingReporter")]
pub struct Tool {
    /// How the report arrived: a scan, a person, or the format of an imported file.
    pub source: Source,
    /// The tool's name, in lower case. It is the same as `source` unless the file names a tool.
    pub tool: String,
}
