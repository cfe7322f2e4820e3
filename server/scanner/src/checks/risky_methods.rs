//! HTTP methods that a server has no need to support. The check sends no method that writes.

use url::Url;

use super::{Check, Family, Findings, Method};
use crate::{
    client::{Draft, Session, Untested},
    model::{
        Confidence, Depth,
        ExchangeRole::{Control, Probe, Repeat},
        Identity, Request, Severity, marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "risky-methods",
    name: "Risky HTTP methods",
    family: Family::Configuration,
    severity: Severity::Low,
    cwe: 749,
    description: "TRACE repeats a request with the headers that proxies added to it. WebDAV lets clients list, \
                  write and delete files, unless its access rules are right.",
    impact: "An attacker can read the headers that proxies add, or list and write files where access rules \
        allow.",
    remediation: "Switch TRACE off, and WebDAV wherever it is not in use.",
    example: &["TraceEnable off", "Dav Off"],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Root(|session, root| Box::pin(examine(session, root))),
};

async fn examine(session: &Session, root: &Url) -> Findings {
    // Send no credentials, because TRACE would echo them into the evidence.
    let send = async |method| {
        let word = marker();
        let request = Request { method, ..Request::probe(root.clone()) }
            .by(Identity::Anonymous)
            .with_header("X-Parapet", &word);
        let response = session.client.send(&request).await?;
        Ok::<_, Untested>((
            response.clone(),
            (response.text.starts_with("TRACE ") && response.text.contains(&word)).then_some(word),
        ))
    };
    let (options, _) = send(reqwest::Method::OPTIONS).await?;
    let mut found = Vec::new();
    if options.header("dav").is_some()
        && let Some(allowed) = options.header("allow").filter(|allowed| allowed.contains("PUT"))
    {
        let summary = "The server reports that it supports WebDAV and allows PUT here. Nothing was written, \
            so who may use PUT was not tested.";
        let draft = Draft::new(Severity::Low, "WebDAV is switched on", summary).confidence(Confidence::Firm);
        found.push(draft.variant("dav").observed(&options).highlight(allowed));
    }
    // Many proxies close the connection on TRACE, which counts as refusing it.
    if let Ok((probe, Some(word))) = send(reqwest::Method::TRACE).await
        && let (repeat, Some(again)) = send(reqwest::Method::TRACE).await?
    {
        let summary = "TRACE twice came back with a fresh header of the request in its body. OPTIONS (the control) did not.";
        let draft = Draft::new(Severity::Low, "TRACE repeats requests", summary)
            .variant("trace")
            .step(Probe, &probe)
            .highlight(word);
        found.push(draft.step(Control, &options).step(Repeat, &repeat).highlight(again));
    }
    Ok(found)
}
