//! What a crawl leaves out, with one reason for each endpoint and input.

use std::collections::BTreeMap;

use crate::{
    client::{Session, Untested, policy::Withheld},
    model::{Phase, shape},
};

const MAX_NOTES: usize = 2000;

/// They go into the ledger when it is dropped, so those of a crawl that is cut short do too.
pub(super) struct Notes<'a> {
    session: &'a Session,
    /// `None` for a crawl that is no part of the ledger.
    pub phase: Option<Phase>,
    kept: BTreeMap<(String, Option<String>), Withheld>,
    has_overflowed: bool,
}

impl<'a> Notes<'a> {
    pub fn new(session: &'a Session, phase: Option<Phase>) -> Self {
        Self { session, phase, kept: BTreeMap::new(), has_overflowed: false }
    }

    pub fn add(&mut self, endpoint: String, input: Option<String>, withheld: Withheld) {
        // What the policy leaves alone has room of its own, so that notes on sampling cannot crowd it out.
        let room = if withheld.needs.is_some() { 2 * MAX_NOTES } else { MAX_NOTES };
        let key = (endpoint, input);
        match self.kept.get(&key) {
            Some(known) if known.needs >= withheld.needs => {}
            None if self.kept.len() >= room => self.has_overflowed = true,
            _ => _ = self.kept.insert(key, withheld),
        }
    }

    /// Takes back the note that a page was sampled out.
    pub fn withdraw(&mut self, endpoint: String) {
        let key = (endpoint, None);
        if self.kept.get(&key).is_some_and(|withheld| withheld.needs.is_none()) {
            self.kept.remove(&key);
        }
    }
}

impl Drop for Notes<'_> {
    fn drop(&mut self) {
        let Some(phase) = self.phase else { return };
        let Session { recorder, plan, .. } = self.session;
        for ((endpoint, input), withheld) in &self.kept {
            recorder.leave_alone(endpoint, input.as_deref(), phase, withheld);
        }
        if self.has_overflowed {
            let why =
                Untested::limit(format!("More was left out than the {MAX_NOTES} things that are listed."));
            recorder.cover(&shape::label("GET", plan.target.url()), None, phase.as_str(), Err(&why));
        }
    }
}
