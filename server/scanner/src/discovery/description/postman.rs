//! Converts a Postman collection, version 2.0 or 2.1, to the requests that it would send. Its scripts are not run, and
//! its credentials are dropped, because a scan uses its own.

use std::{collections::HashMap, sync::LazyLock};

use percent_encoding::utf8_percent_encode;
use regex::{Captures, Regex};
use serde_json::{Value as Json, json};

use super::{
    DescriptionError,
    har::{self, Recording},
    operations::check_count,
};
use crate::model::{Description, IN_URL, Node, is_password_name, plausible};

/// A variable may contain other variables. Limiting the rounds of substitution stops a cycle.
const MAX_ROUNDS: usize = 5;
const MAX_VALUE_LENGTH: usize = 2000;
/// Bounds a text and its growth in each round, as nested variables could otherwise expand exponentially.
const MAX_TEXT_LENGTH: usize = 256 * 1024;
/// A placeholder for a server that only a Postman environment would define.
const NO_SERVER: &str = "http://server.invalid";

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{\s*([^{}]{1,100}?)\s*\}\}").expect("a valid pattern"));

/// Finds the collection in a document. Postman's API wraps it in a `collection` member.
pub(super) fn collection_in(root: &Node) -> Option<&Node> {
    Some(root.get("collection").unwrap_or(root))
        .filter(|it| it["item"].as_array().is_some() && it["info"].as_object().is_some())
}

pub(super) fn read(collection: &Node, environment: &Node) -> Result<Description, DescriptionError> {
    let mut recording = Recording::default();
    let mut count = 0;
    let environment = variables(&environment["values"]);
    gather(collection, &HashMap::new(), &environment, &mut |request| {
        count += 1;
        check_count(count).and_then(|()| recording.add(&request.into()))
    })?;
    let is_old = collection["info"]["schema"].as_str().is_some_and(|schema| schema.contains("/v2.0"));
    let mut description = recording.finish();
    if description.operations.is_empty() {
        return Err(DescriptionError::Invalid("The collection has no request with an HTTP URL.".into()));
    }
    description.format = if is_old { "Postman 2.0" } else { "Postman 2.1" }.into();
    description.title = text(&collection["info"]["name"]);
    if description.server == NO_SERVER {
        description.server.clear();
    }
    for operation in description.operations.iter_mut().filter(|it| it.server.as_deref() == Some(NO_SERVER)) {
        operation.server = None;
    }
    Ok(description)
}

type Variables = HashMap<String, String>;

fn text(node: &Node) -> String {
    node.to_text()
}

fn enabled(list: &Node) -> impl Iterator<Item = &Node> {
    list.as_array().into_iter().flatten().filter(|it| it["disabled"] != true && it["enabled"] != false)
}

fn variables(list: &Node) -> Variables {
    let named =
        enabled(list).filter_map(|it| Some((text(it.get("key").or(it.get("id"))?).trim().to_owned(), it)));
    let public =
        named.filter(|(name, it)| it["type"] != "secret" && !har::is_secret(name) && !is_password_name(name));
    let values = public.map(|(name, it)| (name, text(&it["value"])));
    values.filter(|(_, value)| (1..=MAX_VALUE_LENGTH).contains(&value.len())).collect()
}

/// Collects a folder's requests. Environment variables override folder variables, which override the collection's.
fn gather(
    folder: &Node,
    outer: &Variables,
    environment: &Variables,
    add: &mut dyn FnMut(Json) -> Result<(), DescriptionError>,
) -> Result<(), DescriptionError> {
    let own = variables(&folder["variable"]);
    let joined;
    let known = if own.is_empty() && !outer.is_empty() {
        outer
    } else {
        joined = outer.clone().into_iter().chain(own).chain(environment.clone()).collect();
        &joined
    };
    if let Some(request) = folder.get("request") {
        add(as_har(request, &text(&folder["name"]), known))?;
    }
    folder["item"].as_array().into_iter().flatten().try_for_each(|item| gather(item, known, environment, add))
}

/// Substitutes variables. A variable without a value is replaced by `unknown(name)`.
fn resolved(written: &str, known: &Variables, unknown: impl Fn(&str) -> String) -> String {
    let mut text = written[..written.floor_char_boundary(MAX_TEXT_LENGTH)].to_owned();
    for _ in 0..MAX_ROUNDS {
        let mut room = MAX_TEXT_LENGTH;
        let value = |found: &Captures<'_>| {
            let value =
                known.get(&found[1]).filter(|value| value.len() <= room).map_or(&found[0], String::as_str);
            room = room.saturating_sub(value.len());
            value.to_owned()
        };
        text = VARIABLE.replace_all(&text, value).into_owned();
    }
    VARIABLE.replace_all(&text, |found: &Captures<'_>| unknown(&found[1])).into_owned()
}

/// A sample value for a variable, including Postman's dynamic variables such as `$randomEmail`.
fn sample(name: &str) -> String {
    match name {
        "$guid" | "$randomUUID" => "00000000-0000-4000-8000-000000000001",
        "$timestamp" | "$randomInt" => "1",
        "$isoTimestamp" => "2020-01-02T12:00:00Z",
        _ => plausible("", name),
    }
    .into()
}

fn as_har(request: &Node, name: &str, known: &Variables) -> Json {
    let url = if request.as_str().is_some() { request } else { &request["url"] };
    let method = request["method"].as_str().unwrap_or("GET");
    let mut headers =
        enabled(&request["header"]).filter(|it| text(&it["key"]).eq_ignore_ascii_case("content-type"));
    let media_type = headers.next().map(|it| text(&it["value"]));
    json!({ "method": method, "url": address(url, known), "postData": body(&request["body"], media_type, known), "comment": name })
}

