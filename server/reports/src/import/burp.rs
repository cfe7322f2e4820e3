//! The XML report of Burp Suite's issues.

use base64::{Engine, engine::general_purpose::STANDARD};
use parapet_scanner::{Confidence, Node, Severity, decode_text};

use super::{
    Entries, Entry, RawFinding, Source,
    lenient::{self, flag, list, plain, text},
    numbered,
};
use crate::FindingStatus;

pub(super) fn entries(report: &Node) -> Option<Entries<'_>> {
    let issues = report.get("issues").filter(|issues| issues.get("@burpVersion").is_some())?;
    Some(numbered("Issue", list(&issues["issue"]), entry))
}

fn entry(issue: &Node) -> Entry {
    let title = text(&issue["name"]).ok_or("it has no name")?;
    let severity = text(&issue["severity"]).ok_or("it has no severity")?;
    let is_false_positive = severity.eq_ignore_ascii_case("false positive");
    let host = text(content(&issue["host"])).unwrap_or_default();
    let path = text(&issue["path"]).unwrap_or_default();
    // Such as `/search [q parameter]`.
    let location = text(&issue["location"]).unwrap_or_default();
    let input = location.strip_prefix(&path).and_then(|rest| rest.strip_prefix(" [")?.strip_suffix(']'));
    let exchange = list(&issue["requestresponse"]).first().unwrap_or(&Node::Null);
    let classes = text(&issue["vulnerabilityClassifications"]).unwrap_or_default();
    let claim = RawFinding {
        rule: text(&issue["type"]).unwrap_or_else(|| title.clone()),
        // All of an extension's issues share one type.
        variant: title.clone(),
        title,
        severity: Some(if is_false_positive { Severity::Info } else { lenient::severity(&severity)? }),
        confidence: Some(match issue["confidence"].as_str() {
            Some("Certain") => Confidence::Confirmed,
            Some("Tentative") => Confidence::Tentative,
            _ => Confidence::Firm,
        }),
        cwe: classes
            .split("CWE-")
            .nth(1)
            .and_then(|rest| lenient::cwe(&Node::String(rest.into())))
            .unwrap_or_default(),
        method: text(&exchange["request"]["@method"]).unwrap_or_default(),
        url: host + &path,
        parameter: input.map(|input| input.strip_suffix(" parameter").unwrap_or(input).to_owned()),
        description: lenient::paragraphs(["issueDetail", "issueBackground"].map(|name| plain(&issue[name]))),
        exchanges: lenient::exchange(message(&exchange["request"]), message(&exchange["response"]), None),
        remediation: lenient::paragraphs(
            ["remediationDetail", "remediationBackground"].map(|name| plain(&issue[name])),
        ),
        ..RawFinding::default()
    };
    let mut finding = claim.into_finding(Source::Burp);
    if is_false_positive {
        finding.status = FindingStatus::FalsePositive;
        finding.reason = Some("Marked as a false positive in Burp.".into());
    }
    Ok(Some(finding))
}

fn content(element: &Node) -> &Node {
    element.get("#text").unwrap_or(element)
}

fn message(element: &Node) -> Option<String> {
    let written = lenient::message(content(element))?;
    match flag(&element["@base64"]) {
        Some(true) => STANDARD.decode(written).ok().map(|bytes| decode_text(&bytes)),
        _ => Some(written),
    }
}
