//! What a response was like, small enough to keep with a finding and to compare with a later one.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::model::{Response, own_word};

/// Of a longer page, those with the lowest hashes are kept, which is the same sample each time.
const MAX_WORDS: usize = 400;
/// Of the words of each, the percentage that two readings of one page share although its records change.
const MIN_SHARED: usize = 50;
/// The percentage of a page's words that may be new while it is still the same, as times and greetings change.
const MAX_NEW: usize = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outline {
    pub status: u16,
    is_script: bool,
    error_marks: usize,
    links: usize,
    /// Short hashes of its words, those of its markup included. No word can be told from them.
    words: BTreeSet<u16>,
}

impl Outline {
    pub fn of(response: &Response) -> Self {
        let destination = response.redirect().map(|url| url.path().to_owned()).unwrap_or_default();
        let all = [&response.text, &destination]
            .into_iter()
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        // Figures and tokens change with each reading.
        let plain: HashSet<_> =
            all.filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic)).collect();
        let hash = |word: &str| {
            let digest = Sha256::digest(word);
            u16::from_be_bytes([digest[0], digest[1]])
        };
        let hashes: BTreeSet<_> =
            plain.into_iter().filter(|word| own_word(word).is_none()).map(hash).collect();
        Self {
            status: response.status.as_u16(),
            is_script: response.is_script(),
            error_marks: response.page().error_marks,
            links: response.page().links.len(),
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
            && (is_shared || (self.is_script && earlier.is_script))
    }

    /// For a first page. A notice of an outage may have the site's layout, but leads to little.
    pub fn is_of_same_site(&self, earlier: &Self) -> bool {
        self.is_like(earlier) && 2 * self.links >= earlier.links
    }

    /// Whether it is that page, and says nothing that it did not say then.
    pub fn is_same_as(&self, earlier: &Self) -> bool {
        let (now, then) = self.comparable_words(earlier);
        self.is_like(earlier) && 100 * now.difference(&then).count() <= MAX_NEW * now.len()
    }

    /// The words of each, as far as both samples reach.
    fn comparable_words(&self, other: &Self) -> (BTreeSet<u16>, BTreeSet<u16>) {
        let samples = [self, other].into_iter().filter(|it| it.words.len() == MAX_WORDS);
        let end = samples.filter_map(|it| it.words.last().copied()).min().unwrap_or(u16::MAX);
        let up_to_end = |outline: &Self| outline.words.range(..=end).copied().collect();
        (up_to_end(self), up_to_end(other))
    }
}
