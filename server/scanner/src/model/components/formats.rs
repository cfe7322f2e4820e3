//! Reads advisories in the formats of retire.js and of OSV. Only names, versions and severities are kept.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{advisories::Advisory, cvss, version::Version};
use crate::model::Severity;

/// Why a feed cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FeedError {
    #[error("it is not JSON: {0}")]
    NotJson(String),
    #[error("it is not in the format of {0}: {1}")]
    Malformed(&'static str, String),
    #[error("it holds no advisory in the format of retire.js or of OSV")]
    Empty,
}

#[derive(Deserialize)]
struct Library {
    vulnerabilities: Vec<Retired>,
}

#[derive(Deserialize)]
struct Retired {
    #[serde(flatten)]
    range: Range,
    #[serde(default)]
    ranges: Vec<Range>,
    severity: Option<String>,
    #[serde(default)]
    identifiers: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Range {
    at_or_above: Option<Version>,
    below: Option<Version>,
}

#[derive(Deserialize)]
struct Osv {
    id: String,
    withdrawn: Option<String>,
    aliases: Option<Vec<String>>,
    affected: Option<Vec<Affected>>,
    #[serde(default)]
    database_specific: Value,
    #[serde(default)]
    severity: Value,
}

#[derive(Deserialize)]
struct Affected {
    package: Option<Package>,
    ranges: Option<Vec<OsvRange>>,
    versions: Option<Vec<Version>>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    ecosystem: String,
}

#[derive(Deserialize)]
struct OsvRange {
    r#type: String,
    events: Vec<BTreeMap<String, Version>>,
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<(String, Advisory)>, FeedError> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut found = Vec::new();
    // One document, or one to a line.
    for document in serde_json::Deserializer::from_str(&text).into_iter::<Value>() {
        let mut document = document.map_err(|error| FeedError::NotJson(error.to_string()))?;
        let records = match document.get_mut("vulns").map(Value::take).unwrap_or(document) {
            Value::Array(records) => records,
            record if record["id"].is_string() => vec![record],
            Value::Object(libraries) => {
                for (name, library) in
                    libraries.into_iter().filter(|(_, it)| it["vulnerabilities"].is_array())
                {
                    let library: Library = serde_json::from_value(library)
                        .map_err(|error| FeedError::Malformed("retire.js", format!("{name}: {error}")))?;
                    found.extend(
                        library.vulnerabilities.into_iter().flat_map(retired).map(|it| (name.clone(), it)),
                    );
                }
                continue;
            }
            _ => continue,
        };
        for record in records {
            found.extend(osv(serde_json::from_value(record)
                .map_err(|error| FeedError::Malformed("OSV", error.to_string()))?));
        }
    }
    if found.is_empty() { Err(FeedError::Empty) } else { Ok(found) }
}

/// GitHub says "moderate", and some advisories say nothing.
fn severity(word: Option<&str>) -> Severity {
    word.and_then(|word| word.parse().ok()).unwrap_or(Severity::Medium)
}

fn retired(
    Retired { range, ranges, severity: word, identifiers }: Retired,
) -> impl Iterator<Item = Advisory> {
    let names = [&identifiers["CVE"][0], &identifiers["githubID"], &identifiers["summary"]];
    let id: String = names
        .iter()
        .find_map(|name| name.as_str())
        .unwrap_or("an advisory without a number")
        .chars()
        .take(80)
        .collect();
    ranges.into_iter().chain([range]).filter(|range| range.below.is_some()).map(move |range| Advisory {
        id: id.clone(),
        severity: severity(word.as_deref()),
        from: range.at_or_above.unwrap_or(Version("0".into())),
        fixed: range.below,
        last: None,
    })
}

fn osv(record: Osv) -> Vec<(String, Advisory)> {
    let id =
        record.aliases.into_iter().flatten().find(|alias| alias.starts_with("CVE-")).unwrap_or(record.id);
    let word = record.database_specific["severity"].as_str();
    let mut vectors = record.severity.as_array().into_iter().flatten().filter_map(|it| it["score"].as_str());
    let severity =
        vectors.find_map(cvss::severity).filter(|_| word.is_none()).unwrap_or_else(|| severity(word));
    let from = |from: Version| Advisory { id: id.clone(), severity, from, fixed: None, last: None };
    let mut found = Vec::new();
    for Affected { package, ranges, versions } in
        record.affected.into_iter().flatten().filter(|_| record.withdrawn.is_none())
    {
        // A distribution numbers its packages in its own way, and a wrapper for another language is not the library.
        let Some(Package { name, .. }) =
            package.filter(|it| ["npm", "Bitnami"].contains(&it.ecosystem.as_str()))
        else {
            continue;
        };
        let mut own: Vec<Advisory> = Vec::new();
        let events = ranges.into_iter().flatten().filter(|range| range.r#type != "GIT").flat_map(|range| {
            // A range's events may stand in any order. On one version, a repair precedes a new start.
            let mut events: Vec<_> = range.events.into_iter().flatten().collect();
            events.sort_by_key(|(event, version)| (version.clone(), event.clone()));
            events
        });
        for (event, version) in events {
            match (event.as_str(), own.last_mut()) {
                ("introduced", _) => own.push(from(version)),
                ("fixed", Some(open)) => open.fixed = Some(version),
                ("last_affected", Some(open)) => open.last = Some(version),
                _ => {}
            }
        }
        if own.is_empty() {
            own.extend(
                versions
                    .into_iter()
                    .flatten()
                    .map(|only| Advisory { last: Some(only.clone()), ..from(only) }),
            );
        }
        found.extend(own.into_iter().map(|advisory| (name.clone(), advisory)));
    }
    found
}
