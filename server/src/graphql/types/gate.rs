//! The CI gate's answer.

use async_graphql::{ID, SimpleObject};
use parapet_platform::gate;

use super::{FailOn, ScanStatus, SeverityCounts, Verdict};

/// The CI gate's answer.
#[derive(SimpleObject)]
pub struct GateResult {
    /// Null until the scan has ended.
    verdict: Option<Verdict>,
    /// What the verdict rests on.
    reason: String,
    scan_id: ID,
    status: ScanStatus,
    fail_on: FailOn,
    severity_counts: SeverityCounts,
    /// The scan's page in the dashboard.
    report_url: String,
}

impl From<gate::GateResult> for GateResult {
    fn from(result: gate::GateResult) -> Self {
        Self {
            verdict: result.verdict.map(Into::into),
            reason: result.reason,
            scan_id: result.scan_id.into(),
            status: result.status.into(),
            fail_on: result.fail_on.into(),
            severity_counts: result.severity_counts.into(),
            report_url: result.report_url,
        }
    }
}
