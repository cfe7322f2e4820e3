//! Calls each operation until it accepts a request: lists first, then creations, then what needs their ids.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{
    Provenance, Treatment,
    call::{Call, is_login},
    deletion,
    edit::with_stored_values,
    known::Known,
    treatment::{self, Decision},
};
use crate::{
    client::{
        Session, Untested,
        journal::{listed_ids, locate},
        policy::Withheld,
    },
    model::{
        Class, Description, Endpoint, Operation, Phase, Purpose, Request, Response, UntestedCause, document,
        reports_failure, shape,
    },
};

/// What came of one operation.
pub(crate) struct Step {
    pub label: String,
    /// Of its last response, if it was called.
    pub status: Option<u16>,
    pub result: Result<Called, Untested>,
    /// Why the write policy kept it from being called.
    pub withheld: Option<Withheld>,
    /// By input, what of it is not probed.
    pub notes: Vec<(Option<String>, Untested)>,
}

/// An operation that took a request.
pub(crate) struct Called {
    /// That request, then the same with each optional input. A DELETE has none, unless the plan allows damage.
    pub endpoints: Vec<Endpoint>,
    /// The request for each object that is known: the scan's own, and one that was there.
    pub requests: Vec<(Endpoint, Option<Provenance>)>,
}

pub(super) struct Walk<'a> {
    session: &'a Session,
    pub description: &'a Description,
    pub known: Known,
}

/// Its progress is told as that of `phase`.
pub(crate) async fn walk(session: &Session, description: &Description, phase: Phase) -> Vec<Step> {
    session.client.carry_tokens(&description.carriers);
    let mut order: Vec<_> = description.operations.iter().collect();
    order.sort_by_cached_key(|it| {
        let rank = (it.writes(), it.method != "POST");
        (
            it.method == "DELETE",
            it.path_parameters().len(),
            rank,
            it.body.as_ref().map(|body| body.variants.len()),
        )
    });
    let (mut walk, mut steps) = (Walk { session, description, known: Known::default() }, Vec::new());
    for (done, operation) in order.iter().enumerate() {
        steps.push((walk.step(operation).await, walk.known.len()));
        session.recorder.progress(phase, done + 1, order.len(), "operations called");
    }
    // What was refused may have lacked an id that has become known since.
    for _ in 0..2 {
        for (operation, (step, known_then)) in order.iter().zip(&mut steps) {
            let may_help = step.status.is_none_or(|status| !matches!(status, 401 | 403 | 405 | 429 | 501));
            if step.result.is_err() && may_help && *known_then < walk.known.len() {
                (*step, *known_then) = (walk.step(operation).await, walk.known.len());
            }
        }
    }
    session.client.journal.keep_objects();
    steps.into_iter().map(|(step, _)| step).collect()
}

