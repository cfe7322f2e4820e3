//! Applications that build their own URLs from the request's host headers.

use url::Url;

use super::{Check, Family, Findings, Method};
use crate::{
    client::{Draft, Session},
    model::{
        Depth,
        ExchangeRole::{Control, Probe, Repeat},
        Identity, Request, Response, Severity, marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "host-header",
    name: "Host header is trusted",
    family: Family::Requests,
    severity: Severity::Low,
    cwe: 644,
    description: "The application builds its links from a header that the client chooses. Where those links \
                  are mailed, as for a password reset, or cached, an attacker can point them at another site.",
    impact: "An attacker can point mailed or cached links, such as a password reset, at another site.",
    remediation: "Take the public URL from the configuration, and refuse requests for any other host. Trust \
                  X-Forwarded-Host only from your own proxy.",
    example: &["# Django", r#"ALLOWED_HOSTS = ["shop.example.com"]"#],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Root(|session, root| Box::pin(examine(session, root))),
};

fn points_to(response: &Response, host: &str) -> bool {
    let page = response.page();
    let parts = page.parts.iter().filter_map(|part| page.resolve(&part.written));
    let mut urls = response
        .redirect()
        .into_iter()
        .chain(page.links().map(|(url, _)| url))
        .chain(parts)
        .chain(page.forms.iter().map(|form| form.action.clone()));
    urls.any(|url| url.host_str() == Some(host))
}

async fn examine(session: &Session, root: &Url) -> Findings {
    // Send no credentials, because another host name may select another application on the same server.
    let plain = Request::probe(root.clone()).by(Identity::Anonymous);
    for header in ["X-Forwarded-Host", "Host"] {
        // A server may close the connection for an unknown host name, so errors are ignored.
        let send = async || {
            let host = format!("{}.invalid", marker());
            let response = session.client.send(&plain.clone().with_header(header, &host)).await.ok()?;
            points_to(&response, &host).then_some((response, host))
        };
        let Some((probe, host)) = send().await else { continue };
        let control = session.client.send(&plain).await?;
        let Some((repeat, again)) = send().await else { continue };
        let summary = format!(
            "Twice, a made-up name in the {header} header became the host of the response's links or its \
             redirect."
        );
        let draft = Draft::new(Severity::Low, format!("Links are built from the {header} header"), summary)
            .step(Probe, &probe);
        return Ok(vec![
            draft.highlight(host).step(Control, &control).step(Repeat, &repeat).highlight(again),
        ]);
    }
    Ok(Vec::new())
}
