//! SARIF 2.1, from any tool.

use std::collections::HashMap;

use parapet_scanner::{Node, Severity};

use super::{
    Entries, Entry, RawFinding, Source, disambiguated,
    lenient::{self, first, list, text},
};
use crate::FindingStatus;

pub(super) fn entries(log: &Node) -> Option<Entries<'_>> {
    let runs = log.get("runs").filter(|runs| match text(&log["version"]) {
        Some(version) => version.starts_with('2'),
        None => runs[0].get("tool").is_some(),
    })?;
    Some(Box::new((1..).zip(list(runs)).flat_map(|(run_number, run)| {
        let components = list(&run["tool"]["extensions"]).iter().chain([&run["tool"]["driver"]]);
        let rules: HashMap<_, _> = components
            .flat_map(|it| list(&it["rules"]))
            .filter_map(|rule| Some((rule["id"].as_str()?, rule)))
            .collect();
        let mut places = HashMap::new();
        (1..).zip(list(&run["results"])).map(move |(number, result)| {
            let entry =
                entry(run, &rules, result).map(|found| found.map(|it| disambiguated(it, &mut places)));
            (format!("Result {number} of run {run_number}"), entry)
        })
    })))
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
    let is_code = web.is_none() && file.as_ref().is_some_and(|file| !file.starts_with("http"));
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
    let claim = RawFinding {
        rule: format!("{}/{}", text(&driver["name"]).unwrap_or_default(), id.unwrap_or_default()),
        // Without an account, Semgrep gives every result the same fingerprint.
        variant: variant.filter(|marks| !marks.contains("requires login")).unwrap_or_else(|| {
            format!("{} {}", line.as_deref().unwrap_or_default(), message.as_deref().unwrap_or_default())
        }),
        title: title.ok_or("it has neither a message nor a rule")?,
        severity: Some(severity(result, rule, kind)),
        confidence: text(&result["properties"]["confidence"]).and_then(|word| word.parse().ok()),
        cwe: cwe(result, rule).unwrap_or_default(),
        method: text(&result["webRequest"]["method"]).unwrap_or_default(),
        url: web.or(file).or_else(logical).unwrap_or_default(),
        parameter: text(&result["properties"]["parameter"]),
        description: lenient::paragraphs([
            message,
            text(&location["region"]["snippet"]["text"]),
            text(&rule["fullDescription"]["text"]),
        ]),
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
    let mut finding = claim.into_finding(Source::Sarif);
    if let Some(line) = line.and_then(|line| line.parse::<u32>().ok()).filter(|_| is_code) {
        finding.finding.url += &format!(":{line}");
    }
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
