//! The result of one scan. Its JSON is the `complete` event's data, plus the target, the findings, the ledger's gaps and the journal.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
};

use chrono::{DateTime, Utc};
use parapet_scanner::{
    AccessMatrix, Assessment, AttackChain, CHECKS, Check, CoverageEntry, CoverageStatus, CoverageSummary,
    Depth, Ending, Family, Finding, JournalEntry, JournalSummary, ScanReach, Severity, SeverityCounts,
    Writes, text::count, word_enum,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

word_enum! {
    /// What the organisation has decided about a finding.
    pub enum FindingStatus {
        /// Still to be dealt with.
        Open = "open",
        /// A known risk that the organisation carries.
        Accepted = "accepted",
        /// Not a weakness after all.
        FalsePositive = "false_positive",
        /// A scan reached it and found it gone, or someone said so of a finding from elsewhere.
        Fixed = "fixed",
    }
}

word_enum! {
    /// How what a scan reached compares with what the last comparable one did.
    pub enum ReachStatus {
        /// About as much, or it is the first.
        Normal = "normal",
        /// Far less, or it may not have got into the application. That alone makes it incomplete, and can be accepted.
        Short = "short",
        /// It was short, and someone has accepted that as the new normal.
        Accepted = "accepted",
    }
}

/// What a scan has found and covered so far.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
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
    /// Whether the end of its time budget is all that kept it from completing.
    #[serde(default)]
    pub out_of_time: bool,
    /// Null until it has ended, and where it lacked more than its reach or time.
    #[serde(default)]
    #[schema(required)]
    pub reach_status: Option<ReachStatus>,
    /// What it has written to the target, and what of that remains. Null where no journal was kept.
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
    /// How far the scan was asked to go.
    pub depth: Depth,
    /// What the scan could write. Null where that was not recorded.
    pub writes: Option<Writes>,
    /// The scan that this is the report of.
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
    /// Whose scan it is. Null for one that ran without a server, as is `report_url`.
    pub organisation: Option<String>,
    /// The scan's page in the dashboard.
    pub report_url: Option<String>,
    /// Most severe first.
    pub findings: Vec<Reported>,
    /// The methods and URL shapes on which something was tested.
    pub endpoints: BTreeSet<String>,
    /// For each check, how many lines of the ledger reached a verdict.
    pub tested: BTreeMap<String, u32>,
    /// The lines of the ledger that were skipped, failed or left pending.
    pub not_tested: Vec<CoverageEntry>,
    /// Each write, in the order in which they were sent.
    #[serde(default)]
    #[schema(required)]
    pub journal: Vec<JournalEntry>,
    /// Who could do what, where the scan compared identities.
    pub access: Option<AccessMatrix>,
    /// The worst 50 of the target's findings of medium or above that are still open, and that this scan did not see.
    #[serde(default)]
    #[schema(required)]
    pub open_unseen: Vec<UnseenFinding>,
    /// What a scan with this report as its `--baseline` is held to. Only `parapet scan` writes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(ignore, value_type = Object)]
    pub reach: Option<ScanReach>,
}

/// An open finding of the target that a scan neither saw nor showed to be fixed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UnseenFinding {
    /// The finding's id.
    pub id: String,
    /// What is wrong, in a line.
    pub title: String,
    /// An overridden one, or else the scanner's.
    pub severity: Severity,
    /// Where it was last seen.
    pub url: String,
    /// Why the scan says nothing about it.
    pub reason: String,
}

/// A finding as the scan saw it, with what has been decided about it since.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ReportedFinding)]
pub struct Reported {
    /// With no organisation to number it, a finding goes by its fingerprint.
    pub id: String,
    #[serde(flatten)]
    pub weakness: Finding,
    /// Only in an organisation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<FindingStatus>,
    /// Why it was accepted or dismissed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_reason: Option<String>,
    /// The severity that someone gave it, which counts in place of the scanner's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity_override: Option<Severity>,
    /// Whether the `--baseline` of `parapet scan` has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_baseline: bool,
}

impl From<Finding> for Reported {
    fn from(weakness: Finding) -> Self {
        Self {
            id: weakness.fingerprint.clone(),
            weakness,
            status: None,
            status_reason: None,
            severity_override: None,
            in_baseline: false,
        }
    }
}

impl Reported {
    pub fn severity(&self) -> Severity {
        self.severity_override.unwrap_or(self.weakness.severity)
    }

    pub fn is_dismissed(&self) -> bool {
        matches!(self.status, Some(FindingStatus::Accepted | FindingStatus::FalsePositive))
    }

    /// The method and the address.
    pub(crate) fn place(&self) -> String {
        format!("{} {}", self.weakness.method, self.weakness.url).trim().to_owned()
    }

    pub(crate) fn cwe(&self) -> Option<String> {
        (self.weakness.cwe > 0).then(|| format!("CWE-{}", self.weakness.cwe))
    }
}

/// The lines of the ledger that have one reason.
pub struct Gap<'a> {
    pub reason: &'a str,
    pub count: usize,
    pub endpoints: BTreeSet<&'a str>,
}

impl Report {
    /// Takes a scan's findings and its whole ledger.
    pub fn fill(&mut self, mut findings: Vec<Reported>, ledger: impl IntoIterator<Item = CoverageEntry>) {
        findings.sort_by_cached_key(|it| {
            (Reverse(it.severity()), it.weakness.check.clone(), it.weakness.url.clone())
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

    pub fn mark_baseline(&mut self, signatures: Option<&HashSet<String>>) {
        for finding in &mut self.findings {
            finding.in_baseline = signatures.is_some_and(|known| known.contains(&finding.weakness.signature));
        }
    }

    /// Whether a check's verdict is evidence for a control. Over plain HTTP, those of the transport had nothing to examine.
    pub(crate) fn has_evidence_of(&self, check: &Check) -> bool {
        let is_plain =
            || self.findings.iter().any(|finding| finding.weakness.check == crate::compliance::PLAIN_HTTP);
        self.tested.contains_key(check.id) && !(check.family == Family::Transport && is_plain())
    }

    /// The findings that nobody has accepted or called a false positive.
    pub fn standing(&self) -> impl Iterator<Item = &Reported> {
        self.findings.iter().filter(|finding| !finding.is_dismissed())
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

    /// A sentence on why it did not complete, unless it did.
    pub(crate) fn shortfall(&self) -> Option<String> {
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
