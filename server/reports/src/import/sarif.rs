//! SARIF 2.1, from any tool.

use std::collections::HashMap;

use parapet_scanner::{Node, Severity, digest};
use url::form_urlencoded;

use super::{
    Entries, Entry, Imported, RawFinding, Run, Source,
    identity::without_line,
    lenient::{self, first, list, text},
};
use crate::FindingStatus;

pub(super) fn entries(log: &Node) -> Option<Entries<'_>> {
    let runs = log.get("runs").filter(|runs| match text(&log["version"]) {
        Some(version) => version.starts_with('2'),
        None => runs[0].get("tool").is_some(),
    })?;
    Some(Box::new((0..).zip(list(runs)).flat_map(|(run_index, run)| {
        let components = list(&run["tool"]["extensions"]).iter().chain([&run["tool"]["driver"]]);
        let rules: HashMap<_, _> = components
            .flat_map(|it| list(&it["rules"]))
            .filter_map(|rule| Some((rule["id"].as_str()?, rule)))
            .collect();
        let mut places = HashMap::new();
        (1..).zip(list(&run["results"])).map(move |(number, result)| {
            let entry = entry(run, &rules, result).map(|found| {
                found.map(|it| Imported { run: run_index, ..numbered_in_file(it, &mut places) })
            });
            (format!("Result {number} of run {}", run_index + 1), entry)
        })
    })))
}

pub(super) fn runs(log: &Node) -> Vec<Run> {
    let run = |run: &Node| {
        let name = text(&run["tool"]["driver"]["name"]).unwrap_or_default();
        // The id is `category/run`. One tool can analyse a repository in several categories, such as languages.
        let id = text(&run["automationDetails"]["id"]).unwrap_or_default();
        let tool = match id.rsplit_once('/') {
            Some((category, _)) if !category.is_empty() => format!("{name} ({category})"),
            _ => name,
        };
        Run {
            tool: parapet_scanner::text::line(&tool, 150).to_lowercase(),
            repository: text(&run["versionControlProvenance"][0]["repositoryUri"]),
            origins: Vec::new(),
            // The standard gives a run that could not produce results none, instead of an empty list.
            has_failed: run["results"].is_null()
                || list(&run["invocations"]).iter().any(|it| it["executionSuccessful"] == false),
        }
    };
    list(&log["runs"]).iter().map(run).collect()
}

fn entry(run: &Node, rules: &HashMap<&str, &Node>, result: &Node) -> Entry {
    let kind = result["kind"].as_str().unwrap_or("fail");
    if matches!(kind, "pass" | "notApplicable") || result["baselineState"] == "absent" {
        return Ok(None);
    }
    let driver = &run["tool"]["driver"];
    let id = text(&result["ruleId"]).or_else(|| text(&result["rule"]["id"]));
    let indexed = || driver["rules"].item(index(&result["ruleIndex"])?);
    let rule = id.as_deref().and_then(|id| rules.get(id).copied()).or_else(indexed).unwrap_or(&Node::Null);
    let id = id.or_else(|| text(&rule["id"]));
    let message = message(&result["message"], rule);
    let title = text(&result["properties"]["title"]).or_else(|| text(&rule["shortDescription"]["text"]));
    let title = title.or_else(|| Some(message.as_deref()?.lines().next()?.to_owned())).or_else(|| id.clone());
    let location = &result["locations"][0]["physicalLocation"];
    let web = text(&result["webRequest"]["target"]);
    let line = text(&location["region"]["startLine"]);
    let artifact = || run["artifacts"].item(index(&location["artifactLocation"]["index"])?);
    let file = text(&location["artifactLocation"]["uri"]).or_else(|| text(&artifact()?["location"]["uri"]));
    let logical = || first(&result["locations"][0]["logicalLocations"][0], &["fullyQualifiedName", "name"]);

    // Prefer the tool's own fingerprint, which stays the same when lines move.
    let variant = ["fingerprints", "partialFingerprints"].iter().find_map(|name| {
        result[*name].as_object().filter(|marks| !marks.is_empty()).map(|marks| {
            let mut marks: Vec<_> = marks
                .iter()
                .map(|(name, mark)| format!("{name}={}", serde_json::to_string(mark).unwrap_or_default()))
                .collect();
            marks.sort();
            marks.join(" ")
        })
    });
    // Without an account, Semgrep gives every result the same fingerprint.
    let marks = variant.filter(|marks| !marks.contains("requires login"));
    let line_number = line.as_deref().unwrap_or_default();
    let words = message.clone().unwrap_or_default();
    let snippet = text(&location["region"]["snippet"]["text"]);
    let mut claim = RawFinding {
        rule: format!("{}/{}", text(&driver["name"]).unwrap_or_default(), id.unwrap_or_default()),
        variant: marks.clone().unwrap_or_else(|| format!("{line_number} {words}")),
        detail: String::new(),
        line: line_number.parse().ok(),
        snippet: snippet.clone().unwrap_or_default(),
        title: title.ok_or("it has neither a message nor a rule")?,
        severity: Some(severity(result, rule, kind)),
        confidence: text(&result["properties"]["confidence"]).and_then(|word| word.parse().ok()),
        cwe: cwe(result, rule).unwrap_or_default(),
        method: text(&result["webRequest"]["method"]).unwrap_or_default(),
        url: web.or(file).or_else(logical).unwrap_or_default(),
        parameter: text(&result["properties"]["parameter"]),
        description: lenient::paragraphs([message, snippet, text(&rule["fullDescription"]["text"])]),
        exchanges: Vec::new(),
        identifiers: list(&rule["properties"]["tags"])
            .iter()
            .filter_map(text)
            .filter(|tag| tag.starts_with("CVE-"))
            .collect(),
        remediation: first(&rule["help"], &["text", "markdown"])
            .or_else(|| text(&rule["properties"]["solution"]["text"]))
            .unwrap_or_default(),
    };
    let former = claim.former_fingerprint(Source::Sarif);
    // The tool's fingerprint already says whether changed code is the same result.
    if marks.is_some() {
        claim.snippet.clear();
    }
    claim.variant = marks.unwrap_or_else(|| without_line(&words, line_number));
    claim.parameter = claim.parameter.or_else(|| attacked_input(result));
    let mut finding = Imported { aliases: vec![former], ..claim.into_finding(Source::Sarif) };
    if let Some(own) = text(&result["fingerprints"]["parapet/v1"]) {
        finding.identify_as_own(own);
    }
    let holds =
        |it: &&Node| it["status"].as_str().or(it["state"].as_str()).is_none_or(|status| status == "accepted");
    if let Some(suppression) = list(&result["suppressions"]).iter().find(holds) {
        finding.status = FindingStatus::Accepted;
        finding.reason =
            text(&suppression["justification"]).or(Some("Suppressed in the tool that found it.".into()));
    }
    Ok(Some(finding))
}

