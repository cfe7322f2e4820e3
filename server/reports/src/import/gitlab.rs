//! GitLab's security reports: SAST, DAST, dependency and container scanning, secret detection and fuzzing.

use parapet_scanner::{Node, Severity, fingerprint};

use super::{
    Entries, Entry, RawFinding, Run, Source,
    lenient::{self, first, list, text},
    numbered,
};

pub(super) fn entries(report: &Node) -> Option<Entries<'_>> {
    let found = report["vulnerabilities"].as_array()?;
    let fits = match found.first() {
        Some(it) => it["identifiers"].as_array().is_some() && it.get("location").is_some(),
        None => report["scan"].get("scanner").is_some() || report.get("version").is_some(),
    };
    fits.then(|| numbered("Vulnerability", found, entry))
}

pub(super) fn run(report: &Node) -> Run {
    let scan = &report["scan"];
    let name = first(&scan["scanner"], &["id", "name"]).unwrap_or_else(|| Source::Gitlab.to_string());
    let tool = text(&scan["type"]).map_or(name.clone(), |kind| format!("{name} ({kind})"));
    let tool = parapet_scanner::text::line(&tool, 150).to_lowercase();
    Run { tool, has_failed: scan["status"] == "failure", ..Run::default() }
}

/// The code that secret detection quotes is left out, since it is the secret.
fn entry(it: &Node) -> Entry {
    let identifiers = list(&it["identifiers"]);
    let of_type = |wanted: &'static str| {
        identifiers
            .iter()
            .filter(move |id| id["type"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(wanted)))
    };
    let primary = &it["identifiers"][0];
    let location = &it["location"];
    let package = text(&location["dependency"]["package"]["name"]);
    let web = text(&location["hostname"]).map(|host| host + &text(&location["path"]).unwrap_or_default());
    // An image's tag or digest changes with each build.
    let image = text(&location["image"]).map(|image| without_tag(&image).to_owned());
    let name = first(it, &["name", "message"]).or_else(|| {
        let name = text(&primary["name"])?;
        Some(package.as_ref().map_or(name.clone(), |package| format!("{name} in {package}")))
    });
    let installed = package.as_ref().map(|package| {
        format!("Installed: {package} {}", text(&location["dependency"]["version"]).unwrap_or_default())
    });
    let claim = RawFinding {
        rule: first(primary, &["value", "name"]).unwrap_or_default(),
        // GitLab's own signature of the code stays the same when lines move.
        variant: text(&it["tracking"]["items"][0]["signatures"][0]["value"])
            .or(text(&location["crash_state"]))
            .unwrap_or_default(),
        detail: String::new(),
        line: text(&location["start_line"]).and_then(|line| line.parse().ok()),
        snippet: String::new(),
        title: name.ok_or("it has no name")?,
        severity: Some(text(&it["severity"]).map_or(Ok(Severity::Info), |word| lenient::severity(&word))?),
        confidence: None,
        cwe: of_type("cwe").find_map(|id| lenient::cwe(&id["value"])).unwrap_or_default(),
        method: text(&location["method"]).filter(|_| web.is_some()).unwrap_or_default(),
        url: web.or(text(&location["file"])).or(image).unwrap_or_default(),
        parameter: text(&location["param"]).or(package),
        description: lenient::paragraphs([
            text(&it["description"]),
            installed,
            text(&it["evidence"]["summary"]),
        ]),
        exchanges: Vec::new(),
        remediation: text(&it["solution"]).unwrap_or_default(),
        identifiers: of_type("cve").filter_map(|id| text(&id["value"])).collect(),
    };
    let mut finding = claim.into_finding(Source::Gitlab);

    // Parapet writes a finding's signature there, or its fingerprint if it is on another origin than the target.
    if let Some((_, identity)) = of_type("parapet").find_map(|id| id["value"].as_str()?.rsplit_once(':')) {
        finding.identify_as_own(fingerprint(identity, finding.origin.as_deref().unwrap_or_default()));
        finding.aliases.push(identity.to_owned());
    }
    Ok(Some(finding))
}

fn without_tag(image: &str) -> &str {
    let image = image.split('@').next().unwrap_or(image);
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(name, _)| name)
}
