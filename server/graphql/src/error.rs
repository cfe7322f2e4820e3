//! Converts the platform's errors to GraphQL errors, with the same message and code as in REST.

use async_graphql::{Error, ErrorExtensionValues};
use parapet_platform::FieldError;

/// An error whose `extensions` hold its code and, where they apply, the invalid fields and the seconds to wait.
pub fn coded_error(
    message: String,
    code: &str,
    field: Option<&str>,
    other_fields: &[FieldError],
    retry_after: Option<u64>,
) -> Error {
    let mut extensions = ErrorExtensionValues::default();
    extensions.set("code", code);
    if let Some(field) = field {
        extensions.set("field", field);
    }
    if !other_fields.is_empty() {
        extensions.set("otherFields", async_graphql::to_value(other_fields).unwrap_or_default());
    }
    if let Some(seconds) = retry_after {
        extensions.set("retryAfter", seconds);
    }
    Error { message, source: None, extensions: Some(extensions) }
}

/// A resolver's error type. It must not implement `Display`: async-graphql would use that text and drop the code.
#[derive(Debug, Clone)]
pub(crate) struct ResolverError(Error);

impl From<parapet_platform::Error> for ResolverError {
    fn from(error: parapet_platform::Error) -> Self {
        Self(coded_error(
            error.to_string(),
            error.code(),
            error.field(),
            error.other_fields(),
            error.retry_after(),
        ))
    }
}

impl From<ResolverError> for Error {
    fn from(failure: ResolverError) -> Self {
        failure.0
    }
}
