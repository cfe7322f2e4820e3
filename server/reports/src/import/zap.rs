//! ZAP's traditional report, as JSON or XML, with or without its requests and responses.

use parapet_scanner::{Confidence, Node, Severity};
use url::Url;

use super::{
    Entries, Entry, RawFinding, Run, Source,
    lenient::{self, first, list, plain, text},
};
use crate::FindingStatus;

pub(super) fn entries(file: &Node) -> Option<Entries<'_>> {
    let report = file.get("OWASPZAPReport").unwrap_or(file);
    let sites = list(&report["site"]);
    let is_zap = file.get("OWASPZAPReport").is_some()
        || (report.get("site").is_some() && report.get("@version").is_some())
        || sites.first().is_some_and(|site| site.get("alerts").is_some());
    let alerts = sites
        .iter()
        .flat_map(|site| items(&site["alerts"], "alertitem").iter().map(move |alert| (site, alert)));
    let entries = (1..).zip(alerts).flat_map(|(number, (site, alert))| {
        let instances =
            Some(items(&alert["instances"], "instance")).filter(|it| !it.is_empty()).unwrap_or(list(alert));
        instances.iter().map(move |instance| (format!("Alert {number}"), entry(site, alert, instance)))
    });
    is_zap.then(|| Box::new(entries) as Entries<'_>)
}

pub(super) fn run(file: &Node) -> Run {
    let sites = list(&file.get("OWASPZAPReport").unwrap_or(file)["site"]);
    let origin = |site: &Node| Some(Url::parse(&text(&site["@name"])?).ok()?.origin().ascii_serialization());
    // ZAP lists each site that it reached, so a report without one tested nothing.
    Run {
        tool: Source::Zap.to_string(),
        repository: None,
        origins: sites.iter().filter_map(origin).collect(),
        has_failed: sites.is_empty(),
    }
}

/// In XML, each item of a list is an element with this name.
fn items<'a>(parent: &'a Node, name: &str) -> &'a [Node] {
    list(parent.get(name).unwrap_or(parent))
}

fn entry(site: &Node, alert: &Node, instance: &Node) -> Entry {
    let title = first(alert, &["name", "alert"]).ok_or("it has no name")?;
    let severity = match text(&alert["riskcode"]).as_deref() {
        Some("0") => Severity::Info,
        Some("1") => Severity::Low,
        Some("2") => Severity::Medium,
        Some("3") => Severity::High,
        _ => lenient::severity(
            text(&alert["riskdesc"]).ok_or("it has no riskcode")?.split('(').next().unwrap_or_default(),
        )?,
    };
    let confidence = text(&alert["confidence"]);
    let labelled = |label: &str, name: &str| text(&instance[name]).map(|value| format!("{label}: {value}"));
    let message = |part: &str| {
        let [head, body] = ["header", "body"].map(|half| {
            ["-", ""].iter().find_map(|joint| lenient::message(&instance[&*format!("{part}{joint}{half}")]))
        });
        head.map(|head| lenient::paragraphs([Some(head), body]))
    };
    let claim = RawFinding {
        rule: first(alert, &["alertRef", "pluginid", "pluginId"]).unwrap_or_else(|| title.clone()),
        variant: title.clone(),
        title,
        severity: Some(severity),
        confidence: Some(match confidence.as_deref() {
            Some("0" | "1") => Confidence::Tentative,
            Some("4") => Confidence::Confirmed,
            _ => Confidence::Firm,
        }),
        cwe: lenient::cwe(&alert["cweid"]).unwrap_or_default(),
        method: text(&instance["method"]).unwrap_or_default(),
        url: text(&instance["uri"]).or_else(|| text(&site["@name"])).unwrap_or_default(),
        parameter: text(&instance["param"]),
        description: lenient::paragraphs([
            plain(&alert["desc"]),
            labelled("Attack", "attack"),
            labelled("Evidence", "evidence"),
            text(&instance["otherinfo"]),
        ]),
        exchanges: lenient::exchange(message("request"), message("response"), text(&instance["evidence"])),
        remediation: plain(&alert["solution"]).unwrap_or_default(),
        identifiers: items(&alert["tags"], "tag")
            .iter()
            .filter_map(|tag| text(&tag["tag"]))
            .filter(|tag| tag.starts_with("CVE-"))
            .collect(),
        ..RawFinding::default()
    };
    let mut finding = claim.into_finding(Source::Zap);
    if confidence.as_deref() == Some("0") {
        finding.status = FindingStatus::FalsePositive;
        finding.reason = Some("Marked as a false positive in ZAP.".into());
    }
    Ok(Some(finding))
}
