//! Forms that the application accepts with a user's session when another site submits them.

use std::sync::Arc;

use super::{Check, ControlResponse, Family, Method, Verdict};
use crate::{
    checks::experiment::{
        baseline,
        compare::{differ, words},
    },
    client::{Draft, Session, Untested},
    model::{
        Confidence, Depth, Endpoint,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        Identity, Request, Response, Severity, Value,
        cookies::is_forgery_token,
        marker,
    },
};

const ID: &str = "csrf";

pub(super) const CHECK: Check = Check {
    id: ID,
    name: "Cross-site request forgery",
    family: Family::Access,
    severity: Severity::Medium,
    cwe: 352,
    description: "A page on any site can make a signed-in visitor's browser send this form, and the application \
        acts on it.",
    impact: "An attacker's page can send this form in the name of any signed-in visitor.",
    remediation: "Switch on the framework's anti-forgery tokens, or refuse writes whose `Sec-Fetch-Site` or `Origin` \
        is foreign. Give the session cookie `SameSite=Lax` as well.",
    example: &[
        r#"<form method="post">{% csrf_token %}"#,
        "Set-Cookie: session=…; SameSite=Lax; HttpOnly; Secure",
    ],
    depth: Depth::Standard,
    budget: 10,
    method: Method::Write(
        |session, it| {
            session.plan.auth.is_some()
                && it.method() == "POST"
                && it.body.fields().is_some()
                && !it.is_login
                && it.choice().is_empty()
        },
        |session, endpoint| Box::pin(examine(session, endpoint)),
    ),
};

/// The form as another site can send it: without tokens or custom headers. `word` goes into each input whose value is
/// displayed later.
fn forged(endpoint: &Endpoint, word: &str) -> Request {
    let mut bare = Endpoint { extras: None, ..endpoint.clone() };
    if let Some(fields) = bare.body.fields_mut() {
        fields.retain(|(name, _)| !endpoint.tokens.contains(name) && !is_forgery_token(name));
    }
    let query =
        endpoint.url.query_pairs().filter(|(name, _)| !endpoint.tokens.iter().any(|token| token == name));
    if query.clone().count() < endpoint.url.query_pairs().count() {
        bare.url.query_pairs_mut().clear().extend_pairs(query);
    }
    let stored = endpoint.inputs.iter().filter(|input| input.shown_at.is_some());
    let site = format!("https://{}.invalid", marker());
    let request = bare.request(&stored.map(|input| (input, Value::Text(word))).collect::<Vec<_>>());
    // It counts as the form's own submission, although it has fewer fields.
    let request = Request { intent: endpoint.intent(), ..request };
    request
        .with_header("Origin", &site)
        .with_header("Referer", &format!("{site}/"))
        .with_header("Sec-Fetch-Site", "cross-site")
}

async fn examine(session: &Session, endpoint: &Endpoint) -> Verdict {
    // Test this before sending anything, since every submission may create a record.
    if session.client.cookies(&endpoint.url).is_empty() || session.client.session_stays_on_site(&endpoint.url)
    {
        return Ok(None);
    }
    let ordinary = baseline(session, endpoint).await?;
    let ordinary = ordinary.first();
    ControlResponse::of(endpoint, ordinary).note(session, ID);
    let relies_on_cookies =
        !ordinary.sent.cookie_names.is_empty() && ordinary.sent.credential_header.is_none();
    if ordinary.status.as_u16() >= 400 {
        return Err(Untested::from_error_status(ordinary));
    }
    // A search or a filter changes nothing, and the other site cannot read its result.
    if !relies_on_cookies || !endpoint.writes() {
        return Ok(None);
    }
    let shown_at = endpoint.inputs.iter().find_map(|input| input.shown_at.as_ref());
    let route = |response: &Response| response.redirect().map(|to| crate::model::shape::of_path(&to));
    // Returns the response, and whether the forged request was accepted.
    let forge = async |identity| {
        let word = marker();
        let response = session.client.send(&forged(endpoint, &word).by(identity)).await?;
        Untested::unless_available(&response)?;
        let is_accepted = match shown_at {
            Some(page) => session.fetch(&Request::probe(page.clone())).await?.text.contains(&word),
            None => {
                (response.status, route(&response)) == (ordinary.status, route(ordinary))
                    && (response.redirect().is_some() || !differ(&words(&response), &words(ordinary), ""))
            }
        };
        Ok::<_, Untested>((Arc::new(response.showing(String::new())), is_accepted))
    };
    let (probe, true) = forge(Identity::User).await? else { return Ok(None) };
    let ((control, false), (repeat, true)) =
        (forge(Identity::Anonymous).await?, forge(Identity::User).await?)
    else {
        return Ok(None);
    };
    let has_token = !endpoint.tokens.is_empty();
    let (result, severity, confidence) = match shown_at {
        Some(page) => (
            format!("the value that it sent appeared at {} afterwards", page.path()),
            Severity::Medium,
            Confidence::Confirmed,
        ),
        // A refusal may be a redirect to the same page, with a notice that only the user sees.
        None if has_token => return Ok(None),
        None if probe.redirect().is_some() => (
            "it got the same response as when the application's own page sends it".into(),
            Severity::Medium,
            Confidence::Firm,
        ),
        None => (
            "it got the ordinary response, though nothing shows that it changes anything".into(),
            Severity::Low,
            Confidence::Tentative,
        ),
    };
    let summary = format!(
        "The form was twice sent as from another site, without a token, and {result}. Without the session \
         (the control) it was not accepted. The session cookie has no SameSite rule against this."
    );
    let draft = Draft::new(severity, format!("Other sites can send {}", endpoint.title()), summary)
        .confidence(confidence);
    let draft = draft.step(Baseline, &Arc::new(ordinary.showing(String::new()))).step(Probe, &probe);
    Ok(Some(draft.step(Control, &control).step(Repeat, &repeat)))
}
