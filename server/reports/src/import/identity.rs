//! What tells one result of a tool from another, and stays the same from one run to the next.

use url::Url;

/// Longer than any name of a page or an action.
const MAX_WORD_LENGTH: usize = 64;
/// Allows `showProduct`, and leaves out most random strings.
const MAX_CAPITALS: usize = 2;
/// Allows `v2_users` and `step10`, and leaves out most ids.
const MAX_DIGITS: usize = 2;

/// The part of a URL's query that distinguishes findings on one path.
///
/// A word such as `route=account` may select other code, so it counts. Ids and numbers vary between runs, so they do
/// not. If the tool does not name the `input`, any other value is taken for a probe, and its name counts.
pub fn selectors(url: &Url, input: Option<&str>) -> String {
    let pairs = url.query_pairs().filter(|(name, _)| Some(&**name) != input);
    let counted = pairs.filter_map(|(name, value)| match &*value {
        value if is_word(value) => Some(format!("{name}={value}")),
        value if is_id(value) || input.is_some() => None,
        _ => Some(format!("{name}=*")),
    });
    let mut counted: Vec<_> = counted.collect();
    counted.sort();
    counted.join("&")
}

fn is_word(value: &str) -> bool {
    value.len() <= MAX_WORD_LENGTH
        && value.starts_with(char::is_alphabetic)
        && value.chars().all(|it| it.is_alphanumeric() || "_-/.".contains(it))
        && value.trim_matches(|it: char| !it.is_numeric()).len() <= MAX_DIGITS
        && value.chars().filter(|it| it.is_uppercase()).count() <= MAX_CAPITALS
}

fn is_id(value: &str) -> bool {
    let is_plain = value.chars().all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it));
    value.is_empty() || (is_plain && value.contains(|it: char| it.is_ascii_digit()))
}

/// A message without its own line's number, or others that it calls lines, which change when the code moves.
pub(super) fn without_line(message: &str, line: &str) -> String {
    let mut kept = String::new();
    for part in message.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit()) {
        let is_line =
            part == line.as_bytes() || ["line ", "Line ", "lines "].iter().any(|word| kept.ends_with(word));
        if !(is_line && part[0].is_ascii_digit()) {
            kept += &String::from_utf8_lossy(part);
        }
    }
    kept
}
