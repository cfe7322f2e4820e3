//! The error that a client receives. It has the same message and code in REST and in GraphQL.

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use parapet_platform::{Error, ErrorKind, FieldError};
use serde::Serialize;
use utoipa::ToSchema;

/// The body of every error.
#[derive(Debug, Clone, Serialize, ToSchema)]
#[schema(description = include_str!("../../docs/reference/errors.md"))]
pub struct Problem {
    /// A sentence that explains the cause.
    #[schema(example = "Not authenticated")]
    pub detail: String,
    /// A stable code for programs to match on.
    #[schema(example = "not_authenticated")]
    pub code: &'static str,
    /// Further fields that are invalid, besides the one that `detail` names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pub other_fields: Vec<FieldError>,
}

/// An error response. It deliberately lacks `Display`: async-graphql would use that text and drop the code.
#[derive(Debug, Clone)]
pub struct Failure {
    pub status: StatusCode,
    pub problem: Problem,
    field: Option<String>,
    retry_after: Option<u64>,
}

impl Failure {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        let problem = Problem { detail: detail.into(), code, other_fields: Vec::new() };
        Self { status, problem, field: None, retry_after: None }
    }

    /// Builds a response with this failure's status and headers, and a different JSON body.
    pub fn respond_with(&self, body: impl Serialize) -> Response {
        self.with_body(Json(body))
    }

    /// Like [`Self::respond_with`], for a body that is not JSON.
    pub fn with_body(&self, body: impl IntoResponse) -> Response {
        let mut response = (self.status, body).into_response();
        if let Some(seconds) = self.retry_after {
            response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Unauthenticated => StatusCode::UNAUTHORIZED,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::Stale => StatusCode::PRECONDITION_FAILED,
            ErrorKind::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::Limited => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let problem = Problem {
            detail: error.to_string(),
            code: error.code(),
            other_fields: error.other_fields().to_vec(),
        };
        Self { status, problem, field: error.field().map(str::to_owned), retry_after: error.retry_after() }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        self.respond_with(&self.problem)
    }
}

impl From<Failure> for async_graphql::Error {
    fn from(failure: Failure) -> Self {
        let Failure { problem, field, retry_after, .. } = failure;
        parapet_graphql::coded_error(
            problem.detail,
            problem.code,
            field.as_deref(),
            &problem.other_fields,
            retry_after,
        )
    }
}

impl From<Failure> for async_graphql::Response {
    fn from(failure: Failure) -> Self {
        let error = async_graphql::Error::from(failure);
        let mut reported = async_graphql::ServerError::new(error.message, None);
        reported.extensions = error.extensions;
        Self::from_errors(vec![reported])
    }
}
