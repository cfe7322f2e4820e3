//! The result of one scan. Its JSON is the `complete` event's data, plus the target, the findings, what was not tested,
//! and the journal.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use async_graphql::{Enum, ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_scanner::{
    AccessMatrix, Assessment, AttackChain, CHECKS, Check, CoverageEntry, CoverageStatus, CoverageSummary,
    Depth, Ending, Family, Finding, JournalEntry, JournalSummary, ScanReach, Severity, SeverityCounts,
    Writes, text::count,
};
use parapet_values::{word_column, word_enum};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

word_enum! {
    /// What the organisation has decided about a finding.
    #[derive(Enum)]
    pub enum FindingStatus {
        /// Still to be dealt with.
        Open = "open",
        /// A known risk that the organisation has accepted.
        Accepted = "accepted",
        /// Not a real vulnerability.
        FalsePositive = "false_positive",
        /// A scan retested it and no longer found it, its tool no longer reports it, or a user marked it as fixed.
        Fixed = "fixed",
    }
}
word_column!(FindingStatus);

word_enum! {
    /// How a scan's reach compares with that of the last comparable scan.
    #[derive(Enum)]
    pub enum ReachStatus {
        /// The scan reached about as much, or there is no earlier scan.
        Normal = "normal",
        /// The scan reached far less, or may not have got into the application. This alone makes the scan incomplete,
        /// and a user can accept it.
        Short = "short",
        /// The reach was short, and a user has accepted it as the new normal.
        Accepted = "accepted",
    }
}

/// What a scan has found and covered so far.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
pub struct Summary {
    /// How many findings the scan has, of every severity.
    pub total_findings: u32,
    /// The scan's findings, by the severity that it saw.
    pub severity_counts: SeverityCounts,
    /// From 0 to 100. It never falls when a finding is added.
    #[schema(maximum = 100)]
    pub risk_score: u8,
    /// The phases that ran to their end, such as `crawl`.
    pub phases_completed: Vec<String>,
    /// Ways in which its findings combine, worst first.
    pub attack_chains: Vec<AttackChain>,
    /// The totals of its coverage ledger, once it has ended.
    pub coverage: CoverageSummary,
    /// Whether running out of time is the only reason that the scan did not complete.
    #[serde(default)]
    pub out_of_time: bool,
    /// Null until the scan has ended, and if it did not complete for a reason other than reach or time.
    #[serde(default)]
    #[schema(required)]
    pub reach_status: Option<ReachStatus>,
    /// What the scan has written to the target, and how much of that remains. Null if no journal was kept.
    pub journal_summary: Option<JournalSummary>,
}

impl Summary {
    pub fn set_assessment(&mut self, assessment: Assessment) {
        self.total_findings = assessment.total_findings;
        self.severity_counts = assessment.severity_counts;
        self.risk_score = assessment.risk_score;
        self.attack_chains = assessment.attack_chains;
    }
}

/// A scan that has ended, with all that it found and all that it did not test.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Report {
    /// The URL that was scanned.
    pub target: String,
    /// The requested depth.
    pub depth: Depth,
    /// What the scan could write. Null where that was not recorded.
    pub writes: Option<Writes>,
    /// The scan's id.
    pub scan_id: Uuid,
    /// How the scan ended.
    pub status: Ending,
    /// Why it did not complete.
    pub reason: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
    /// When the scan began.
    pub started_at: DateTime<Utc>,
    /// When the scan ended.
    pub finished_at: DateTime<Utc>,
    /// Whether it was given credentials for the target.
    pub authenticated: bool,
    /// The organisation that ran the scan. This and `report_url` are null for a scan that ran without a server.
    pub organisation: Option<String>,
    /// The scan's page in the dashboard.
    pub report_url: Option<String>,
    /// Most severe first.
    pub findings: Vec<FindingInReport>,
    /// The methods and URL shapes on which something was tested.
    pub endpoints: BTreeSet<String>,
    /// For each check, how many coverage entries reached a verdict.
    pub tested: BTreeMap<String, u32>,
    /// The coverage entries that were skipped, failed or left pending.
    pub not_tested: Vec<CoverageEntry>,
    /// Each write, in the order in which they were sent.
    #[serde(default)]
    #[schema(required)]
    pub journal: Vec<JournalEntry>,
    /// The access matrix, if the scan compared identities.
    pub access: Option<AccessMatrix>,
    /// The worst 50 of the target's findings of medium or above that are still open, and that this scan did not see.
    #[serde(default)]
    #[schema(required)]
    pub open_unseen: Vec<UnseenFinding>,
    /// The reach that a scan with this report as its `--baseline` is compared with. Only `parapet scan` writes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(ignore, value_type = Object)]
    pub reach: Option<ScanReach>,
}

/// An open finding of the target that a scan neither saw nor showed to be fixed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, SimpleObject)]
pub struct UnseenFinding {
    /// The finding's id.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: String,
    /// What is wrong, in a line.
    pub title: String,
    /// The overridden severity, or else the scanner's.
    pub severity: Severity,
    /// Where it was last seen.
    pub url: String,
    /// Why the scan could neither confirm the finding nor show it to be fixed.
    pub reason: String,
}

