//! GitLab's DAST report, in version 15 of its schema.

use chrono::{DateTime, Utc};
use parapet_scanner::{Ending, text};
use serde_json::{Value, json};
use url::{Position, Url};

use crate::{
    FindingInReport, Report, VERSION, Written, markdown,
    report::{check, label},
};

const SCHEMA_VERSION: &str = "15.0.6";

pub(super) fn write(report: &Report) -> Written {
    let tool = json!({"id": "parapet", "name": "Parapet", "version": VERSION, "vendor": {"name": "Parapet"}});
    let time = |time: DateTime<Utc>| time.format("%Y-%m-%dT%H:%M:%S").to_string();
    let endpoints = report.endpoints.iter().filter_map(|endpoint| endpoint.split_once(' '));
    let resources = endpoints.map(|(method, url)| json!({"method": method, "url": url, "type": "url"}));
    let messages =
        report.incomplete_reason().map(|why| json!({"level": "fatal", "value": text::printable(&why)}));
    let mut whole = json!({
        "version": SCHEMA_VERSION,
        "scan": {
            "analyzer": tool,
            "scanner": tool,
            "type": "dast",
            "start_time": time(report.started_at),
            "end_time": time(report.finished_at),
            "status": if report.status == Ending::Completed { "success" } else { "failure" },
            "messages": Vec::from_iter(messages),
            "scanned_resources": resources.collect::<Vec<_>>(),
        },
    });
    whole["vulnerabilities"] =
        report.unresolved_findings().map(|finding| vulnerability(report, finding)).collect();
    super::json(&whole)
}

/// GitLab shows the description and the solution as Markdown.
fn vulnerability(report: &Report, finding: &FindingInReport) -> Value {
    let details = &finding.details;
    let name = check(&details.check).map_or(&*details.check, |check| check.name);
    // GitLab merges findings that share a path, a method, an input and any identifier but a CWE. The signature omits the
    // origin, so a finding on the target's own origin stays the same across preview deployments.
    let is_own =
        details.origin() == Url::parse(&report.target).ok().map(|url| url.origin().ascii_serialization());
    let identity = if is_own { &details.signature } else { &details.fingerprint };
    let mut identifiers =
        vec![json!({"type": "parapet", "name": name, "value": format!("{}:{identity}", details.check)})];
    identifiers.extend(finding.cwe().map(|name| {
        let url = format!("https://cwe.mitre.org/data/definitions/{}.html", details.cwe);
        json!({"type": "cwe", "name": name, "value": details.cwe.to_string(), "url": url})
    }));
    let path = Url::parse(&details.url).map(|url| url[Position::BeforePath..Position::AfterPath].to_owned());
    let description = format!(
        "{}\n\n{}",
        markdown::text(&details.evidence.summary),
        markdown::block(&details.evidence.curl)
    );
    json!({
        "id": finding.id,
        // The name and the solution are shortened to fit the schema's length limits.
        "name": text::line(&details.title, 250),
        "description": description,
        "severity": label(finding.severity()),
        "solution": text::shortened(&markdown::text(&details.remediation), 6900),
        "identifiers": identifiers,
        "evidence": {"summary": details.evidence.summary},
        "location": {
            "hostname": details.origin().unwrap_or_default(),
            "method": details.method,
            "path": path.unwrap_or_default(),
            "param": details.parameter.as_deref().unwrap_or_default(),
        },
    })
}
