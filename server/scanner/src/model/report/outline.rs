//! What a response was like, small enough to keep with a finding and to compare with a later one.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::model::{Response, own_word, shape};

/// Of a longer page, those with the lowest hashes are kept, which is the same sample each time.
const MAX_WORDS: usize = 400;
/// Of the words of each, the percentage that two readings of one page share although its records change.
const MIN_SHARED: usize = 50;
/// The percentage of a page's words that may be new while it is still the same, as times and greetings change.
const MAX_NEW: usize = 2;
/// Of the words that are a page's own and not its layout's, the percentage that stays although its records change.
const MIN_CONTENT_KEPT: usize = 34;
const MIN_TOKEN_LENGTH: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub status: u16,
    is_script: bool,
    error_marks: usize,
    links: usize,
    /// A short hash of the shape of the path that it redirects to.
    destination: Option<u16>,
    /// Short hashes of its words, those of its markup included. No word can be told from them.
    words: BTreeSet<u16>,
}

impl Outline {
    pub fn of(response: &Response) -> Self {
        let destination = response.redirect().map(|url| {
            let segments = shape::segments(&url);
            hash(&segments.into_iter().filter(|it| own_word(it).is_none()).collect::<Vec<_>>().join("/"))
        });
        // Figures and tokens change with each reading.
        let runs = response.text.split(|c: char| !c.is_alphanumeric() && !"+/-_".contains(c));
        let all = runs.filter(|run| !is_token(run)).flat_map(|run| run.split(|c: char| !c.is_alphanumeric()));
        let plain: HashSet<_> =
            all.filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic)).collect();
        let hashes: BTreeSet<_> =
            plain.into_iter().filter(|word| own_word(word).is_none()).map(hash).collect();
        Self {
            status: response.status.as_u16(),
            is_script: response.is_script(),
            error_marks: response.page().error_marks,
            links: response.page().links.len(),
            destination,
            words: hashes.into_iter().take(MAX_WORDS).collect(),
        }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.status, 404 | 410)
    }

    /// Whether it is recognisably the page that `earlier` was. A script may be replaced whole by its next version.
    pub fn is_like(&self, earlier: &Self) -> bool {
        let (now, then) = self.comparable_words(earlier);
        let is_shared = 100 * now.intersection(&then).count() >= MIN_SHARED * now.len().max(then.len());
        self.status == earlier.status
            && self.error_marks <= earlier.error_marks
            && self.destination == earlier.destination
            && (is_shared || (self.is_script && earlier.is_script))
    }

    /// For a first page. A notice of an outage may have the site's layout, but leads to little.
    pub fn is_of_same_site(&self, earlier: &Self) -> bool {
        self.is_like(earlier) && 2 * self.links >= earlier.links
    }

    /// For a first page: it has become an error, or another page that leads to little. A redesign is neither.
    pub fn may_be_outage_of(&self, earlier: &Self) -> bool {
        (self.status >= 400 && earlier.status < 400)
            || (!self.is_like(earlier) && 2 * self.links < earlier.links)
    }

    /// Whether it is that page, and says nothing that it did not say then.
    pub fn is_same_as(&self, earlier: &Self) -> bool {
        let (now, then) = self.comparable_words(earlier);
        self.is_like(earlier) && 100 * now.difference(&then).count() <= MAX_NEW * now.len()
    }

    /// Whether it still has the content of `earlier`. A notice in that place would have only the `layout`.
    pub fn keeps_content(&self, earlier: &Self, layout: &[&Self]) -> bool {
        let [now, then] = self.contents(earlier, layout);
        100 * now.intersection(&then).count() >= MIN_CONTENT_KEPT * then.len()
            || (self.is_script && earlier.is_script)
    }

    /// Whether it has no content that `earlier` lacked. A refusal has to say something.
    pub fn adds_nothing(&self, earlier: &Self, layout: &[&Self]) -> bool {
        let [now, then] = self.contents(earlier, layout);
        100 * now.difference(&then).count() <= MAX_NEW * then.len()
    }

    /// The words of each that are on none of the `layout` pages.
    fn contents(&self, other: &Self, layout: &[&Self]) -> [BTreeSet<u16>; 2] {
        let end = end_of_samples(layout.iter().copied().chain([self, other]));
        let is_own = |word: &&u16| !layout.iter().any(|page| page.words.contains(word));
        [self, other].map(|page| page.words.range(..=end).filter(is_own).copied().collect())
    }

    /// The words of each, as far as both samples reach.
    fn comparable_words(&self, other: &Self) -> (BTreeSet<u16>, BTreeSet<u16>) {
        let end = end_of_samples([self, other]);
        let up_to_end = |outline: &Self| outline.words.range(..=end).copied().collect();
        (up_to_end(self), up_to_end(other))
    }
}

fn end_of_samples<'a>(outlines: impl IntoIterator<Item = &'a Outline>) -> u16 {
    let samples = outlines.into_iter().filter(|it| it.words.len() == MAX_WORDS);
    samples.filter_map(|it| it.words.last().copied()).min().unwrap_or(u16::MAX)
}

fn hash(word: &str) -> u16 {
    let digest = Sha256::digest(word);
    u16::from_be_bytes([digest[0], digest[1]])
}

/// Base64, whose pieces between its punctuation can look like words.
fn is_token(run: &str) -> bool {
    run.len() >= MIN_TOKEN_LENGTH
        && run.contains(|c: char| c.is_ascii_digit())
        && run.contains(|c: char| c.is_ascii_uppercase())
}
