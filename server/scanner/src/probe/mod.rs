//! Runs the active checks over a site, and accounts for each in the ledger.

pub(crate) mod breakout;
mod callback;
pub(crate) mod contrast;
pub(crate) mod document;
mod endpoint;
mod experiment;
mod firewall;
mod input;
pub(crate) mod landing;
mod ordinary;
pub(crate) mod script;
mod storage;
mod timing;
mod wording;

use std::{
    panic::AssertUnwindSafe,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

pub(crate) use endpoint::Endpoint;
use experiment::Look;
pub(crate) use experiment::{Experiment, marker};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
pub(crate) use input::{Input, Place, Value};

use crate::{
    Check, Depth, Phase,
    checks::{CROSS_SITE_SCRIPTING, Method, STORED_XSS, Verdict},
    crawl::{Site, shape},
    http::Reply,
    locked,
    record::{Draft, Tally, Untested},
    report::Subject,
    session::Session,
};

/// The exposure phase: each check looks through the site's directories until it finds its file.
pub(crate) async fn look_for_files(session: &Session, site: &Site) -> String {
    let mut tally = Tally::default();
    let mut origins = std::collections::HashSet::new();
    let roots: Vec<_> =
        site.directories.iter().filter(|directory| origins.insert(directory.origin())).collect();
    let checks: Vec<_> = session.checks().collect();
    for (done, check) in checks.iter().enumerate() {
        let (examine, directories) = match check.method {
            Method::Directory(examine) => (examine, site.directories.iter().collect()),
            Method::Root(examine) => (examine, roots.clone()),
            _ => continue,
        };
        let mut found_on = Vec::new();
        for directory in directories {
            if found_on.contains(&directory.origin()) {
                continue;
            }
            let findings = contained(session, check, examine(session, directory)).await;
            found_on
                .extend(findings.as_ref().is_ok_and(|found| !found.is_empty()).then(|| directory.origin()));
            let subject = Subject::Directory(directory.clone());
            tally.add(account(session, check, &subject, &Look::at(directory), findings).as_ref().copied());
        }
        session.recorder.progress(Phase::Exposure, done + 1, checks.len(), "checks");
    }
    tally.judge(&session.recorder, "requests for exposed files got no verdict");
    format!("Looked in {} directories", site.directories.len())
}

/// The probe phase.
pub(crate) async fn probe_inputs(session: &Session, site: &Site) -> String {
    locked(&session.avoided).clone_from(&site.avoided);
    let mut site = site.clone();
    if session.plan.retest.is_none() && session.checks().any(|check| check.id == STORED_XSS) {
        storage::trace(session, &mut site).await;
    }
    if session.plan.retest.is_none() && !session.plan.is_full() {
        let reason = "Headers, cookies, delays and callbacks are probed only in a full scan.";
        let target = shape::label("GET", session.plan.target.url());
        session.recorder.cover(&target, None, Phase::Probe.as_str(), Err(&Untested::Skipped(reason.into())));
    }
    let total = site.endpoints.iter().map(|endpoint| 1 + endpoint.inputs.len()).sum();
    let (inputs, endpoints, done) = Default::default();
    let run = Run { session, inputs, endpoints, done, total };
    let (with_tokens, others): (Vec<_>, Vec<_>) = site.endpoints.iter().partition(|it| !it.tokens.is_empty());
    let work: Vec<_> = others.into_iter().map(|endpoint| run.endpoint(endpoint).boxed()).collect();
    stream::iter(work).buffer_unordered(session.plan.limits.concurrency.max(1)).collect::<()>().await;
    // A session often has one token at a time, which any other request would replace.
    for endpoint in with_tokens {
        run.endpoint(endpoint).await;
    }

    let inputs = locked(&run.inputs);
    inputs.judge(&session.recorder, "inputs could not be tested");
    locked(&run.endpoints).judge(&session.recorder, "endpoint checks got no verdict");
    format!("Tested {} inputs", inputs.tried - inputs.failed)
}

/// Enters every input as skipped, for a depth that sends no probes.
pub(crate) fn leave_untested(session: &Session, site: &Site) {
    let reason = Untested::Skipped("A quick scan sends no probes.".into());
    for endpoint in &site.endpoints {
        for (input, check) in endpoint
            .inputs
            .iter()
            .flat_map(|input| checks_for(session, endpoint, input).into_iter().map(move |c| (input, c.0)))
        {
            session.recorder.cover(&endpoint.label(), Some(&input.label()), check.id, Err(&reason));
        }
    }
}

type InputCheck = for<'a> fn(&'a Experiment<'a>) -> BoxFuture<'a, Verdict>;

fn checks_for(session: &Session, endpoint: &Endpoint, input: &Input) -> Vec<(&'static Check, InputCheck)> {
    let fitting = session.checks().filter_map(|check| match check.method {
        _ if check.depth == Depth::Full && !session.plan.is_full() => None,
        _ if endpoint.is_made_up && check.cwe != CROSS_SITE_SCRIPTING => None,
        Method::Input(applies, test) if applies(endpoint, input) => Some((check, test)),
        _ => None,
    });
    fitting.collect()
}

struct Run<'a> {
    session: &'a Session,
    inputs: Mutex<Tally>,
    endpoints: Mutex<Tally>,
    done: AtomicUsize,
    total: usize,
}

