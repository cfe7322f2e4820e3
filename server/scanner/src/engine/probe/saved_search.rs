//! Notices a form that was taken for a search and keeps what it is sent, as a list of saved searches shows.

use crate::{
    checks::experiment::{Experiment, baseline},
    client::{Session, Untested, policy::Withheld},
    model::{Class, Response},
};

/// A box with a word or two to search for has no room for a name. What it remembers is a history.
const MIN_TYPED_FIELDS: usize = 3;
const NOTE: &str = "It looked like a search, and a link with its value has stayed on the page. Its earlier requests may have been kept too.";

/// Enters the marked request in the journal and stops the form, if a link with the marker outlasts that request.
pub(super) async fn check(session: &Session, experiment: &Experiment<'_>) -> Result<(), Untested> {
    let Experiment { endpoint, marked, marker, .. } = experiment;
    let is_linked = |page: &Response| page.page().links.iter().any(|link| link.text.contains(marker));
    let has_room = endpoint.form_traits.as_ref().is_some_and(|form| form.typed.len() >= MIN_TYPED_FIELDS);
    if endpoint.writes() || !has_room || !is_linked(marked) {
        return Ok(());
    }
    // The control: a link that takes a filter off goes with that filter.
    if !baseline(session, endpoint).await.is_ok_and(|page| is_linked(&page)) {
        return Ok(());
    }
    let client = &session.client;
    client.journal.note_stored_read(marked.first(), marker, NOTE);
    let _ = client.journal.save().await;
    if client.policy.permissions.allow_destructive() {
        return Ok(());
    }
    let reason = format!("{NOTE} It was sent no more. `allow_destructive` would test it.");
    let withheld = Withheld::needing(Class::Action, reason);
    client.policy.stop(endpoint.kind(), withheld.clone());
    Err(withheld.into())
}
