//! The pages still to fetch, and the sampling that makes an endless site finite.

use crate::model::is_asset;
use std::{
    collections::{HashMap, HashSet, VecDeque},
    sync::Arc,
};

use url::Url;

use crate::model::{Limits, shape};

const MAX_URL_LENGTH: usize = 2048;
const MAX_SEGMENTS: usize = 12;
/// Differently named entries of one directory. The top directory is only bounded by the page limit.
const MAX_SIBLINGS: usize = 200;
/// Combinations of query parameters on one path, which filters and facets multiply.
const MAX_QUERIES: usize = 40;

const MAX_PARTS: usize = 150;
const MAX_MENTIONS: usize = 500;

pub(super) struct Visit {
    pub url: Url,
    /// How many redirects in a row led here.
    pub redirects: usize,
    pub source: Source,
    /// The page whose own link it is, which would show what following it has changed.
    pub offered_on: Option<Arc<Url>>,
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

pub(super) struct Frontier {
    queue: VecDeque<Visit>,
    seen: HashSet<Url>,
    samples: HashMap<String, usize>,
    /// The entries of each directory, and the query combinations of each path.
    children: HashMap<String, HashSet<String>>,
    /// Fetched when no link is left, so that they cannot use up the samples of real pages.
    mentions: VecDeque<Visit>,
    mentioned: HashSet<Url>,
    parts: usize,
    limits: Limits,
}

impl Frontier {
    pub fn new(limits: Limits) -> Self {
        let (queue, seen, samples, children, mentions, mentioned, parts) = Default::default();
        Self { queue, seen, samples, children, mentions, mentioned, parts, limits }
    }

    /// Queues a page whatever its shape.
    pub fn seed(&mut self, url: Url) {
        if self.seen.insert(url.clone()) {
            self.queue.push_back(Visit { url, redirects: 0, source: Source::Link, offered_on: None });
        }
    }

    /// Queues a page unless it is known or a static asset, or enough like it have been queued. True if it did.
    pub fn offer(
        &mut self,
        url: &Url,
        redirects: usize,
        source: &Source,
        offered_on: Option<&Arc<Url>>,
    ) -> Result<bool, Declined> {
        if self.seen.contains(url) {
            return Ok(false);
        }
        let visit =
            || Visit { url: url.clone(), redirects, source: source.clone(), offered_on: offered_on.cloned() };
        match source {
            Source::PartOf(_) if self.parts >= MAX_PARTS => return Err(Declined::Sampled),
            Source::PartOf(_) => {
                self.parts += 1;
                self.seen.insert(url.clone());
                self.queue.push_back(visit());
            }
            _ if is_asset(url) => return Ok(false),
            Source::Mention if self.mentioned.contains(url) => return Ok(false),
            Source::Mention if self.mentioned.len() >= MAX_MENTIONS => return Err(Declined::Mentions),
            Source::Mention => {
                self.mentioned.insert(url.clone());
                self.mentions.push_back(visit());
            }
            Source::Link => {
                self.admit(url)?;
                self.queue.push_back(visit());
            }
        }
        Ok(true)
    }

    fn admit(&mut self, url: &Url) -> Result<(), Declined> {
        let segments = shape::segments(url);
        let repeats = |segment: &String| segments.iter().filter(|other| *other == segment).count();
        if url.as_str().len() > MAX_URL_LENGTH
            || segments.len() > MAX_SEGMENTS
            || segments.iter().any(|segment| repeats(segment) > if segment == "{id}" { 4 } else { 2 })
        {
            return Err(Declined::Growing);
        }
        let key = shape::sampling_key(url);
        if self.samples.get(&key).is_some_and(|count| *count >= self.limits.pages_per_shape) {
            return Err(Declined::Sampled);
        }
        if self.seen.len() >= self.limits.pages {
            return Err(Declined::Budget);
        }
        for depth in 1..segments.len() {
            if !self.has_room(segments[..depth].join("/"), &segments[depth], MAX_SIBLINGS) {
                return Err(Declined::Crowded(depth));
            }
        }
        if !self.has_room(format!("{}?", shape::of_route(url, None)), &key, MAX_QUERIES)
            || !self.has_room(format!("{}??", shape::of_path(url)), &shape::of_route(url, None), MAX_SIBLINGS)
        {
            return Err(Declined::Sampled);
        }
        *self.samples.entry(key).or_default() += 1;
        self.seen.insert(url.clone());
        Ok(())
    }

    fn has_room(&mut self, parent: String, child: &str, most: usize) -> bool {
        let children = self.children.entry(parent).or_default();
        children.contains(child) || (children.len() < most && children.insert(child.into()))
    }

    /// `are_links_done` says that no response which may hold further links is awaited.
    pub fn next(&mut self, are_links_done: bool) -> Option<Visit> {
        while self.queue.is_empty() && are_links_done {
            let visit = self.mentions.pop_front()?;
            if !self.seen.contains(&visit.url) && self.admit(&visit.url).is_ok() {
                return Some(visit);
            }
        }
        self.queue.pop_front()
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
