//! HTTPS pages that do not tell browsers to insist on HTTPS.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "hsts",
    name: "Missing Strict-Transport-Security",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 319,
    description: "Without HSTS a browser may try plain HTTP first, and an attacker on the network can keep it there.",
    impact: "Someone on the network path can keep a visitor on plain HTTP and read the session.",
    remediation: "Send `Strict-Transport-Security: max-age=31536000; includeSubDomains` with every HTTPS \
                  response. Leave out includeSubDomains until all subdomains have HTTPS.",
    example: &[r#"add_header Strict-Transport-Security "max-age=31536000" always;"#],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.page().filter(|response| response.url().scheme() == "https")?;
    let draft =
        |summary| Draft::new(Severity::Low, "HTTPS is not enforced with HSTS", summary).observed(response);
    Some(match response.header("strict-transport-security") {
        None => vec![draft("This HTTPS page has no Strict-Transport-Security header.")],
        Some(value) if max_age(&value).is_none_or(|seconds| seconds == 0) => {
            vec![
                draft("The Strict-Transport-Security header has no positive max-age, so it has no effect.")
                    .highlight(value),
            ]
        }
        Some(_) => Vec::new(),
    })
}

fn max_age(header: &str) -> Option<u128> {
    let mut directives = header.split([';', ',']).filter_map(|directive| directive.split_once('='));
    let (_, seconds) = directives.find(|(name, _)| name.trim().eq_ignore_ascii_case("max-age"))?;
    seconds.trim().trim_matches('"').parse().ok()
}
