//! The pages still to fetch, and the sampling that makes an endless site finite.

use std::collections::{HashMap, HashSet, VecDeque};

use url::Url;

use super::shape;
use crate::Limits;

const LONGEST_URL: usize = 2048;
const MOST_SEGMENTS: usize = 12;
/// Differently named entries of one directory. The top directory is only bounded by the page limit.
const MOST_SIBLINGS: usize = 200;
/// Combinations of query parameters on one path, which filters and facets multiply.
const MOST_QUERIES: usize = 40;

const MOST_PARTS: usize = 150;
const MOST_MENTIONS: usize = 500;

const ASSETS: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "webp", "avif", "svg", "ico", "bmp", "css", "js", "mjs", "map", "woff",
    "woff2", "ttf", "otf", "eot", "mp3", "mp4", "webm", "ogg", "wav", "mov", "pdf", "zip", "gz", "tgz",
    "tar", "7z", "dmg", "iso", "wasm", "doc", "docx", "xls", "xlsx",
];

pub(super) struct Visit {
    pub url: Url,
    /// How many redirects in a row led here.
    pub redirects: usize,
    pub lead: Lead,
}

/// Why a URL is thought to be worth fetching.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Lead {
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
            self.queue.push_back(Visit { url, redirects: 0, lead: Lead::Link });
        }
    }

    /// Queues a page unless it is known or a static asset, or enough like it have been queued.
    pub fn offer(&mut self, url: &Url, redirects: usize, lead: &Lead) -> Result<(), Declined> {
        if self.seen.contains(url) {
            return Ok(());
        }
        let visit = || Visit { url: url.clone(), redirects, lead: lead.clone() };
        match lead {
            Lead::PartOf(_) if self.parts >= MOST_PARTS => return Err(Declined::Sampled),
            Lead::PartOf(_) => {
                self.parts += 1;
                self.seen.insert(url.clone());
                self.queue.push_back(visit());
            }
            _ if is_asset(url) => {}
            Lead::Mention if self.mentioned.contains(url) => {}
            Lead::Mention if self.mentioned.len() >= MOST_MENTIONS => return Err(Declined::Mentions),
            Lead::Mention => {
                self.mentioned.insert(url.clone());
                self.mentions.push_back(visit());
            }
            Lead::Link => {
                self.admit(url)?;
                self.queue.push_back(visit());
            }
        }
        Ok(())
    }

    fn admit(&mut self, url: &Url) -> Result<(), Declined> {
        let segments = shape::segments(url);
        let repeats = |segment: &String| segments.iter().filter(|other| *other == segment).count();
        if url.as_str().len() > LONGEST_URL
            || segments.len() > MOST_SEGMENTS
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
            if !self.has_room(segments[..depth].join("/"), &segments[depth], MOST_SIBLINGS) {
                return Err(Declined::Crowded(depth));
            }
        }
        if !self.has_room(format!("{}?", shape::of_route(url, None)), &key, MOST_QUERIES)
            || !self.has_room(
                format!("{}??", shape::of_path(url)),
                &shape::of_route(url, None),
                MOST_SIBLINGS,
            )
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

    /// `are_links_done` says that no answer which may hold further links is awaited.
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

/// An asset with a query may be a program, unless the query is only there to defeat caches.
pub(crate) fn is_asset(url: &Url) -> bool {
    let extension = url.path().rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
    let is_version = |name: &str, value: &str| {
        value.is_empty() || ["v", "ver", "version", "t", "h", "hash"].contains(&name)
    };
    extension.is_some_and(|extension| ASSETS.contains(&extension.as_str()))
        && url.query_pairs().all(|(name, value)| is_version(&name, &value))
}