impl<'a> Walk<'a> {
    async fn step(&mut self, operation: &'a Operation) -> Step {
        let call = Call::new(self.description, operation, Some(&self.session.plan));
        let Decision { treatment, reason, class } =
            treatment::of(self.description, operation, Some(&self.session.plan));
        let why = reason.as_ref().map(|withheld| withheld.reason.clone()).unwrap_or_default();
        let result =
            Err(if treatment == Treatment::Broken { Untested::failed(why) } else { Untested::skipped(why) });
        let mut step = Step { label: call.label(), status: None, result, withheld: None, notes: Vec::new() };
        let own = self.known.address(&call, true).map(|(call, provenance)| (call, Some(provenance)));
        let has_own = own.is_some();
        let may_destroy = self.session.client.policy.permissions.allow_destructive();
        // A new record under someone's object changes what that object shows, so the scan's own are preferred.
        // Without a text of its own it is a link between objects, such as a label on an issue.
        let needs_own_parent = class == Class::Create
            && !operation.path_parameters().is_empty()
            && (self.known.has_own_parent(operation) || !has_text(operation));
        let addresses: Vec<_> = match treatment {
            Treatment::Call if may_destroy || !(needs_own_parent || (class == Class::Edit && has_own)) => {
                let existing =
                    self.known.address(&call, false).map(|(call, provenance)| (call, Some(provenance)));
                let mut all: Vec<_> = own.into_iter().chain(existing).collect();
                all.insert(if operation.is_recorded { 0 } else { all.len() }, (call, None));
                all
            }
            Treatment::Call | Treatment::OwnObjects if has_own => own.into_iter().collect(),
            Treatment::Call | Treatment::OwnObjects => {
                let needs = reason.and_then(|withheld| withheld.needs).unwrap_or(Class::Action);
                let setting = if needs == Class::Edit { "writes: edit" } else { "allow_destructive" };
                let reason = format!(
                    "It is called only on an object that the scan has created, and it could create none. `{setting}` would test it."
                );
                step.withheld = Some(Withheld::needing(needs, reason));
                return step;
            }
            Treatment::LeaveAlone => {
                // Keeps the crawl and redirects from a GET that the description shows to write.
                let link = call.endpoint().filter(|_| operation.method == "GET");
                self.session.client.policy.avoid(link.map(|endpoint| shape::label("GET", &endpoint.url)));
                step.withheld = reason;
                return step;
            }
            Treatment::Broken => return step,
        };
        let addresses: Vec<_> = addresses
            .into_iter()
            .map(|(call, provenance)| {
                let is_own = provenance.as_ref().is_some_and(|it| it.is_created);
                let changes_it = class == Class::Edit || operation.method == "DELETE";
                let key = provenance.as_ref().and_then(|it| it.key.clone());
                (
                    Call { class: if is_own && changes_it { Class::OwnObject } else { class }, key, ..call },
                    provenance,
                )
            })
            .collect();
        if operation.method == "DELETE"
            && addresses.first().is_some_and(|(_, it)| it.as_ref().is_some_and(|it| it.is_created))
        {
            let requests =
                addresses.iter().take(1).filter_map(|(call, it)| Some((self.endpoint(call)?, it.clone())));
            step.result = Ok(Called { endpoints: Vec::new(), requests: requests.collect() });
            step.notes.push((
                None,
                Untested::skipped(
                    "It is sent only to delete what the scan created, so its inputs are not probed.",
                )
                .because(UntestedCause::Destructive),
            ));
            return step;
        }
        self.try_each(&addresses, &mut step).await;
        step
    }

