//! Nuclei's results: a JSON list, or one object to a line. Older versions spell some names differently.

use std::collections::BTreeSet;

use parapet_scanner::Node;

use super::{
    Entries, Entry, RawFinding, Source,
    lenient::{self, first, list, text},
    numbered,
};

const TEMPLATE: [&str; 2] = ["template-id", "templateID"];

pub(super) fn entries(results: &Node) -> Option<Entries<'_>> {
    let results = Some(list(results)).filter(|_| !results.is_null())?;
    // An empty list is what Nuclei writes when it has found nothing.
    results
        .first()
        .is_none_or(|result| first(result, &TEMPLATE).is_some())
        .then(|| numbered("Result", results, entry))
}

fn entry(result: &Node) -> Entry {
    if result["matcher-status"] == false {
        return Ok(None);
    }
    let rule = first(result, &TEMPLATE).ok_or("it has no template-id")?;
    let info = &result["info"];
    let matcher = first(result, &["matcher-name", "matcher_name", "extractor-name"]);
    let name = text(&info["name"]).unwrap_or_else(|| rule.clone());
    let extracted = ["extracted-results", "extracted_results"].iter().flat_map(|name| list(&result[*name]));
    let extracted: Vec<_> = extracted.filter_map(text).collect();
    let distinct: BTreeSet<_> = extracted.iter().map(String::as_str).collect();
    let request = text(&result["request"]);
    let method =
        request.as_deref().filter(|_| result["type"] == "http").and_then(|request| request.split(' ').next());
    let claim = RawFinding {
        rule,
        title: matcher.as_ref().map_or(name.clone(), |matcher| format!("{name}: {matcher}")),
        variant: matcher.unwrap_or_default(),
        detail: Vec::from_iter(distinct).join("\n"),
        line: None,
        snippet: String::new(),
        severity: Some(lenient::severity(&text(&info["severity"]).ok_or("it has no severity")?)?),
        confidence: None,
        identifiers: list(&info["classification"]["cve-id"])
            .iter()
            .filter_map(text)
            .map(|id| id.to_uppercase())
            .collect(),
        cwe: list(&info["classification"]["cwe-id"]).iter().find_map(lenient::cwe).unwrap_or_default(),
        method: method.unwrap_or_default().to_owned(),
        url: first(result, &["matched-at", "matched", "url", "host"]).unwrap_or_default(),
        parameter: text(&result["fuzzing_parameter"]),
        description: lenient::paragraphs([
            text(&info["description"]),
            text(&info["impact"]),
            (!extracted.is_empty()).then(|| format!("Extracted: {}", extracted.join(", "))),
        ]),
        exchanges: lenient::exchange(
            request,
            lenient::message(&result["response"]),
            extracted.first().cloned(),
        ),
        remediation: text(&info["remediation"]).unwrap_or_default(),
    };
    let mut finding = claim.into_finding(Source::Nuclei);
    finding.found_at = lenient::time(result, "timestamp")?;
    Ok(Some(finding))
}
