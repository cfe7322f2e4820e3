//! Recognises the tokens in URLs, such as `?access_token=…` and `;jsessionid=…`, by their names and shapes.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::Regex;

use super::MASK;
use crate::model::{find_marker, words};

/// A parameter whose name ends in one of these holds a secret.
const SECRET_ENDINGS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "pwd",
    "signature",
    "jwt",
    "credential",
    "sessionid",
    "sessid",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "authkey",
    "appkey",
    "subscriptionkey",
    "authorization",
];
/// These last words also have other uses, as in `?key=colour`, so the value must look random.
const DOUBTFUL_WORDS: &[&str] = &["key", "code", "sig", "sid", "session", "auth", "ticket", "pass"];
/// A shorter value is a flag such as `true`.
const MIN_LENGTH: usize = 6;
const MIN_RANDOM_LENGTH: usize = 16;

/// The part of a URL that can have parameters. A backslash ends it, because the URL may be inside JSON.
static PARAMETERS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"[?#;](?:\\u0026|[^\s"'<>\\])+"#).expect("a valid pattern"));
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([?#;&]|&amp;|\\u0026)([\w.\[\]%-]+)=").expect("a valid pattern"));
/// A parameter of a URL that is itself a value, as in `?next=%2Fin%3Ftoken%3D…`.
static ESCAPED_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)(%3F|%26|%23|%3B)([\w.-]+)%3D").expect("a valid pattern"));
/// The characters of Base64 and of the usual token formats, also when they are escaped.
static TOKEN_START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[\w-](?:[\w.~+/=-]|%(?i:2b|2f|3d))*").expect("a valid pattern"));

/// Masks the tokens of all URLs in a text, which may be JSON.
pub fn mask_tokens(text: &str) -> Cow<'_, str> {
    masked(text, tokens(text, str::len))
}

/// Whether a URL has a token that was masked, and so cannot be requested as it is.
pub fn has_masked_token(url: &str) -> bool {
    parameters(url)
        .any(|(name, value)| url[value].starts_with(MASK) && (is_secret(name) || is_doubtful(name)))
}

/// A URL without its query, up to the session id that servlet containers append to a path. That id differs in each scan.
pub(crate) fn without_session_id(url: &str) -> &str {
    let is_session = |parameter: &str| {
        parameter.split_once('=').is_some_and(|(name, id)| is_secret(name) && !id.contains('/'))
    };
    url.rsplit_once(';').filter(|(_, parameter)| is_session(parameter)).map_or(url, |(page, _)| page)
}

/// Like [`mask_tokens`], but keeps what a probe has added to a token, which a proof must show.
pub(super) fn mask_tokens_in_proof(text: &str) -> Cow<'_, str> {
    masked(text, tokens(text, length_before_probe))
}

/// The tokens of a URL that a user gave, as they are written in it.
pub(super) fn given_tokens(url: &str) -> impl Iterator<Item = &str> {
    tokens(url, str::len).map(|token| &url[token])
}

/// The tokens of a URL that may also hold a probe. Short ones are left out, since they may be ordinary words.
pub(super) fn requested_tokens(url: &str) -> impl Iterator<Item = &str> {
    tokens(url, length_before_probe).map(|token| &url[token]).filter(|token| looks_random(token))
}

fn length_before_probe(value: &str) -> usize {
    TOKEN_START.find(value).map_or(0, |start| start.end())
}

fn masked(text: &str, tokens: impl Iterator<Item = Range<usize>>) -> Cow<'_, str> {
    let mut result = String::new();
    let mut done = 0;
    for token in tokens {
        // A parameter can lie inside an earlier one's value.
        if token.start >= done {
            result.extend([&text[done..token.start], MASK]);
            done = token.end;
        }
    }
    if done == 0 { text.into() } else { (result + &text[done..]).into() }
}

/// The position of each token. `length` says how much of a value can be one.
fn tokens(text: &str, length: fn(&str) -> usize) -> impl Iterator<Item = Range<usize>> {
    parameters(text).filter_map(move |(name, value)| {
        let token = value.start..value.start + length(&text[value]);
        let written = &text[token.clone()];
        // The scanner's own marker is no secret, and proves that a value came back.
        if find_marker(written).is_some_and(|marker| written.starts_with(marker)) {
            return None;
        }
        let is_token = written.len() >= MIN_LENGTH
            && !written.starts_with(MASK)
            && (is_secret(name) || (is_doubtful(name) && looks_random(written)));
        is_token.then_some(token)
    })
}

