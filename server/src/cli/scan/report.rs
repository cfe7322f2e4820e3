//! The result of a local scan. Its JSON is the `complete` event's data, plus the target and the findings.

use std::cmp::Reverse;

use parapet_platform::scans::{Completion, Summary};
use parapet_scanner::{AccessMatrix, CoverageEntry, CoverageStatus, Depth, Finding, Outcome, assess};
use serde::Serialize;
use uuid::Uuid;

#[derive(Serialize)]
pub struct Report {
    pub target: String,
    pub depth: Depth,
    #[serde(flatten)]
    pub completion: Completion,
    /// Most severe first.
    pub findings: Vec<Reported>,
    /// The lines of the ledger that were skipped or failed.
    pub not_tested: Vec<CoverageEntry>,
    /// Who could do what, where the scan compared identities.
    pub access: Option<AccessMatrix>,
}

#[derive(Serialize)]
pub struct Reported {
    /// With no organisation to number it, a finding goes by its fingerprint.
    pub id: String,
    #[serde(flatten)]
    pub weakness: Finding,
}

impl Report {
    pub fn new(
        scan_id: Uuid,
        target: String,
        depth: Depth,
        outcome: Outcome,
        mut findings: Vec<Finding>,
        mut ledger: Vec<CoverageEntry>,
    ) -> Self {
        findings.sort_by_cached_key(|finding| {
            (Reverse(finding.severity), finding.check.clone(), finding.url.clone())
        });
        ledger.retain(|entry| entry.status != CoverageStatus::Tested);
        let Outcome { status, reason, phases_completed, coverage, access, .. } = outcome;
        let mut summary = Summary { phases_completed, coverage, ..Summary::default() };
        summary
            .set_assessment(assess(findings.iter().map(|finding| (finding.fingerprint.as_str(), finding))));
        let reported = |weakness: Finding| Reported { id: weakness.fingerprint.clone(), weakness };
        Self {
            target,
            depth,
            completion: Completion { scan_id, status, reason, summary },
            findings: findings.into_iter().map(reported).collect(),
            not_tested: ledger,
            access,
        }
    }

    pub fn weaknesses(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().map(|finding| &finding.weakness)
    }
}
