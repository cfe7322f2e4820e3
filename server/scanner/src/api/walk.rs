//! Calls each operation until it accepts a request: lists first, then creations, then what needs their ids.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{
    Provenance, Treatment, avoid,
    call::{Call, is_login},
    known::{Known, listed_ids},
    litter::Removal,
    treatment::{self, ONLY_OWN},
};
use crate::{
    Description, Phase,
    description::{Location, Operation},
    http::{Purpose, Reply, Request},
    probe::Endpoint,
    record::Untested,
    session::{Session, reports_failure},
};

/// How many optional parameters and members of one operation are probed.
const MOST_OPTIONAL: usize = 40;
const MOST_ALTERNATIVES: usize = 8;

/// What came of one operation.
pub(crate) struct Step {
    pub label: String,
    /// Of its last answer, if it was called.
    pub status: Option<u16>,
    pub result: Result<Called, Untested>,
    /// By input, what of it is not probed.
    pub notes: Vec<(Option<String>, String)>,
}

/// An operation that took a request.
pub(crate) struct Called {
    /// That request, then the same with each optional input. A DELETE has none, unless the plan allows damage.
    pub endpoints: Vec<Endpoint>,
    /// The request for each object that is known: the scan's own, and one that was there.
    pub requests: Vec<(Endpoint, Option<Provenance>)>,
}

struct Walk<'a> {
    session: &'a Session,
    description: &'a Description,
    known: Known,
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
    session.litter.keep();
    steps.into_iter().map(|(step, _)| step).collect()
}

