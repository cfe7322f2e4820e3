//! The CSV report that Parapet itself writes.

use parapet_scanner::{Node, digest};

use super::{
    Entry, RawFinding, Source,
    lenient::{self, text},
    table::Layout,
};
use crate::{FindingStatus, sheet};

pub(super) static CSV: Layout = Layout {
    fields: &[
        &["severity"],
        &["title"],
        &["status"],
        &["confidence"],
        &["check"],
        &["cwe"],
        &["method"],
        &["url"],
        &["parameter"],
        &["proof"],
        &["remediation"],
        &["id"],
        &["fingerprint"],
    ],
    required: &["title", "severity", "proof", "fingerprint"],
    dates: &[],
    entry,
};

fn entry(row: &Node) -> Entry {
    // The row that warns of an incomplete scan has no severity.
    let Some(severity) = text(&row["severity"]) else { return Ok(None) };
    let cell = |name: &str| text(&row[name]).map(|cell| sheet::value_of(&cell));
    let claim = RawFinding {
        rule: cell("check").unwrap_or_default(),
        title: cell("title").ok_or("it has no title")?,
        severity: Some(lenient::severity(&severity)?),
        confidence: cell("confidence").and_then(|word| word.parse().ok()),
        cwe: lenient::cwe(&row["cwe"]).unwrap_or_default(),
        method: cell("method").unwrap_or_default(),
        url: cell("url").unwrap_or_default(),
        parameter: cell("parameter"),
        description: cell("proof").unwrap_or_default(),
        remediation: cell("remediation").unwrap_or_default(),
        ..RawFinding::default()
    };
    let mut finding = claim.into_finding(Source::Parapet);
    // The fingerprint that this row has if it was stored as one of DefectDojo's.
    finding.aliases = vec![digest(&["defectdojo", &cell("id").unwrap_or_default(), &finding.finding.title])];
    finding.identify_as_own(cell("fingerprint").ok_or("it has no fingerprint")?);
    if let Some(word) = cell("status") {
        finding.status = word.parse().map_err(|error| format!("its status {error}"))?;
    }
    let is_dismissed = matches!(finding.status, FindingStatus::Accepted | FindingStatus::FalsePositive);
    finding.reason = is_dismissed.then(|| "Decided before the report was exported.".to_owned());
    Ok(Some(finding))
}
