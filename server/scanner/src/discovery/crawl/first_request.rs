//! Follows the first link of each kind alone, and reads the page that offered it before and after.
//!
//! A link can change a record although neither a token nor a known word shows it. Then no second one is followed.

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
    time::Duration,
};

use tokio::time::Instant;
use url::Url;

use super::frontier::Visit;
use crate::{
    client::{
        SendError, Session,
        policy::{Withheld, link_kinds},
    },
    locked,
    model::{Class, Request, Response, Tree, WriteState, cookies, shape, wording::ends_in},
};

/// A reading of a page serves as the "before" of the next link for this long.
const MAX_AGE: Duration = Duration::from_secs(1);
/// Pages whose last reading is kept.
const MAX_PAGES_KEPT: usize = 16;
const SWITCH_VALUES: &[&str] = &["0", "1", "on", "off", "true", "false", "yes", "no"];

type LastReading = Arc<tokio::sync::Mutex<Option<Reading>>>;

#[derive(Default)]
pub(super) struct LinkFollower {
    /// One link of a page is observed at a time, so that a change has one cause.
    pages: Mutex<HashMap<Url, LastReading>>,
}

struct Reading {
    response: Arc<Response>,
    links: BTreeSet<String>,
    at: Instant,
}

impl LinkFollower {
    pub async fn follow(&self, session: &Session, visit: &Visit) -> Result<Arc<Response>, SendError> {
        let request = Request::read(visit.url.clone());
        let has_id = !shape::ids(&visit.url).is_empty();
        let Some(page) = visit.offered_on.as_deref().filter(|_| has_id || visit.url.query().is_some()) else {
            return session.fetch(&request).await;
        };
        let [by_route, as_switch] = link_kinds(&visit.url);
        let kind = if page.path() == visit.url.path() { as_switch } else { by_route };
        let first = session.client.policy.first_request(&kind);
        let mut is_known = first.lock().await;
        if *is_known {
            drop(is_known);
            return session.fetch(&request).await;
        }
        let last_reading = self.last_reading(page);
        let mut last_reading = last_reading.lock().await;
        let before = match last_reading.take().filter(|reading| reading.at.elapsed() < MAX_AGE) {
            Some(reading) => Some(reading),
            None => read(session, page).await,
        };
        let response = session.fetch(&request).await?;
        *is_known = true;
        let Some((before, after)) = before.zip(read(session, page).await) else { return Ok(response) };
        // What only a cookie remembers changes nothing on the server.
        let sets_preference = cookies::set_by(&response)
            .any(|cookie| visit.url.query_pairs().any(|(_, value)| value == cookie.value()));
        if sets_preference || !has_changed(session, &visit.url, &response, &before, &after).await {
            *last_reading = Some(after);
            return Ok(response);
        }
        let is_back = put_back(session, &visit.url, &before, &after).await;
        let (state, result) = match is_back {
            true => (WriteState::Restored, "The change was put back"),
            false => (WriteState::Changed, "The change could not be put back"),
        };
        let note = format!("It looked like a plain link, and changed what {} shows. {result}.", page.path());
        session.client.journal.note_unexpected(&visit.url, response.status.as_u16(), state, &note);
        let _ = session.client.journal.save().await;
        if session.client.policy.permissions.allow_destructive() {
            return Ok(response);
        }
        let reason =
            format!("{note} Further links like it were left alone. `allow_destructive` would test them.");
        let withheld = Withheld { reason, needs: Some(Class::Action) };
        session.client.policy.stop(kind, withheld.clone());
        Err(withheld.into())
    }

    fn last_reading(&self, page: &Url) -> LastReading {
        let mut pages = locked(&self.pages);
        if pages.len() >= MAX_PAGES_KEPT {
            pages.retain(|_, reading| Arc::strong_count(reading) > 1);
        }
        pages.entry(page.clone()).or_default().clone()
    }
}