impl Run<'_> {
    async fn endpoint(&self, endpoint: &Endpoint) {
        let session = self.session;
        if !endpoint.inputs.is_empty() {
            let baseline = ordinary::baseline(session, endpoint).await;
            for input in &endpoint.inputs {
                self.input(endpoint, input, baseline.clone()).await;
                self.advance();
            }
        }
        let applies = endpoint.is_first_of_shape && endpoint.page.is_none();
        for check in session.checks().filter(|_| applies).collect::<Vec<_>>() {
            let Method::Endpoint(examine) = check.method else { continue };
            let verdict = contained(session, check, examine(session, endpoint)).await;
            let result = account(session, check, &only(endpoint, None), &Look::at(&endpoint.url), verdict);
            locked(&self.endpoints).add(result.as_ref().copied());
        }
        self.advance();
    }

    async fn input(&self, endpoint: &Endpoint, input: &Input, baseline: Result<Arc<Reply>, Untested>) {
        let session = self.session;
        let experiment = match baseline {
            Ok(baseline) => Experiment::prepare(session, endpoint, input, baseline).await,
            Err(untested) => Err(untested),
        };
        let subject = only(endpoint, Some(input));
        let mut worst = experiment.as_ref().map(|_| ()).map_err(Clone::clone);
        let (mut without_finding, mut has_finding) = (Vec::new(), false);
        let enter = |check: &Check, look: &Look, verdict: Verdict| {
            let verdict = verdict.map(|found| found.map(|draft| draft.parameter(&input.parameter())));
            account(session, check, &subject, look, verdict)
        };
        for (check, test) in checks_for(session, endpoint, input) {
            let verdict = match &experiment {
                Ok(experiment) => contained(session, check, test(experiment)).await,
                Err(untested) => Err(untested.clone()),
            };
            let look = experiment.as_ref().map_or_else(|_| Look::at(&endpoint.url), |it| it.look(check));
            match verdict {
                Ok(Some(_)) => {
                    experiment.iter().for_each(|experiment| locked(&experiment.findings).push(check.id));
                    has_finding |= enter(check, &look, verdict).is_ok();
                }
                _ => without_finding.push((check, look, verdict)),
            }
        }
        if let Ok(experiment) = &experiment {
            // A finding shows that an endpoint reads its input, whatever status it answers with.
            worst = experiment.confirm_reached().await.or_else(|untested| match untested {
                Untested::Skipped(_) if has_finding => Ok(()),
                untested => Err(untested),
            });
        }
        let reached = worst.clone();
        for (check, look, verdict) in without_finding {
            let result = enter(check, &look, verdict.and_then(|none| reached.clone().map(|()| none)));
            if worst.is_ok() && matches!(result, Err(Untested::Failed(_))) {
                worst = result;
            }
        }
        // A made-up address is no part of the application, whatever becomes of it.
        if endpoint.is_made_up {
            return;
        }
        locked(&self.inputs).add(worst.as_ref().copied());
    }

    fn advance(&self) {
        let done = self.done.fetch_add(1, Relaxed) + 1;
        self.session.recorder.progress(Phase::Probe, done, self.total, "endpoints and inputs");
    }
}

/// A check that panics costs its own verdict and the scan's completeness, but not the other checks' results.
async fn contained<T>(
    session: &Session,
    check: &Check,
    run: BoxFuture<'_, Result<T, Untested>>,
) -> Result<T, Untested> {
    AssertUnwindSafe(run).catch_unwind().await.unwrap_or_else(|_| {
        session.recorder.gap(&check.crash_notice());
        Err(Untested::Failed(check.crash_notice()))
    })
}

fn only(endpoint: &Endpoint, input: Option<&Input>) -> Subject {
    Subject::Endpoint(Box::new(Endpoint { inputs: input.into_iter().cloned().collect(), ..endpoint.clone() }))
}

fn account(
    session: &Session,
    check: &Check,
    subject: &Subject,
    look: &Look,
    verdict: Result<impl IntoIterator<Item = Draft>, Untested>,
) -> Result<(), Untested> {
    let (endpoint, input, place) = match subject {
        Subject::Answer { url, .. } | Subject::Directory(url) => (shape::label("GET", url), None, None),
        Subject::Endpoint(endpoint) => {
            let input = endpoint.inputs.first();
            (endpoint.label(), input.map(Input::label), input.map(|input| input.identity(endpoint.method())))
        }
    };
    let report = |draft| {
        session.recorder.report(check, place.as_deref().unwrap_or_default(), subject, &look.seen, draft)
    };
    let result = verdict.map(|found| found.into_iter().for_each(report));
    if result.is_ok() && look.is_sound {
        look.implied
            .iter()
            .chain([&look.seen])
            .for_each(|seen| session.recorder.behold(check, seen, session.plan.is_full()));
    }
    session.recorder.cover(&endpoint, input.as_deref(), check.id, result.as_ref().copied());
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CHECKS, Egress, Plan, http::Client, record::Recorder};

    #[tokio::test]
    async fn a_check_that_panics_fails_its_entry_and_leaves_the_scan_incomplete() {
        let plan = Plan::new("localhost".parse().unwrap(), chrono::DateTime::UNIX_EPOCH);
        let client = Client::new(Egress::new(Default::default()).unwrap(), &plan);
        let recorder = Recorder::new(
            tokio::sync::mpsc::unbounded_channel().0,
            client.secrets.clone(),
            Default::default(),
        );
        let (session, check) = (Session::new(plan, client, recorder), &CHECKS[0]);

        let verdict: Verdict =
            contained(&session, check, Box::pin(async { panic!("a bug in the check") })).await;

        assert_eq!(verdict.err(), Some(Untested::Failed(check.crash_notice())));
        assert_eq!(session.recorder.settle().gaps, [check.crash_notice()]);
    }
}
