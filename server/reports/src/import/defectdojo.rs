//! DefectDojo's findings, with their statuses and dates: the JSON of its API or reports, the CSV of its lists, or
//! its generic format as either.

use parapet_scanner::{Confidence, Node, Severity};

use super::{
    Entries, Entry, ImportError, Imported, RawFinding, Run, Source,
    lenient::{self, first, flag, list, text, time},
    numbered,
    table::Layout,
};
use crate::FindingStatus;

/// The columns of a list's export, with their names in the generic format.
pub(super) static CSV: Layout = Layout {
    fields: &[
        &["id"],
        &["title"],
        &["severity"],
        &["cwe", "cwe_id"],
        &["cve"],
        &["vulnerability_ids", "vulnerability_id"],
        &["url"],
        &["endpoints"],
        &["file_path"],
        &["line"],
        &["component_name"],
        &["param"],
        &["description"],
        &["impact"],
        &["steps_to_reproduce"],
        &["mitigation"],
        &["active"],
        &["verified"],
        &["duplicate"],
        &["false_p", "false_positive"],
        &["out_of_scope"],
        &["risk_accepted"],
        &["is_mitigated"],
        &["mitigated", "mitigated_date"],
        &["mitigated_by"],
        &["date"],
        &["created"],
        &["last_status_update"],
    ],
    required: &["title", "severity"],
    dates: &["date", "created", "mitigated", "last_status_update"],
    entry,
};

const FLAGS: [&str; 7] =
    ["active", "verified", "duplicate", "false_p", "out_of_scope", "risk_accepted", "is_mitigated"];

pub(super) fn entries(export: &Node) -> Option<Entries<'_>> {
    let findings =
        ["results", "findings"].iter().find_map(|name| export.get(name)).unwrap_or(export).as_array()?;
    // Other tools, Parapet among them, also have a list of `findings` with a title and a severity.
    let is_defectdojo = |it: &Node| {
        ["active", "false_p", "date", "mitigation", "description"].iter().any(|name| it.get(name).is_some())
    };
    let fits = match findings.first() {
        Some(it) => it.get("title").is_some() && it.get("severity").is_some() && is_defectdojo(it),
        None => {
            export.get("count").is_some()
                || (export.get("findings").is_some() && export.get("scan_id").is_none())
        }
    };
    fits.then(|| numbered("Finding", findings, entry))
}

/// Many tools write the generic format, and may name themselves in `type`.
pub(super) fn run(export: &Node) -> Run {
    let source = Source::Defectdojo;
    let tool = text(&export["type"]).map_or(source.to_string(), |name| format!("{source} ({name})"));
    Run { tool: parapet_scanner::text::line(&tool, 150).to_lowercase(), ..Run::default() }
}

/// Refuses one page of a longer listing from the API, which would pass for all of the findings.
pub(super) fn check_whole(export: &Node) -> Result<(), ImportError> {
    let listed = list(&export["results"]).len();
    match text(&export["count"]).and_then(|count| count.parse().ok()) {
        Some(total) if export.get("results").is_some() && listed < total => {
            Err(ImportError::Page { listed, total })
        }
        _ => Ok(()),
    }
}