fn address(url: &Node, known: &Variables) -> String {
    let joined = |parts: &Node, separator| match parts {
        Node::Array(parts) => parts
            .iter()
            .map(|part| text(part.get("value").unwrap_or(part)))
            .collect::<Vec<_>>()
            .join(separator),
        other => text(other),
    };
    let written = url.as_str().or(url["raw"].as_str()).map(String::from).unwrap_or_else(|| {
        let scheme = url["protocol"].as_str().map(|scheme| format!("{scheme}://")).unwrap_or_default();
        let port = url.get("port").map(|port| format!(":{}", text(port))).unwrap_or_default();
        format!(
            "{scheme}{}{port}/{}",
            joined(&url["host"], "."),
            joined(&url["path"], "/").trim_start_matches('/')
        )
    });
    let placeholder = |name: &str| if name.starts_with('$') { sample(name) } else { format!("{{{name}}}") };
    let whole = resolved(written.split('#').next().unwrap_or_default().trim(), known, placeholder);
    let (place, raw_query) = whole.split_once('?').unwrap_or((&whole, ""));
    let (scheme, rest) = place.split_once("://").unwrap_or(("http", place));
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    let server = if host.is_empty() || host.contains('{') || scheme.contains('{') {
        NO_SERVER.into()
    } else {
        format!("{scheme}://{host}")
    };

    let in_path = variables(&url["variable"]);
    let segments = path.split('/').map(|segment| match segment.strip_prefix(':') {
        Some(name) => {
            let value =
                in_path.get(name).map(|value| resolved(value, known, |_| String::new())).unwrap_or_default();
            // Generated collections give the type instead of a value, such as `<integer>`.
            let value = if value.starts_with('<') { "" } else { &value };
            format!("{{{name}={}}}", utf8_percent_encode(value, IN_URL))
        }
        None => segment.into(),
    });
    // Disabled parameters are still inputs of the application.
    let listed =
        url["query"].as_array().into_iter().flatten().filter(|it| it["key"].as_str().is_some()).map(|it| {
            let [name, value] = ["key", "value"].map(|part| resolved(&text(&it[part]), known, placeholder));
            let value = if value.starts_with('<') && value.ends_with('>') { sample(&name) } else { value };
            (
                it["disabled"] == true && value.is_empty(),
                format!("{name}={}", value.replace('#', "%23").replace('&', "%26")),
            )
        });
    let listed: Vec<_> = listed.filter(|(is_unused, _)| !is_unused).map(|(_, pair)| pair).collect();
    let query = if listed.is_empty() { raw_query.to_owned() } else { listed.join("&") };
    let separator = if query.is_empty() { "" } else { "?" };
    format!("{server}/{}{separator}{query}", segments.collect::<Vec<_>>().join("/"))
}

fn body(body: &Node, media_type: Option<String>, known: &Variables) -> Json {
    let fill = |node: &Node| resolved(&text(node), known, sample);
    let fields = |list: &Node| -> Vec<Json> {
        let field = |it: &Node| match it["type"] == "file" {
            true => json!({ "name": fill(&it["key"]), "fileName": "" }),
            false => json!({ "name": fill(&it["key"]), "value": fill(&it["value"]) }),
        };
        enabled(list).map(field).collect()
    };
    match body["mode"].as_str().filter(|_| body["disabled"] != true) {
        Some("urlencoded") => {
            json!({ "mimeType": "application/x-www-form-urlencoded", "params": fields(&body["urlencoded"]) })
        }
        Some("formdata") => json!({ "mimeType": "multipart/form-data", "params": fields(&body["formdata"]) }),
        Some("graphql") => {
            let variables: Json =
                serde_json::from_str(&fill(&body["graphql"]["variables"])).unwrap_or(json!({}));
            let document = json!({ "query": fill(&body["graphql"]["query"]), "variables": variables });
            json!({ "mimeType": "application/json", "text": document.to_string() })
        }
        Some("raw") if !text(&body["raw"]).trim().is_empty() => {
            let written = as_strict_json(text(&body["raw"]));
            let mut raw = resolved(&written, known, sample);
            // A variable without a value may be unquoted, where JSON needs a number.
            if serde_json::from_str::<Json>(&raw).is_err() && raw.trim_start().starts_with(['{', '[']) {
                raw = resolved(&written, known, |_| "1".into());
            }
            let by_content =
                if raw.trim_start().starts_with('<') { "application/xml" } else { "application/json" };
            json!({ "mimeType": media_type.unwrap_or(by_content.into()), "text": raw })
        }
        _ => Json::Null,
    }
}

/// Removes the comments that Postman allows in JSON, and the trailing commas that they often leave behind.
fn as_strict_json(raw: String) -> String {
    const STRING: &str = r#""(?:[^"\\]|\\.)*""#;
    static EXTRAS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [format!(r"({STRING})|//.*|/\*(?s:.)*?\*/()"), format!(r"({STRING})|,(\s*[}}\]])")]
            .map(|pattern| Regex::new(&pattern).expect("a valid pattern"))
    });
    match raw.trim_start().starts_with(['{', '[', '/']) {
        true => EXTRAS.iter().fold(raw, |text, extra| extra.replace_all(&text, "$1$2").into_owned()),
        false => raw,
    }
}
