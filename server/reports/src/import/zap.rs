//! ZAP's traditional JSON report, with or without its requests and responses.

use html5gum::{Token, Tokenizer};
use parapet_scanner::{Confidence, Node, Severity};

use super::{
    Entries, Entry, RawFinding, Source,
    lenient::{self, first, list, text},
};
use crate::FindingStatus;

pub(super) fn entries(report: &Node) -> Option<Entries<'_>> {
    let alerts = list(report.get("site")?)
        .iter()
        .flat_map(|site| list(&site["alerts"]).iter().map(move |alert| (site, alert)));
    Some(Box::new((1..).zip(alerts).flat_map(|(number, (site, alert))| {
        let instances = Some(list(&alert["instances"])).filter(|it| !it.is_empty()).unwrap_or(list(alert));
        instances.iter().map(move |instance| (format!("Alert {number}"), entry(site, alert, instance)))
    })))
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
        let [head, body] =
            ["header", "body"].map(|half| lenient::message(&instance[&*format!("{part}-{half}")]));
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
    };
    let mut finding = claim.into_finding(Source::Zap);
    if confidence.as_deref() == Some("0") {
        finding.status = FindingStatus::FalsePositive;
        finding.reason = Some("Marked as a false positive in ZAP.".into());
    }
    Ok(Some(finding))
}

/// ZAP wraps each paragraph of its prose in a `p` element.
fn plain(html: &Node) -> Option<String> {
    let html = text(html)?;
    let parts = Tokenizer::new(&html).flatten().filter_map(|token| match token {
        Token::String(words) => Some(String::from_utf8_lossy(&words).into_owned()),
        Token::EndTag(tag) if &**tag.name == b"p" => Some("\n".to_owned()),
        _ => None,
    });
    Some(parts.collect::<String>().trim().to_owned())
}
