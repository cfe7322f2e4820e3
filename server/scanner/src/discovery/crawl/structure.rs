//! How a page is built, whatever data it shows.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use unicode_normalization::UnicodeNormalization;

use crate::model::{
    FieldKind, Response,
    markup::{Token, tokens},
    shape,
};

/// Of the smaller skeleton, the percentage that two pages of one template share. The rest is their content's markup.
const MIN_SHARED_PERCENT: usize = 75;
const MAX_PARTS: usize = 2000;
const MAX_HEADINGS_LENGTH: usize = 1000;

pub(super) struct Structure {
    /// Each tag with its class and the tag before it.
    skeleton: HashSet<u64>,
    /// The fields that its forms show, and the heads of its tables' columns.
    offers: HashSet<u64>,
    /// The letters and digits of its title and its main headings.
    pub headings: String,
}

impl Structure {
    pub fn of(response: &Response) -> Self {
        let mut structure =
            Self { skeleton: HashSet::new(), offers: HashSet::new(), headings: String::new() };
        if response.is_html() {
            structure.read_markup(&response.text);
        }
        for form in &response.page().forms {
            let shown = form
                .fields
                .iter()
                .filter(|field| !matches!(field.kind, FieldKind::Hidden | FieldKind::Submit));
            structure.offers.extend(shown.map(|field| hash((&form.method, without_ids(&field.name)))));
        }
        structure
    }

    fn read_markup(&mut self, html: &str) {
        let mut previous = String::new();
        let mut is_in_heading = false;
        for token in tokens(html) {
            match token {
                Token::Open(tag) => {
                    let class =
                        tag.get("class").and_then(|all| all.split_whitespace().next()).map(without_ids);
                    self.skeleton.extend(
                        (self.skeleton.len() < MAX_PARTS).then(|| hash((&previous, &tag.name, class))),
                    );
                    is_in_heading |= is_heading(&tag.name);
                    previous = tag.name;
                }
                Token::Close(name) => is_in_heading &= !is_heading(&name),
                Token::Text(text) if is_in_heading && self.headings.len() < MAX_HEADINGS_LENGTH => {
                    self.headings.extend(letters(&text).take(MAX_HEADINGS_LENGTH));
                }
                Token::Text(text) if previous == "th" && self.offers.len() < MAX_PARTS => {
                    let words: String = text.chars().filter(|c| c.is_alphabetic()).collect();
                    self.offers.extend((!words.is_empty()).then(|| hash(words)));
                }
                Token::Text(_) | Token::Comment(_) => {}
            }
        }
    }

    /// One may lack parts of the other, as an empty list or a closed ticket does. Both may not have parts of their own.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let shared = self.skeleton.intersection(&other.skeleton).count();
        (self.offers.is_subset(&other.offers) || other.offers.is_subset(&self.offers))
            && 100 * shared >= MIN_SHARED_PERCENT * self.skeleton.len().min(other.skeleton.len())
    }

    /// Whether it agrees, and offers nothing that `other` does not.
    pub fn adds_nothing_to(&self, other: &Self) -> bool {
        self.agrees_with(other) && self.offers.is_subset(&other.offers)
    }

    /// Whether its title or a heading says this name, as the page of a record does.
    pub fn is_named(&self, name: &str) -> bool {
        let name: String = letters(name).collect();
        !name.is_empty() && self.headings.contains(&name)
    }
}

fn is_heading(tag: &str) -> bool {
    matches!(tag, "title" | "h1" | "h2")
}

/// In lower case and without accents, as they stand in an address.
fn letters(text: &str) -> impl Iterator<Item = char> {
    text.nfd().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

/// `amount[42]` is the field of any record, while `field42` is a name.
fn without_ids(name: &str) -> String {
    name.split(|c: char| !c.is_alphanumeric()).filter(|part| !shape::is_id_value(part)).collect()
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// All that tells one view of a single-page application from another, without its data.
pub(super) fn tags_and_headings(html: &str) -> String {
    let mut structure =
        Structure { skeleton: HashSet::new(), offers: HashSet::new(), headings: String::new() };
    structure.read_markup(html);
    let tags = structure.skeleton.iter().chain(&structure.offers).fold(0, |all, part| all ^ part);
    format!("{tags} {}", structure.headings)
}