/// The input that holds the attack, which ZAP quotes without naming the input.
fn attacked_input(result: &Node) -> Option<String> {
    let attack = text(&result["locations"][0]["properties"]["attack"])?;
    let request = &result["webRequest"];
    let query = text(&request["target"]).and_then(|url| Some(url.split_once('?')?.1.to_owned()));
    [query, text(&request["body"]["text"])].into_iter().flatten().find_map(|encoded| {
        let mut pairs = form_urlencoded::parse(encoded.as_bytes());
        pairs.find(|(_, value)| value.trim() == attack).map(|(name, _)| name.into_owned())
    })
}

/// Format version 1 told a file's results with one fingerprint apart by their order.
fn numbered_in_file(mut found: Imported, places: &mut HashMap<String, HashMap<String, usize>>) -> Imported {
    let former = &mut found.aliases[0];
    let known = places.entry(former.clone()).or_default();
    let next = known.len();
    let place = found.finding.url.split('?').next().unwrap_or_default();
    let number = *known.entry(place.to_owned()).or_insert(next);
    if number > 0 {
        *former = digest(&[former, &number.to_string()]);
    }
    found
}

fn index(number: &Node) -> Option<usize> {
    number.as_number()?.as_u64()?.try_into().ok()
}

/// A message may be a rule's template, with arguments.
fn message(message: &Node, rule: &Node) -> Option<String> {
    let template = || text(&rule["messageStrings"][message["id"].as_str()?]["text"]);
    let template = first(message, &["text", "markdown"]).or_else(template)?;
    let mut parts = template.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let argument = |(number, rest): (&str, &str)| {
            Some(text(message["arguments"].item(number.parse::<usize>().ok()?)?)? + rest)
        };
        // Stop substituting once the message is long, since a template can repeat a large argument many times.
        let room = filled.len() < 10_000;
        filled +=
            &part.split_once('}').filter(|_| room).and_then(argument).unwrap_or_else(|| format!("{{{part}"));
    }
    Some(filled.replace(r"\[", "[").replace(r"\]", "]"))
}

fn severity(result: &Node, rule: &Node, kind: &str) -> Severity {
    let rating = [result, rule].into_iter().find_map(|it| text(&it["properties"]["security-severity"]));
    let rated = rating.and_then(|rating| match rating.parse::<f32>() {
        Ok(9.0..) => Some(Severity::Critical),
        Ok(7.0..) => Some(Severity::High),
        Ok(4.0..) => Some(Severity::Medium),
        Ok(score) => Some(if score > 0.0 { Severity::Low } else { Severity::Info }),
        Err(_) => lenient::severity(&rating).ok(),
    });
    let level = result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str());
    rated.unwrap_or(match level {
        Some("error") => Severity::High,
        Some("note") => Severity::Low,
        Some("none") => Severity::Info,
        None if kind != "fail" => Severity::Info,
        _ => Severity::Medium,
    })
}

fn cwe(result: &Node, rule: &Node) -> Option<u32> {
    let names_one = |it: &&Node| it.as_str().is_some_and(|it| it.to_lowercase().contains("cwe-"));
    let tags = [rule, result].into_iter().flat_map(|it| list(&it["properties"]["tags"])).filter(names_one);
    let related = list(&rule["relationships"]).iter().map(|it| &it["target"]).chain(list(&result["taxa"]));
    let related = related.filter(|it| it["toolComponent"]["name"] == "CWE").map(|it| &it["id"]);
    tags.chain(list(&rule["properties"]["cwe"])).chain(related).find_map(lenient::cwe)
}
