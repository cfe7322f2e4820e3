//! Input that makes the server fetch a URL. The only URLs sent are Parapet's own callback URLs.

use super::{Check, Family, Method, Verdict};
use crate::{
    checks::experiment::Experiment,
    client::Draft,
    model::{Confidence, Depth, Severity, Value},
};

pub(super) const CHECK: Check = Check {
    id: "server-side-request",
    name: "Server-side request forgery",
    family: Family::Requests,
    severity: Severity::High,
    cwe: 918,
    description: "The server fetches a URL that the client chooses. Unless it checks where that leads, an \
                  attacker can reach internal services and cloud credentials through it.",
    impact: "An attacker can reach internal services and cloud credentials through the server.",
    remediation: "Fetch only from a fixed list of hosts. Where any public URL must work, resolve the name, \
                  refuse private and link-local addresses, connect to the address that was checked, and \
                  follow no redirect.",
    example: &[
        r#"if urlsplit(url).hostname not in {"images.example.com"}:"#,
        "    abort(400)",
        "requests.get(url, allow_redirects=False)",
    ],
    depth: Depth::Full,
    budget: 1,
    method: Method::Input(&[], |_, input| input.is_data(), |experiment| Box::pin(examine(experiment))),
};

const NAMES: &[&str] =
    &["url", "uri", "link", "src", "hook", "callback", "feed", "image", "avatar", "endpoint", "proxy"];

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let is_likely = experiment.original.contains("://") || experiment.is_named_like(NAMES);
    let input = experiment.input.phrase();
    let summary = format!(
        "Twice, the target fetched a unique Parapet URL that was given in {input}. It did not fetch such a \
         URL in a parameter that nothing reads (the control). Whether it would fetch an internal address was \
         not tested."
    );
    let draft = Draft::new(Severity::High, format!("Server-side request in {input}"), summary)
        .confidence(Confidence::Firm);
    Ok(experiment.by_callback(is_likely, |url| Value::Text(url)).await?.map(|called| called.prove(draft)))
}