async fn read(session: &Session, page: &Url) -> Option<Reading> {
    let response =
        session.fetch(&Request::read(page.clone())).await.ok().filter(|response| response.is_page())?;
    let links = response.page().links().map(|(url, _)| lasting_form(&url)).collect();
    Some(Reading { response, links, at: Instant::now() })
}

/// A URL without what changes by itself: its fragment, tokens and timestamps.
pub(crate) fn lasting_form(url: &Url) -> String {
    let is_timestamp =
        |value: &str| value.len() >= 10 && value.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    let pairs =
        url.query_pairs().filter(|(name, value)| !cookies::is_token_name(name) && !is_timestamp(value));
    pairs.fold(url[..url::Position::AfterPath].to_owned(), |text, (name, value)| {
        format!("{text}&{name}={value}")
    })
}

async fn has_changed(
    session: &Session,
    link: &Url,
    response: &Response,
    before: &Reading,
    after: &Reading,
) -> bool {
    let own = lasting_form(link);
    if !before.links.contains(&own) {
        return false;
    }
    let has_shrunk = after.links.len() < before.links.len() && after.links.is_subset(&before.links);
    // A page of its own may mark the record as read or count the visit. A link without one is there for its effect.
    let has_no_page = response.redirect().is_some() || response.text.trim().is_empty();
    let is_reworded = has_no_page && record_words(before, link) != record_words(after, link);
    if after.links.contains(&own) && !has_shrunk && !is_reworded {
        return false;
    }
    // The control: a page that differs on every reading shows nothing.
    let again = read(session, after.response.url()).await;
    again.is_some_and(|again| {
        again.links == after.links && record_words(&again, link) == record_words(after, link)
    })
}

/// The letters of the record beside a link. Its figures are counts and times.
fn record_words(reading: &Reading, link: &Url) -> Option<String> {
    let tree = Tree::parse(&reading.response.text);
    let own = lasting_form(link);
    let leads_there =
        |href: &str| reading.response.page().resolve(href).is_some_and(|url| lasting_form(&url) == own);
    let (anchor, _) = tree.elements(tree.all()).find(|(_, tag)| tag.get("href").is_some_and(leads_there))?;
    let record = tree.record_around(anchor, |_| false).unwrap_or(anchor);
    Some(tree.text(record).chars().filter(|c| c.is_alphabetic()).collect())
}

/// Follows the link that switches back, where one is plainly that: any other might do further harm.
async fn put_back(session: &Session, link: &Url, before: &Reading, after: &Reading) -> bool {
    let is_opposite = |other: &Url| {
        let (ours, theirs): (Vec<_>, Vec<_>) = (link.query_pairs().collect(), other.query_pairs().collect());
        let differing: Vec<_> = ours.iter().zip(&theirs).filter(|(a, b)| a != b).collect();
        let is_switch = |a: &str, b: &str| {
            let is_view = shape::ids(link).is_empty() && link.path() == before.response.url().path();
            // A lone 0 or 1 is more likely the record's own number.
            is_view || (ours.len() > 1 && [a, b].iter().all(|value| SWITCH_VALUES.contains(value)))
        };
        other.path() == link.path()
            && ours.len() == theirs.len()
            && matches!(differing.as_slice(), [(a, b)] if a.0 == b.0 && !ends_in(&a.0, &["id"]) && is_switch(&a.1, &b.1))
    };
    let mut new_links = after
        .response
        .page()
        .links()
        .map(|(url, _)| url)
        .filter(|url| !before.links.contains(&lasting_form(url)));
    let is_toggle = after.links == before.links;
    let Some(way_back) = new_links.find(is_opposite).or_else(|| is_toggle.then(|| link.clone())) else {
        return false;
    };
    if session.fetch(&Request::read(way_back)).await.is_err() {
        return false;
    }
    let again = read(session, before.response.url()).await;
    again.is_some_and(|again| {
        again.links == before.links && record_words(&again, link) == record_words(before, link)
    })
}
