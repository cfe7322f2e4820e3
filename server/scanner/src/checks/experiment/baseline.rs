//! Sends an endpoint's ordinary request, and decides from the response whether probes can reach the application.

use std::{collections::HashMap, sync::Arc};

use cookie_store::Cookie;
use futures::future::BoxFuture;
use url::Url;

use super::record_page;
use crate::{
    client::{SendError, Session, SignedOutSign, Untested},
    model::{
        Endpoint, Form, Input, InputPlace, Request, RequestExtras, Response, Truncation, UntestedCause,
        Value, cookies,
    },
};

/// Phrases by which a page refuses a request without using an error status.
const REFUSALS: &[&str] = &[
    "too many requests",
    "rate limit exceeded",
    "invalid csrf",
    "csrf token mismatch",
    "csrf check failed",
    "form expired",
    "form has expired",
];
/// A refusal is short. A longer page may contain one of the phrases as ordinary content.
const MAX_REFUSAL_LENGTH: usize = 2000;

/// Sends an endpoint's request, with fresh tokens if it is a form that has some.
pub(crate) async fn submit(
    session: &Session,
    endpoint: &Endpoint,
    changes: &[(&Input, Value<'_>)],
) -> Result<Arc<Response>, SendError> {
    let _shared_lock = session.client.exclusive.read().await;
    submit_with_lock_held(session, endpoint, changes, false).await
}

/// Like [`submit`], for a caller that already holds the client's `exclusive` lock.
pub(super) async fn submit_with_lock_held(
    session: &Session,
    endpoint: &Endpoint,
    changes: &[(&Input, Value<'_>)],
    requests_delay: bool,
) -> Result<Arc<Response>, SendError> {
    let response = send_with_tokens(session, endpoint, changes, requests_delay).await?;
    if let Some(list) = &endpoint.record_list {
        return Box::pin(record_page::follow_to_record(session, response, list)).await;
    }
    let Some(page) = &endpoint.then_read else { return Ok(response) };
    let request = Request {
        requests_delay,
        cookie: kept_cookie(&response, Some(page)),
        ..Request::probe(page.clone())
    };
    let later = Box::pin(session.fetch(&request)).await?;
    Ok(Response::after(vec![response, later.clone()]).unwrap_or(later))
}

/// The first cookie that a response sets, other than a session or CSRF cookie. Probes never update the scan's cookie
/// jar, so such a cookie has to be forwarded explicitly.
///
/// If `page` is given, only a cookie that a browser would send to that page is returned.
pub(crate) fn kept_cookie(response: &Response, page: Option<&Url>) -> Option<(String, String)> {
    let cookie = cookies::set_by(response).find(|it| {
        let is_sent_to =
            |page| Cookie::try_from_raw_cookie(it, response.url()).is_ok_and(|it| it.matches(page));
        !cookies::is_session_name(it.name())
            && !cookies::is_forgery_token(it.name())
            && page.is_none_or(is_sent_to)
    })?;
    Some((cookie.name().into(), cookie.value().into()))
}

async fn send_with_tokens(
    session: &Session,
    endpoint: &Endpoint,
    changes: &[(&Input, Value<'_>)],
    requests_delay: bool,
) -> Result<Arc<Response>, SendError> {
    if endpoint.page.is_none() || (endpoint.tokens.is_empty() && endpoint.earlier_step.is_none()) {
        return session.fetch(&Request { requests_delay, ..endpoint.request(changes) }).await;
    }

    let mut is_second_try = false;
    loop {
        let page = form_page_with_lock_held(session, endpoint).await?;
        let logins = session.logins().await;
        let own = page.page().form_like(&endpoint.url, &endpoint.fields());
        let forms: Vec<_> = own.into_iter().chain(&page.page().forms).collect();
        let unprobed =
            endpoint.tokens.iter().filter(|name| changes.iter().all(|(input, _)| input.name != **name));
        let fresh: Vec<_> = unprobed.flat_map(|name| fresh_tokens(endpoint, &forms, name)).collect();
        let tokens = fresh.iter().map(|(input, value)| (input, Value::Text(value)));
        let request = endpoint.request(&changes.iter().copied().chain(tokens).collect::<Vec<_>>());
        let response = session.fetch(&Request { requests_delay, ..request }).await?;
        // If the scan logged in again in the meantime, the token was stale, so retry once.
        if session.logins().await == logins || std::mem::replace(&mut is_second_try, true) {
            return Ok(response);
        }
    }
}

/// The current values of a token, from the first form that has it as a field and the first that has it in its action.
fn fresh_tokens(
    endpoint: &Endpoint,
    forms: &[&Form],
    name: &str,
) -> impl Iterator<Item = (Input, String)> + use<> {
    let place = if endpoint.body.fields().is_some() { InputPlace::Form } else { InputPlace::Query };
    let in_field = forms.iter().find_map(|form| Some((place, form.field(name)?.value.clone())));
    let in_action = forms.iter().flat_map(|form| form.action_tokens()).find(|(token, _)| token == name);
    let name = name.to_owned();
    let found = in_field.into_iter().chain(in_action.map(|(_, value)| (InputPlace::Query, value)));
    found.map(move |(place, value)| (Input::new(place, &name, String::new()), value))
}

/// Loads the page that contains a form. For a later step of a multi-step form, this submits the earlier steps.
pub(crate) async fn form_page(session: &Session, endpoint: &Endpoint) -> Result<Arc<Response>, SendError> {
    let _shared_lock = session.client.exclusive.read().await;
    form_page_with_lock_held(session, endpoint).await
}

fn form_page_with_lock_held<'a>(
    session: &'a Session,
    endpoint: &'a Endpoint,
) -> BoxFuture<'a, Result<Arc<Response>, SendError>> {
    Box::pin(async move {
        match (&endpoint.earlier_step, &endpoint.page) {
            (Some(step), _) => {
                session.follow_redirects(submit_with_lock_held(session, step, &[], false).await?).await
            }
            (None, page) => {
                let url = page.as_ref().unwrap_or(&endpoint.url).clone();
                session.fetch(&Request::read(url).by(endpoint.identity())).await
            }
        }
    })
}

/// The endpoint's ordinary response, or why its inputs cannot be tested.
pub(crate) async fn baseline(session: &Session, endpoint: &Endpoint) -> Result<Arc<Response>, Untested> {
    judge_baseline(session, endpoint, submit(session, endpoint, &[]).await?).await
}

/// Like [`baseline`], for a harmless request that has already been sent.
pub(crate) async fn judge_baseline(
    session: &Session,
    endpoint: &Endpoint,
    first: Arc<Response>,
) -> Result<Arc<Response>, Untested> {
    Untested::unless_available(&first)?;
    endpoint.status.map_or(Ok(()), |crawled| ensure_not_rejected(crawled, &first))?;
    let response = session.follow_redirects(first).await?;
    let handled = response.handled();
    Untested::unless_available(handled)?;
    let status = handled.status;
    let is_form = endpoint.page.is_some();
    let is_sent_to_login =
        handled.redirect().is_some() && session.signed_out_sign(handled) == Some(SignedOutSign::Challenge);
    match status.as_u16() {
        _ if response.cut == Some(Truncation::Time) => {
            Err(Untested::skipped("Its response does not end.").because(UntestedCause::Limit))
        }
        // A login form is supposed to refuse a made-up user.
        401 | 403 if endpoint.is_login => Ok(response),
        403 | 419 => {
            // The form's page opened, so a refused form points to its token or values, and not to missing access.
            let cause = if is_form { UntestedCause::Refused } else { UntestedCause::Access };
            let reason = format!("The ordinary request was refused with {}.", status.as_u16());
            Err(Untested::failed(reason).because(cause))
        }
        401 if !is_form => Err(Untested::failed(format!("The ordinary request was refused with {status}."))
            .because(UntestedCause::Access)),
        401 | 405 | 501 => Err(Untested::skipped(format!("The ordinary request returned {status}."))
            .because(UntestedCause::Refused)),
        _ if is_sent_to_login && !endpoint.is_login && session.plan.auth.is_none() => {
            Err(Untested::skipped("It leads to a login page, and the scan has no credentials.")
                .because(UntestedCause::Access))
        }
        _ => Ok(response),
    }
}

/// Fails if a request that used to return the status `before` is now rejected.
pub(super) fn ensure_not_rejected(before: u16, now: &Response) -> Result<(), Untested> {
    let is_rejected = match now.status.as_u16() {
        // A form may legitimately redirect or reject a duplicate submission.
        300..=400 | 409 | 422 if now.request.body.is_some() => false,
        300..=399 => before < 300,
        status => status >= 400 && before < 400,
    };
    if !is_rejected {
        return Ok(());
    }
    Err(Untested::failed(format!(
        "The ordinary request returned {before} at first and {} later: the target went down, or the scan \
         lost its access.",
        now.status
    )))
}

/// Fails unless one of the responses to harmless values shows that the application accepted the request.
pub(super) fn ensure_accepted(endpoint: &Endpoint, responses: [&Response; 2]) -> Result<(), Untested> {
    let is_accepted = |response: &&Response| match response.handled().status.as_u16() {
        307 | 308 => !endpoint.is_posted(),
        404 => endpoint.is_made_up,
        // A login form is supposed to refuse a made-up user.
        400 | 401 | 403 | 422 => endpoint.is_login,
        status => status < 400,
    };
    if let Some(phrase) = responses.iter().find_map(|response| refusal_in(response)) {
        return Err(Untested::failed(format!("A harmless request got the response \"{phrase}\"."))
            .because(UntestedCause::Refused));
    }
    if responses.iter().any(is_accepted) {
        return Ok(());
    }
    let status = responses[0].handled().status;
    let is_optional = endpoint.operation.is_some() && !endpoint.is_first_of_shape;
    let with = if is_optional { " for this input" } else { "" };
    let reason =
        format!("It refused harmless values{with} ({status}), so probes may not have reached its code.");
    // The crawl has already accounted for pages that were broken then.
    let is_new_fault = status.is_server_error() && endpoint.status.is_none();
    Err(if is_new_fault {
        Untested::failed(reason)
    } else {
        Untested::skipped(reason).because(UntestedCause::Refused)
    })
}

fn refusal_in(response: &Response) -> Option<&'static str> {
    let text = (response.text.len() <= MAX_REFUSAL_LENGTH).then(|| response.text.to_ascii_lowercase())?;
    REFUSALS.iter().copied().find(|phrase| text.contains(phrase))
}

/// Adds the anti-forgery token of its page to each POST call that was extracted from a script.
pub(crate) async fn add_page_tokens(session: &Session, endpoints: &mut [Endpoint]) {
    let mut tokens = HashMap::new();
    for endpoint in
        endpoints.iter_mut().filter(|it| it.is_posted() && !it.is_html && !it.is_login && it.extras.is_none())
    {
        let Some(page) = endpoint.page.clone() else { continue };
        if !tokens.contains_key(&page) {
            let response = session.fetch(&Request::read(page.clone())).await;
            tokens.insert(page.clone(), response.ok().and_then(|response| response.page().token.clone()));
        }
        if let Some(token) = &tokens[&page] {
            let headers = ["X-CSRF-Token", "X-CSRFToken"].map(|name| (name.to_owned(), token.clone())).into();
            endpoint.extras =
                Some(Box::new(RequestExtras { method: "POST".into(), headers, ..RequestExtras::default() }));
        }
    }
}
