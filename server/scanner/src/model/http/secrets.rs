//! The secrets that a scan was given or has seen, so that they can be masked in everything that it reports.

use std::{cmp::Reverse, collections::VecDeque};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::header::HeaderValue;
use secrecy::ExposeSecret;
use url::{Url, form_urlencoded::byte_serialize};

use super::url_tokens;
use crate::model::{Auth, Plan, is_password_name, wording::ends_in};

/// Replaces a secret. It needs no escaping in a URL, in HTML or in a quoted shell word.
pub(crate) const MASK: &str = "*****";

/// Shorter values occur too often in ordinary text to be masked.
const MIN_LENGTH: usize = 4;
const MAX_LEARNED: usize = 512;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Default)]
pub(crate) struct Secrets {
    given: Vec<String>,
    /// Session cookies and values from exposed files. A target can send any number, so the oldest are evicted.
    learned: VecDeque<String>,
    /// The tokens of the target's URL and of the requests in proofs. They are masked only in what is shown: a retest or
    /// a resumed scan needs them, so the caller must encrypt a checkpoint and a finding's location.
    in_urls: VecDeque<String>,
}

impl Secrets {
    pub fn of(plan: &Plan) -> Self {
        let of_users = plan.users().flat_map(|auth| match auth {
            Auth::Form(login) => {
                let is_secret =
                    |name: &str| is_password_name(name) || ends_in(name, &["secret", "key", "token", "pin"]);
                let extra_fields =
                    login.fields.iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| value);
                extra_fields
                    .chain([&login.password])
                    .flat_map(|secret| encodings(secret.expose_secret()))
                    .collect()
            }
            Auth::Digest(login) => encodings(login.password.expose_secret()),
            Auth::Client(client) => encodings(client.secret.expose_secret()),
            Auth::Header { value, .. } => header_encodings(value),
        });
        // A short value is a flag such as `true`, and masking it would corrupt the evidence.
        let extra = plan.access_proxy.headers.iter().filter(|(_, value)| value.len() >= 8);
        let given = of_users.chain(extra.flat_map(|(_, value)| header_encodings(value))).collect();
        let source = plan.description.as_ref().and_then(|description| description.source.as_ref());
        let urls = [plan.target.url()].into_iter().chain(source);
        let in_urls =
            urls.flat_map(|url| url_tokens::given_tokens(url.as_str())).flat_map(written_in_url).collect();
        Self { given, learned: VecDeque::new(), in_urls }
    }

    pub fn learn(&mut self, secret: &str) {
        for encoded in encodings(secret) {
            self.learned.retain(|known| *known != encoded);
            self.learned.push_back(encoded);
        }
        self.learned.drain(..self.learned.len().saturating_sub(MAX_LEARNED));
    }

    /// Learns the tokens of a request's URL, which its response may repeat outside any URL.
    pub fn learn_tokens_of(&mut self, url: &Url) {
        for encoded in url_tokens::requested_tokens(url.as_str()).flat_map(written_in_url) {
            if !self.in_urls.contains(&encoded) {
                self.in_urls.push_back(encoded);
            }
        }
        // The oldest are the user's own, so later ones make room.
        if self.in_urls.len() > MAX_LEARNED {
            self.in_urls.drain(MAX_LEARNED / 4..MAX_LEARNED / 2);
        }
    }

    /// [`Self::mask`], and also the tokens in URLs.
    pub fn shown(&self, text: &str) -> String {
        self.without_url_tokens(self.mask(text))
    }

    /// [`Self::mask_unless_word`], and also the tokens in URLs.
    pub fn shown_unless_word(&self, text: &str) -> String {
        self.without_url_tokens(self.mask_unless_word(text))
    }

    fn without_url_tokens(&self, text: String) -> String {
        let present: Vec<_> =
            self.in_urls.iter().filter(|token| !is_word(token) && text.contains(*token)).collect();
        url_tokens::mask_tokens_in_proof(&replaced(text, present)).into_owned()
    }

    pub fn mask(&self, text: &str) -> String {
        self.mask_where(text, |_| true)
    }

    /// Masks URLs and names. A plain-word password such as `admin` is not masked: replacing `/admin` would break the
    /// URL and reveal the password.
    pub fn mask_unless_word(&self, text: &str) -> String {
        self.mask_where(text, |secret| !is_word(secret))
    }

    fn mask_where(&self, text: &str, applies: impl Fn(&str) -> bool) -> String {
        let all = self.given.iter().chain(&self.learned);
        replaced(text.into(), all.filter(|secret| applies(secret) && text.contains(*secret)).collect())
    }
}

fn replaced(text: String, mut secrets: Vec<&String>) -> String {
    // Longest first: masking a secret that is part of a longer one would leave the rest of that one visible.
    secrets.sort_by_key(|secret| Reverse(secret.len()));
    secrets.into_iter().fold(text, |text, secret| text.replace(secret, MASK))
}

fn is_word(secret: &str) -> bool {
    secret.len() < 12 && secret.bytes().all(|b| b.is_ascii_lowercase())
}

fn written_in_url(token: &str) -> Vec<String> {
    let mut all = encodings(&percent_decode_str(token).decode_utf8_lossy());
    all.push(token.into());
    all
}

/// An application may echo the part after `Bearer`, or one cookie of several.
fn header_encodings(value: &HeaderValue) -> Vec<String> {
    let value = String::from_utf8_lossy(value.as_bytes());
    let after_scheme = value.split_once(' ').map(|(_, rest)| rest);
    let cookies = value.split(';').filter_map(|pair| Some(pair.split_once('=')?.1));
    let parts = after_scheme.into_iter().chain(cookies.filter(|cookie| cookie.len() >= 8));
    parts.chain([&*value]).flat_map(encodings).collect()
}

/// Returns a secret verbatim and in its URL, HTML and JSON encodings.
fn encodings(secret: &str) -> Vec<String> {
    if secret.len() < MIN_LENGTH {
        return Vec::new();
    }
    let html = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let json = secret.replace('\\', "\\\\").replace('"', "\\\"");
    let mut encodings = vec![
        secret.into(),
        byte_serialize(secret.as_bytes()).collect(),
        utf8_percent_encode(secret, RESERVED).to_string(),
        html.replace('\'', "&#39;"),
        html.replace('\'', "&#x27;"),
        html,
        json.replace('/', "\\/"),
        json,
    ];
    encodings.sort();
    encodings.dedup();
    encodings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_in_each_spelling() {
        let mut secrets = Secrets::default();
        secrets.learn("a&b c/d");
        let masked = secrets.mask(r"a&b c/d, a%26b+c%2Fd, a%26b%20c%2Fd, a&amp;b c/d, a&b c\/d");
        assert_eq!(masked, [MASK; 5].join(", "));
    }

    #[test]
    fn a_plain_word_is_left_alone_in_a_url() {
        let mut secrets = Secrets::default();
        secrets.learn("admin");
        secrets.learn("k3y-9f8e");
        assert_eq!(secrets.mask_unless_word("/admin?k=k3y-9f8e"), "/admin?k=*****");
    }
}
