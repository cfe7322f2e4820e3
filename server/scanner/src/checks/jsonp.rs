//! A user's data that is served as a script, which any site may load with that user's cookies.

use std::sync::Arc;

use super::{
    Check, ControlResponse, Family, Method, Verdict,
    access::content,
    experiment::compare::{differ_beyond_records, words},
};
use crate::{
    client::{Draft, Session, Untested},
    model::{
        Depth, Endpoint,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        Identity, Request, Response, Severity, marker, shape,
    },
};

const ID: &str = "jsonp";

pub(super) const CHECK: Check = Check {
    id: ID,
    name: "Personal data as JSONP",
    family: Family::Access,
    severity: Severity::High,
    cwe: 359,
    description: "The application wraps a signed-in user's data in a call to a function that the request names. \
        Any site may load that as a script, and the browser sends the user's cookies along.",
    impact: "An attacker's page can read this data for any signed-in visitor.",
    remediation: "Return plain JSON, and use CORS for the origins that need it. Give the session cookie \
        `SameSite=Lax` as well.",
    example: &["res.json(profile); // not res.jsonp"],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Endpoint(
        |session, it| session.plan.auth.is_some() && it.is_plain_read() && !it.is_html,
        |session, endpoint| Box::pin(examine(session, endpoint)),
    ),
};

/// The data that a response passes to `function`, unless its headers stop another site from loading it as a script.
fn data_passed_to(function: &str, response: &Response) -> Option<Response> {
    let (_, rest) = response.text.rsplit_once(&format!("{function}("))?;
    let is_refused_as_script = response.header("x-content-type-options").is_some() && !response.is_script();
    let is_kept_on_site =
        response.header("cross-origin-resource-policy").is_some_and(|it| it.starts_with("same"));
    (!is_refused_as_script && !is_kept_on_site)
        .then(|| response.showing(rest.trim_end().trim_end_matches([';', ')']).into()))
}

async fn examine(session: &Session, endpoint: &Endpoint) -> Verdict {
    if session.client.cookies(&endpoint.url).is_empty() || session.client.session_stays_on_site(&endpoint.url)
    {
        return Ok(None);
    }
    let load = async |identity| {
        let function = marker();
        let mut url = endpoint.url.clone();
        let (named, others): (Vec<_>, Vec<_>) =
            endpoint.url.query_pairs().partition(|(name, _)| shape::names_callback(name));
        let name = named.first().map_or("callback", |(name, _)| name);
        url.query_pairs_mut().clear().extend_pairs(others).append_pair(name, &function);
        let request =
            Request::probe(url).by(identity).with_header("Referer", &format!("https://{function}.invalid/"));
        let response = session.client.send(&request.with_header("Sec-Fetch-Site", "cross-site")).await?;
        Untested::unless_available(&response)?;
        let is_private =
            |data: &Response| content::is_personal(data) || content::secret_member(data).is_some();
        let data = data_passed_to(&function, &response)
            .filter(|data| is_private(data) && data.sent.credential_header.is_none());
        let shown = data.as_ref().map(|_| format!("{function}(…)")).unwrap_or_default();
        Ok::<_, Untested>((Arc::new(response.showing(shown)), data.map(|data| words(&data))))
    };
    let (probe, own) = load(Identity::User).await?;
    ControlResponse::of(endpoint, &probe).note(session, ID);
    let Some(own) = own else { return Ok(None) };
    let (control, public) = load(Identity::Anonymous).await?;
    let (repeat, again) = load(Identity::User).await?;
    // Public data may differ between requests in a timestamp, which does not make it private.
    if public.is_some_and(|public| !differ_beyond_records(&own, &public, "")) || again.is_none() {
        return Ok(None);
    }
    let ordinary = Arc::new(session.fetch(&endpoint.request(&[])).await?.showing(String::new()));
    let summary = "It was twice requested the way another site loads a script, and passed personal or secret data to a made-up function. Without \
                   the session (the control) that data did not come. The session cookie has no SameSite rule against this.";
    let route = shape::of_route(&endpoint.url, None);
    let draft =
        Draft::new(Severity::High, format!("Other sites can read {route} as JSONP"), summary).variant(&route);
    Ok(Some(
        draft.step(Baseline, &ordinary).step(Probe, &probe).step(Control, &control).step(Repeat, &repeat),
    ))
}
