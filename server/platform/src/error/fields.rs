//! Reports every invalid field of a request at once, so that a form can show them together.

use parapet_scanner::{InvalidFields, mask_tokens};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Error, Result};

/// What is wrong with one field.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct FieldError {
    /// The field's path in the request.
    #[schema(example = "actions[1].url")]
    pub field: String,
    /// What is wrong with its value.
    pub problem: String,
}

/// Fails with the first error. If that is about a field, it also lists the other fields that are invalid. A value that is
/// taken already is a conflict on its own, and an invalid field among others.
pub(crate) fn all_valid(results: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let mut errors = results.into_iter().filter_map(Result::err);
    let Some(first) = errors.next() else { return Ok(()) };
    let mut fields = first.clone().into_field_errors().into_iter();
    let Some(FieldError { field, problem }) = fields.next() else { return Err(first) };
    let mut others: Vec<_> = fields.collect();
    for error in errors.flat_map(Error::into_field_errors) {
        if error.field != field && others.iter().all(|known| known.field != error.field) {
            others.push(error);
        }
    }
    Err(if others.is_empty() { first } else { Error::InvalidField { field, problem, others } })
}

/// Like collecting into a `Result`, but fails as [`all_valid`] does.
pub(crate) fn collect_valid<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    all_valid(results.into_iter().map(|result| result.map(|value| values.push(value))))?;
    Ok(values)
}

/// The error of a result that is still needed, for [`all_valid`].
pub(crate) fn error_of<T>(result: &Result<T>) -> Result<()> {
    result.as_ref().map(drop).map_err(Clone::clone)
}

/// Applies `?` to each of these variables, but fails as [`all_valid`] does.
macro_rules! try_all {
    ($($result:ident),+ $(,)?) => {
        $crate::error::all_valid([$($crate::error::error_of(&$result)),+])?;
        $(let $result = $result?;)+
    };
}
pub(crate) use try_all;

impl From<InvalidFields> for Error {
    fn from(InvalidFields { field, message, others }: InvalidFields) -> Self {
        let masked = |message: String| mask_tokens(&message).into_owned();
        let others =
            others.into_iter().map(|(field, message)| FieldError { field, problem: masked(message) });
        Self::InvalidField { field, problem: masked(message), others: others.collect() }
    }
}

impl Error {
    /// The invalid fields after the one that [`Self::field`] names.
    pub fn other_fields(&self) -> &[FieldError] {
        match self {
            Self::InvalidField { others, .. } => others,
            _ => &[],
        }
    }

    /// Prefixes the error's fields with `whole`, the name of the enclosing input.
    pub(crate) fn within(mut self, whole: &str) -> Self {
        if let Self::InvalidField { field, others, .. } = &mut self {
            for field in others.iter_mut().map(|other| &mut other.field).chain([field]) {
                *field = format!("{whole}.{field}");
            }
        }
        self
    }

    fn into_field_errors(self) -> Vec<FieldError> {
        match self {
            Self::InvalidField { field, problem, others } => {
                [vec![FieldError { field, problem }], others].concat()
            }
            error => Vec::from_iter(
                error
                    .taken_field()
                    .map(|field| FieldError { field: field.into(), problem: error.to_string() }),
            ),
        }
    }

    /// The field whose value another record has already.
    pub(super) fn taken_field(&self) -> Option<&'static str> {
        match self {
            Self::TargetExists(_) => Some("url"),
            Self::ApplicationExists(_) | Self::PlaybookExists(_) => Some("name"),
            Self::EmailTaken(_) => Some("email"),
            _ => None,
        }
    }
}
