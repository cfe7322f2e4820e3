//! The objects that answers have shown to exist, whose ids go into later requests.

use std::collections::HashSet;

use serde_json::{Map, Value as Json};
use url::Url;

use super::{call::Call, style};
use crate::{
    crawl::words,
    description::{Location, Operation},
    http::Reply,
};

const MOST_FROM_ONE_ANSWER: usize = 3;
const MOST_OBJECTS: usize = 5000;
const MOST_MEMBERS: usize = 60;
/// What stands for an object when no member is named like the parameter, the likeliest first.
const KEYS: &[&str] = &["id", "uuid", "uid", "key", "slug", "name"];

/// How the scan came by the object that a request names.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Provenance {
    /// What names it in the request.
    pub id: String,
    pub parameter: String,
    pub is_created: bool,
    /// The address at which its owner is shown it among others.
    pub listing: Option<Url>,
}

#[derive(Clone)]
struct Object {
    /// The route of its collection, or its GraphQL type.
    kind: String,
    /// The values in that route.
    parents: Vec<Json>,
    /// By their names without punctuation.
    members: Vec<(String, Json)>,
    is_created: bool,
}

#[derive(Default)]
pub(super) struct Known {
    objects: Vec<Object>,
    /// By the route of a collection and the values in it, the address that lists it.
    listings: Vec<(String, Vec<Json>, Url)>,
}

fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn singular(kind: &str) -> String {
    let is_version = |part: &str| part.starts_with('v') && part[1..].parse::<f32>().is_ok();
    let noun = plain(kind.rsplit('/').find(|part| *part != "{}" && !is_version(part)).unwrap_or_default());
    noun.strip_suffix("ies").map_or_else(|| noun.trim_end_matches('s').into(), |stem| format!("{stem}y"))
}

/// The objects in an answer, past any envelope: the items of its first list, or else itself.
pub(crate) fn objects_in(answer: &Json) -> Vec<&Map<String, Json>> {
    match answer {
        Json::Array(items) => {
            items.iter().flat_map(|item| item.get("node").unwrap_or(item).as_object()).collect()
        }
        Json::Object(members) if members.get("id").is_some_and(|id| !id.is_null()) => vec![members],
        Json::Object(members) => {
            let lists = members.values().filter(|it| it.is_array());
            let wrapped = members.values().filter(|it| it.is_object() && members.len() <= 4);
            let mut inner = lists.chain(wrapped).map(objects_in);
            inner.find(|found| !found.is_empty()).unwrap_or_else(|| vec![members])
        }
        _ => Vec::new(),
    }
}

fn scalars(object: &Map<String, Json>) -> impl Iterator<Item = (String, Json)> {
    let is_short = |value: &Json| {
        value.is_number() || value.as_str().is_some_and(|text| (1..=200).contains(&text.len()))
    };
    object
        .iter()
        .filter(move |(_, value)| is_short(value))
        .take(MOST_MEMBERS)
        .map(|(name, it)| (plain(name), it.clone()))
}

/// The member that a parameter of this name stands for, in an object of the parameter's own collection.
fn key_among<'a>(members: &'a [(String, Json)], parameter: &str) -> Option<&'a Json> {
    let (wanted, last) = (plain(parameter), words(parameter).pop().unwrap_or_default());
    let names = [wanted.as_str(), &last].into_iter().chain(KEYS.iter().copied());
    names.into_iter().find_map(|name| members.iter().find(|(at, _)| at == name)).map(|(_, value)| value)
}

/// What the answer to a creation says about the new object, and what the request said.
fn made(reply: &Reply) -> Vec<(String, Json)> {
    let (answer, request) = (reply.json(), reply.request.body.as_deref().unwrap_or_default());
    let located = reply.header("location").and_then(|to| reply.url().join(&to).ok()).and_then(|url| {
        let id = url
            .path()
            .trim_end_matches('/')
            .strip_prefix(reply.url().path().trim_end_matches('/'))?
            .strip_prefix('/')?;
        Some(("id".to_owned(), Json::from(percent_encoding::percent_decode_str(id).decode_utf8_lossy())))
    });
    let sent = serde_json::from_str(request).unwrap_or_else(|_| {
        url::form_urlencoded::parse(request.as_bytes())
            .map(|(name, value)| (name, Json::from(value)))
            .collect::<Json>()
    });
    // A list in the answer is of other things, such as the new object's tags.
    let is_one = |it: &&Json| it.is_object();
    let wrapped = answer
        .as_object()
        .into_iter()
        .flat_map(Map::values)
        .filter(is_one)
        .filter(|_| answer.get("id").is_none());
    let objects = [&answer].into_iter().chain(wrapped.take(1)).filter_map(Json::as_object);
    let bare = (answer.is_number() || answer.is_string()).then(|| ("id".to_owned(), answer.clone()));
    objects
        .flat_map(scalars)
        .chain(located)
        .chain(bare)
        .chain(sent.as_object().into_iter().flat_map(scalars))
        .collect()
}

/// The id of what a request created, for a parameter of this name.
pub(super) fn created_id(reply: &Reply, parameter: &str) -> Option<String> {
    key_among(&made(reply), parameter).map(style::text)
}

/// The ids that an answer lists, for a parameter of this name.
pub(crate) fn listed_ids(reply: &Reply, parameter: &str) -> HashSet<String> {
    let id = |object| key_among(&scalars(object).collect::<Vec<_>>(), parameter).map(style::text);
    objects_in(&reply.json()).into_iter().filter_map(id).collect()
}

