//! The pages still to fetch, in the order of their value.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use url::Url;

use super::{
    menus::Menus,
    records::Records,
    sampling::{Sampled, Sampler, route_of},
    structure::Structure,
};
use crate::{
    client::Session,
    locked,
    model::{Response, is_asset, shape},
};

const MAX_PARTS: usize = 150;
const MAX_MENTIONS: usize = 500;
/// Links that were sampled out are kept, since the samples may yet disagree: so many of one shape, and in all.
const MAX_HELD_OF_SHAPE: usize = 500;
const MAX_HELD: usize = 20_000;

pub(super) struct Visit {
    pub url: Url,
    /// How many redirects in a row led here.
    pub redirects: usize,
    pub source: Source,
    /// The page whose own link it is, which would show what following it has changed.
    pub offered_on: Option<Arc<Url>>,
    /// Names the list of links that it stands in, if it may lead to a record.
    pub list: Option<String>,
    pub sampled: Sampled,
}

impl Visit {
    pub fn new(url: Url, source: Source) -> Self {
        Self { url, redirects: 0, source, offered_on: None, list: None, sampled: Sampled::default() }
    }
}

/// Why a URL is thought to be worth fetching.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Source {
    /// A page links to it.
    Link,
    /// Something mentions it, perhaps not as an address.
    Mention,
    /// It is a script, a style sheet or a source map of this page.
    PartOf(Url),
}

/// Why a URL is not fetched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Declined {
    Sampled,
    /// One of very many in a directory, whose path has this many segments.
    Crowded(usize),
    Growing,
    Budget,
    Mentions,
}

/// What a page has shown about others.
#[derive(Default)]
pub(super) struct Lesson {
    /// Links that were sampled out, and may be needed after all.
    pub released: Vec<Visit>,
    /// The path of the record that it is built like.
    pub built_like: Option<String>,
}

/// In the order in which they are fetched.
#[derive(Clone, Copy)]
enum Priority {
    /// It has an open finding, or is new since the last scan.
    Urgent,
    /// The first samples of a route.
    Unseen,
    Rest,
}

pub(super) struct Frontier<'a> {
    session: &'a Session,
    queues: [VecDeque<Visit>; 3],
    seen: HashSet<Url>,
    sampler: Sampler,
    records: Records,
    menus: Menus,
    /// By route, how many of its first samples have not been read yet.
    awaited: HashMap<String, usize>,
    /// By the shape of their path.
    held: HashMap<String, Vec<Visit>>,
    held_urls: HashSet<Url>,
    /// Fetched when no link is left, so that they cannot use up the samples of real pages.
    mentions: VecDeque<Visit>,
    mentioned: HashSet<Url>,
    parts: usize,
    with_findings: HashSet<String>,
    /// Links that were queued, and whose list has been sampled meanwhile.
    pub dropped: Vec<Url>,
}

impl<'a> Frontier<'a> {
    pub fn new(session: &'a Session) -> Self {
        let findings = session.plan.open_findings.iter();
        Self {
            session,
            queues: Default::default(),
            seen: HashSet::new(),
            sampler: Sampler::new(session.plan.limits.pages_per_shape),
            records: Records::new(&session.plan),
            menus: Menus::default(),
            awaited: HashMap::new(),
            held: HashMap::new(),
            held_urls: HashSet::new(),
            mentions: VecDeque::new(),
            mentioned: HashSet::new(),
            parts: 0,
            with_findings: findings.map(|it| shape::label("GET", it.spot.subject.request().1)).collect(),
            dropped: Vec::new(),
        }
    }

    /// Queues a page whatever its shape.
    pub fn seed(&mut self, url: Url) {
        if self.seen.insert(url.clone()) {
            self.queues[Priority::Urgent as usize].push_back(Visit::new(url, Source::Link));
        }
    }

    /// Queues a page unless it is known or a static asset, or enough like it have been queued. True if it did.
    pub fn offer(&mut self, mut visit: Visit) -> Result<bool, Declined> {
        let url = &visit.url;
        if self.seen.contains(url) || (visit.source == Source::Link && self.held_urls.contains(url)) {
            return Ok(false);
        }
        match visit.source {
            Source::PartOf(_) if self.parts >= MAX_PARTS => return Err(Declined::Sampled),
            Source::PartOf(_) => {
                self.parts += 1;
                self.seen.insert(url.clone());
                self.queues[Priority::Unseen as usize].push_back(visit);
            }
            _ if is_asset(url) => return Ok(false),
            Source::Mention if self.mentioned.contains(url) => return Ok(false),
            Source::Mention if self.mentioned.len() >= MAX_MENTIONS => return Err(Declined::Mentions),
            Source::Mention => {
                self.mentioned.insert(url.clone());
                self.mentions.push_back(visit);
            }
            Source::Link => match self.admit(url) {
                Ok(sampled) => {
                    visit.sampled = sampled;
                    self.queue(visit);
                }
                Err(declined) => {
                    self.hold(visit, declined);
                    return Err(declined);
                }
            },
        }
        Ok(true)
    }

