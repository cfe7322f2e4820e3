//! DefectDojo's findings, with their statuses and dates: the JSON of its API or reports, or the CSV of its lists.

use parapet_scanner::{Confidence, Node};

use super::{
    Entries, Entry, RawFinding, Source,
    lenient::{self, first, flag, list, text, time},
};
use crate::FindingStatus;

const MAX_HEADER_BYTES: usize = 64 * 1024;
/// DefectDojo writes about a hundred columns.
const MAX_CELLS: usize = 200 * super::MAX_FINDINGS;

pub(super) fn entries(export: &Node) -> Option<Entries<'_>> {
    let findings = list(["results", "findings"].iter().find_map(|name| export.get(name)).unwrap_or(export));
    // Other tools, Parapet among them, also have a list of `findings` with a title and a severity.
    let is_defectdojo = |it: &Node| {
        ["active", "false_p", "date", "mitigation", "description"].iter().any(|name| it.get(name).is_some())
    };
    let fits = findings
        .first()
        .is_none_or(|it| it.get("title").is_some() && it.get("severity").is_some() && is_defectdojo(it));
    fits.then(|| {
        Box::new((1..).zip(findings).map(|(number, it)| (format!("Finding {number}"), entry(it))))
            as Entries<'_>
    })
}

/// A spreadsheet may have saved the file again, with semicolons or tabs.
pub(super) fn rows(file: &str) -> Option<Entries<'_>> {
    b",;\t".iter().find_map(|&delimiter| {
        let mut format = csv::ReaderBuilder::new();
        format.delimiter(delimiter).flexible(true);
        // The library takes eight bytes for each cell of a row, several times over.
        let mut start = format.from_reader(&file.as_bytes()[..file.len().min(MAX_HEADER_BYTES)]);
        start.byte_headers().ok()?;
        let cells = file.bytes().filter(|byte| *byte == delimiter).count();
        if start.position().byte() >= MAX_HEADER_BYTES as u64 || cells > MAX_CELLS {
            return None;
        }
        let mut reader = format.from_reader(file.as_bytes());
        let names: Vec<_> = reader.headers().ok()?.iter().map(|name| name.trim().to_lowercase()).collect();
        if !["title", "severity"].iter().all(|needed| names.iter().any(|name| name == needed)) {
            return None;
        }
        let entries = (2..).zip(reader.into_records()).map(move |(number, row)| {
            let read = row.map_err(|error| error.to_string()).and_then(|row| {
                let cells = row.iter().map(|cell| cell.replace(" NEWLINE ", "\n"));
                match row.iter().all(|cell| cell.trim().is_empty()) {
                    true => Ok(None),
                    false if row.len() != names.len() => {
                        Err("its number of cells differs from the first row's".into())
                    }
                    false => entry(&names.iter().cloned().zip(cells).collect::<serde_json::Value>().into()),
                }
            });
            (format!("Row {number}"), read)
        });
        Some(Box::new(entries) as Entries<'_>)
    })
}

fn entry(it: &Node) -> Entry {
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
    let url = endpoint.or_else(|| text(&it["url"])).or(file).or_else(|| text(&it["component_name"]));
    let exchange = &it["request_response"]["req_resp"][0];
    let id = text(&it["id"]).map(|id| lenient::whole(&id).to_owned());
    let claim = RawFinding {
        rule: String::new(),
        variant: format!("{} {title}", id.as_deref().unwrap_or_default()),
        title,
        severity: Some(lenient::severity(&text(&it["severity"]).ok_or("it has no severity")?)?),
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
    };
    let mut finding = claim.into_finding(Source::Defectdojo);
    // The JSON and the CSV give the location differently, so if there is an id the fingerprint omits the location.
    if let Some(id) = id {
        finding.finding.fingerprint = parapet_scanner::digest(&["defectdojo", &id, &finding.finding.title]);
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
