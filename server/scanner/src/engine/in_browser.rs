//! Runs the checks that need a browser on the values that a page's scripts read.

use futures::future::BoxFuture;
use url::Url;

use crate::{
    checks::{self, Check, Examined, Method, catching_panics, in_page::PageExperiment, only, record_verdict},
    client::{Draft, Session, Untested},
    discovery::browser::{Browser, STILL_LOADING},
    model::{Endpoint, Input},
};

pub(super) fn inspect<'a>(
    session: &'a Session,
    browser: &'a Browser<'a>,
    page: &'a Url,
    mut inputs: Vec<Input>,
) -> BoxFuture<'a, ()> {
    inputs.retain(|input| session.plan.paths.allows_probing("GET", page, &input.full_name()));
    Box::pin(probe(session, browser, page, inputs))
}

async fn probe(session: &Session, browser: &Browser<'_>, page: &Url, inputs: Vec<Input>) {
    let endpoint = Endpoint::new(page.clone());
    let is_due = |check: &&Check| check.depth <= session.plan.depth || session.plan.retest.is_some();
    let due = checks::selected(&session.plan).into_iter().filter(is_due);
    let checks: Vec<_> = due
        .filter_map(
            |check| if let Method::Browser(examine) = check.method { Some((check, examine)) } else { None },
        )
        .collect();
    for input in inputs.iter().filter(|_| !checks.is_empty()) {
        let experiment = PageExperiment::prepare(browser, page, input).await;
        let (mut has_failed, mut was_left_loading) = (false, false);
        for (check, examine) in &checks {
            let verdict = match &experiment {
                Ok(experiment) => catching_panics(session, check, examine(experiment)).await,
                Err(untested) => Err(untested.clone()),
            };
            was_left_loading |= browser.was_left_loading();
            let verdict = match verdict {
                Ok(None) if was_left_loading => Err(Untested::limit(STILL_LOADING)),
                Ok(Some(draft)) => Ok(Some(Draft {
                    parameter: Some(input.parameter()).filter(|it| !it.is_empty()),
                    ..draft
                })),
                verdict => verdict,
            };
            let look = Examined::of(&input.identity("GET"));
            has_failed |=
                record_verdict(session, check, &only(&endpoint, Some(input)), &look, verdict).is_err();
        }
        // What made this one fail would hold up each of the others as long.
        if has_failed {
            return;
        }
    }
}