    fn admit(&mut self, url: &Url) -> Result<Sampled, Declined> {
        let has_room = self.seen.len() < self.session.plan.limits.pages;
        let mut grouping = locked(&self.session.grouping);
        grouping.add_carried_values(url);
        let sampled = self.sampler.admit(url, &grouping, has_room)?;
        self.seen.insert(url.clone());
        Ok(sampled)
    }

    fn queue(&mut self, mut visit: Visit) {
        let label = shape::label("GET", &visit.url);
        let awaited = self.awaited.entry(visit.sampled.route.clone()).or_default();
        // Samples that are found together with the first are fetched with it, so that the route is soon known.
        visit.sampled.is_unseen |= *awaited > 0;
        *awaited += usize::from(visit.sampled.is_unseen);
        let priority = match visit.sampled.is_unseen {
            true if self.with_findings.contains(&label) || self.session.plan.is_new(&label) => {
                Priority::Urgent
            }
            true => Priority::Unseen,
            false => Priority::Rest,
        };
        self.queues[priority as usize].push_back(visit);
    }

    fn hold(&mut self, visit: Visit, declined: Declined) {
        if declined == Declined::Sampled && self.held_urls.len() < MAX_HELD {
            let held = self.held.entry(shape::of_path(&visit.url)).or_default();
            if held.len() < MAX_HELD_OF_SHAPE {
                self.held_urls.insert(visit.url.clone());
                held.push(visit);
            }
        }
    }

    /// Compares a page with those like it. It comes before the page's links are offered, as it may group them.
    pub fn learn(&mut self, response: &Response, visit: &Visit) -> Lesson {
        let mut lesson = Lesson::default();
        if !response.status.is_success() || matches!(visit.source, Source::PartOf(_)) {
            return lesson;
        }
        let structure = Arc::new(Structure::of(response));
        let mut grouping = locked(&self.session.grouping);
        let mut needs_more = self.sampler.learn(&visit.url, &visit.sampled, &structure, &mut grouping);
        if response.is_page() {
            needs_more |= self.menus.learn(response, &structure, &mut grouping);
            lesson.built_like =
                self.records.learn(response, &structure, visit.list.as_deref(), &mut grouping);
        }
        if needs_more {
            lesson.released = self.held.remove(&shape::of_path(&visit.url)).unwrap_or_default();
            lesson.released.iter().for_each(|visit| _ = self.held_urls.remove(&visit.url));
        }
        lesson
    }

    /// For a visit whose response has been taken, or that will not be made.
    pub fn settle(&mut self, visit: &Visit) {
        if let Some(awaited) = self.awaited.get_mut(&visit.sampled.route).filter(|_| visit.sampled.is_unseen)
        {
            *awaited = awaited.saturating_sub(1);
        }
    }

    /// Whether pages are still to come that may show what this URL's route is, or that one of its values is stored.
    pub fn awaits(&self, url: &Url) -> bool {
        let by_address = url.origin().ascii_serialization() + &shape::of_route(url, None);
        let routes = [by_address, route_of(url, &locked(&self.session.grouping))];
        routes.iter().any(|route| self.awaited.get(route).is_some_and(|count| *count > 0))
    }

    /// `are_links_done` says that no response which may hold further links is awaited.
    pub fn next(&mut self, are_links_done: bool) -> Option<Visit> {
        while let Some(visit) = self.queues.iter_mut().find_map(VecDeque::pop_front) {
            if !visit.list.as_ref().is_some_and(|list| self.records.is_sampled(list)) {
                return Some(visit);
            }
            self.settle(&visit);
            self.dropped.push(visit.url);
        }
        while are_links_done && let Some(mut visit) = self.mentions.pop_front() {
            if !self.seen.contains(&visit.url)
                && let Ok(sampled) = self.admit(&visit.url)
            {
                visit.sampled = Sampled { is_unseen: false, ..sampled };
                return Some(visit);
            }
        }
        None
    }

    /// How many pages have been queued so far.
    pub fn total(&self) -> usize {
        self.seen.len()
    }
}

/// A static script, style sheet or source map, which may name further addresses.
pub(super) fn is_code(url: &Url) -> bool {
    is_asset(url) && [".js", ".mjs", ".css", ".map"].iter().any(|ending| url.path().ends_with(ending))
}