impl Known {
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    fn place(call: &Call<'_>) -> (String, Vec<Json>) {
        let kind = call.operation.resource.clone().unwrap_or_else(|| call.operation.route());
        let value =
            |(name, _): (&str, String)| call.values.get(index_in_path(call.operation, name)?)?.clone();
        (kind, call.operation.path_parameters().into_iter().filter_map(value).collect())
    }

    pub fn take_read(&mut self, call: &Call<'_>, reply: &Reply) {
        let ((kind, parents), answer) = (Self::place(call), reply.json());
        self.listings.extend(
            (call.operation.method == "GET").then(|| (kind.clone(), parents.clone(), reply.url().clone())),
        );
        for object in objects_in(&answer)
            .into_iter()
            .take(MOST_FROM_ONE_ANSWER.min(MOST_OBJECTS.saturating_sub(self.len())))
        {
            let members = scalars(object).collect();
            self.objects.push(Object {
                kind: kind.clone(),
                parents: parents.clone(),
                members,
                is_created: false,
            });
        }
    }

    pub fn take_created(&mut self, call: &Call<'_>, reply: &Reply) {
        let (kind, parents) = Self::place(call);
        self.objects.insert(0, Object { kind, parents, members: made(reply), is_created: true });
    }

    /// The call with known objects in its path, and how the innermost was come by. With `is_created`, that one is
    /// the scan's own; without, it is not. `None` where there is no such object.
    pub fn address<'a>(&self, call: &Call<'a>, is_created: bool) -> Option<(Call<'a>, Provenance)> {
        let (operation, mut call) = (call.operation, call.clone());
        let mut open = operation.path_parameters();
        let mut provenance = None;
        while let Some((name, kind)) = open.pop() {
            let index = index_in_path(operation, name)?;
            let is_fitting = |it: &&Object| provenance.is_some() || it.is_created == is_created;
            let own = self.objects.iter().filter(is_fitting).filter(|it| it.kind == kind);
            let own = own.filter_map(|it| Some((it, key_among(&it.members, name)?))).next();
            // Only an object of the collection itself is surely the scan's own.
            let other = || self.named(name).filter(|_| provenance.is_some() || !is_created);
            let Some((object, value)) = own.or_else(other).filter(|_| !operation.parameters[index].is_choice)
            else {
                provenance = provenance.or((!operation.parameters[index].is_choice).then_some(None));
                continue;
            };
            call.values[index] = Some(value.clone());
            let listing = self.listings.iter().find(|it| (&it.0, &it.1) == (&object.kind, &object.parents));
            let found = Provenance {
                id: style::text(value),
                parameter: name.into(),
                is_created,
                listing: listing.map(|it| it.2.clone()),
            };
            provenance = provenance.or(Some(Some(found)));
            if own.is_some() {
                for ((name, _), value) in open.drain(..).zip(&object.parents) {
                    call.values[index_in_path(operation, name)?] = Some(value.clone());
                }
            }
        }
        Some((call, provenance??))
    }

    /// An id for a name such as `customer_id`: that of a customer, or a member that is so called.
    fn named(&self, name: &str) -> Option<(&Object, &Json)> {
        let (wanted, mut words) = (plain(name), words(name));
        let last =
            words.pop().filter(|_| !words.is_empty()).map(|last| last.trim_end_matches('s').to_owned());
        let of_kind = self.objects.iter().filter(|it| last.is_some() && singular(&it.kind) == words.concat());
        let member = |it: &'_ Object, name: &str| it.members.iter().position(|(at, _)| at == name);
        let by_kind = of_kind.filter_map(|it| Some((it, member(it, last.as_deref()?)?))).next();
        let by_name =
            || self.objects.iter().filter(|_| wanted != "id").find_map(|it| Some((it, member(it, &wanted)?)));
        by_kind.or_else(by_name).map(|(object, index)| (object, &object.members[index].1))
    }

    /// Puts known ids in the parameters and members that ask for one. A filter gets a value that some object has.
    pub fn refer<'a>(&self, mut call: Call<'a>) -> Call<'a> {
        let operation = call.operation;
        let kind = operation.resource.clone().unwrap_or_else(|| operation.route());
        let alike = |name: &str| {
            let mut members = self
                .objects
                .iter()
                .filter(|it| it.kind == kind && !operation.writes())
                .flat_map(|it| &it.members);
            members.find(|(at, _)| *at == plain(name)).map(|(_, value)| value)
        };
        let known = |name: &str| {
            let is_reference =
                words(name).last().is_some_and(|word| ["id", "ids", "uuid"].contains(&word.as_str()));
            alike(name).or_else(|| Some(self.named(name).filter(|_| is_reference)?.1))
        };
        for (parameter, value) in operation.parameters.iter().zip(&mut call.values) {
            if let Some(value) =
                value.as_mut().filter(|_| parameter.location != Location::Path && !parameter.is_choice)
            {
                replace(&parameter.name, value, &known);
            }
        }
        call.body.iter_mut().for_each(|body| replace("", body, &known));
        call
    }
}

fn index_in_path(operation: &Operation, name: &str) -> Option<usize> {
    operation.parameters.iter().position(|it| it.location == Location::Path && it.name == name)
}

fn replace<'a>(name: &str, value: &mut Json, known: &dyn Fn(&str) -> Option<&'a Json>) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| replace(name, item, known)),
        Json::Object(members) => members.iter_mut().for_each(|(inner, member)| match inner.as_str() {
            "id" if !["", "variables"].contains(&name) => replace(&format!("{name}_id"), member, known),
            _ => replace(inner, member, known),
        }),
        Json::String(text) => known(name).into_iter().for_each(|id| *text = style::text(id)),
        Json::Number(_) => {
            known(name).filter(|id| id.is_number()).into_iter().for_each(|id| *value = id.clone())
        }
        _ => {}
    }
}
