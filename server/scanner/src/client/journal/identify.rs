//! Works out at which addresses an object that an API created may be, by its id, name or slug.

use std::collections::HashSet;

use percent_encoding::{percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use url::Url;

use crate::model::{
    DeleteRoute, IN_URL, Response,
    json::{KEYS, Members, key_among, plain, scalars, text},
    objects_in, own_word, reports_failure, words,
};

/// Of one object, how many addresses are tried.
const MAX_CANDIDATES: usize = 6;
/// Beside the usual keys, what an object is numbered or named by within its parent.
const FURTHER_KEYS: &[&str] = &["number", "index", "iid", "username", "login", "title"];
/// What names an owner or a parent that is given as an object.
const NAMES: &[&str] = &["login", "username", "slug", "name", "id"];

/// An address at which an object may be read and deleted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Located {
    pub url: Url,
    pub route: DeleteRoute,
    /// The values in the route, in order.
    pub values: Vec<String>,
    /// The member of the object that gave the last of them.
    pub key: String,
}

pub(super) fn collection(url: &Url) -> String {
    url.path().trim_end_matches('/').into()
}

/// What the response to a creation says about the new object, and then what the request said.
pub(crate) fn created_members(response: &Response) -> Members {
    let answer = response.json();
    let located = response.header("location").and_then(|to| response.url().join(&to).ok()).and_then(|url| {
        let id = collection(&url).strip_prefix(&collection(response.url()))?.strip_prefix('/')?.to_owned();
        Some(("id".to_owned(), Json::from(percent_decode_str(&id).decode_utf8_lossy())))
    });
    // A list in the response is of other things, such as the new object's tags.
    let inner =
        answer.as_object().into_iter().flatten().map(|(_, value)| value).find(|value| value.is_object());
    let wrapped = inner.filter(|_| answer.get("id").is_none());
    let bare = (answer.is_number() || answer.is_string()).then(|| ("id".to_owned(), answer.clone()));
    let sent = response
        .request
        .parsed_body()
        .values()
        .into_iter()
        .filter(|(name, value)| name.rfind('/').is_none_or(|at| at == 0) && value.len() <= 200);
    let sent = sent.map(|(name, value)| (plain(&name), Json::from(value)));
    [&answer].into_iter().chain(wrapped).flat_map(members_of).chain(located).chain(bare).chain(sent).collect()
}

/// An object's short values. An object within it, such as its owner, is given by its name.
pub(super) fn members_of(object: &Json) -> Members {
    let Some(object) = object.as_object() else { return Vec::new() };
    let named = object.iter().filter_map(|(name, inner)| {
        let value = NAMES
            .iter()
            .find_map(|key| inner.get(key).filter(|value| value.is_string() || value.is_number()))?;
        Some((plain(name), value.clone()))
    });
    scalars(object).chain(named).collect()
}

/// The ids that a response lists, for a parameter of this name.
pub(crate) fn listed_ids(response: &Response, parameter: &str) -> HashSet<String> {
    let id = |object| key_among(&scalars(object).collect::<Vec<_>>(), parameter).map(text);
    objects_in(&response.json()).into_iter().filter_map(id).collect()
}

/// The id of the object that a response shows to be new. One that only may be new is not the scan's to touch.
pub(super) fn new_id(
    response: &Response,
    members: &Members,
    existing: Option<&HashSet<String>>,
) -> Option<String> {
    let id = text(key_among(members, "id")?);
    let was_listed = existing.map(|ids| ids.contains(&id));
    let sent = response.request.body_text();
    // An id that the request gave, as from a description's example, may be that of an object that was overwritten.
    let is_chosen =
        id.len() > 3 && sent.contains(&id) && !id.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
    let echoes = own_word(&sent).is_some_and(|word| response.text.contains(word));
    let is_new = is_own(&id) || response.status == 201 || echoes || (was_listed.is_some() && !is_chosen);
    let is_accepted = response.status.is_success() && !reports_failure(&response.json());
    (is_accepted && is_new && was_listed != Some(true)).then_some(id)
}

pub(super) fn is_own(value: &str) -> bool {
    own_word(value).is_some_and(|word| value.starts_with(word))
}

