//! A session id in URLs, where logs, browser histories and other sites can see it.

use std::collections::{HashMap, HashSet};

use url::Url;

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    locked,
    model::{Confidence, Depth, Form, Severity, cookies},
};

pub(super) const CHECK: Check = Check {
    id: "session-in-url",
    name: "Session id in the address",
    family: Family::Access,
    severity: Severity::Medium,
    cwe: 598,
    description: "The application writes the session's id into its links, so it ends up in logs, in the browser's \
        history and in links that users share.",
    impact: "Whoever sees one such URL can take over the session.",
    remediation: "Keep the session in a cookie only, and switch URL rewriting off.",
    example: &[
        "<session-config><tracking-mode>COOKIE</tracking-mode></session-config>",
        "session.use_trans_sid = 0",
    ],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

/// A shorter value is more likely a record's id than a session id.
const MIN_ID_LENGTH: usize = 16;
/// Frameworks' session parameters. These names are never used for anything else.
const FRAMEWORK_NAMES: &[&str] = &["jsessionid", "phpsessid", "aspsessionid", "cftoken"];

/// The query and `;name=value` path parameters whose name and value both look like a session id.
fn candidates(url: &Url, seen: &PassiveInput<'_>) -> impl Iterator<Item = (String, String)> {
    let in_path = url.path().split(';').skip(1).filter_map(|it| it.split('/').next()?.split_once('='));
    let in_path = in_path.map(|(name, value)| (name.to_owned(), value.to_owned()));
    in_path.chain(url.query_pairs().into_owned()).filter(|(name, value)| {
        let lower = name.to_ascii_lowercase();
        let is_named = (lower.contains("sess") && !cookies::is_token_name(name))
            || ["sid", "cftoken"].contains(&lower.as_str());
        // If no cookie has a typical session name, the cookie that the login set is the session cookie.
        let is_cookie = || {
            let sent = &seen.response.sent.cookie_names;
            sent.contains(name)
                && !sent.iter().any(|other| cookies::is_session_name(other))
                && !cookies::is_forgery_token(name)
                && locked(seen.secrets).mask(value) != *value
        };
        (is_named || is_cookie()) && value.len() >= MIN_ID_LENGTH && !value.contains([' ', '/'])
    })
}

/// The URL that a form requests. A GET form puts its fields in the query.
fn request_url(form: &Form) -> Url {
    let mut url = form.action.clone();
    if form.method != "post" {
        url.query_pairs_mut().extend_pairs(form.values_as_served());
    }
    url
}

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.response;
    if !response.is_page() && response.redirect().is_none() {
        return None;
    }
    let page = response.page();
    let urls =
        page.links().map(|(url, _)| url).chain(page.forms.iter().map(request_url)).chain(response.redirect());
    let mut paths = HashMap::<_, HashSet<_>>::new();
    for url in urls.filter(|url| url.origin() == response.url().origin()) {
        candidates(&url, seen)
            .for_each(|pair| _ = paths.entry(pair).or_default().insert(url.path().to_owned()));
    }
    let is_handed_out = |id: &str| {
        response.redirect().is_some_and(|to| to.path() == response.url().path())
            && !response.url().as_str().contains(id)
    };
    // A conference has "sessions" too. A login session's id is in most links, is added to the requested URL by a
    // redirect, or matches a cookie.
    let is_users = |(name, value): &(String, String), paths: &HashSet<String>| {
        FRAMEWORK_NAMES.iter().any(|known| name.to_ascii_lowercase().starts_with(known))
            || (paths.len() > 1 && paths.len() * 2 > page.links.len())
            || is_handed_out(value)
            || response.sent.cookie_names.contains(name)
            || cookies::set_by(response).any(|cookie| cookie.value_trimmed() == value)
    };
    let found = paths.into_iter().filter(|(pair, paths)| is_users(pair, paths)).map(|(pair, _)| pair).min();
    let draft = found.map(|(name, value)| {
        let summary =
            format!("This response links or redirects to URLs that contain the session's id as `{name}`.");
        let draft = Draft::new(Severity::Medium, "The session's id stands in addresses", summary)
            .confidence(Confidence::Firm);
        draft.secrets(vec![value]).observed(response).highlight(format!("{name}="))
    });
    Some(draft.into_iter().collect())
}
