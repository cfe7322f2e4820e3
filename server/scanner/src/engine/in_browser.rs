//! Runs the checks that need a browser on the parts of a page's address.

use futures::future::BoxFuture;
use url::Url;

use crate::{
    checks::{self, Examined, Method, catching_panics, only, record_verdict},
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
    for check in checks::selected(&session.plan) {
        let Method::Browser(examine) = check.method else { continue };
        if check.depth > session.plan.depth && session.plan.retest.is_none() {
            continue;
        }
        for input in &inputs {
            let verdict = catching_panics(session, check, examine(browser, page, input)).await;
            let verdict = match (verdict, browser.was_left_loading()) {
                (Ok(None), true) => Err(Untested::limit(STILL_LOADING)),
                (verdict, _) => verdict,
            };
            let verdict = verdict.map(|found| {
                found.map(|draft| Draft {
                    parameter: Some(input.parameter()).filter(|it| !it.is_empty()),
                    ..draft
                })
            });
            let look = Examined::of(&input.identity("GET"));
            // What made this one fail would hold up each of the others as long.
            if record_verdict(session, check, &only(&endpoint, Some(input)), &look, verdict).is_err() {
                return;
            }
        }
    }
}
