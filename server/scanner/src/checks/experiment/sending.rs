//! Sends an experiment's values, and keeps from its checks the responses that are no result.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use url::Url;

use super::{
    Experiment,
    baseline::{submit, unless_changed},
    compare::words,
    only_reads::leaves_folder,
};
use crate::{
    client::Untested,
    model::{Request, Response, Truncation, UntestedCause, Value},
};

impl Experiment<'_> {
    /// Reads a page that may show what was sent.
    pub async fn read(&self, page: &Url) -> Result<Arc<Response>, Untested> {
        let response = self.session.fetch(&Request::probe(page.clone())).await?;
        Untested::unless_working(&response).map(|()| response)
    }

    /// Sends a value. A response that came from a firewall, or that forbids it, is never a result.
    pub async fn send(&self, value: &str) -> Result<Arc<Response>, Untested> {
        self.send_value(Value::Text(value)).await
    }

    pub async fn send_value(&self, value: Value<'_>) -> Result<Arc<Response>, Untested> {
        let response = self.send_unjudged(value).await?;
        match value {
            Value::Text(text) => self.unless_forbidden(self.unless_intercepted(text, response).await?),
            Value::Operator(..) | Value::Markup(_) | Value::Entity(_) => self.unless_forbidden(response),
        }
    }

    /// Sends the ordinary request, with the value in a parameter that nothing reads.
    pub(super) async fn send_decoy(&self, value: &str) -> Result<Arc<Response>, Untested> {
        let mut decoy = self.endpoint.clone();
        decoy.url.query_pairs_mut().append_pair(&self.marker, value);
        Ok(submit(self.session, &decoy, &[]).await?)
    }

    pub(super) fn note_breakage(&self, response: &Response) {
        self.broke_it
            .fetch_or(response.status.is_server_error() && !self.marked.status.is_server_error(), Relaxed);
    }

    /// Sends a value that a sound application may itself forbid, such as a path outside its folder.
    pub async fn send_forbiddable(&self, value: &str) -> Result<Arc<Response>, Untested> {
        self.unless_intercepted(value, self.send_unjudged(Value::Text(value)).await?).await
    }

    pub(in crate::checks) async fn send_unjudged(&self, value: Value<'_>) -> Result<Arc<Response>, Untested> {
        if matches!(value, Value::Text(text) if !self.may_send(text)) {
            return Err(Untested::skipped(
                "It may save under the name that it is given, so it was sent no path.",
            )
            .because(UntestedCause::Destructive));
        }
        let written = if let Value::Text(text) = value { Some(self.written(text)) } else { None };
        let value = written.as_deref().map_or(value, Value::Text);
        let response = submit(self.session, self.endpoint, &[(self.input, value)]).await?;
        let is_changed = unless_changed(self.baseline.first().status.as_u16(), &response).is_err();
        self.ended_badly.store(is_changed, Relaxed);
        let response = match self.follows {
            true if let Some(known) = self.at_known_landing(&response) => known,
            true => self.session.follow_redirects(response).await?,
            false => response,
        };
        Untested::unless_available(&response)?;
        self.note_breakage(&response);
        self.was_cut.fetch_or(response.cut == Some(Truncation::Size), Relaxed);
        match response.cut {
            Some(Truncation::Time) => Err(Untested::failed("An answer did not end in time.")),
            _ => Ok(response),
        }
    }

    /// A read's redirect to where the marker and the quotes led, on a page that showed neither, ends as theirs did.
    fn at_known_landing(&self, response: &Arc<Response>) -> Option<Arc<Response>> {
        let quoted = self.quoted.get()?.as_ref().ok()?;
        let leads_there = |other: &Arc<Response>| other.first().redirect() == response.redirect();
        let shows_nothing = || {
            !self.is_echoed()
                && !quoted.text.contains(&self.marker)
                && !self.tells_apart(&self.ordinary_words().1, &words(quoted), "")
        };
        let is_known = !self.endpoint.is_posted()
            && !self.endpoint.writes()
            && self.endpoint.then_read.is_none()
            && self.marked.hops.len() > 1
            && [&self.marked, quoted].into_iter().all(leads_there)
            && shows_nothing();
        Response::after(is_known.then(|| [std::slice::from_ref(response), &self.marked.hops[1..]].concat())?)
    }

    /// No value that could name a file outside the application's folder goes to a request that may save.
    pub fn may_send(&self, value: &str) -> bool {
        self.takes_paths.load(Relaxed) || !leaves_folder(value, &self.original)
    }

    /// For a check that has seen what the input is used for, and that it is not a file to write.
    pub fn allow_paths(&self) {
        self.takes_paths.store(true, Relaxed);
    }
}
