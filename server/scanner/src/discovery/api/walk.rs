//! Calls each operation until it accepts a request: lists first, then creations, then what needs their ids.

use super::{
    Provenance, Treatment,
    call::Call,
    known::Known,
    treatment::{self, Decision},
};
use crate::{
    client::{Session, Untested, policy::Withheld},
    locked,
    model::{Class, Description, Endpoint, Operation, Phase, UntestedCause, document, shape},
};

/// After so many writes in a row were answered with 401, an API that the scan found wants other credentials.
const MAX_UNAUTHORISED_WRITES: usize = 5;
/// So many reads in a row share one check of the login.
const READS_PER_CHECK: usize = 20;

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
    pub session: &'a Session,
    pub description: &'a Description,
    pub known: Known,
    unauthorised_writes: usize,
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
    let mut walk = Walk { session, description, known: Known::default(), unauthorised_writes: 0 };
    let mut steps = Vec::new();
    for batch in batches(&order) {
        steps.extend(walk.steps(batch).await);
        session.recorder.progress(phase, steps.len(), order.len(), "operations called");
    }
    // What was refused may have lacked an id that has become known since.
    for _ in 0..2 {
        let may_help = |(step, known_then): &(Step, usize)| {
            let is_final = step.status.is_some_and(|status| matches!(status, 401 | 403 | 405 | 429 | 501));
            step.result.is_err() && !is_final && *known_then < walk.known.len()
        };
        let (operations, places): (Vec<_>, Vec<_>) =
            order.iter().copied().zip(&mut steps).filter(|(_, step)| may_help(step)).unzip();
        let mut repeated = Vec::new();
        for batch in batches(&operations) {
            repeated.extend(walk.steps(batch).await);
        }
        places.into_iter().zip(repeated).for_each(|(place, step)| *place = step);
    }
    session.client.journal.keep_objects();
    steps.into_iter().map(|(step, _)| step).collect()
}

/// Reads that follow each other, and each write by itself.
fn batches<'s, 'a>(operations: &'s [&'a Operation]) -> Vec<&'s [&'a Operation]> {
    let runs = operations.chunk_by(|one, next| !one.writes() && !next.writes());
    runs.flat_map(|run| run.chunks(READS_PER_CHECK)).collect()
}

impl<'a> Walk<'a> {
    /// Each with how much was known after it. Guesses draw many a 404, any of which may be a lost login.
    async fn steps(&mut self, batch: &[&'a Operation]) -> Vec<(Step, usize)> {
        let session = self.session;
        if batch.iter().all(|operation| !operation.writes()) {
            if let Some(steps) = session.unless_signed_out(Box::pin(self.each_step(batch))).await {
                return steps;
            }
            locked(&session.failed_guesses).clear();
        }
        Box::pin(self.each_step(batch)).await
    }

    async fn each_step(&mut self, batch: &[&'a Operation]) -> Vec<(Step, usize)> {
        let mut steps = Vec::new();
        for operation in batch {
            steps.push((self.step(operation).await, self.known.len()));
        }
        steps
    }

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
                all.extend(
                    self.known
                        .guesses(&call)
                        .into_iter()
                        .filter(|_| class == Class::Read)
                        .map(|it| (it, None)),
                );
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
        let is_write = class != Class::Read;
        if is_write && self.description.is_found && self.unauthorised_writes >= MAX_UNAUTHORISED_WRITES {
            let reason =
                "The API refuses the scan's credentials for writes. Scan it with a token of its own.";
            step.result = Err(Untested::skipped(reason).because(UntestedCause::Access));
            step.status = Some(401);
            return step;
        }
        self.try_each(&addresses, &mut step).await;
        if is_write && step.status.is_some_and(|status| status == 401 || status < 300) {
            self.unauthorised_writes =
                if step.status == Some(401) { self.unauthorised_writes + 1 } else { 0 };
        }
        let is_not_found = step.result.is_err() && matches!(step.status, Some(404 | 410));
        let last = addresses.last().filter(|_| is_not_found);
        if let Some(reason) = last.and_then(|(call, _)| self.why_not_found(call)) {
            step.result = Err(Untested::skipped(reason).because(UntestedCause::MissingValue));
        }
        step
    }

    fn why_not_found(&self, call: &Call<'a>) -> Option<String> {
        if let Some(name) = self.known.missing_value(call) {
            return Some(format!(
                "No value is known for `{name}`: it answered 404 to each that was tried. Give one in `values`, as {name}=…."
            ));
        }
        let mut names = call.operation.path_parameters().into_iter().map(|(name, _)| name);
        let (name, value) = names.find_map(|name| Some((name, self.session.plan.values.get(name)?)))?;
        Some(format!("It answered 404 with {name}={value}. Check that in `values`."))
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
