//! Members that only the application should set, but that a request can set anyway.
//!
//! The check only runs on requests that create an object or change one that the scan created, unless destructive
//! requests are allowed. A role is set to a made-up word, never to a real role.

use crate::{
    client::journal::locate,
    model::{Body, WriteClass},
};
use std::sync::Arc;
use url::Url;

use serde_json::{Map, Value as Json};

use super::{Check, ControlResponse, Family, Method, Verdict};
use crate::{
    checks::experiment::submit,
    client::{Draft, Session, Untested},
    model::{
        Depth, Endpoint,
        ExchangeRole::{Baseline, Control, Probe, Repeat},
        Request, Response, Severity, marker, words,
    },
};

const ID: &str = "mass-assignment";

pub(super) const CHECK: Check = Check {
    id: ID,
    name: "Mass assignment",
    family: Family::Access,
    severity: Severity::High,
    cwe: 915,
    description: "The body of a request is copied into the object as a whole, so a client can set members \
        that the API description does not offer, such as a role or a balance.",
    impact: "A user can set members that are not theirs to set, such as a role or a balance.",
    remediation: "Read the body into a type that has only the members which clients may set, and copy from that.",
    example: &["const { name, email } = req.body;", "await User.create({ name, email });"],
    depth: Depth::Standard,
    budget: 8,
    method: Method::Write(
        |session, endpoint| {
            let is_own = matches!(endpoint.class, Some(WriteClass::Create | WriteClass::OwnObject))
                || session.client.policy.permissions.allow_destructive();
            is_own && endpoint.operation.as_ref().is_some_and(|it| it.writes) && sent(endpoint).is_some()
        },
        |session, endpoint| Box::pin(examine(session, endpoint)),
    ),
};

const PRIVILEGED: &[&str] = &[
    "admin",
    "superuser",
    "staff",
    "role",
    "verified",
    "approved",
    "balance",
    "credit",
    "credits",
    "premium",
    "paid",
];
/// Each member costs up to four writes.
const MAX_MEMBERS: usize = 3;

fn sent(endpoint: &Endpoint) -> Option<Map<String, Json>> {
    serde_json::from_str(endpoint.body.document()?).ok()
}

/// The members of the object in a response, which may be wrapped in one envelope object.
fn members(response: &Response) -> Map<String, Json> {
    let Json::Object(outer) = response.json() else { return Map::new() };
    let inner = outer.values().filter_map(Json::as_object).flatten();
    inner.chain(&outer).map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Sends the request with an extra member. Returns the response and the stored object, or the response twice if the
/// object cannot be read back.
async fn store(
    session: &Session,
    endpoint: &Endpoint,
    member: Option<(&str, &Json)>,
) -> Result<[Arc<Response>; 2], Untested> {
    let mut body = sent(endpoint).unwrap_or_default();
    body.extend(member.map(|(name, value)| (name.to_owned(), value.clone())));
    let response = submit(
        session,
        &Endpoint { body: Body::Document(Json::from(body).to_string()), ..endpoint.clone() },
        &[],
    )
    .await?;
    Untested::unless_available(&response)?;
    let object_url = match endpoint.method() {
        _ if !response.status.is_success() => None,
        "POST" => created_object_url(session, &response).await,
        _ => Some(endpoint.url.clone()),
    };
    let Some(object_url) = object_url else { return Ok([response.clone(), response]) };
    let stored = session.fetch(&Request::probe(object_url).with_header("Accept", "application/json")).await?;
    Ok([response.clone(), if stored.status.is_success() { stored } else { response }])
}

/// The URL of the object that a request created: the one that cleanup will use, or else the request's URL plus the new
/// id.
async fn created_object_url(session: &Session, response: &Response) -> Option<Url> {
    let id = response.journal_id?;
    if let Some(located) = locate(session, id).await {
        return Some(located.url);
    }
    let new_id = session.client.journal.get(id)?.task?.new_id?;
    let mut url = response.url().clone();
    url.set_query(None);
    url.path_segments_mut()
        .ok()?
        .pop_if_empty()
        .push(&new_id)
        .extend(response.url().path().ends_with('/').then_some(""));
    Some(url)
}

async fn examine(session: &Session, endpoint: &Endpoint) -> Verdict {
    let [baseline, ordinary] = store(session, endpoint, None).await?;
    ControlResponse::of(endpoint, &baseline).note(session, ID);
    if !baseline.status.is_success() {
        return Err(Untested::from_error_status(&baseline));
    }
    let offered = endpoint.operation.as_ref().map_or(&[][..], |operation| &operation.members);
    let is_privileged = |name: &String| {
        words(name).iter().any(|word| PRIVILEGED.contains(&word.as_str())) && !offered.contains(name)
    };
    for (name, usual) in
        members(&ordinary).into_iter().filter(|(name, _)| is_privileged(name)).take(MAX_MEMBERS)
    {
        let unusual = || match &usual {
            Json::Bool(is_set) => Json::from(!is_set),
            Json::Number(_) => rand::random_range(1000..9000).into(),
            _ => marker().into(),
        };
        let holds = |response: &Response, value: &Json| {
            let is_same =
                |found: &Json| found == value || (found.is_number() && found.as_f64() == value.as_f64());
            response.status.is_success() && members(response).get(&name).is_some_and(is_same)
        };
        let first = unusual();
        let second = unusual();
        let made_up = marker();
        let experiment = async {
            let [probe, stored] = store(session, endpoint, Some((&name, &first))).await?;
            if !holds(&stored, &first) {
                return Ok(None);
            }
            // The control: a response that echoes any member at all proves nothing about what was stored.
            let control = store(session, endpoint, Some((&made_up, &first))).await?;
            let repeat = store(session, endpoint, Some((&name, &second))).await?;
            Ok::<_, Untested>(Some((probe, control, repeat)))
        };
        let outcome = experiment.await;
        // An edit may have changed an existing object even if a later request failed, so restore its value first.
        if endpoint.method() != "POST" && !matches!(outcome, Ok(None)) {
            store(session, endpoint, Some((&name, &usual))).await?;
        }
        let Some((probe, [control, echo], [repeat, again])) = outcome? else { continue };
        if !holds(&again, &second) || (Arc::ptr_eq(&control, &echo) && members(&echo).contains_key(&made_up))
        {
            continue;
        }
        let summary = format!(
            "The API description does not offer `{name}` in this request, yet the object twice accepted the \
             value that was sent for it. The control sends a made-up member instead."
        );
        let draft =
            Draft::new(Severity::High, format!("A client can set `{name}` at {}", endpoint.title()), summary)
                .parameter(&name);
        let shown =
            |response: &Response, value: &Json| Arc::new(response.showing(format!("…\"{name}\": {value}…")));
        let draft = draft
            .step(Baseline, &shown(&baseline, &usual))
            .step(Probe, &shown(&probe, &first))
            .highlight(first.to_string());
        return Ok(Some(
            draft
                .step(Control, &Arc::new(control.showing(String::new())))
                .step(Repeat, &shown(&repeat, &second)),
        ));
    }
    Ok(None)
}
