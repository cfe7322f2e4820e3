//! Error pages that show a stack trace or a source location.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    model::{Depth, Severity},
};

pub(super) const CHECK: Check = Check {
    id: "stack-trace",
    name: "Stack trace in an error page",
    family: Family::Exposure,
    severity: Severity::Low,
    cwe: 209,
    description: "An error page names the application's files, libraries and sometimes its data, which tells \
                  an attacker what to try next.",
    impact: "An attacker learns file paths, libraries and queries that make other attacks easier.",
    remediation: "Switch debug pages off outside development. Log the error with an id, and show only that id.",
    example: &["# Django", "DEBUG = False", "; php.ini", "display_errors = Off"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::AnyResponse(examine),
};

const TRACES: &str = concat!(
    r"(?-u:\b)at [a-z][a-z0-9]*(?:\.[A-Za-z0-9_$]+){2,12}\([A-Za-z0-9]+\.(?:java|kt|scala):[0-9]+\)",
    r"|Traceback \(most recent call last\)",
    r"| in [A-Za-z]:\\[^\n<]{1,200}:line [0-9]+",
    r"|at [^\n<(]{1,80} \(/[^\n<)]{1,200}\.[cm]?js:[0-9]+:[0-9]+\)",
    r"|\.rb:[0-9]+:in |goroutine [0-9]+ \[running\]",
);

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    static TRACE: LazyLock<Regex> = LazyLock::new(|| Regex::new(TRACES).expect("a valid pattern"));
    static PHP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r" in <b>[^<\n]{1,200}\.php</b> on line <b>[0-9]+</b>").expect("a valid pattern")
    });
    let response = seen.response;
    // A successful page may quote a trace, as documentation does, so traces only count in a 5xx response. PHP's own
    // error markup is not quoted like that, and counts anywhere.
    let trace = if response.status.is_server_error() { TRACE.find(&response.text) } else { None };
    let summary = "This response shows where in the application's code an error arose.";
    let draft = trace.or_else(|| PHP.find(&response.text)).map(|trace| {
        let redacted = Arc::new(response.showing(format!("…{}…", trace.as_str())));
        Draft::new(Severity::Low, "Error pages show the application's code", summary)
            .observed(&redacted)
            .highlight(trace.as_str())
    });
    Some(draft.into_iter().collect())
}
