//! Values that a user gives for an API's parameters, such as `owner=alice`.

use super::{InvalidFields, collect_entries, invalid::refuse};

const MAX_VALUES: usize = 100;
const MAX_LENGTH: usize = 500;

/// Names and values in the order given. If a name is repeated, the last value wins.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct GivenValues(Vec<(String, String)>);

impl GivenValues {
    pub fn parse(typed: &[String]) -> Result<Self, InvalidFields> {
        if typed.len() > MAX_VALUES {
            return Err(refuse("values", format!("There can be at most {MAX_VALUES}.")));
        }
        let read = |(number, entry): (usize, &String)| {
            let refuse = |fault: &str| format!("Value {number} {fault}.");
            let (name, value) =
                entry.split_once('=').ok_or_else(|| refuse("is not written as name=value"))?;
            // People copy a name with the braces or colon that the description or collection puts around it.
            let name = name.trim().trim_matches(['{', '}', ':']);
            match value.trim() {
                _ if entry.len() > MAX_LENGTH => Err(refuse("is longer than 500 characters")),
                _ if name.is_empty() => Err(refuse("has no name")),
                "" => Err(refuse("has no value")),
                "." | ".." => Err(refuse("would lead out of its path")),
                value if value.contains(char::is_control) => Err(refuse("is not one line of text")),
                value => Ok((name.to_owned(), value.to_owned())),
            }
        };
        let given = (1..).zip(typed).filter(|(_, entry)| !entry.trim().is_empty());
        collect_entries("values", given.map(read)).map(Self)
    }

    /// Merges in a target's values, which apply to the names that `self` does not have.
    pub fn over(self, defaults: Self) -> Self {
        Self([defaults.0, self.0].concat())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(given, _)| given.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}
