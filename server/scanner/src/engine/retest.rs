//! The phase that repeats one finding's experiment in place of a crawl and its probes.

use crate::{
    Phase, Spot,
    crawl::{Site, shape},
    http::Request,
    probe,
    record::Untested,
    report::Subject,
    session::Session,
};
use crate::{
    access, api,
    browser::Browser,
    checks::{self, Method},
    crawl,
    probe::{Endpoint, Input},
    session::LoginError,
};

pub(super) async fn run(session: &Session, others: &[Session], spot: &Spot) -> String {
    let method = session.checks().next().map(|check| check.method);
    match &spot.subject {
        _ if matches!(method, Some(Method::Custom)) => _ = checks::custom::run(session).await,
        _ if matches!(method, Some(Method::Login(_))) => {
            let mut pages = api::protected_reads(&session.plan);
            pages.extend(crawl::Survey::of(session).await.opened);
            session.find_witness(&pages).await;
            access::run(session, others, &Site::default(), None).await;
        }
        Subject::Endpoint(endpoint) if matches!(method, Some(Method::Replay(_))) => {
            let described_at = endpoint.operation.as_ref().and_then(|operation| operation.source.clone());
            let site = Site { endpoints: vec![*endpoint.clone()], described_at, ..Site::default() };
            access::run(session, others, &site, Some(&endpoint.place())).await;
        }
        Subject::Endpoint(endpoint) if matches!(method, Some(Method::Browser(_))) => {
            if let Err(error) = in_browser(session, endpoint).await {
                let reason = Untested::Failed(format!("It was not tested, because {error}."));
                session.recorder.cover(&endpoint.label(), None, &spot.check, Err(&reason));
            }
        }
        // The login phase has already met this answer.
        Subject::Answer { is_read: false, .. } => {}
        Subject::Answer { url, .. } => {
            let answer = session.fetch(&Request::read(url.clone())).await.map_err(Untested::from);
            let opened = answer.and_then(|reply| {
                let is_closed = reply.redirect().is_some() && session.sign(&reply).is_some();
                match reply.status.as_u16() {
                    ..400 if !is_closed => Ok(()),
                    _ => Err(Untested::Failed(format!("The page answered {}.", reply.status))),
                }
            });
            session.recorder.cover(
                &shape::label("GET", url),
                None,
                Phase::Crawl.as_str(),
                opened.as_ref().copied(),
            );
        }
        Subject::Directory(url) => {
            probe::look_for_files(session, &Site { directories: vec![url.clone()], ..Site::default() }).await;
        }
        Subject::Endpoint(endpoint) => {
            let endpoints = renewed(session, endpoint).await.into_iter().collect();
            probe::probe_inputs(session, &mut Site { endpoints, ..Site::default() }).await;
        }
    }
    session.client.confirm_alive().await;
    format!("Repeated the {} check", spot.check)
}

/// An operation's objects were deleted after the scan that found it, so it is called anew.
async fn renewed(session: &Session, endpoint: &Endpoint) -> Option<Endpoint> {
    let Some(operation) = &endpoint.operation else { return Some(endpoint.clone()) };
    let description = api::description_of(session, operation.source.as_ref()).await?;
    let step = api::walk(session, &description, Phase::Retest)
        .await
        .into_iter()
        .find(|it| it.label == endpoint.label())?;
    let wanted: Vec<_> = endpoint.inputs.iter().map(Input::label).collect();
    step.result.ok()?.endpoints.into_iter().find_map(|mut found| {
        found.inputs.retain(|input| wanted.contains(&input.label()));
        (found.inputs.len() == wanted.len()).then_some(found)
    })
}

async fn in_browser(session: &Session, endpoint: &Endpoint) -> Result<(), LoginError> {
    let (browser, notices) = Browser::start(session).await?;
    let work = async {
        match session.browser_login() {
            Some(login) => _ = browser.sign_in(login).await?,
            None => browser.lend_cookies().await?,
        }
        probe::in_page(session, &browser, &endpoint.url, endpoint.inputs.clone()).await;
        Ok(())
    };
    browser.serving(notices, work).await
}
