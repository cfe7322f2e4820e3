//! The random words that a scan makes up, by which it knows its own values again, and digests.

use std::sync::LazyLock;

use rand::RngExt;
use regex::Regex;
use sha2::{Digest, Sha256};

/// Stands for a word that is new in each request. With its digit, comparisons of pages pass over it as a token.
pub(crate) const FRESH: &str = "pq0freshword";
pub(crate) const FRESH_PATTERN: &str = "pq[0-9][a-z]{9}";

static NEW: LazyLock<Regex> = LazyLock::new(|| Regex::new(FRESH_PATTERN).expect("a valid pattern"));

/// A random word that no page holds by chance. It is also a valid identifier and host name label.
pub fn marker() -> String {
    let mut random = rand::rng();
    "pq".chars().chain((0..8).map(|_| random.random_range('a'..='z'))).collect()
}

/// The first word in a text that a scan made up.
pub(crate) fn own_word(text: &str) -> Option<&str> {
    static OWN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("{FRESH_PATTERN}|pq[a-z]{{8}}")).expect("a valid pattern"));
    OWN.find(text).map(|found| found.as_str())
}

/// The word by which the record of a write is found. A probe's own word may be in a field that is not stored.
pub(crate) fn record_marker(sent: &str) -> Option<&str> {
    NEW.find(sent).map(|found| found.as_str()).or_else(|| own_word(sent))
}

pub(super) fn has_record_marker(text: &str) -> bool {
    NEW.is_match(text)
}

/// Names a vulnerability on one deployment.
pub fn fingerprint(signature: &str, origin: &str) -> String {
    digest(&[signature, origin])
}

/// A short, stable name for these texts in this order.
pub fn digest(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(parts.join("\0"))[..16])
}