/// A finding as the scan saw it, with what has been decided about it since.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, SimpleObject)]
#[schema(as = ReportedFinding)]
#[graphql(name = "ReportedFinding")]
pub struct FindingInReport {
    /// The finding's id, or its fingerprint if the scan ran without a server.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: String,
    #[serde(flatten)]
    #[graphql(flatten)]
    pub details: Finding,
    /// The triage status. Absent if the scan ran without a server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<FindingStatus>,
    /// Why it was accepted or dismissed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_reason: Option<String>,
    /// The severity that someone gave it, which counts in place of the scanner's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity_override: Option<Severity>,
    /// Whether the finding is also in the `--baseline` report of `parapet scan`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[graphql(skip)]
    pub in_baseline: bool,
}

impl From<Finding> for FindingInReport {
    fn from(details: Finding) -> Self {
        Self {
            id: details.fingerprint.clone(),
            details,
            status: None,
            status_reason: None,
            severity_override: None,
            in_baseline: false,
        }
    }
}

impl FindingInReport {
    pub fn severity(&self) -> Severity {
        self.severity_override.unwrap_or(self.details.severity)
    }

    pub fn is_dismissed(&self) -> bool {
        matches!(self.status, Some(FindingStatus::Accepted | FindingStatus::FalsePositive))
    }

    /// Whether it is still to be dealt with. Without a server there is no triage, so every finding is.
    pub fn is_open(&self) -> bool {
        self.status.is_none_or(|status| status == FindingStatus::Open)
    }

    /// The method and the URL.
    pub(crate) fn method_and_url(&self) -> String {
        format!("{} {}", self.details.method, self.details.url).trim().to_owned()
    }

    pub(crate) fn cwe(&self) -> Option<String> {
        (self.details.cwe > 0).then(|| format!("CWE-{}", self.details.cwe))
    }
}

/// The untested coverage entries that share a reason.
pub struct Gap<'a> {
    pub reason: &'a str,
    pub count: usize,
    pub endpoints: BTreeSet<&'a str>,
}

impl Report {
    /// Fills the report from a scan's findings and all of its coverage entries.
    pub fn fill(
        &mut self,
        mut findings: Vec<FindingInReport>,
        ledger: impl IntoIterator<Item = CoverageEntry>,
    ) {
        findings.sort_by_cached_key(|it| {
            (Reverse(it.severity()), it.details.check.clone(), it.details.url.clone())
        });
        self.findings = findings;
        for line in ledger {
            if line.status == CoverageStatus::Tested {
                *self.tested.entry(line.check).or_default() += 1;
                self.endpoints.insert(line.endpoint);
            } else {
                self.not_tested.push(line);
            }
        }
    }

    /// Whether a check's verdict is evidence for a control. Transport checks are no evidence over plain HTTP, where
    /// they had nothing to examine.
    pub(crate) fn has_evidence_of(&self, check: &Check) -> bool {
        let is_plain =
            || self.findings.iter().any(|finding| finding.details.check == crate::compliance::PLAIN_HTTP);
        self.tested.contains_key(check.id) && !(check.family == Family::Transport && is_plain())
    }

    /// The findings that are still open.
    pub fn unresolved_findings(&self) -> impl Iterator<Item = &FindingInReport> {
        self.findings.iter().filter(|finding| finding.is_open())
    }

    /// What was not tested, the commonest reason first.
    pub fn gaps(&self) -> Vec<Gap<'_>> {
        let mut gaps = BTreeMap::new();
        for line in &self.not_tested {
            let reason = line.reason.as_deref().unwrap_or(line.status.as_str());
            let gap =
                gaps.entry(reason).or_insert_with(|| Gap { reason, count: 0, endpoints: BTreeSet::new() });
            gap.count += 1;
            gap.endpoints.insert(&line.endpoint);
        }
        let mut gaps: Vec<_> = gaps.into_values().collect();
        gaps.sort_by_key(|gap| Reverse(gap.count));
        gaps
    }

    /// A sentence on the open findings that its score leaves out, if there are any.
    pub fn unseen_warning(&self) -> Option<String> {
        let worst = self.open_unseen.first()?;
        Some(format!(
            "Still open on this target, and not part of this scan or its score: {}. The worst: {} ({}).",
            count(self.open_unseen.len(), "finding"),
            worst.title,
            worst.severity
        ))
    }

    /// A sentence on why the scan did not complete. `None` if it completed.
    pub(crate) fn incomplete_reason(&self) -> Option<String> {
        let reason = self.reason.as_deref().unwrap_or(self.status.as_str());
        (self.status != Ending::Completed).then(|| format!("The scan did not complete. {reason}"))
    }
}

/// A report from another version of Parapet may name a check that this one lacks.
pub(crate) fn check(id: &str) -> Option<&'static Check> {
    CHECKS.iter().find(|check| check.id == id)
}

/// `high` as `High`, and `false_positive` as `False positive`.
pub(crate) fn label(word: impl std::fmt::Display) -> String {
    let mut label = word.to_string().replace('_', " ");
    label.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    label
}
