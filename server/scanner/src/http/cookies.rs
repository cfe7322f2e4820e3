//! Stores cookies as a browser would, and tells session cookies from the rest.

use cookie_store::{CookieStore, RawCookie};
use url::Url;

use super::{Purpose, Reply};

const MOST_COOKIES: usize = 100;
const LONGEST_COOKIE: usize = 4096;

/// The cookies that an answer sets or deletes.
pub(crate) fn set_by(reply: &Reply) -> impl Iterator<Item = RawCookie<'static>> {
    let lines = reply.header_values("set-cookie").filter(|line| line.len() <= LONGEST_COOKIE);
    lines.filter_map(|line| RawCookie::parse(line).ok())
}

/// The names and values in a `Cookie` header.
pub(crate) fn pairs_in(line: &str) -> impl Iterator<Item = (String, String)> {
    line.split(';')
        .filter_map(|pair| pair.trim().split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
}

/// The value of a `Cookie` header.
pub(crate) fn line_of<'a>(pairs: impl IntoIterator<Item = &'a (String, String)>) -> String {
    pairs.into_iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
}

/// Whether a cookie or form field is named like an anti-forgery token.
pub(crate) fn is_forgery_token(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["csrf", "xsrf", "forgery", "nonce", "authenticity", "verificationtoken"]
        .iter()
        .any(|part| name.contains(part))
}

/// Whether a cookie is named like one that identifies a session.
pub(crate) fn is_session_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let has_word = |word: &str| lower.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| part == word);
    let has_part = ["sess", "token", "jwt", "logged_in", "aspxauth"].iter().any(|part| lower.contains(part));
    !is_forgery_token(name) && (has_part || ["sid", "auth", "identity", "remember"].into_iter().any(has_word))
}

/// Whether a cookie identifies a session, by its name or because signing in handed it out.
pub(crate) fn is_session(cookie: &RawCookie<'_>, reply: &Reply) -> bool {
    let from_login = reply.request.purpose == Purpose::SignIn && cookie.value().len() >= 12;
    is_session_name(cookie.name()) || (from_login && !is_forgery_token(cookie.name()))
}

#[derive(Default)]
pub(super) struct Jar {
    store: CookieStore,
    session_names: Vec<String>,
}

impl Jar {
    /// Takes an answer's cookies, and returns the values that must be kept secret.
    pub fn store(&mut self, reply: &Reply) -> Vec<String> {
        let mut secrets = Vec::new();
        for mut cookie in set_by(reply) {
            let name = cookie.name().to_owned();
            let holds_session = is_session(&cookie, reply) || self.session_names.contains(&name);
            let is_vital = holds_session || is_forgery_token(&name);
            // A payload that the application copied into a cookie would contaminate every later request.
            if reply.request.purpose == Purpose::Probe && !is_vital {
                continue;
            }
            let is_known = self.store.iter_any().any(|known| known.name() == name);
            if !is_known && self.store.iter_any().count() >= MOST_COOKIES {
                continue;
            }
            if holds_session && cookie.value().len() >= 8 {
                secrets.push(cookie.value_trimmed().to_owned());
            }
            // Browsers treat loopback as secure, whatever name it goes by.
            if reply.from_loopback {
                cookie.set_secure(false);
            }
            let is_stored = self.store.insert_raw(&cookie, reply.url()).is_ok();
            if is_stored && holds_session && !self.session_names.contains(&name) {
                self.session_names.push(name);
            }
        }
        secrets
    }

    pub fn pairs(&self, url: &Url) -> Vec<(String, String)> {
        let mut pairs: Vec<(String, String)> =
            self.store.get_request_values(url).map(|(name, value)| (name.into(), value.into())).collect();
        pairs.sort();
        pairs
    }

    /// Takes a cookie that a script set, unless the server has set one of its name.
    pub fn adopt(&mut self, url: &Url, name: &str, value: &str) {
        let is_new = self.store.get_request_values(url).all(|(known, _)| known != name);
        if is_new && self.store.iter_any().count() < MOST_COOKIES && value.len() <= LONGEST_COOKIE {
            let _ = self.store.insert_raw(&RawCookie::build((name, value)).path("/").build(), url);
            self.session_names.extend(is_session_name(name).then(|| name.into()));
        }
    }

    /// Whether browsers are told to leave the session's cookie off a form that another site posts.
    pub fn stays_on_site(&self, url: &Url) -> bool {
        let cookies = self.store.matches(url);
        let mut sessions =
            cookies.iter().filter(|it| self.session_names.iter().any(|name| name == it.name()));
        sessions.any(|cookie| cookie.same_site().is_some_and(|rule| !rule.is_none()))
    }

    /// The cookies that can be probed without losing the session.
    pub fn preferences(&self, url: &Url) -> Vec<(String, String)> {
        let mut pairs = self.pairs(url);
        pairs.retain(|(name, _)| !self.session_names.contains(name) && !is_forgery_token(name));
        pairs
    }
}
