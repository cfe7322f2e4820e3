//! SARIF 2.1.0, within what GitHub code scanning accepts.

use std::collections::BTreeMap;

use parapet_scanner::{Ending, Severity, text};
use serde_json::{Value, json};
use url::Url;

use crate::{FindingInReport, Report, VERSION, Written, report::check};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Under GitHub's 1,024 characters for a description.
const MAX_DESCRIPTION_LENGTH: usize = 1000;
const MAX_GAPS: usize = 50;

pub(super) fn write(report: &Report) -> Written {
    let mut rules = BTreeMap::new();
    report.unresolved_findings().for_each(|finding| _ = rules.entry(rule_id(finding)).or_insert(finding));
    let incomplete =
        report.incomplete_reason().map(|why| json!({"level": "error", "message": message(&why)}));
    let gaps = report.gaps().into_iter().take(MAX_GAPS).map(|gap| {
        json!({"level": "note", "message": message(&format!("Not tested ({}): {}", gap.count, gap.reason))})
    });
    let mut run = json!({
        "tool": {"driver": {
            "name": "Parapet",
            "semanticVersion": VERSION,
            "rules": rules.into_values().map(rule).collect::<Vec<_>>(),
        }},
        "invocations": [{
            "executionSuccessful": report.status == Ending::Completed,
            "startTimeUtc": report.started_at,
            "endTimeUtc": report.finished_at,
            "toolExecutionNotifications": incomplete.into_iter().chain(gaps).collect::<Vec<_>>(),
        }],
        "properties": {
            "target": report.target,
            "scanId": report.scan_id,
            "riskScore": report.summary.risk_score,
            "inputs": report.summary.coverage.inputs,
            "inputsTested": report.summary.coverage.inputs_tested,
        },
    });
    run["results"] = report.unresolved_findings().map(result).collect();
    let mut log = json!({"$schema": SCHEMA, "version": "2.1.0"});
    log["runs"] = vec![run].into();
    super::json(&log)
}

/// GitHub takes an alert's severity from its rule, so each severity of a check is a rule. The id does not depend on the
/// report's other findings, because a changed id would close the alert and open another.
fn rule_id(finding: &FindingInReport) -> String {
    let id = &finding.details.check;
    match finding.severity() {
        severity if check(id).is_some_and(|check| check.severity == severity) => id.clone(),
        severity => format!("{id}/{severity}"),
    }
}

fn rule(finding: &FindingInReport) -> Value {
    let details = &finding.details;
    let (name, description, fix) = match check(&details.check) {
        Some(check) => (check.name, check.description, check.remediation),
        None => (&*details.check, &*details.check, &*details.remediation),
    };
    let cwe = (details.cwe > 0).then(|| format!("external/cwe/cwe-{}", details.cwe));
    let tags: Vec<_> = ["security".to_owned()].into_iter().chain(cwe).collect();
    json!({
        "id": rule_id(finding),
        "shortDescription": {"text": name},
        "fullDescription": {"text": text::shortened(description, MAX_DESCRIPTION_LENGTH)},
        "help": {"text": fix},
        "defaultConfiguration": {"level": level(finding.severity())},
        "properties": {
            "security-severity": score(finding.severity()),
            "tags": tags,
        },
    })
}

fn result(finding: &FindingInReport) -> Value {
    let details = &finding.details;
    let input = details.parameter.as_ref().map(|name| format!(", input {name}")).unwrap_or_default();
    let sentences =
        format!("{} at {}{input}. {}", details.title, finding.method_and_url(), details.evidence.summary);
    json!({
        "ruleId": rule_id(finding),
        "level": level(finding.severity()),
        "message": message(&sentences),
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": pseudo_path(&details.url)},
            "region": {"startLine": 1, "startColumn": 1},
        }}],
        // Use the signature, which omits the origin, so that an alert persists across preview deployments.
        "partialFingerprints": {"primaryLocationLineHash": details.signature},
        "fingerprints": {"parapet/v1": details.fingerprint},
        "webRequest": {"method": details.method, "target": details.url},
        "properties": {
            "security-severity": score(finding.severity()),
            "title": details.title,
            "confidence": details.confidence,
            "parameter": details.parameter,
            "curl": details.evidence.curl,
        },
    })
}

/// Escapes square brackets, which SARIF would read as a link.
fn message(sentences: &str) -> Value {
    json!({"text": text::printable(sentences).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")})
}

/// GitHub takes only a relative path without a colon. The host is left out, as it differs between deployments.
fn pseudo_path(url: &str) -> String {
    let path = Url::parse(url).map(|url| url.path().to_owned()).unwrap_or_default();
    let plain = |c: char| if c.is_ascii_alphanumeric() || "/-_.".contains(c) { c } else { '_' };
    let path: String = path.chars().take(200).map(plain).collect();
    let segments: Vec<_> = path.split('/').filter(|segment| !segment.trim_matches('.').is_empty()).collect();
    format!("web/{}", if segments.is_empty() { "index".to_owned() } else { segments.join("/") })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// A `security-severity` within GitHub's range for the severity.
fn score(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical => "9.5",
        Severity::High => "8.0",
        Severity::Medium => "5.5",
        Severity::Low => "2.0",
        Severity::Info => "0.0",
    }
}
