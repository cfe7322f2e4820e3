//! Findings. A weakness is one row that lasts, and each scan that sees it adds an occurrence.

mod follow;
mod read;
mod record;

use chrono::{DateTime, Utc};
use parapet_entity::{finding, occurrence};
use parapet_scanner::{Severity, word_enum};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::{
    follow::follow,
    read::{FindingFilter, get, list},
};
pub(crate) use self::{read::all_of_scan, record::record};
use crate::{Error, Result, store};

word_enum! {
    /// What the organisation has decided about a finding.
    pub enum FindingStatus {
        /// Still to be dealt with.
        Open = "open",
        /// A known risk that the organisation carries.
        Accepted = "accepted",
        /// Not a weakness after all.
        FalsePositive = "false_positive",
        /// A retest reached it and found it gone.
        Fixed = "fixed",
    }
}

/// A weakness with its proof, as one scan saw it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    /// The same in every scan that sees this weakness.
    pub id: Uuid,
    /// The scan that this proof comes from.
    pub scan_id: Uuid,
    #[serde(flatten)]
    pub weakness: parapet_scanner::Finding,
    pub status: FindingStatus,
    pub first_seen: DateTime<Utc>,
    pub last_seen: DateTime<Utc>,
}

/// The number that a severity is stored and sorted as.
fn rank(severity: Severity) -> i16 {
    match severity {
        Severity::Info => 0,
        Severity::Low => 1,
        Severity::Medium => 2,
        Severity::High => 3,
        Severity::Critical => 4,
    }
}

/// A finding as it was last seen.
fn view(row: finding::Model) -> Result<Finding> {
    let severity = Severity::ALL.iter().copied().find(|severity| rank(*severity) == row.severity);
    Ok(Finding {
        id: row.id,
        scan_id: row.last_scan_id,
        weakness: parapet_scanner::Finding {
            fingerprint: row.fingerprint,
            signature: row.signature,
            check: row.check_id,
            title: row.title,
            severity: severity.ok_or_else(|| Error::internal("a finding has an unknown severity"))?,
            confidence: store::parse(&row.confidence)?,
            cwe: row.cwe.unsigned_abs(),
            method: row.method,
            url: row.url,
            parameter: row.parameter,
            evidence: store::from_json(&row.evidence)?,
            remediation: row.remediation,
        },
        status: store::parse(&row.status)?,
        first_seen: row.first_seen,
        last_seen: row.last_seen,
    })
}

/// A finding as one scan saw it.
fn view_in_scan((seen, row): (occurrence::Model, finding::Model)) -> Result<Finding> {
    let occurrence::Model { scan_id, title, severity, confidence, url, evidence, .. } = seen;
    view(finding::Model { last_scan_id: scan_id, title, severity, confidence, url, evidence, ..row })
}
