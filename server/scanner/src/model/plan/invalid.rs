//! What is wrong with the fields that a plan is made from.

/// A message about a list describes this many entries, and counts the rest.
const MAX_DESCRIBED_ENTRIES: usize = 10;

/// What is wrong with one or more fields. A message never repeats a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct InvalidFields {
    /// The first field, such as `exclude` or `other_users[0].password`.
    pub field: String,
    pub message: String,
    /// The name of each further field, and its message.
    pub others: Vec<(String, String)>,
}

impl InvalidFields {
    /// Prefixes the fields with `whole`, the name of the enclosing input.
    pub fn within(mut self, whole: &str) -> Self {
        for field in self.others.iter_mut().map(|(field, _)| field).chain([&mut self.field]) {
            *field = format!("{whole}.{field}");
        }
        self
    }
}

pub(super) fn refuse(field: &str, message: impl Into<String>) -> InvalidFields {
    InvalidFields { field: field.to_owned(), message: message.into(), others: Vec::new() }
}

/// Fails with all of these errors, if there are any.
pub(super) fn all_valid<'a>(
    errors: impl IntoIterator<Item = Option<&'a InvalidFields>>,
) -> Result<(), InvalidFields> {
    let all = errors.into_iter().flatten().cloned().reduce(|mut all, next| {
        all.others.push((next.field, next.message));
        all.others.extend(next.others);
        all
    });
    all.map_or(Ok(()), Err)
}

/// Collects the entries of the list `field`, or fails with a message about each entry that is invalid.
pub fn collect_entries<T>(
    field: &str,
    results: impl IntoIterator<Item = Result<T, String>>,
) -> Result<Vec<T>, InvalidFields> {
    let (mut entries, mut problems) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(entry) => entries.push(entry),
            Err(problem) if problems.contains(&problem) => {}
            Err(problem) => problems.push(problem),
        }
    }
    if problems.len() > MAX_DESCRIBED_ENTRIES {
        let rest = problems.split_off(MAX_DESCRIBED_ENTRIES).len();
        problems.push(format!("And {rest} more."));
    }
    if problems.is_empty() { Ok(entries) } else { Err(refuse(field, problems.join(" "))) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_has_its_first_problems_described_and_the_rest_counted() {
        let results = (1..=30).map(|number| if number % 2 == 0 { Err(format!("{number}.")) } else { Ok(()) });
        let error = collect_entries("values", results).unwrap_err();
        assert_eq!(error.message, "2. 4. 6. 8. 10. 12. 14. 16. 18. 20. And 5 more.");
    }
}
