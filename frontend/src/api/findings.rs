//! Findings, as rows of a list and in full.

use cynic::Id;

use super::{
    DateTime, PageInfo,
    account::{Assignee, Permissions},
    applications::ApplicationRef,
    schema,
    triage::HistoryEntryConnection,
};

#[derive(cynic::QueryVariables)]
pub struct FindingListVariables {
    pub after: Option<String>,
    pub scan_id: Option<Id>,
    pub severity: Option<Severity>,
    pub filter: Option<FindingFilterInput>,
}

#[derive(cynic::InputObject)]
pub struct FindingFilterInput {
    pub status: Option<FindingStatus>,
    pub search: Option<String>,
    pub check: Option<String>,
    pub origin: Option<String>,
    pub host: Option<String>,
    pub assignee: Option<String>,
    pub overdue: Option<bool>,
    pub source: Option<FindingSource>,
    pub tag: Option<String>,
    pub application: Option<String>,
    pub target_tag: Option<String>,
    pub control: Option<String>,
    pub signature: Option<String>,
    pub found_since: Option<String>,
    pub found_until: Option<String>,
    pub fixed_since: Option<String>,
    pub fixed_until: Option<String>,
}

#[derive(cynic::QueryFragment, PartialEq)]
#[cynic(graphql_type = "Query", variables = "FindingListVariables")]
pub struct FindingListQuery {
    pub me: Assignee,
    #[arguments(first: 50, after: $after, scanId: $scan_id, severity: $severity, filter: $filter)]
    pub findings: FindingConnection,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
pub struct FindingConnection {
    pub page_info: PageInfo,
    pub nodes: Vec<FindingRow>,
}

#[derive(cynic::QueryFragment, Clone, PartialEq)]
#[cynic(graphql_type = "Finding")]
pub struct FindingRow {
    pub id: Id,
    pub source: FindingSource,
    pub title: String,
    pub severity: Severity,
    pub confidence: Confidence,
    pub status: FindingStatus,
    pub method: String,
    pub url: String,
    pub parameter: Option<String>,
    pub assignee: Option<String>,
    pub due_at: Option<DateTime>,
    pub reopened_at: Option<DateTime>,
    pub severity_override: Option<Severity>,
    pub status_reason: Option<String>,
    pub accepted_until: Option<DateTime>,
    pub version: String,
}

impl FindingRow {
    /// A scan's row has the severity that the scan found, even if someone has changed it since.
    pub fn current_severity(&self) -> Severity {
        self.severity_override.unwrap_or(self.severity)
    }

    /// The status, with its reason and end.
    pub fn decision(&self) -> (FindingStatus, Option<String>, Option<DateTime>) {
        (self.status, self.status_reason.clone(), self.accepted_until)
    }
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "FindingListVariables")]
pub struct FindingTotalQuery {
    #[arguments(first: 1, after: $after, scanId: $scan_id, severity: $severity, filter: $filter)]
    pub findings: FindingTotal,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "FindingConnection")]
pub struct FindingTotal {
    pub total_count: i32,
}

#[derive(cynic::QueryVariables)]
pub struct FindingVariables {
    pub id: Id,
    pub scan_id: Option<Id>,
}

#[derive(cynic::QueryFragment)]
#[cynic(graphql_type = "Query", variables = "FindingVariables")]
pub struct FindingQuery {
    #[arguments(id: $id, scanId: $scan_id)]
    pub finding: Finding,
    #[arguments(id: $id, first: 200)]
    pub finding_history: HistoryEntryConnection,
    #[arguments(id: $id)]
    pub finding_tickets: Vec<Ticket>,
    pub me: Permissions,
}

#[derive(cynic::QueryFragment)]
pub struct Finding {
    pub id: Id,
    pub scan_id: Option<Id>,
    pub source: FindingSource,
    pub sources: Vec<FindingReporter>,
    pub application: Option<ApplicationRef>,
    pub repository: Option<String>,
    pub tags: Vec<String>,
    pub check: String,
    pub title: String,
    pub severity: Severity,
    pub confidence: Confidence,
    pub status: FindingStatus,
    pub cwe: i32,
    pub method: String,
    pub url: String,
    pub parameter: Option<String>,
    pub evidence: Evidence,
    pub remediation: String,
    pub first_seen: DateTime,
    pub last_seen: DateTime,
    pub status_reason: Option<String>,
    pub accepted_until: Option<DateTime>,
    pub severity_override: Option<Severity>,
    pub assignee: Option<String>,
    pub due_at: Option<DateTime>,
    pub reopened_at: Option<DateTime>,
    pub version: String,
}

