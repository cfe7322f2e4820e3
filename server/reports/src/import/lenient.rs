//! Lenient readers for other tools' values: a number may be a string, one item may stand for a list, and null means
//! absent.

use chrono::{DateTime, Utc};
use html5gum::{Token, Tokenizer};
use parapet_scanner::{Exchange, ExchangeRole, Node, Severity};

use super::dates;

/// A header whose name contains one of these words may hold a secret, so its value is masked.
const SECRET_HEADERS: [&str; 6] = ["auth", "cookie", "token", "key", "secret", "session"];

/// Many findings can share one text, such as a rule's, so its length bounds the work for each. It is well over what
/// is stored.
const MAX_TEXT_BYTES: usize = 64 * 1024;

/// The value as trimmed text. `None` if it is blank, or neither a string nor a number.
pub(super) fn text(value: &Node) -> Option<String> {
    match value {
        Node::String(text) => Some(text[..text.floor_char_boundary(MAX_TEXT_BYTES)].trim().to_owned())
            .filter(|text| !text.is_empty()),
        Node::Number(number) => Some(whole(&number.to_string()).to_owned()),
        _ => None,
    }
}

/// A spreadsheet or a data frame may have saved 101 as `101.0`.
pub(super) fn whole(written: &str) -> &str {
    written
        .strip_suffix(".0")
        .filter(|digits| digits.bytes().all(|it| it.is_ascii_digit()))
        .unwrap_or(written)
}

/// The text of the first of these members that has any.
pub(super) fn first(object: &Node, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| text(&object[*name]))
}

pub(super) fn list(value: &Node) -> &[Node] {
    match value {
        Node::Array(items) => items,
        Node::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// A spreadsheet saves truth values in its own language.
pub(super) fn flag(value: &Node) -> Option<bool> {
    value.as_bool().or_else(|| match text(value)?.to_lowercase().as_str() {
        "true" | "yes" | "1" | "wahr" | "vrai" | "verdadero" | "verdadeiro" | "vero" | "waar" => Some(true),
        "false" | "no" | "0" | "falsch" | "faux" | "falso" | "onwaar" => Some(false),
        _ => None,
    })
}

/// Parses a CWE number from `79`, `CWE-79` or `external/cwe/cwe-079`.
pub(super) fn cwe(value: &Node) -> Option<u32> {
    let text = text(value)?.to_lowercase();
    let number = text.rsplit_once("cwe-").map_or(&*text, |(_, number)| number);
    number.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|number| *number > 0)
}

pub(super) fn severity(word: &str) -> Result<Severity, String> {
    match word.trim().to_lowercase().as_str() {
        "informational" | "information" | "unknown" | "none" => Ok(Severity::Info),
        word => word.parse().map_err(|error| format!("its severity {error}")),
    }
}

/// An unreadable date is an error, since time-to-fix figures depend on it.
pub(super) fn time(object: &Node, name: &str) -> Result<Option<DateTime<Utc>>, String> {
    let Some(written) = text(&object[name]).filter(|written| written != "None") else { return Ok(None) };
    dates::parse(&written, None).map(Some).map_err(|problem| format!("its {name}, {written:?}, {problem}"))
}

/// Joins the parts that are present, with a blank line between them.
pub(super) fn paragraphs(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

/// A request and its response, if either is present, with the values of secret headers masked.
pub(super) fn exchange(
    request: Option<String>,
    response: Option<String>,
    highlight: Option<String>,
) -> Vec<Exchange> {
    if request.is_none() && response.is_none() {
        return Vec::new();
    }
    let [request, response] = [request, response].map(|message| masked(&message.unwrap_or_default()));
    vec![Exchange { role: ExchangeRole::Observation, request, response, highlight }]
}

fn masked(message: &str) -> String {
    let mut in_head = true;
    let lines = message.lines().map(|line| {
        in_head &= !line.is_empty();
        let is_secret = |name: &str| {
            !name.contains(' ') && SECRET_HEADERS.iter().any(|it| name.to_lowercase().contains(it))
        };
        match line.split_once(':').filter(|(name, _)| in_head && is_secret(name)) {
            Some((name, _)) => format!("{name}: [masked]"),
            None => line.to_owned(),
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// A request or a response in full, since the evidence may be anywhere in it.
pub(super) fn message(value: &Node) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// The text of prose that is written as HTML, with a line for each paragraph or item.
pub(super) fn plain(html: &Node) -> Option<String> {
    let html = text(html)?;
    let parts = Tokenizer::new(&html).flatten().filter_map(|token| match token {
        Token::String(words) => Some(String::from_utf8_lossy(&words).into_owned()),
        Token::EndTag(tag) if matches!(&**tag.name, b"p" | b"li") => Some("\n".to_owned()),
        Token::StartTag(tag) if &**tag.name == b"br" => Some("\n".to_owned()),
        _ => None,
    });
    Some(parts.collect::<String>().trim().to_owned())
}
