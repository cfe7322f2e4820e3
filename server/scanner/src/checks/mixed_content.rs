//! HTTPS pages that load scripts, style sheets or frames, or send forms, over plain HTTP.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    egress::names_this_machine,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "mixed-content",
    name: "Mixed content",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 311,
    description: "Part of an HTTPS page travels in the clear. Browsers block it or warn of it, and where they \
                  do not, the network can read or replace it.",
    impact: "Someone on the network path can read or replace that part of the page.",
    remediation: "Change those URLs to https, or make them relative.",
    example: &[
        r#"<script src="https://cdn.example.com/app.js"></script>"#,
        "Content-Security-Policy: upgrade-insecure-requests",
    ],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.page().filter(|response| response.url().scheme() == "https")?;
    let page = response.page();
    let mut policies = response.header_values("content-security-policy").chain(page.policies.iter().cloned());
    let is_upgraded =
        policies.any(|policy| policy.to_ascii_lowercase().contains("upgrade-insecure-requests"));
    let parts = page.parts.iter().filter_map(|part| page.resolve(&part.written));
    let mut urls = parts.chain(page.forms.iter().map(|form| form.action.clone()));
    let plain = urls.find(|url| !is_upgraded && url.scheme() == "http" && !names_this_machine(url));
    let draft = plain.map(|url| {
        let origin = url.origin().ascii_serialization();
        let summary = format!("This HTTPS page loads from, or sends a form to, {origin}.");
        Draft::new(Severity::Low, "An HTTPS page uses plain HTTP", summary)
            .observed(response)
            .highlight(origin)
    });
    Some(draft.into_iter().collect())
}
