//! Pages that any other site may put in a frame.

use super::{Check, Family, Method, PassiveInput, csp};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "framing",
    name: "Page can be framed by other sites",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 1021,
    description: "Another site can lay the page invisibly under its own buttons and so hijack a user's \
        clicks.",
    impact: "An attacker's page can make a user click the application's buttons unknowingly.",
    remediation: "Add `frame-ancestors 'none'` (or 'self') to the Content-Security-Policy header, or send \
                  `X-Frame-Options: DENY`. Neither works from a meta element.",
    example: &["Content-Security-Policy: frame-ancestors 'none'"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.page()?;
    let ancestors: Vec<_> = csp::header_policies(response)
        .iter()
        .filter_map(|policy| csp::directive(policy, "frame-ancestors"))
        .collect();
    // Where frame-ancestors is present, browsers ignore X-Frame-Options.
    let is_protected = if ancestors.is_empty() {
        response.header_values("x-frame-options").any(|line| {
            line.split(',')
                .any(|value| ["deny", "sameorigin"].contains(&value.trim().to_ascii_lowercase().as_str()))
        })
    } else {
        ancestors
            .iter()
            .any(|sources| !sources.iter().any(|source| ["*", "http:", "https:"].contains(&source.as_str())))
    };
    let summary = "Neither frame-ancestors nor X-Frame-Options limits which sites may frame this page.";
    let draft =
        || Draft::new(Severity::Low, "Pages can be framed by other sites", summary).observed(response);
    Some((!is_protected).then(draft).into_iter().collect())
}
