//! A value that decides which host a page's scripts navigate to, send a form to or fetch from.
//!
//! Probes use hosts under `.invalid`, and the browser's requests to them are not sent.

use super::{
    Check, Family, Method, Verdict,
    in_page::{PageExperiment, twice},
};
use crate::{
    client::Draft,
    discovery::browser::{Sink, SinkKind},
    model::{Depth, InputPlace, Severity, marker},
};

pub(super) const CHECK: Check = Check {
    id: "dom-destination",
    name: "Destination chosen in the browser",
    family: Family::Requests,
    severity: Severity::Medium,
    cwe: 601,
    description: "A script takes a value from the URL or another window, and navigates to it, fetches it or \
        makes it a form's destination, whatever host it names.",
    impact: "An attacker's link can send users, their input or the page's requests to another site.",
    remediation: "Resolve the value against the page's own URL, and refuse it unless the origin is \
        unchanged.",
    example: &[
        "const to = new URL(next, location.href);",
        "if (to.origin === location.origin) location.assign(to);",
    ],
    depth: Depth::Full,
    budget: 5,
    method: Method::Browser(|experiment| Box::pin(examine(experiment))),
};

const DESTINATIONS: [&str; 3] = ["https://HOST/", "//HOST/", "/HOST/"];

/// What the page did with the host, for the summary. A mere link to another site is not a vulnerability.
fn action_taken(sink: &Sink) -> Option<&'static str> {
    let is_host = ["//", "http://", "https://"].contains(&sink.before.as_str());
    match sink.kind {
        SinkKind::Navigation if is_host => Some("went to"),
        SinkKind::Form if is_host => Some("addressed a form to"),
        SinkKind::Fetch if is_host => Some("fetched from"),
        _ => None,
    }
}

async fn examine(experiment: &PageExperiment<'_>) -> Verdict {
    // Going back to the page that a user came from is what a referrer is for.
    if !experiment.may_be_url()
        || matches!(experiment.input.place, InputPlace::Referrer | InputPlace::Storage)
    {
        return Ok(None);
    }
    for destination in DESTINATIONS {
        let attempt = || async {
            let host = format!("{}.invalid", marker());
            let loaded = experiment.load(&destination.replace("HOST", &host), &host).await?;
            Ok(loaded
                .sinks
                .iter()
                .find_map(action_taken)
                .map(|action_taken| (loaded, format!("{action_taken} {host}"))))
        };
        let Some(loads) = twice(attempt).await? else { continue };
        let input = experiment.input.phrase();
        let summary = format!(
            "In Chromium, a script twice took a made-up host from {input}, and {}. A plain word (the control) led to no \
             other host. The hosts were not contacted.",
            loads[0].1
        );
        let draft = Draft::new(Severity::Medium, format!("Any host can be named in {input}"), summary);
        return Ok(Some(experiment.prove(draft, loads)));
    }
    Ok(None)
}
