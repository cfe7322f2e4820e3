//! The probe phase. Reads are probed side by side, then each form or operation that writes by itself.

mod first_write;
mod input;
mod navigation;
mod near_pages;
mod overwrite;
mod spared;
mod stored_values;
mod writes;

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use futures::{FutureExt, StreamExt, stream};

use self::{input::checks_for, near_pages::NearPages};
use crate::{
    checks::{
        self, Examined, Method, catching_panics,
        experiment::{Acceptance, Experiment, add_page_tokens, baseline},
        only, record_verdict,
    },
    client::{Session, Tally, Untested},
    locked,
    model::{Endpoint, Input, Phase, Response, Site, UntestedCause, shape},
};

pub(super) async fn run(session: &Session, site: &mut Site) -> String {
    session.client.policy.avoid(site.avoided.iter().cloned());
    site.endpoints.iter_mut().for_each(|endpoint| spared::by_plan(session, endpoint));
    site.endpoints.retain(|endpoint| session.plan.paths.allows(endpoint.method(), &endpoint.url));
    add_page_tokens(session, &mut site.endpoints).await;
    if session.plan.retest.is_none() && !session.plan.is_full() {
        let reason = "Headers, cookies, delays and callbacks are probed only in a full scan.";
        let target = shape::label("GET", session.plan.target.url());
        session.recorder.cover(&target, None, Phase::Probe.as_str(), Err(&Untested::skipped(reason)));
    }
    let total = site.endpoints.iter().map(|endpoint| 1 + endpoint.inputs.len()).sum();
    let near = NearPages::of_creations(site);
    let run =
        Run { session, near, inputs: Mutex::default(), endpoints: Mutex::default(), done: 0.into(), total };

    // A session often has one token at a time, which any other request would replace.
    let reads = site.endpoints.iter().filter(|endpoint| !endpoint.writes());
    let (alone, together): (Vec<_>, Vec<_>) = reads.partition(|endpoint| !endpoint.tokens.is_empty());
    let work: Vec<_> = together.into_iter().map(|endpoint| run.read(endpoint).boxed()).collect();
    stream::iter(work).buffer_unordered(session.plan.limits.concurrency.max(1)).collect::<()>().await;
    for endpoint in alone {
        run.read(endpoint).await;
    }
    // Writes come last, as they would change what the reads are answered.
    run.writes(site).boxed().await;

    let inputs = locked(&run.inputs);
    if session.plan.retest.is_none() {
        inputs.judge_skipped(&session.recorder, "No input could be tested");
    }
    format!("Tested {} inputs", inputs.tried - inputs.failed)
}

/// Enters every input as skipped, for a depth that sends no probes.
pub(super) fn leave_untested(session: &Session, site: &Site) {
    let reason = Untested::skipped("A quick scan sends no probes.").because(UntestedCause::Depth);
    for endpoint in &site.endpoints {
        for input in &endpoint.inputs {
            session.recorder.settle_input(endpoint, input, Err(&reason));
            for (check, _) in checks_for(session, endpoint, input) {
                session.recorder.cover(&endpoint.label(), Some(&input.label()), check.id, Err(&reason));
            }
        }
    }
}

struct Run<'a> {
    session: &'a Session,
    near: NearPages,
    inputs: Mutex<Tally>,
    endpoints: Mutex<Tally>,
    done: AtomicUsize,
    total: usize,
}

/// Failures are weighed however the phase ends. A scan that ran out of time may have met a firewall too.
impl Drop for Run<'_> {
    fn drop(&mut self) {
        let recorder = &self.session.recorder;
        locked(&self.inputs).judge(recorder, "inputs could not be tested");
        locked(&self.endpoints).judge(recorder, "endpoint checks got no verdict");
    }
}

impl Run<'_> {
    async fn read(&self, endpoint: &Endpoint) {
        if !endpoint.inputs.is_empty() {
            let baseline = baseline(self.session, endpoint).await;
            baseline.iter().for_each(|page| self.near.note(page));
            let acceptance = Acceptance::default();
            for input in &endpoint.inputs {
                let experiment = self.prepare(endpoint, input, &baseline).await;
                self.input(endpoint, input, experiment, false, &acceptance).await;
            }
        }
        self.whole_endpoint(endpoint).await;
    }

    async fn prepare<'e>(
        &'e self,
        endpoint: &'e Endpoint,
        input: &'e Input,
        baseline: &Result<Arc<Response>, Untested>,
    ) -> Result<Experiment<'e>, Untested> {
        Experiment::prepare(self.session, endpoint, input, baseline.clone()?).await
    }

    /// Runs the checks that vary a request as a whole.
    async fn whole_endpoint(&self, endpoint: &Endpoint) {
        let session = self.session;
        let is_probed = endpoint.is_first_of_shape
            && session.plan.paths.allows_probing(endpoint.method(), &endpoint.url, "");
        for check in checks::selected(&session.plan).into_iter().filter(|_| is_probed) {
            let examine = match check.method {
                Method::Endpoint(examine) if endpoint.page.is_none() && !endpoint.writes() => examine,
                Method::Write(applies, examine) if endpoint.is_posted() && applies(session, endpoint) => {
                    examine
                }
                _ => continue,
            };
            let verdict = catching_panics(session, check, examine(session, endpoint)).await;
            let result = record_verdict(
                session,
                check,
                &only(endpoint, None),
                &Examined::of(endpoint.page_seen()),
                verdict,
            );
            if !endpoint.is_remembered {
                locked(&self.endpoints).add(result.as_ref().copied());
            }
        }
        self.advance();
    }

    fn advance(&self) {
        let done = self.done.fetch_add(1, Relaxed) + 1;
        self.session.recorder.progress(Phase::Probe, done, self.total, "endpoints and inputs");
    }
}
