//! Limits on the size and cost of one GraphQL request.
//!
//! async-graphql checks depth and complexity only after it has parsed a query and expanded its fragments.
//! Either step can itself exhaust the stack or the processor, so cheaper checks come first.

use async_graphql::{Positioned, Request, parser::types::Selection};
use axum::http::StatusCode;
use parapet_graphql::TOO_COSTLY;

use crate::{
    failure::Failure,
    rest::{MAX_BODY_BYTES, too_large},
};

/// The operations that take a file, and so may exceed the usual limit on the body.
const FILE_OPERATIONS: [&str; 5] =
    ["importDomains", "previewApi", "startApiScan", "importFindings", "uploadScan"];
const MAX_QUERY_BYTES: usize = 32 * 1024;
/// Checked before parsing, because deep nesting could overflow the parser's stack.
const MAX_BRACKET_DEPTH: usize = 40;
/// Counted with fragments expanded, because nested fragments can multiply a short query exponentially.
const MAX_SELECTIONS: usize = 1_000;

pub fn check(request: &mut Request) -> Result<(), Failure> {
    let refuse = |detail: String| Err(Failure::new(StatusCode::BAD_REQUEST, TOO_COSTLY, detail));
    if request.query.len() > MAX_QUERY_BYTES {
        return refuse(format!("The query is longer than {MAX_QUERY_BYTES} bytes."));
    }
    if bracket_depth(&request.query) > MAX_BRACKET_DEPTH {
        return refuse("Query is nested too deep.".to_owned());
    }
    // A syntax error is left for the schema to report, with its position.
    let Ok(document) = request.parsed_query() else { return Ok(()) };
    let mut pending: Vec<_> =
        document.operations.iter().map(|(_, operation)| &operation.node.selection_set).collect();
    let mut selections = 0;
    while let Some(set) = pending.pop() {
        selections += set.node.items.len();
        if selections > MAX_SELECTIONS {
            return refuse(format!(
                "The query has more than {MAX_SELECTIONS} fields once its fragments are expanded."
            ));
        }
        pending.extend(set.node.items.iter().filter_map(|selection| {
            match &selection.node {
                Selection::Field(field) => Some(&field.node.selection_set),
                Selection::InlineFragment(fragment) => Some(&fragment.node.selection_set),
                Selection::FragmentSpread(spread) => document
                    .fragments
                    .get(&spread.node.fragment_name.node)
                    .map(|fragment| &fragment.node.selection_set),
            }
        }));
    }
    Ok(())
}

/// Checks a request whose body is over the usual limit. Each operation's only root field must be one that takes a file.
pub fn check_large(request: &mut Request) -> Result<(), Failure> {
    check(request)?;
    is_one_of(request, &FILE_OPERATIONS)
        .then_some(())
        .ok_or_else(|| too_large(format!("The body is larger than {MAX_BODY_BYTES} bytes.")))
}

/// Whether each operation has only one root field, and that is one of these.
pub fn is_one_of(request: &mut Request, names: &[&str]) -> bool {
    request.parsed_query().is_ok_and(|document| {
        let mut roots = document.operations.iter().map(|(_, operation)| &operation.node.selection_set.node.items);
        roots.all(|fields| matches!(&fields[..], [Positioned { node: Selection::Field(field), .. }] if names.contains(&field.node.name.node.as_str())))
    })
}

/// The deepest nesting of brackets outside strings and comments.
fn bracket_depth(query: &str) -> usize {
    const BLOCK: &[u8] = b"\"\"\"";
    let mut rest = query.as_bytes();
    let mut depth = 0_usize;
    let mut deepest = 0;
    while let Some((&byte, after)) = rest.split_first() {
        rest = match byte {
            b'"' if rest.starts_with(BLOCK) => skip_string(&rest[BLOCK.len()..], BLOCK, &[b"\\\"\"\""]),
            b'"' => skip_string(after, b"\"", &[b"\\\\", b"\\\""]),
            b'#' => &after[after.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(after.len())..],
            b'{' | b'[' | b'(' => {
                depth += 1;
                deepest = deepest.max(depth);
                after
            }
            b'}' | b']' | b')' => {
                depth = depth.saturating_sub(1);
                after
            }
            _ => after,
        };
    }
    deepest
}

/// Returns the text after a string's closing delimiter. An unterminated string is returned whole and read as code, so
/// that it cannot hide brackets.
fn skip_string<'a>(text: &'a [u8], end: &[u8], escapes: &[&[u8]]) -> &'a [u8] {
    let mut rest = text;
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(end) {
            return after;
        }
        rest = escapes.iter().find_map(|escape| rest.strip_prefix(*escape)).unwrap_or(&rest[1..]);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::bracket_depth;

    #[test]
    fn brackets_in_strings_and_comments_neither_add_to_the_depth_nor_hide_it() {
        assert_eq!(bracket_depth(r#"{ a(b: "{{{{") }"#), 2);
        assert_eq!(bracket_depth(r#"[["]]\"]]" [["\\" [["#), 6);
        assert_eq!(bracket_depth("[[ # ]]\n [["), 4);
        assert_eq!(bracket_depth(r#"[[ """ ]] \""" " ]] """ [["#), 4);
        assert_eq!(bracket_depth(r#"[[ """ [["#), 4);
    }
}
