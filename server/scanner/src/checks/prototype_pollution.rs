//! A value that a page's scripts merge into an object in a way that modifies `Object.prototype`.

use super::{
    Check, Family, Method, Verdict,
    in_page::{PageExperiment, polluting, twice},
};
use crate::{
    client::Draft,
    discovery::browser::SinkKind,
    model::{Depth, Severity, marker},
};

pub(super) const CHECK: Check = Check {
    id: "prototype-pollution",
    name: "Prototype pollution in the browser",
    family: Family::Scripting,
    severity: Severity::Medium,
    cwe: 1321,
    description: "A script copies nested names from the URL or a message into an object, `__proto__` \
        included, and so sets a member of every object of the page.",
    impact: "An attacker's link can change options that the page's scripts rely on, which often lets it run a script.",
    remediation: "Skip the names `__proto__`, `constructor` and `prototype` when merging, or merge into \
        `Object.create(null)`. Read queries with `URLSearchParams`.",
    example: &["const options = Object.fromEntries(new URLSearchParams(location.search));"],
    depth: Depth::Full,
    budget: 3,
    method: Method::Browser(|experiment| Box::pin(examine(experiment))),
};

fn as_json(member: &str) -> String {
    format!(r#"{{"__proto__":{{"{member}":1}},"constructor":{{"prototype":{{"{member}":1}}}}}}"#)
}

async fn examine(experiment: &PageExperiment<'_>) -> Verdict {
    let written = match () {
        _ if experiment.has_polluted => polluting,
        _ if experiment.reaches(&[SinkKind::Json]) => as_json,
        _ => return Ok(None),
    };
    let attempt = || async {
        let member = marker();
        let loaded = experiment.load(&written(&member), "").await?;
        let is_polluted = experiment.browser.is_polluted(&member).await?;
        Ok(is_polluted.then(|| (loaded, format!("gave every object the member {member}"))))
    };
    let input = experiment.input.phrase();
    let summary = format!(
        "In Chromium, a fresh random name under `__proto__` or `constructor.prototype` in {input} twice became a member of \
         `Object.prototype`."
    );
    let draft = Draft::new(Severity::Medium, format!("Prototype pollution through {input}"), summary);
    Ok(twice(attempt).await?.map(|loads| experiment.prove(draft, loads)))
}
