//! Reads the requests in a HAR recording. Recorded credentials are dropped, because a scan uses its own.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value as Json};
use url::{Url, form_urlencoded};

use super::{DescriptionError, operations::Operations, recorded_query};
use crate::model::{
    AccessRequirement, Description, Location, Node, Operation, OperationBody, Parameter, digest,
    is_about_admins, is_asset, is_password_name, plausible, shape, words,
};

const MAX_BODY_BYTES: usize = 256 * 1024;
const SECRET_WORDS: &[&str] = &["token", "secret", "apikey", "jwt", "session", "signature", "otp", "auth"];

pub(super) fn read(entries: &[Node]) -> Result<Description, DescriptionError> {
    let mut recording = Recording::default();
    entries.iter().try_for_each(|entry| recording.add(&entry["request"]))?;
    Ok(Description { format: "HAR".into(), ..recording.finish() })
}

/// Converts requests in HAR's format to operations, and leaves out those that repeat an earlier one.
#[derive(Default)]
pub(super) struct Recording {
    operations: Operations,
    seen: HashSet<String>,
    /// For each origin, its number of operations and the position of its first.
    origins: BTreeMap<String, (usize, Reverse<usize>)>,
}

impl Recording {
    pub fn add(&mut self, request: &Node) -> Result<(), DescriptionError> {
        let url =
            request["url"].as_str().filter(|url| url.len() <= 8192).and_then(|url| Url::parse(url).ok());
        let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https") && !is_asset(url)) else {
            return Ok(());
        };
        let Some(mut operation) = operation(request, &url) else { return Ok(()) };
        operation.summary = request["comment"]
            .as_str()
            .unwrap_or_default()
            .chars()
            .filter(|c| !c.is_control())
            .take(200)
            .collect();
        let origin = url.origin().ascii_serialization();
        for operation in by_query(operation) {
            let mut names = operation.field_names();
            names.sort_unstable();
            names.dedup();
            let place =
                [&origin, &operation.method, &operation.path, operation.field.as_deref().unwrap_or_default()];
            if self.seen.insert(digest(&[&place[..], &names].concat())) {
                self.origins.entry(origin.clone()).or_insert((0, Reverse(self.operations.all.len()))).0 += 1;
                self.operations.push(operation)?;
            }
        }
        Ok(())
    }

    /// The origin with the most operations becomes the server.
    pub fn finish(self) -> Description {
        let server = self.origins.into_iter().max_by_key(|(_, rank)| *rank).map(|(origin, _)| origin);
        Description {
            server: server.unwrap_or_default(),
            operations: self.operations.all,
            ..Description::default()
        }
    }
}

/// Splits a GraphQL request into one operation per query, named after the fields that it selects. Any other request is
/// returned unchanged.
fn by_query(operation: Operation) -> Vec<Operation> {
    let Some(body) = &operation.body else { return vec![operation] };
    let documents = body.variants[0].as_array().map_or(&body.variants[..], |batch| &batch[..]);
    // Malformed JSON is kept as a string. It begins with a brace too, and must not be mistaken for a query.
    let may_be_query = |document: &&Json| !document.is_string() || !body.media_type.contains("json");
    let queries = documents.iter().filter(may_be_query).filter_map(|document| {
        let field = recorded_query::field_of(document)?;
        let id = field.split_once('.')?.1.replace("...", "spread");
        let guard = AccessRequirement {
            is_for_admins: operation.guard.is_for_admins || is_about_admins(&id),
            ..operation.guard
        };
        let body = Some(OperationBody { variants: vec![document.clone()], ..body.clone() });
        Some(Operation { id, field: Some(field), body, guard, ..operation.clone() })
    });
    let queries: Vec<_> = queries.take(50).collect();
    if queries.is_empty() { vec![operation] } else { queries }
}

pub(super) fn is_secret(name: &str) -> bool {
    let words = words(name);
    words.iter().chain([&words.concat()]).any(|word| SECRET_WORDS.contains(&word.as_str()))
}