impl<'a> Walk<'a> {
    async fn step(&mut self, operation: &'a Operation) -> Step {
        let call = Call::new(self.description, operation, Some(&self.session.plan));
        let (treatment, reason) = treatment::of(self.description, operation, Some(&self.session.plan));
        let result = Err(match treatment {
            Treatment::Broken => Untested::Failed(reason.unwrap_or_default()),
            Treatment::OwnObjects => Untested::Skipped(format!("{ONLY_OWN} It could create none.")),
            _ => Untested::Skipped(reason.unwrap_or_default()),
        });
        let mut step = Step { label: call.label(), status: None, result, notes: Vec::new() };
        let own = self.known.address(&call, true);
        let addresses: Vec<_> = match treatment {
            Treatment::Call => {
                let known = own.into_iter().chain(self.known.address(&call, false));
                let mut all: Vec<_> = known.map(|(call, provenance)| (call, Some(provenance))).collect();
                all.insert(if operation.is_recorded { 0 } else { all.len() }, (call, None));
                all
            }
            Treatment::OwnObjects => {
                own.into_iter().map(|(call, provenance)| (call, Some(provenance))).collect()
            }
            Treatment::LeaveAlone if operation.method == "GET" => {
                call.endpoint().iter().for_each(|endpoint| avoid(self.session, &endpoint.url));
                return step;
            }
            Treatment::LeaveAlone | Treatment::Broken => return step,
        };
        if operation.method == "DELETE"
            && addresses.first().is_some_and(|(_, it)| it.as_ref().is_some_and(|it| it.is_created))
        {
            let requests =
                addresses.iter().take(1).filter_map(|(call, it)| Some((call.endpoint()?, it.clone())));
            step.result = Ok(Called { endpoints: Vec::new(), requests: requests.collect() });
            step.notes.push((
                None,
                "It is sent only to delete what the scan created, so its inputs are not probed.".into(),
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
                let reply = match self.send(&endpoint).await {
                    Ok(reply) => reply,
                    Err(untested) => return step.result = Err(untested),
                };
                step.status = Some(reply.status.as_u16());
                let Err(refusal) = judge(self.session, call.operation, &reply) else {
                    self.learn(&call, &endpoint, &reply).await;
                    let later = addresses[index + 1..]
                        .iter()
                        .filter(|(_, it)| it.is_some() && !call.operation.writes());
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
                match reply.status.as_u16() {
                    401 | 405 | 429 | 501 => return,
                    403 => break,
                    _ => {}
                }
            }
        }
    }

    fn variants(&self, call: &Call<'a>) -> Vec<Call<'a>> {
        let bodies = call.operation.body.iter().flat_map(|body| &body.variants).skip(1);
        let mut calls: Vec<_> = [call.clone()]
            .into_iter()
            .chain(bodies.map(|it| Call { body: Some(it.clone()), ..call.clone() }))
            .collect();
        // Some operations want exactly one of their optional members.
        if let Some([Json::Object(whole), Json::Object(least), ..]) =
            call.operation.body.as_ref().map(|it| it.variants.as_slice())
        {
            for (name, value) in
                whole.iter().filter(|(name, _)| !least.contains_key(*name)).take(MOST_ALTERNATIVES)
            {
                let body = least.clone().into_iter().chain([(name.clone(), value.clone())]).collect();
                calls.push(Call { body: Some(body), ..call.clone() });
            }
        }
        // An update keeps the name by which its object is addressed.
        for call in calls.iter_mut().filter(|it| treatment::changes_existing(it.operation)) {
            for (parameter, value) in call.operation.parameters.iter().zip(&call.values) {
                let member = call.body.as_mut().and_then(|body| body.get_mut(&parameter.name));
                member.zip(value.as_ref()).into_iter().for_each(|(member, value)| member.clone_from(value));
            }
        }
        let everything = call
            .operation
            .parameters
            .iter()
            .zip(&call.values)
            .map(|(it, value)| value.clone().or(Some(it.value.clone())));
        calls.push(Call { values: everything.collect(), ..call.clone() });
        let mut referring: Vec<_> = calls.iter().map(|call| self.known.refer(call.clone())).collect();
        referring.insert(if call.operation.is_recorded { 0 } else { referring.len() }, calls.swap_remove(0));
        referring
    }

    /// The operation on one object of this collection that has the given method, or any.
    fn on_item(&self, collection: &Operation, method: Option<&str>) -> Option<(&'a Operation, String)> {
        let (route, depth) = (
            format!("{}/{{}}", collection.route()),
            collection.path.trim_end_matches('/').matches('/').count(),
        );
        let near =
            self.description.operations.iter().filter(|it| method.is_none_or(|method| it.method == method));
        let is_deeper = |it: &&Operation| it.path.trim_end_matches('/').matches('/').count() == depth + 1;
        let item = near.filter(is_deeper).find(|it| it.route() == route && it.server == collection.server)?;
        Some((item, item.path_parameters().pop()?.0.into()))
    }

    fn endpoint(&self, call: &Call<'_>) -> Option<Endpoint> {
        let mut endpoint = call.endpoint()?;
        let deletion =
            (call.operation.method == "POST").then(|| self.on_item(call.operation, Some("DELETE"))).flatten();
        endpoint.operation.as_mut()?.removal =
            deletion.map(|(it, parameter)| Removal { parameter, has_last_slash: it.path.ends_with('/') });
        Some(endpoint)
    }

    async fn send(&self, endpoint: &Endpoint) -> Result<Arc<Reply>, Untested> {
        let purpose = if endpoint.is_posted() { Purpose::Probe } else { Purpose::Read };
        let reply = self.session.fetch(&Request { purpose, ..endpoint.request(&[]) }).await?;
        self.session.litter.note(endpoint, &reply);
        match reply.status.as_u16() {
            301 | 307 | 308 => Ok(self.session.arrive(reply).await?),
            _ => Ok(reply),
        }
    }

    async fn learn(&mut self, call: &Call<'a>, endpoint: &Endpoint, reply: &Reply) {
        let (session, operation) = (self.session, call.operation);
        let parameter = self.on_item(operation, None).map_or("id".into(), |(_, parameter)| parameter);
        if !operation.writes() {
            self.known.take_read(call, reply);
            session.litter.note_existing(&endpoint.url, listed_ids(reply, &parameter));
        } else if operation.method == "POST" && session.litter.new_id(reply, &parameter).is_some() {
            self.known.take_created(call, reply);
        }
        // An object may be deleted, and its absence would then pass for a lost login.
        let is_lasting = operation.method == "GET" && operation.path_parameters().is_empty();
        if is_lasting
            && session.plan.auth.is_some()
            && (operation.guard.needs_credentials || session.may_sample("witness", 10))
        {
            session.find_witness(std::slice::from_ref(&endpoint.url)).await;
        }
    }

    /// Each optional input is probed beside the required ones alone, as one bad sample would spoil all the others.
    fn to_probe(
        &self,
        call: &Call<'a>,
        mut first: Endpoint,
        notes: &mut Vec<(Option<String>, String)>,
    ) -> Vec<Endpoint> {
        let operation = call.operation;
        let uploads = operation.body.iter().flat_map(|body| &body.uploads);
        notes.extend(
            uploads.map(|name| (Some(format!("form:{name}")), "File uploads are not tested.".into())),
        );
        let mut further = Vec::new();
        for (index, parameter) in
            operation.parameters.iter().enumerate().filter(|(at, _)| call.values[*at].is_none())
        {
            further.push(call.clone());
            further
                .last_mut()
                .into_iter()
                .for_each(|call| call.values[index] = Some(parameter.value.clone()));
        }
        let whole = operation.body.as_ref().and_then(|body| body.variants.first());
        for (name, value) in whole.and_then(Json::as_object).into_iter().flatten() {
            let mut call = call.clone();
            if let Some(members) =
                call.body.as_mut().and_then(Json::as_object_mut).filter(|it| !it.contains_key(name))
            {
                members.insert(name.clone(), value.clone());
                further.push(call);
            }
        }
        // A new name for an object that is addressed by it would lose the object.
        let in_path = |name: &str| {
            operation.parameters.iter().any(|it| it.location == Location::Path && it.name == name)
        };
        if treatment::changes_existing(operation) {
            first.inputs.retain(|input| input.slot.is_some() || !in_path(input.name.trim_start_matches('/')));
        }
        if operation.method == "DELETE" {
            return Vec::new();
        }
        let mut endpoints = vec![first];
        let known_inputs = call.endpoint().map(|it| it.inputs).unwrap_or_default();
        for mut endpoint in further.into_iter().filter_map(|call| self.endpoint(&self.known.refer(call))) {
            endpoint.inputs.retain(|input| !known_inputs.contains(input));
            endpoint.is_first_of_shape = false;
            match endpoints.len() <= MOST_OPTIONAL {
                true => endpoints.extend((!endpoint.inputs.is_empty()).then_some(endpoint)),
                false => {
                    notes.extend(endpoint.inputs.iter().map(|it| {
                        (Some(it.label()), "Sampled: the operation has many optional inputs.".into())
                    }))
                }
            }
        }
        endpoints
    }
}

fn judge(session: &Session, operation: &Operation, reply: &Reply) -> Result<(), Untested> {
    let (status, answer) = (reply.status, reply.json());
    Untested::unless_available(reply)?;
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
        300..=399 if session.sign(reply).is_none() => Ok(()),
        300..=399 | 401 | 403 => {
            Err(Untested::Skipped(format!("It answered {status}: the scan is not allowed in.")))
        }
        _ => Err(Untested::Skipped(format!("It never accepted a request ({status}), so it was not tested."))),
    }
}
