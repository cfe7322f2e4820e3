//! Source maps that hold the application's own source code.

use std::sync::Arc;

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "source-map",
    name: "Exposed source map",
    family: Family::Exposure,
    severity: Severity::Low,
    cwe: 540,
    description: "A source map gives anyone the code as it was written, with its comments and the parts that \
                  only staff see.",
    impact: "An attacker can read the code as it was written, and find hidden routes and flaws faster.",
    remediation: "Keep maps out of the deployed files, and upload them to your error tracker instead.",
    example: &["// vite.config.js", "export default { build: { sourcemap: false } };"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Served(examine),
};

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.response;
    if !response.url().path().ends_with(".map") {
        return None;
    }
    let holds_sources = response.status.is_success()
        && response.text.trim_start().starts_with('{')
        && response.text.contains("\"sourcesContent\"");
    let summary = "A script names this source map, which is served and holds the original source files.";
    let draft = || {
        let redacted = Arc::new(response.showing("…\"sourcesContent\"…".into()));
        Draft::new(Severity::Low, "Source code is served in a source map", summary)
            .observed(&redacted)
            .highlight("sourcesContent")
    };
    Some(holds_sources.then(draft).into_iter().collect())
}
