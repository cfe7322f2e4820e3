//! API errors, and decoding a GraphQL response into data or an error.

use cynic::GraphQlResponse;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::ui::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApiError {
    /// A message that can be shown to the user.
    pub message: String,
    /// The API's stable error code. `None` when the error did not come from the API.
    pub code: Option<String>,
    /// The input at fault, by its REST name, such as `auth.login_url`.
    pub field: Option<String>,
    /// Errors about further inputs.
    pub others: Vec<ApiError>,
}

impl ApiError {
    pub fn unreachable() -> Self {
        Self::local("Parapet cannot be reached. Check your connection and try again.")
    }

    /// A validation error for an input, raised before anything is sent.
    pub fn at(field: &str, message: &str) -> Self {
        Self { field: Some(field.to_owned()), ..Self::local(message) }
    }

    /// Reassigns the error to `field`, for an input whose name on the page differs from its name in the API.
    pub fn moved_to(self, field: String) -> Self {
        let message = self.problem().map_or(self.message.clone(), |problem| format!("{field}: {problem}"));
        Self { message, field: Some(field), ..self }
    }

    /// The message without the field's API name at its start, for where it is clear what is meant.
    pub fn without_field_name(self) -> String {
        let sentence = |problem: &str| {
            // A problem may start with the user's own value, such as a URL.
            let first = problem.split(' ').next().unwrap_or_default();
            match first.trim_end_matches(['.', ',', ':']) {
                "is" => format!("This {problem}"),
                word if word.contains(['/', '.', '@']) => problem.to_owned(),
                _ => text::capitalise(problem),
            }
        };
        self.problem().map(sentence).unwrap_or(self.message)
    }

    fn problem(&self) -> Option<&str> {
        self.message.strip_prefix(self.field.as_deref()?)?.strip_prefix(": ")
    }

    /// This error, and then the others.
    pub fn into_list(mut self) -> Vec<Self> {
        let others = std::mem::take(&mut self.others);
        [vec![self], others].concat()
    }

    /// Changes this error and each of the others.
    pub fn map_each(mut self, change: impl Fn(Self) -> Self) -> Self {
        let others = std::mem::take(&mut self.others).into_iter().map(&change).collect();
        Self { others, ..change(self) }
    }

    pub fn is(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    pub(super) fn unreadable() -> Self {
        Self::local("The server's response could not be read. Reload the page and try again.")
    }

    pub fn local(message: &str) -> Self {
        Self { message: message.to_owned(), code: None, field: None, others: Vec::new() }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Extensions {
    code: Option<String>,
    field: Option<String>,
    other_fields: Vec<FieldError>,
}

#[derive(Deserialize)]
struct FieldError {
    field: String,
    problem: String,
}

/// Decodes through a `Value`, so that the WebAssembly does not contain a copy of the JSON parser for each type.
pub(super) fn decode<Data: DeserializeOwned>(body: &str) -> Result<Data, ApiError> {
    Data::deserialize(&data_of(body)?).map_err(|_| ApiError::unreadable())
}

/// An error takes precedence over data, because data that comes with an error may be partial.
#[inline(never)]
fn data_of(body: &str) -> Result<Value, ApiError> {
    let response: GraphQlResponse<Value, Extensions> =
        serde_json::from_str(body).map_err(|_| ApiError::unreadable())?;
    let Some(error) = response.errors.into_iter().flatten().next() else {
        return response.data.ok_or_else(ApiError::unreadable);
    };
    let Extensions { code, field, other_fields } = error.extensions.unwrap_or_default();
    let other = |FieldError { field, problem }| ApiError::at(&field, &format!("{field}: {problem}"));
    Err(ApiError {
        message: error.message,
        code,
        field,
        others: other_fields.into_iter().map(other).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Deserialize)]
    struct Data {
        count: i32,
    }

    #[test]
    fn an_error_wins_over_partial_data() {
        let body = r#"{"data": {"count": null}, "errors": [
            {"message": "Not a URL.", "extensions": {"code": "invalid_field", "field": "target"}}]}"#;
        let error = decode::<Data>(body).unwrap_err();
        assert!(error.is("invalid_field"));
        assert_eq!((error.message.as_str(), error.field.as_deref()), ("Not a URL.", Some("target")));
    }

    #[test]
    fn a_page_from_a_proxy_is_unreadable_rather_than_shown() {
        assert_eq!(decode::<Data>("<h1>502 Bad Gateway</h1>"), Err(ApiError::unreadable()));
        assert_eq!(decode::<Data>(r#"{"data": {"count": 2}}"#), Ok(Data { count: 2 }));
    }
}
