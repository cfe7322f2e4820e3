//! Input that sends the browser on to any site.
//!
//! Probes name hosts under `.invalid`, which cannot exist, and no redirect to them is followed.

use url::Url;

use super::{Check, Method, Verdict};
use crate::{
    ExchangeRole::{Baseline, Control, Probe, Repeat},
    Severity,
    crawl::refresh_target,
    http::Reply,
    probe::{Experiment, Place, marker},
    record::Draft,
};

pub(super) const CHECK: Check = Check {
    id: "open-redirect",
    name: "Open redirect",
    cwe: 601,
    owasp: &["A01:2021"],
    description: "A link on the application's own domain can forward its visitor to any site, which lends that \
                  domain's good name to phishing and can leak sign-in tokens.",
    remediation: "Redirect only to destinations from a fixed list, or resolve the value against the application's \
                  own URL and refuse it unless the origin is unchanged. Testing for a leading slash is not enough: \
                  `//host` and `/\\host` lead elsewhere.",
    method: Method::Input(&[Place::Query, Place::Path, Place::Form], |experiment| {
        Box::pin(examine(experiment))
    }),
};

const NAMES: &[&str] =
    &["url", "uri", "next", "redir", "return", "dest", "goto", "continue", "target", "back"];

/// `HOST` is the made-up host and `OWN` the application's. The first is tried on every input.
const DESTINATIONS: &[&str] = &["https://HOST/", "//HOST/", "/\\HOST/", "OWN@HOST/", "OWN.HOST/", "HOST"];

/// Where an answer sends the browser, by status or by refresh.
fn destination(reply: &Reply) -> Option<Url> {
    reply
        .redirect()
        .or_else(|| reply.url().join(refresh_target(&reply.header("refresh")?)?).ok())
        .or_else(|| reply.page().refresh.clone())
}

fn leads_to(reply: &Reply, host: &str) -> bool {
    destination(reply).is_some_and(|url| url.domain().is_some_and(|domain| domain.ends_with(host)))
}

async fn examine(experiment: &Experiment<'_>) -> Verdict {
    let Experiment { original, baseline, marked, input, endpoint, .. } = experiment;
    let (baseline, marked) = (baseline.first(), marked.first());
    let steers = destination(marked).is_some_and(|url| url.as_str().contains(&experiment.marker));
    let is_likely = steers
        || (destination(baseline).is_some() && (experiment.is_named_like(NAMES) || original.contains('/')));
    let own = Url::parse(original).ok().filter(Url::has_host).unwrap_or_else(|| endpoint.url.clone());
    let own = own.origin().ascii_serialization();
    let send = async |template: &str| {
        let host = format!("{}.invalid", marker());
        let reply = experiment.send_forbiddable(&template.replace("HOST", &host).replace("OWN", &own)).await;
        reply.map(|reply| leads_to(&reply, &host).then_some((reply, host)))
    };
    for template in &DESTINATIONS[..if is_likely { DESTINATIONS.len() } else { 1 }] {
        let Some((probe, host)) = send(template).await? else { continue };
        let control = experiment.send_forbiddable(&format!("/{}", marker())).await?;
        let Some((repeat, again)) = send(template).await?.filter(|_| !leads_to(&control, &host)) else {
            continue;
        };
        let summary = format!(
            "Twice, a made-up host in {} became the place that the answer sends the browser to, while a local \
             path (the control) did not lead there. The made-up hosts were not contacted.",
            input.phrase()
        );
        let draft = Draft::new(Severity::Medium, format!("Open redirect in {}", input.phrase()), summary);
        let draft =
            draft.step(Baseline, baseline).step(Probe, &probe).highlight(host).step(Control, control.first());
        return Ok(Some(draft.step(Repeat, &repeat).highlight(again)));
    }
    Ok(None)
}
