//! Pins each text format of a report, because other programs read them. `INSTA_UPDATE=always` rewrites the snapshots.
//!
//! The PDF is laid out from the same document as the HTML, and the end-to-end tests have Poppler read it.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::collections::HashSet;

use parapet_reports::{Format, Report};
use parapet_scanner::{Ending, Severity};
use serde_json::{Value, json};

/// Three findings from a scan of the practice shop, of which one is accepted.
fn report() -> Report {
    serde_json::from_str(include_str!("report.json")).unwrap()
}

fn assert_snapshots(name: &str, report: &Report) {
    for format in Format::ALL.iter().filter(|format| **format != Format::Pdf) {
        let mut text = String::from_utf8(format.write(report).unwrap()).unwrap();
        if *format == Format::Html {
            // One tag to a line, so that a change can be reviewed.
            text = text.replace("><", ">\n<");
        }
        let text = text.replace(env!("CARGO_PKG_VERSION"), "[version]");
        insta::assert_snapshot!(format!("{name}_{format}"), text);
    }
}

#[test]
fn a_completed_scan_is_written_as_before() {
    assert_snapshots("completed", &report());
}

#[test]
fn an_incomplete_scan_without_findings_is_written_as_before() {
    let mut report = report();
    report.status = Ending::Incomplete;
    report.reason = Some("The login was rejected.".into());
    report.findings.clear();
    report.summary.set_assessment(parapet_scanner::assess([]));
    assert_snapshots("incomplete", &report);
}

/// The report, with findings that differ only in their severity and in what their check found.
fn with_siblings(format: Format) -> Value {
    let mut report = report();
    let model = report.findings[0].clone();
    report.findings = [Severity::Critical, Severity::Medium, Severity::Medium]
        .into_iter()
        .enumerate()
        .map(|(number, severity)| {
            let mut finding = serde_json::to_value(&model).unwrap();
            finding["severity"] = json!(severity);
            finding["signature"] = number.to_string().into();
            serde_json::from_value(finding).unwrap()
        })
        .collect();
    serde_json::from_slice(&format.write(&report).unwrap()).unwrap()
}

#[test]
fn github_reads_each_findings_own_severity_from_its_rule() {
    let run = &with_siblings(Format::Sarif)["runs"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    let ratings = run["results"].as_array().unwrap().iter().map(|result| {
        let rule = rules.iter().find(|rule| rule["id"] == result["ruleId"]).unwrap();
        rule["properties"]["security-severity"].as_str().unwrap().parse::<f32>().unwrap()
    });
    let ratings: Vec<_> = ratings.collect();
    assert!(ratings[0] >= 9.0 && ratings[1..].iter().all(|it| (4.0..7.0).contains(it)), "{ratings:?}");
}

#[test]
fn gitlab_can_tell_findings_at_one_location_apart() {
    let report = with_siblings(Format::Gitlab);
    let identifiers = report["vulnerabilities"].as_array().unwrap().iter().map(|it| &it["identifiers"][0]);
    assert_eq!(identifiers.collect::<HashSet<_>>().len(), 3);
}
