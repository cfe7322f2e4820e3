//! The checks that a playbook adds.

use crate::{
    client::{
        SendError,
        policy::{Caller, UrlWords, classify_call},
    },
    locked,
    model::{Intent, shape},
};
use std::sync::Arc;

use url::Url;

use super::{Check, Family, Method, Verdict};
use crate::{
    checks::{Examined, record_verdict, subject_for_input},
    client::{Draft, Session, SignedOutSign, Untested},
    model::{
        CustomCheck, Depth, Endpoint,
        ExchangeRole::{Probe, Repeat},
        Identity, Phase, Request, RequestExtras, Response, Severity, Tally, Truncation,
    },
};

pub(super) const CHECK: Check = Check {
    id: "custom",
    name: "A playbook's own check",
    family: Family::Configuration,
    severity: Severity::Medium,
    cwe: 693,
    description: "A response breaks a rule that a playbook sets for it.",
    // Only the playbook's author knows the impact.
    impact: "",
    remediation: "Make the response follow the playbook's rule, or change the rule.",
    example: &[
        "custom_checks:",
        "  - name: The admin area is closed",
        "    path: /admin",
        "    signed_out: true",
        "    status: [401, 403]",
    ],
    depth: Depth::Quick,
    budget: 2,
    method: Method::Custom(|session, check| Box::pin(run(session, check))),
};

async fn run(session: &Session, check: &Check) -> String {
    let mut tally = Tally::default();
    for custom in &session.plan.custom_checks {
        let Some(url) = custom.url(&session.plan.target) else { continue };
        let mut page = None;
        let verdict = examine(session, custom, &url, &mut page).await;
        let extras = Some(Box::new(RequestExtras { method: custom.verb(), ..RequestExtras::default() }));
        // The fingerprint includes the rule, because only the same rule can show that its finding is fixed.
        let seen =
            |custom: &CustomCheck| format!("{url} {}", serde_json::to_string(custom).unwrap_or_default());
        let examined =
            Examined { implied: Some(seen(custom)), page, ..Examined::of(&seen(&custom.without_defaults())) };
        let result = record_verdict(
            session,
            check,
            &subject_for_input(&Endpoint { extras, ..Endpoint::new(url) }, None),
            &examined,
            verdict,
        );
        let named =
            |why: Untested| Untested { reason: format!("\"{}\": {}", custom.name, why.reason), ..why };
        tally.add(result.map_err(named).as_ref().copied());
    }
    // Each check was written for this application, so any check without a verdict makes the scan incomplete.
    tally.judge_each(&session.recorder, "custom checks got no verdict");
    session.recorder.progress(Phase::Custom, tally.tried, tally.tried, "checks");
    format!("Ran {} of the playbook's own", crate::model::text::count(tally.tried, "check"))
}

/// Runs one custom check. Sets `page` to the response, unless its status is wrong and a fix would therefore change it.
async fn examine(
    session: &Session,
    custom: &CustomCheck,
    url: &Url,
    page: &mut Option<Arc<Response>>,
) -> Verdict {
    if (custom.body.is_some() || custom.verb() == "POST") && session.plan.depth == Depth::Quick {
        return Err(Untested::failed("It was not sent, since a quick scan sends only reads."));
    }
    if !locked(&session.client.scope).allows(&custom.verb(), url) {
        return Err(Untested::failed("Its path lies outside the scan's scope."));
    }
    let plain = Request {
        method: custom.verb().parse().unwrap_or_default(),
        body: custom.body.clone().map(String::into_bytes),
        ..Request::probe(url.clone())
    };
    let plain = plain.by(if custom.signed_out { Identity::Anonymous } else { Identity::User });
    let mut request = custom
        .headers
        .iter()
        .fold(plain, |request, (name, value)| request.with_header(name.trim(), value.trim()));
    if !request.method.is_safe() {
        let address = UrlWords::of(url, session.client.fixed_segments(url));
        let class = classify_call("POST", &address, &request.parsed_body(), Caller::User).class;
        request.intent = Some(Intent { class, kind: shape::label("POST", url), undo: None });
    }
    let send_and_judge = async || {
        let response = session.fetch(&request).await.map_err(|error| match error {
            // The author expects the check to run, so this is a failure and not a deliberate skip.
            SendError::Withheld(withheld) => Untested::failed(format!("It was not sent. {withheld}")),
            error => error.into(),
        })?;
        let response = page_to_search(session, custom, response).await?;
        if !custom.status.contains(&response.status.as_u16()) {
            Untested::unless_available(&response)?;
        }
        match (breach(custom, &response), response.cut) {
            (None, Some(Truncation::Size | Truncation::Time)) if !custom.must_not_contain.is_empty() => {
                Err(Untested::failed("Its response was cut off, so the rest could not be searched."))
            }
            (None, _) if response.status.is_server_error() && custom.status.is_empty() => {
                Err(Untested::failed(format!("It returned {}.", response.status)))
            }
            (breach, _) => Ok((response, breach)),
        }
    };
    let (probe, breach) = send_and_judge().await?;
    // An outage notice may satisfy a text rule too, so only the same page can show that the rule is now met.
    *page = has_status(custom, &probe).then(|| probe.clone());
    let Some((how, text)) = breach else { return Ok(None) };
    let (repeat, Some(_)) = send_and_judge().await? else { return Ok(None) };
    let draft = Draft::new(
        custom.severity.unwrap_or(Severity::Medium),
        custom.name.trim(),
        format!("Twice, the response {how}."),
    );
    let draft = Draft { remediation: custom.remediation.clone(), ..draft }.variant(custom.name.trim());
    Ok(Some(draft.step(Probe, &probe).highlight(&text).step(Repeat, &repeat).highlight(text)))
}

/// Follows redirects for a check that only forbids texts. A redirect or a login prompt would pass such a check
/// trivially, so it has to see the page itself.
async fn page_to_search(
    session: &Session,
    custom: &CustomCheck,
    response: Arc<Response>,
) -> Result<Arc<Response>, Untested> {
    if !custom.status.is_empty() || !custom.must_contain.is_empty() || breach(custom, &response).is_some() {
        return Ok(response);
    }
    let page = session.follow_redirects(response).await?;
    if !custom.signed_out
        && !page.status.is_success()
        && session.signed_out_sign(&page) == Some(SignedOutSign::Challenge)
    {
        return Err(Untested::failed(format!(
            "It returned {} and required a login. If that is intended, set `signed_out` or `status`.",
            page.status
        )));
    }
    Ok(page)
}

fn has_status(custom: &CustomCheck, response: &Response) -> bool {
    custom.status.is_empty() || custom.status.contains(&response.status.as_u16())
}

/// Describes the first rule that the response breaks, as a clause, and returns the text to highlight.
fn breach(custom: &CustomCheck, response: &Arc<Response>) -> Option<(String, String)> {
    let headers = response
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes())));
    let whole = headers.chain([response.text.clone()]).collect::<String>().to_lowercase();
    let holds = |text: &&String| whole.contains(&text.to_lowercase());
    if !has_status(custom, response) {
        let wanted: Vec<_> = custom.status.iter().map(u16::to_string).collect();
        return Some((
            format!("had the status {}, not {}", response.status, wanted.join(" or ")),
            response.status.to_string(),
        ));
    }
    let forbidden = custom
        .must_not_contain
        .iter()
        .find(holds)
        .map(|text| (format!("contained \"{text}\""), text.clone()));
    forbidden.or_else(|| {
        custom
            .must_contain
            .iter()
            .find(|text| !holds(text))
            .map(|text| (format!("lacked \"{text}\""), String::new()))
    })
}