fn operation(request: &Node, url: &Url) -> Option<Operation> {
    let method = request["method"].as_str()?.to_ascii_uppercase();
    ["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&method.as_str()).then_some(())?;
    let mut path = String::new();
    let mut parameters = Vec::new();
    for (segment, shape) in url.path().split('/').skip(1).zip(shape::segments(url)) {
        let segment = segment.split(';').next().unwrap_or_default();
        let decoded = percent_decode_str(segment).decode_utf8_lossy();
        if let Some((name, value)) = placeholder(&decoded) {
            path.push_str(&format!("/{{{name}}}"));
            let sample = if value.is_empty() { "1" } else { value };
            let parameter = Parameter::recorded(Location::Path, name.into(), sample.into());
            parameters.push(Parameter { variable: value.is_empty().then(|| name.into()), ..parameter });
            continue;
        }
        if shape != "{id}" {
            path.extend(["/", segment]);
            continue;
        }
        let name = if parameters.is_empty() { "id".into() } else { format!("id{}", parameters.len() + 1) };
        path.push_str(&format!("/{{{name}}}"));
        parameters.push(Parameter::recorded(Location::Path, name, decoded.into()));
    }
    let query = url.query_pairs().filter(|(name, _)| !is_secret(name) && !is_password_name(name));
    parameters.extend(query.map(|(name, value)| match placeholder(&value) {
        Some((variable, _)) => {
            let sample = Parameter::recorded(Location::Query, name.to_string(), plausible("", &name).into());
            Parameter { variable: Some(variable.into()), ..sample }
        }
        None => Parameter::recorded(Location::Query, name.into(), value.into()),
    }));
    let mut headers = request["headers"].as_array().into_iter().flatten();
    let is_scripted =
        |it: &Node| it["name"].as_str().is_some_and(|name| name.eq_ignore_ascii_case("x-requested-with"));
    if headers.any(is_scripted) {
        let header =
            Parameter::recorded(Location::Header, "X-Requested-With".into(), "XMLHttpRequest".into());
        parameters.push(Parameter { is_choice: true, ..header });
    }
    Some(Operation {
        body: body(&request["postData"]).filter(|_| method != "GET"),
        method,
        guard: AccessRequirement { is_for_admins: is_about_admins(&path), ..AccessRequirement::default() },
        path,
        server: Some(url.origin().ascii_serialization()),
        parameters,
        is_recorded: true,
        ..Operation::default()
    })
}

/// Parses a Postman variable, which the collection reader passes on as `{name}` or `{name=value}`.
fn placeholder(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('{')?.strip_suffix('}')?;
    let (name, value) = inner.split_once('=').unwrap_or((inner, ""));
    (!name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)))
        .then_some((name, value))
}

fn body(posted: &Node) -> Option<OperationBody> {
    let media_type = posted["mimeType"].as_str()?.split(';').next()?.trim().to_ascii_lowercase();
    let text =
        Some(posted["text"].as_str().unwrap_or_default()).filter(|text| text.len() <= MAX_BODY_BYTES)?;
    let (files, fields): (Vec<_>, Vec<_>) =
        posted["params"].as_array().into_iter().flatten().partition(|it| it.get("fileName").is_some());
    let name = |field: &Node| field["name"].as_str().unwrap_or_default().to_owned();
    let mut value = match () {
        _ if media_type.ends_with("urlencoded") && !text.is_empty() => {
            form_urlencoded::parse(text.as_bytes()).map(|(name, value)| (name, Json::from(value))).collect()
        }
        _ if media_type.contains("form") => fields
            .into_iter()
            .map(|field| (name(field), field["value"].to_text().into()))
            .collect::<Map<_, _>>()
            .into(),
        _ => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    };
    without_secrets(&mut value);
    Some(OperationBody {
        media_type,
        variants: vec![value],
        uploads: files.into_iter().map(name).collect(),
        root: String::new(),
    })
}

fn without_secrets(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(without_secrets),
        Json::Object(members) => {
            for (name, member) in members {
                match member.is_string() && (is_password_name(name) || is_secret(name)) {
                    true => *member = plausible("", name).into(),
                    false => without_secrets(member),
                }
            }
        }
        _ => {}
    }
}
