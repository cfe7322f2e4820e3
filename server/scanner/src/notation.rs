//! Reads the files that users bring: bytes into text, and YAML within bounds.

use serde::{Serialize, de::DeserializeOwned};
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Options};

const MOST_NODES: usize = 4_000_000;
const DEEPEST: usize = 128;

/// Why a text is not the YAML that was expected. The message names the line.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct YamlError(String);

/// UTF-8, or UTF-16 where a byte-order mark says so. The mark is dropped.
pub fn decode_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Reads YAML, and so JSON too. A key that stands twice is refused.
pub fn read_yaml<T: DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    read_with(text, DuplicateKeyPolicy::Error)
}

/// Of a key that stands twice the last counts, as in the tools that write descriptions.
pub(crate) fn read_generated_yaml(text: &str) -> Result<serde_json::Value, YamlError> {
    read_with(text, DuplicateKeyPolicy::LastWins)
}

pub fn write_yaml(value: &impl Serialize) -> Result<String, YamlError> {
    serde_saphyr::to_string(value).map_err(|error| YamlError(error.to_string()))
}

fn read_with<T: DeserializeOwned>(text: &str, duplicate_keys: DuplicateKeyPolicy) -> Result<T, YamlError> {
    let options: Options = serde_saphyr::options! {
        duplicate_keys: duplicate_keys,
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        budget: serde_saphyr::budget! {
            max_events: 2 * MOST_NODES,
            max_nodes: MOST_NODES,
            max_depth: DEEPEST,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(text.trim_start_matches('\u{feff}'), options).map_err(|error| {
        let message = error.without_snippet().to_string();
        let line = error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
        YamlError(match error.budget_breach().is_some() || message.contains("limit exceeded") {
            true => format!("it expands without bound or nests too deeply{line}"),
            false if message.contains("line ") => message.chars().take(400).collect(),
            false => format!("{}{line}", message.chars().take(400).collect::<String>()),
        })
    })
}
