//! Generates harmless strings and numbers that satisfy their schema.

use crate::model::{FRESH_MARKER, FRESH_MARKER_PATTERN, Node};
use serde_json::Value as Json;

use super::schema::FlatSchema;
use crate::model::{ANY_TEXT, UniqueValue, pattern, plausible, words};

const FRESH_NUMBER: &str = "1907700013";
const FRESH_UUID: &str = "7a1f0c52-93be-4d07-8c41-5e2b6d90a3f8";
/// Caps `minLength` and `maxLength`, so that a schema cannot demand a huge string.
const MAX_LENGTH: usize = 4096;
/// A field whose name ends in one of these words usually identifies its object.
const IDENTIFYING_WORDS: &[&str] =
    &["name", "username", "login", "title", "slug", "handle", "nickname", "label"];

fn renewal(written: &str, pattern: &str) -> UniqueValue {
    UniqueValue { written: written.into(), pattern: pattern.into() }
}

/// Generates a password. The description's example is never used, because it may belong to a real account.
pub(super) fn password(schema: &FlatSchema<'_>) -> (Json, UniqueValue) {
    (fitted(format!("{FRESH_MARKER}-A1!"), schema).into(), renewal(FRESH_MARKER, FRESH_MARKER_PATTERN))
}

/// A value that no existing object has, for a field that identifies a new object.
pub(super) fn unique(schema: &FlatSchema<'_>, name: &str, has_example: bool) -> Option<(Json, UniqueValue)> {
    let words = words(name);
    let format = schema.text("format");
    let ends_in = |among: &[&str]| words.last().is_some_and(|last| among.contains(&last.as_str()));
    let is_id = words == ["id"];
    if schema.kind() == "integer" {
        // Generated ids have ten digits and begin with 1, so the schema must allow values up to 2e9.
        let is_free = is_id && schema.number("maximum").is_none_or(|maximum| maximum > 2e9);
        return is_free.then_some((FRESH_NUMBER.parse().ok()?, renewal(FRESH_NUMBER, "1[0-9]{9}")));
    }
    if schema.kind() != "string" {
        return None;
    }
    if let Some(expression) = schema.get("pattern").and_then(Node::as_str) {
        let is_key = is_id
            || ends_in(IDENTIFYING_WORDS)
            || ends_in(&["sku", "code", "number", "reference", "key", "email"]);
        let text = by_pattern(schema).filter(|text| text.len() >= 6 && (is_key || !has_example))?;
        return Some((text.as_str().into(), renewal(&text, expression)));
    }
    let text = match format {
        "uuid" if is_id => {
            return Some((
                FRESH_UUID.into(),
                renewal(FRESH_UUID, "[0-9a-f]{8}-[0-9]{4}-4[0-9]{3}-8[0-9]{3}-[0-9]{12}"),
            ));
        }
        _ if format.ends_with("email") || ends_in(&["email", "mail"]) => {
            format!("{FRESH_MARKER}@example.com")
        }
        // The example URL may belong to a third party, and the application may request it.
        _ if ["uri", "url"].contains(&format) || ends_in(&["url"]) => {
            format!("https://{FRESH_MARKER}.invalid/")
        }
        "" if is_id || ends_in(IDENTIFYING_WORDS) || words == ["sku"] => FRESH_MARKER.into(),
        _ => return None,
    };
    let text = fitted(text, schema);
    text.contains(FRESH_MARKER).then(|| (text.into(), renewal(FRESH_MARKER, FRESH_MARKER_PATTERN)))
}

pub(super) fn string(schema: &FlatSchema<'_>, name: &str) -> Json {
    let text = match schema.text("format") {
        "date" => "2020-01-02",
        "date-time" => "2020-01-02T12:00:00Z",
        "time" => "12:00:00Z",
        "duration" => "PT1H",
        "uuid" | "guid" => "00000000-0000-4000-8000-000000000001",
        "email" | "idn-email" => "scan@example.com",
        "uri" | "url" | "iri" => "https://parapet.invalid/",
        "uri-reference" => "/parapet",
        "hostname" => "parapet.invalid",
        "ipv4" => "192.0.2.1",
        "ipv6" => "2001:db8::1",
        "byte" | "base64" => "cGFyYXBldA==",
        "decimal" | "int32" | "int64" => "1",
        _ => {
            let usual =
                Some(plausible("", name)).filter(|text| !text.contains('@')).unwrap_or("scan@example.com");
            return by_pattern(schema).unwrap_or_else(|| fitted(usual.into(), schema)).into();
        }
    };
    text.into()
}

fn by_pattern(schema: &FlatSchema<'_>) -> Option<String> {
    let (min_length, max_length) = lengths(schema);
    let mut counter = 0;
    let mut pick = |among: usize| {
        counter += 7;
        counter % among
    };
    pattern::sample(
        schema.get("pattern")?.as_str()?,
        min_length.max(ANY_TEXT.len()).min(max_length),
        &mut pick,
    )
}

fn lengths(schema: &FlatSchema<'_>) -> (usize, usize) {
    let length = |key| schema.number(key).map(|length| (length as usize).min(MAX_LENGTH));
    (length("minLength").unwrap_or(0), length("maxLength").unwrap_or(MAX_LENGTH))
}

fn fitted(text: String, schema: &FlatSchema<'_>) -> String {
    let (min_length, max_length) = lengths(schema);
    format!("{text:a<min_length$}").chars().take(max_length).collect()
}

pub(super) fn number(schema: &FlatSchema<'_>) -> Json {
    let is_whole = schema.kind() == "integer";
    // Before OpenAPI 3.1, `exclusiveMinimum` and `exclusiveMaximum` are booleans that modify `minimum` and `maximum`.
    let bound = |plain, exclusive| match schema.number(exclusive) {
        Some(limit) => Some((limit, true)),
        None => Some((schema.number(plain)?, schema.is_set(exclusive))),
    };
    let low = bound("minimum", "exclusiveMinimum");
    let high = bound("maximum", "exclusiveMaximum");
    let step = schema.number("multipleOf").filter(|step| *step > 0.0).unwrap_or(1.0);
    let fits = |value: &f64| {
        low.is_none_or(|(low, is_open)| *value > low || (*value == low && !is_open))
            && high.is_none_or(|(high, is_open)| *value < high || (*value == high && !is_open))
    };
    let above = low.map(|(low, _)| (low / step).ceil() * step).into_iter().flat_map(|it| [it, it + step]);
    let below = high.map(|(high, _)| (high / step).floor() * step).into_iter().flat_map(|it| [it, it - step]);
    let between = low.zip(high).filter(|_| !is_whole).map(|(low, high)| low.0.midpoint(high.0));
    let first = (1.0 / step).ceil() * step;
    let value = [first].into_iter().chain(above).chain(below).chain(between).find(fits).unwrap_or(first);
    if is_whole || (value.fract() == 0.0 && value.abs() < 1e15) {
        (value as i64).into()
    } else {
        value.into()
    }
}
