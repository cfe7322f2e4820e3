//! Reads user-supplied files: decodes their text, and parses YAML with resource limits.

use serde::{
    Serialize,
    de::{DeserializeOwned, DeserializeSeed},
};
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Options};

use super::{Budget, Node};

/// Stops YAML aliases from expanding without bound.
const MAX_NODES: usize = 4_000_000;
/// Stops deep nesting from overflowing the stack.
const MAX_DEPTH: usize = 128;

/// Why a text is not the YAML that was expected. The message names the line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct YamlError(String);

/// Decodes UTF-8, or UTF-16 if there is a byte-order mark for it. The mark is dropped.
pub fn decode_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Parses YAML, which includes JSON. Duplicate keys are an error.
pub fn read_yaml<T: DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    read_with(text, DuplicateKeyPolicy::Error, |text, options| {
        serde_saphyr::from_str_with_options(text, options)
    })
}

/// Parses YAML in which the last of two duplicate keys wins, as in the tools that generate API descriptions.
pub(crate) fn read_generated_yaml(text: &str, budget: &Budget) -> Result<Node, YamlError> {
    read_with(text, DuplicateKeyPolicy::LastWins, |text, options| {
        serde_saphyr::with_deserializer_from_str_with_options(text, options, |reader| {
            budget.deserialize(reader)
        })
    })
}

pub fn write_yaml(value: &impl Serialize) -> Result<String, YamlError> {
    serde_saphyr::to_string(value).map_err(|error| YamlError(error.to_string()))
}

/// Removes the code fences and non-breaking spaces that pasting from a chat or web page adds. Line numbers are
/// preserved.
fn without_paste_artefacts(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let line = |line: &str| match line.trim_start_matches([' ', '\u{a0}']) {
        _ if line.starts_with("```") && text.trim_start().starts_with("```") => "\n".into(),
        rest => {
            " ".repeat(line[..line.len() - rest.len()].chars().count()) + &rest.replacen(":\u{a0}", ": ", 1)
        }
    };
    text.split_inclusive('\n').map(line).collect()
}

fn read_with<T>(
    text: &str,
    duplicate_keys: DuplicateKeyPolicy,
    read: impl FnOnce(&str, Options) -> Result<T, serde_saphyr::Error>,
) -> Result<T, YamlError> {
    let options: Options = serde_saphyr::options! {
        duplicate_keys: duplicate_keys,
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        budget: serde_saphyr::budget! {
            max_events: 2 * MAX_NODES,
            max_nodes: MAX_NODES,
            max_depth: MAX_DEPTH,
            enforce_alias_anchor_ratio: false,
        },
    };
    read(&without_paste_artefacts(text), options).map_err(|error| {
        let message = match error.without_snippet() {
            // The library's message would name a Rust type.
            serde_saphyr::Error::InvalidScalar { ty, .. } if ty.starts_with('u') => {
                "expected a whole number, without quotes or a unit".into()
            }
            other => other.to_string(),
        };
        let line = error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
        YamlError(
            match error.budget_breach().is_some()
                || message.contains("limit exceeded")
                || message.contains("too many values")
            {
                true => format!("it expands without bound or nests too deeply{line}"),
                false if message.contains("line ") => message.chars().take(400).collect(),
                false => format!("{}{line}", message.chars().take(400).collect::<String>()),
            },
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Expectations;

    #[test]
    fn a_number_that_cannot_be_read_is_named_in_plain_words() {
        for written in ["60%", "'60'", "-1"] {
            let error = read_yaml::<Expectations>(&format!("\nmin_tested_percent: {written}")).unwrap_err();
            assert_eq!(error.0, "expected a whole number, without quotes or a unit at line 2");
        }
    }
}