#[derive(cynic::QueryFragment)]
pub struct FindingReporter {
    pub source: FindingSource,
    pub tool: String,
}

#[derive(cynic::QueryFragment)]
pub struct Ticket {
    pub url: String,
    pub is_closed: bool,
    pub problem: Option<String>,
}

#[derive(cynic::QueryFragment)]
pub struct Evidence {
    pub summary: String,
    pub exchanges: Vec<Exchange>,
    pub curl: String,
}

#[derive(cynic::QueryFragment)]
pub struct Exchange {
    pub role: ExchangeRole,
    pub request: String,
    pub response: String,
    pub highlight: Option<String>,
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum ExchangeRole {
    Observation,
    Baseline,
    Probe,
    Control,
    Repeat,
}

/// Ordered as lists show them: the most severe first.
#[derive(cynic::Enum, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
    Info,
}

impl Severity {
    pub const ALL: [Self; 5] = [Self::Critical, Self::High, Self::Medium, Self::Low, Self::Info];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|severity| severity.name().eq_ignore_ascii_case(name))
    }

    /// The name used in URLs and style sheets.
    pub fn name(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
            Self::Info => "info",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Critical => "Critical",
            Self::High => "High",
            Self::Medium => "Medium",
            Self::Low => "Low",
            Self::Info => "Info",
        }
    }
}

#[derive(cynic::QueryFragment, Clone, Copy, PartialEq)]
pub struct SeverityCounts {
    pub critical: i32,
    pub high: i32,
    pub medium: i32,
    pub low: i32,
    pub info: i32,
}

impl SeverityCounts {
    pub fn total(self) -> i32 {
        Severity::ALL.into_iter().map(|severity| self.of(severity)).sum()
    }

    pub fn of(self, severity: Severity) -> i32 {
        match severity {
            Severity::Critical => self.critical,
            Severity::High => self.high,
            Severity::Medium => self.medium,
            Severity::Low => self.low,
            Severity::Info => self.info,
        }
    }
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum Confidence {
    Tentative,
    Firm,
    Confirmed,
}

impl Confidence {
    pub fn label(self) -> &'static str {
        match self {
            Self::Tentative => "Tentative",
            Self::Firm => "Firm",
            Self::Confirmed => "Confirmed",
        }
    }
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum FindingStatus {
    Open,
    Accepted,
    FalsePositive,
    Fixed,
}

impl FindingStatus {
    pub const ALL: [Self; 4] = [Self::Open, Self::Accepted, Self::FalsePositive, Self::Fixed];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| status.name().eq_ignore_ascii_case(name))
    }

    /// The name used in URLs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Accepted => "accepted",
            Self::FalsePositive => "false_positive",
            Self::Fixed => "fixed",
        }
    }

    /// Like [`Self::label`], but returns "Reopened" for an open finding that was reopened.
    pub fn describe(self, reopened_at: Option<DateTime>) -> &'static str {
        if self == Self::Open && reopened_at.is_some() { "Reopened" } else { self.label() }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Open => "Open",
            Self::Accepted => "Accepted",
            Self::FalsePositive => "False positive",
            Self::Fixed => "Fixed",
        }
    }
}

#[derive(cynic::Enum, Clone, Copy, PartialEq)]
pub enum FindingSource {
    Scan,
    Preview,
    Manual,
    Sarif,
    Zap,
    Nuclei,
    Defectdojo,
    Burp,
    Gitlab,
    Parapet,
    Asm,
}

impl FindingSource {
    /// Whether its findings were imported or entered.
    pub fn is_editable(self) -> bool {
        !matches!(self, Self::Scan | Self::Preview | Self::Asm)
    }

    pub const ALL: [Self; 11] = [
        Self::Scan,
        Self::Asm,
        Self::Preview,
        Self::Manual,
        Self::Sarif,
        Self::Zap,
        Self::Nuclei,
        Self::Burp,
        Self::Gitlab,
        Self::Defectdojo,
        Self::Parapet,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Scan => "Scan",
            Self::Preview => "Preview",
            Self::Manual => "Manual",
            Self::Sarif => "SARIF",
            Self::Zap => "ZAP",
            Self::Nuclei => "Nuclei",
            Self::Defectdojo => "DefectDojo",
            Self::Burp => "Burp",
            Self::Gitlab => "GitLab",
            Self::Parapet => "Parapet report",
            Self::Asm => "Attack surface",
        }
    }
}