/// A probe may have chosen the value, and in a DELETE it could then name something else.
fn is_safe_in_path(value: &str) -> bool {
    let is_plain = value.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.@:=+ ".contains(&b));
    !value.contains(['/', '\\']) && !value.contains("..") && value != "." && (is_plain || is_own(value))
}

/// The addresses that the object may have, the likeliest first. `created_at` is the URL that created it.
pub(super) fn candidates(routes: &[DeleteRoute], created_at: &Url, members: &Members) -> Vec<Located> {
    let mut found = Vec::<Located>::new();
    for route in routes {
        let Some((parents, last)) = parent_values(route, created_at, members) else { continue };
        let names = [plain(last), words(last).pop().unwrap_or_default()];
        for key in names.iter().map(String::as_str).chain(KEYS.iter().chain(FURTHER_KEYS).copied()) {
            let values = members.iter().filter(|(name, _)| name == key).map(|(_, value)| text(value));
            for value in values.take(1).filter(|value| is_safe_in_path(value)) {
                let values: Vec<_> = parents.iter().cloned().chain([value]).collect();
                let url = filled(&route.template, &values, created_at)
                    .filter(|url| found.iter().all(|other| other.url != *url));
                found.extend(url.map(|url| Located { url, route: route.clone(), values, key: key.into() }));
            }
        }
    }
    found.truncate(MAX_CANDIDATES);
    found
}

fn parameter_name(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}')
}

/// The values of all but the route's last parameter, and the name of that one.
fn parent_values<'a>(
    route: &'a DeleteRoute,
    created_at: &Url,
    members: &Members,
) -> Option<(Vec<String>, &'a str)> {
    let template: Vec<_> = route.template.split('/').collect();
    let given: Vec<_> = created_at.path().split('/').collect();
    let parameters: Vec<_> = template
        .iter()
        .enumerate()
        .filter_map(|(at, segment)| Some((at, parameter_name(segment)?)))
        .collect();
    let ((_, last), parents) = parameters.split_last()?;
    let value = |(at, name): &(usize, &str)| {
        let is_shared = |index: usize| {
            parameter_name(template[index]).is_some() || given.get(index) == Some(&template[index])
        };
        match given.get(*at).filter(|_| (0..*at).all(is_shared)) {
            Some(segment) => Some(percent_decode_str(segment).decode_utf8_lossy().into_owned()),
            None => members.iter().find(|(member, _)| *member == plain(name)).map(|(_, value)| text(value)),
        }
    };
    let values: Option<Vec<_>> = parents.iter().map(value).collect();
    Some((values.filter(|values| values.iter().all(|value| is_safe_in_path(value)))?, last))
}

fn filled(template: &str, values: &[String], origin: &Url) -> Option<Url> {
    let mut values = values.iter();
    let segments = template.split('/').map(|segment| match parameter_name(segment) {
        Some(_) => values.next().map(|value| utf8_percent_encode(value, IN_URL).to_string()),
        None => Some(segment.to_owned()),
    });
    let mut url = origin.clone();
    url.set_path(&segments.collect::<Option<Vec<_>>>()?.join("/"));
    url.set_query(None);
    Some(url)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(template: &str, created_at: &str, object: Json) -> Vec<String> {
        let route = DeleteRoute { template: template.into(), is_child: false, is_readable: true };
        let created_at = format!("http://a.test{created_at}").parse().unwrap();
        candidates(&[route], &created_at, &members_of(&object))
            .iter()
            .map(|it| it.url.path().to_owned())
            .collect()
    }

    #[test]
    fn an_object_is_addressed_by_each_of_its_keys_under_its_parents() {
        let board = json!({"id": 9, "name": "plan", "owner": {"id": 1, "login": "ann"}});
        assert_eq!(
            paths("/boards/{owner}/{board}", "/me/boards", board),
            ["/boards/ann/9", "/boards/ann/plan"]
        );
        assert_eq!(
            paths("/b/{b}/cards/{number}/", "/b/x%20y/cards", json!({"id": 40, "number": 2})),
            ["/b/x%20y/cards/2/", "/b/x%20y/cards/40/"]
        );
    }

    #[test]
    fn a_name_that_would_lead_elsewhere_is_no_address() {
        assert!(
            paths("/tags/{name}", "/tags", json!({"name": "pq1abcdefghi/../../users/1", "slug": ".."}))
                .is_empty()
        );
    }
}
