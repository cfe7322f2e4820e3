//! Runs the active checks over a site, and accounts for each in the ledger.

mod account;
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
mod request;
pub(crate) mod script;
mod storage;
mod timing;
pub(crate) mod wording;

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};
use url::Url;

pub(crate) use account::{account, contained, only};
pub(crate) use endpoint::{Endpoint, Extras};
pub(crate) use experiment::{Experiment, Look, marker};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream};
pub(crate) use input::{Input, Place, Slot, Value};
pub(crate) use ordinary::{baseline, submit};
pub(crate) use request::IN_URL;

use crate::{
    Auth, Check, Depth, Phase,
    api::{self, Sweep},
    browser::Browser,
    checks::{CROSS_SITE_SCRIPTING, Method, SQL_INJECTION, STORED_XSS, Verdict},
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
pub(crate) async fn probe_inputs(session: &Session, site: &mut Site) -> String {
    locked(&session.avoided).clone_from(&site.avoided);
    site.endpoints.retain(|endpoint| session.plan.paths.allows("GET", &endpoint.url));
    site.endpoints.iter_mut().for_each(|endpoint| spare_login_names(session, endpoint));
    ordinary::add_page_tokens(session, &mut site.endpoints).await;
    if session.plan.retest.is_none() && session.checks().any(|check| check.id == STORED_XSS) {
        storage::trace(session, site).await;
    }
    if session.plan.retest.is_none() && !session.plan.is_full() {
        let reason = "Headers, cookies, delays and callbacks are probed only in a full scan.";
        let target = shape::label("GET", session.plan.target.url());
        session.recorder.cover(&target, None, Phase::Probe.as_str(), Err(&Untested::Skipped(reason.into())));
    }
    let total = site.endpoints.iter().map(|endpoint| 1 + endpoint.inputs.len()).sum();
    let (inputs, endpoints, done) = Default::default();
    let run = Run { session, inputs, endpoints, done, total };
    // A session often has one token at a time, which any other request would replace. And what an operation
    // writes would change the answers of those that read.
    let goes_alone =
        |it: &&Endpoint| !it.tokens.is_empty() || it.operation.as_ref().is_some_and(|it| it.writes);
    let (alone, others): (Vec<_>, Vec<_>) = site.endpoints.iter().partition(goes_alone);
    let work: Vec<_> = others.into_iter().map(|endpoint| run.endpoint(endpoint).boxed()).collect();
    stream::iter(work).buffer_unordered(session.plan.limits.concurrency.max(1)).collect::<()>().await;
    for endpoint in alone {
        run.endpoint(endpoint).await;
        api::sweep(session, Sweep::Spare).await;
    }
    let inputs = locked(&run.inputs);
    inputs.judge(&session.recorder, "inputs could not be tested");
    if session.plan.retest.is_none() {
        inputs.judge_skipped(&session.recorder, "No input could be tested");
    }
    locked(&run.endpoints).judge(&session.recorder, "endpoint checks got no verdict");
    format!("Tested {} inputs", inputs.tried - inputs.failed)
}

/// A probe in the field that holds a user's own login name would rename the account, and lock its owner out.
fn spare_login_names(session: &Session, endpoint: &mut Endpoint) {
    let is_name = |value: &str| {
        session.plan.users().any(|it| matches!(it, Auth::Form(login) if login.username == value))
    };
    let holds_name = |input: &Input| {
        let is_saved = matches!(input.place, Place::Form | Place::Json | Place::Xml) && !endpoint.is_login;
        is_saved && endpoint.value(input).is_some_and(|value| is_name(&value))
    };
    let (spared, probed): (Vec<_>, _) = endpoint.inputs.iter().cloned().partition(holds_name);
    let reason =
        Untested::Skipped("It holds the name that a user signs in with, so it was left as it is.".into());
    for input in spared {
        session.recorder.cover(&endpoint.label(), Some(&input.label()), Phase::Probe.as_str(), Err(&reason));
    }
    endpoint.inputs = probed;
}

/// Runs the checks that need a browser on the parts of a page's address.
pub(crate) async fn in_page(session: &Session, browser: &Browser<'_>, page: &Url, inputs: Vec<Input>) {
    let endpoint = Endpoint::new(page.clone());
    for check in session.checks().filter(|_| session.plan.paths.allows("GET", page)).collect::<Vec<_>>() {
        let Method::Browser(examine) = check.method else { continue };
        for input in &inputs {
            let verdict = contained(session, check, examine(browser, page, input)).await;
            let verdict = verdict.map(|found| {
                found.map(|draft| Draft {
                    parameter: Some(input.parameter()).filter(|it| !it.is_empty()),
                    ..draft
                })
            });
            let look = Look::of(&input.identity("GET"));
            // What made this one fail would hold up each of the others as long.
            if account(session, check, &only(&endpoint, Some(input)), &look, verdict).is_err() {
                return;
            }
        }
    }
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
        // What picks the object to overwrite gets only probes that pick the same one, or none.
        _ if input.place == Place::Path
            && matches!(endpoint.method(), "PUT" | "PATCH")
            && check.id != SQL_INJECTION =>
        {
            None
        }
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
        for check in session.checks().filter(|_| endpoint.is_first_of_shape).collect::<Vec<_>>() {
            let examine = match check.method {
                Method::Endpoint(examine) if endpoint.page.is_none() => examine,
                Method::Write(applies, examine) if endpoint.is_posted() && applies(session, endpoint) => {
                    examine
                }
                _ => continue,
            };
            let verdict = contained(session, check, examine(session, endpoint)).await;
            let result =
                account(session, check, &only(endpoint, None), &Look::of(endpoint.page_seen()), verdict);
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
        // A made-up address is no part of the application, and a page that does not open was weighed in the crawl.
        if endpoint.is_made_up || (endpoint.status.is_some() && matches!(worst, Err(Untested::Skipped(_)))) {
            return;
        }
        locked(&self.inputs).add(worst.as_ref().copied());
    }

    fn advance(&self) {
        let done = self.done.fetch_add(1, Relaxed) + 1;
        self.session.recorder.progress(Phase::Probe, done, self.total, "endpoints and inputs");
    }
}
