//! Applications that let browsers guess content types.

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "sniffing",
    name: "Missing X-Content-Type-Options",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 693,
    description: "Unless told not to, browsers guess at content types, and may run an upload or an API \
                  response as a script or a page.",
    impact: "An attacker can have a browser run an upload or a response as a script.",
    remediation: "Send `X-Content-Type-Options: nosniff` and a correct Content-Type with every response.",
    example: &["add_header X-Content-Type-Options nosniff always;"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    // `None` for anything but an ordinary page, to which the check does not apply.
    let response = seen.page()?;
    let value = response.header("x-content-type-options").unwrap_or_default();
    let is_set = value.split(',').next().is_some_and(|first| first.trim().eq_ignore_ascii_case("nosniff"));
    let summary = "This page is served without `X-Content-Type-Options: nosniff`.";
    let draft =
        || Draft::new(Severity::Low, "Content type sniffing is not turned off", summary).observed(response);
    Some((!is_set).then(draft).into_iter().collect())
}