fn entry(it: &Node) -> Entry {
    if let Some((name, value)) = FLAGS.iter().find_map(|name| {
        Some((name, text(&it[*name]).filter(|value| value != "None" && flag(&it[*name]).is_none())?))
    }) {
        return Err(format!("its {name}, {value:?}, is neither true nor false"));
    }
    let is = |name: &str| flag(&it[name]) == Some(true);
    if is("duplicate") {
        return Ok(None);
    }
    let title = text(&it["title"]).ok_or("it has no title")?;
    // In the API's JSON, endpoints are only numbers.
    let endpoint =
        list(&it["endpoints"]).iter().find_map(Node::as_str).and_then(|all| all.split("; ").next());
    let endpoint = endpoint.map(str::trim).filter(|endpoint| !endpoint.is_empty()).map(str::to_owned);
    let file = text(&it["file_path"])
        .map(|file| text(&it["line"]).map_or(file.clone(), |line| format!("{file}:{line}")));
    let web = endpoint.or_else(|| text(&it["url"]));
    let url = web.clone().or(file).or_else(|| text(&it["component_name"]));
    let exchange = &it["request_response"]["req_resp"][0];
    let id = text(&it["id"]).map(|id| lenient::whole(&id).to_owned());
    let mut claim = RawFinding {
        rule: String::new(),
        variant: format!("{} {title}", id.as_deref().unwrap_or_default()),
        title,
        severity: Some(match text(&it["severity"]) {
            Some(word) => lenient::severity(&word)?,
            // The generic format has no ids, and allows a blank severity.
            None if id.is_none() => Severity::Info,
            None => return Err("it has no severity".into()),
        }),
        identifiers: list(&it["vulnerability_ids"])
            .iter()
            .map(|id| id.get("vulnerability_id").unwrap_or(id))
            .chain([&it["cve"]])
            .filter_map(text)
            .collect(),
        confidence: is("verified").then_some(Confidence::Confirmed),
        cwe: lenient::cwe(&it["cwe"]).unwrap_or_default(),
        method: String::new(),
        url: url.unwrap_or_default(),
        parameter: text(&it["param"]),
        description: lenient::paragraphs(
            ["description", "impact", "steps_to_reproduce"].map(|name| text(&it[name])),
        ),
        exchanges: lenient::exchange(text(&exchange["request"]), text(&exchange["response"]), None),
        remediation: text(&it["mitigation"]).unwrap_or_default(),
        ..RawFinding::default()
    };
    let former = claim.former_fingerprint(Source::Defectdojo);
    if let Some(url) = list(&it["endpoints"]).iter().find_map(endpoint_url) {
        claim.url = url;
    } else if let Some(file) = text(&it["file_path"]).filter(|_| web.is_none()) {
        claim.url = file;
        claim.line = text(&it["line"]).and_then(|line| lenient::whole(&line).parse().ok());
    }
    let mut finding = Imported { aliases: vec![former], ..claim.into_finding(Source::Defectdojo) };
    // The JSON and the CSV give the location differently, so if there is an id the fingerprint omits the location.
    if let Some(id) = id {
        finding.finding.fingerprint = parapet_scanner::digest(&["defectdojo", &id, &finding.finding.title]);
        finding.aliases = vec![finding.finding.fingerprint.clone()];
        finding.is_backlog = true;
    }
    let acceptance = &it["accepted_risks"][0];
    let mitigated = time(it, "mitigated")?;
    let (status, reason) = match () {
        _ if is("false_p") => {
            (FindingStatus::FalsePositive, Some("Marked as a false positive in DefectDojo."))
        }
        _ if is("out_of_scope") => (FindingStatus::Accepted, Some("Out of scope in DefectDojo.")),
        _ if is("is_mitigated") || (mitigated.is_some() && !is("active")) => (FindingStatus::Fixed, None),
        _ if is("risk_accepted") => (FindingStatus::Accepted, Some("Accepted in DefectDojo.")),
        _ if flag(&it["active"]) == Some(false) => (FindingStatus::Accepted, Some("Inactive in DefectDojo.")),
        _ => (FindingStatus::Open, None),
    };
    finding.status = status;
    finding.reason = reason.map(str::to_owned);
    finding.found_at = time(it, "date")?.or(time(it, "created")?);
    finding.decided_at = mitigated.or(time(it, "last_status_update")?);
    finding.decided_by = it["mitigated_by"].as_str().and_then(|_| text(&it["mitigated_by"]));
    if status == FindingStatus::Accepted && !acceptance.is_null() {
        finding.reason = first(acceptance, &["decision_details", "name"]).or(finding.reason);
        finding.decided_by = text(&acceptance["accepted_by"]);
        finding.decided_at = time(acceptance, "created")?.or(finding.decided_at);
        finding.accepted_until = time(acceptance, "expiration_date")?;
    }
    Ok(Some(finding))
}

/// The URL of an endpoint that the generic format gives as an object.
fn endpoint_url(endpoint: &Node) -> Option<String> {
    let host = text(&endpoint["host"])?;
    let part = |name: &str, lead: char| {
        text(&endpoint[name]).map(|it| format!("{lead}{}", it.trim_start_matches(lead))).unwrap_or_default()
    };
    let scheme = text(&endpoint["protocol"]).map(|it| it + "://").unwrap_or_default();
    Some([scheme, host, part("port", ':'), part("path", '/'), part("query", '?')].concat())
}