    /// Another address is tried while the object is not found, and another body while the values are refused.
    async fn try_each(&mut self, addresses: &[(Call<'a>, Option<Provenance>)], step: &mut Step) {
        let mut tried = Vec::new();
        for (index, (addressed, provenance)) in addresses.iter().enumerate() {
            for call in self.variants(addressed) {
                let Some(endpoint) = self.endpoint(&call).filter(|it| !tried.contains(it)) else { continue };
                if call.class == Class::Edit && !self.session.client.policy.permissions.allow_destructive() {
                    // It is not sent here: the probe phase does that, and puts the values back.
                    step.result = with_stored_values(self.session, &endpoint)
                        .await
                        .map(|endpoint| Called { endpoints: vec![endpoint], requests: Vec::new() });
                    match step.result {
                        Ok(_) => return,
                        Err(_) => break,
                    }
                }
                let response = match self.send(&endpoint).await {
                    Ok(response) => response,
                    Err(untested) => return step.result = Err(untested),
                };
                step.status = Some(response.status.as_u16());
                let Err(refusal) = judge(self.session, call.operation, &response) else {
                    self.learn(&call, &endpoint, &response).await;
                    let later = addresses[index + 1..]
                        .iter()
                        .filter(|(_, it)| it.is_some() && call.class == Class::Read);
                    let later = later.filter_map(|(call, it)| {
                        Some((self.endpoint(&self.known.refer(call.clone()))?, it.clone()))
                    });
                    let requests =
                        [(endpoint.clone(), provenance.clone())].into_iter().chain(later).collect();
                    step.result =
                        Ok(Called { endpoints: self.to_probe(&call, endpoint, &mut step.notes), requests });
                    return;
                };
                step.result = Err(refusal);
                tried.push(endpoint);
                match response.status.as_u16() {
                    401 | 405 | 429 | 501 => return,
                    403 => break,
                    _ => {}
                }
            }
        }
    }

    async fn send(&self, endpoint: &Endpoint) -> Result<Arc<Response>, Untested> {
        let purpose = if endpoint.is_posted() { Purpose::Probe } else { Purpose::Read };
        let response = self.session.fetch(&Request { purpose, ..endpoint.request(&[]) }).await?;
        match response.status.as_u16() {
            301 | 307 | 308 => Ok(self.session.follow_redirects(response).await?),
            _ => Ok(response),
        }
    }

    async fn learn(&mut self, call: &Call<'a>, endpoint: &Endpoint, response: &Response) {
        let (session, operation) = (self.session, call.operation);
        let journal = &session.client.journal;
        if call.class == Class::Read {
            let parameter = deletion::item_parameter(self.description, operation).unwrap_or("id");
            self.known.take_read(call, response);
            if operation.method == "GET" {
                journal.note_existing(&endpoint.url, listed_ids(response, parameter));
            }
        } else if let Some(id) = response.handled().journal_id.filter(|_| call.class == Class::Create) {
            let located = locate(session, id).await;
            let task = journal.get(id).and_then(|write| write.task);
            let routes = deletion::routes(self.description, call);
            let deletion =
                located.as_ref().and_then(|located| routes.iter().find(|(route, _)| *route == located.route));
            match (task, located.zip(deletion)) {
                (Some(task), Some((located, (_, deletion)))) => {
                    self.known.take_located(deletion, located, task.members)
                }
                // An object that could not be recognised at any of its addresses is not known to be the scan's.
                (Some(task), None) if task.new_id.is_some() && routes.is_empty() => {
                    self.known.take_created(call, task.members)
                }
                _ => {}
            }
        }
        // An object may be deleted, and its absence would then pass for a lost login.
        let is_lasting = operation.method == "GET" && operation.path_parameters().is_empty();
        if is_lasting
            && session.plan.auth.is_some()
            && (operation.guard.needs_credentials || session.may_sample("witness", 10))
        {
            session.find_protected_page(std::slice::from_ref(&endpoint.url)).await;
        }
    }
}

/// Whether its body has a place for a text of the scan's own.
fn has_text(operation: &Operation) -> bool {
    let mut bodies = operation.body.iter().flat_map(|body| &body.variants);
    bodies.any(|body| {
        document::leaves(&body.to_string())
            .iter()
            .any(|(name, value)| !name.ends_with("/0") && value.contains(char::is_alphabetic))
    })
}

fn judge(session: &Session, operation: &Operation, response: &Response) -> Result<(), Untested> {
    let (status, answer) = (response.status, response.json());
    Untested::unless_available(response)?;
    let has_failed = match operation.field {
        Some(_) => {
            reports_failure(&answer)
                && answer["data"].as_object().is_none_or(|data| data.values().all(Json::is_null))
        }
        // A read may be of something that failed, such as a job.
        None => operation.writes() && answer.get("id").is_none() && reports_failure(&answer),
    };
    match status.as_u16() {
        200..=299 | 400 | 401 | 403 | 404 if is_login(operation) && (status != 404 || answer.is_object()) => {
            Ok(())
        }
        200..=299 if !has_failed => Ok(()),
        300..=399 if session.sign(response).is_none() => Ok(()),
        300..=399 | 401 | 403 => {
            Err(Untested::skipped(format!("It answered {status}: the scan is not allowed in."))
                .because(UntestedCause::Access))
        }
        _ => Err(Untested::skipped(format!("It never accepted a request ({status}), so it was not tested."))
            .because(UntestedCause::Refused)),
    }
}