/// The name of each parameter, and the position of its value.
fn parameters(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    /// Keeps the work linear for a text that is one long run of parameters.
    const MAX_VALUE_LENGTH: usize = 8192;
    PARAMETERS.find_iter(text).flat_map(|part| {
        let mut found: Vec<_> =
            NAME.captures_iter(part.as_str()).chain(ESCAPED_NAME.captures_iter(part.as_str())).collect();
        found.sort_by_key(|found| found.get_match().end());
        found.into_iter().map(move |found| {
            let (_, [separator, name]) = found.extract();
            let start = found.get_match().end();
            let rest = &part.as_str()[start..];
            let rest = &rest[..rest.floor_char_boundary(MAX_VALUE_LENGTH)];
            let ends: &[char] =
                if separator == ";" { &['&', '#', '\\', ';', '/', '?'] } else { &['&', '#', '\\'] };
            let mut value = &rest[..rest.find(ends).unwrap_or(rest.len())];
            if separator.starts_with('%') {
                value =
                    ["%26", "%23"].iter().fold(value, |value, end| value.split(end).next().unwrap_or(value));
            }
            let start = part.start() + start;
            (name, start..start + value.len())
        })
    })
}

fn is_secret(name: &str) -> bool {
    let name = words(name).concat();
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)) || name.starts_with("aspsessionid")
}

fn is_doubtful(name: &str) -> bool {
    words(name).last().is_some_and(|last| DOUBTFUL_WORDS.contains(&last.as_str()))
}

fn looks_random(value: &str) -> bool {
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    value.len() >= MIN_RANDOM_LENGTH
        && has(u8::is_ascii_alphabetic)
        && (has(u8::is_ascii_digit) || (has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_masked_wherever_a_url_stands() {
        for (text, expected) in [
            (
                "https://a.test/?page=2&access_token=p@ss!w0rd#top",
                "https://a.test/?page=2&access_token=*****#top",
            ),
            ("GET /cart;jsessionid=9F2C44AB.node1?id=3 HTTP/1.1", "GET /cart;jsessionid=*****?id=3 HTTP/1.1"),
            (
                r#"<a href="/f?x=1&amp;X-Amz-Signature=ab/cd+ef==">"#,
                r#"<a href="/f?x=1&amp;X-Amz-Signature=*****">"#,
            ),
            (
                r#"{"u":"/in#id_token=eyJa.b.c\u0026apiKey=abcdef\"x"}"#,
                r#"{"u":"/in#id_token=*****\u0026apiKey=*****\"x"}"#,
            ),
            ("/go?next=/in?key=AIzaSyD4x9q2Lm8PzT0vB", "/go?next=/in?key=*****"),
            (
                "/go?next=%2Fin%3Ftoken%3Dab%252Fcd%26a%3D1&sig=1",
                "/go?next=%2Fin%3Ftoken%3D*****%26a%3D1&sig=1",
            ),
        ] {
            assert_eq!(mask_tokens(text), expected);
            assert_eq!(mask_tokens(expected), expected);
            assert!(has_masked_token(expected) && !has_masked_token(text), "{text}");
        }
    }

    #[test]
    fn ordinary_values_are_kept() {
        for text in [
            "/?key=general_settings_page&code=SUMMER25&token=true&author=annabelle",
            "user=ann&password=in-a-body",
            "/?q=*****",
        ] {
            assert_eq!(mask_tokens(text), text);
            assert!(!has_masked_token(text));
        }
    }

    #[test]
    fn a_proof_keeps_its_probe() {
        assert_eq!(mask_tokens_in_proof("/?token=a1b2c3d4%27+OR+1"), "/?token=*****%27+OR+1");
        for probe in ["/?token=..%2F..%2Fetc", "/?token=pqabcdefgh%3Csvg"] {
            assert_eq!(mask_tokens_in_proof(probe), probe);
        }
    }
}
