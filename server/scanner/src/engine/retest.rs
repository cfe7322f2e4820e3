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

pub(super) async fn run(session: &Session, spot: &Spot) -> String {
    match &spot.subject {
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
            probe::probe_inputs(session, &Site { endpoints: vec![*endpoint.clone()], ..Site::default() })
                .await;
        }
    }
    session.client.confirm_alive().await;
    format!("Repeated the {} check", spot.check)
}
