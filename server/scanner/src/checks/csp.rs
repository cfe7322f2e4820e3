//! Pages whose content security policy is missing, or would not stop an injected script.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Depth, Response, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "csp",
    name: "Missing or weak Content-Security-Policy",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 693,
    description: "A content security policy stops injected scripts from running when output encoding is \
                  forgotten somewhere.",
    impact: "An attacker who finds a way to inject a script meets no second line of defence.",
    remediation: "Send a policy such as `Content-Security-Policy: default-src 'self'; object-src 'none'; base-uri \
                  'none'`. Move inline scripts into files or give them a nonce instead of allowing 'unsafe-inline'. \
                  Try it first as Content-Security-Policy-Report-Only.",
    example: &["Content-Security-Policy: default-src 'self'; object-src 'none'; base-uri 'none'"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

/// The enforced policies in a response's headers. Commas separate several in one line.
pub(super) fn header_policies(response: &Response) -> Vec<String> {
    let lines = response.header_values("content-security-policy");
    lines
        .flat_map(|line| line.split(',').map(|policy| policy.trim().to_owned()).collect::<Vec<_>>())
        .collect()
}

/// The sources of a directive, in lower case.
pub(super) fn directive(policy: &str, name: &str) -> Option<Vec<String>> {
    policy.split(';').find_map(|directive| {
        let mut words = directive.split_whitespace().map(str::to_ascii_lowercase);
        (words.next()? == name).then(|| words.collect())
    })
}

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.page()?;
    let mut policies = header_policies(response);
    policies.extend(response.page().policies.iter().cloned());
    policies.retain(|policy| !policy.trim().is_empty());
    let Some(first) = policies.first() else {
        let summary = "This page has no content security policy, in a header or in a meta element.";
        return Some(vec![
            Draft::new(Severity::Low, "No Content-Security-Policy", summary).observed(response),
        ]);
    };
    // Every policy is enforced, so one strict policy is enough.
    let gaps: Option<Vec<_>> = policies.iter().map(|policy| gap(policy)).collect();
    let draft = gaps.and_then(|gaps| gaps.into_iter().max()).map(|(severity, gap)| {
        let summary = format!("The page's policy {gap}, so it would not stop an injected script.");
        let draft = Draft::new(severity, "Content-Security-Policy does not stop injected scripts", summary);
        draft
            .variant(if severity == Severity::Info { "silent" } else { "weak" })
            .observed(response)
            .highlight(first)
    });
    Some(draft.into_iter().collect())
}

/// Why a policy would not stop an injected script, if it would not.
fn gap(policy: &str) -> Option<(Severity, &'static str)> {
    let sources =
        ["script-src-elem", "script-src", "default-src"].iter().find_map(|name| directive(policy, name));
    let Some(sources) = sources else {
        let is_sandboxed =
            directive(policy, "sandbox").is_some_and(|allowed| !allowed.contains(&"allow-scripts".into()));
        return (!is_sandboxed).then_some((Severity::Info, "says nothing about scripts"));
    };
    let has = |wanted: &[&str]| sources.iter().any(|source| wanted.contains(&source.as_str()));
    // Browsers ignore 'unsafe-inline' beside a nonce or a hash, and host lists beside 'strict-dynamic'.
    let is_pinned = sources.iter().any(|source| source.starts_with("'nonce-") || source.starts_with("'sha"));
    match () {
        _ if has(&["'strict-dynamic'"]) => None,
        _ if has(&["'unsafe-inline'"]) && !is_pinned => Some((Severity::Low, "allows inline scripts")),
        _ if has(&["*", "http:", "https:", "data:"]) => Some((Severity::Low, "allows scripts from anywhere")),
        _ => None,
    }
}
