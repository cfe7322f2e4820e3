//! A record's version in HTTP: `ETag` in responses, and `If-Match` in requests.

use std::convert::Infallible;

use axum::{
    Json,
    extract::FromRequestParts,
    http::{header, request::Parts},
    response::{IntoResponse, Response},
};
use parapet_platform::{IfMatch, Versioned};
use serde::Serialize;
use utoipa::{
    IntoParams,
    openapi::{
        Object, Required, Type,
        path::{Parameter, ParameterBuilder, ParameterIn},
    },
};

pub(super) const IF_MATCH: &str = "If-Match";

/// A record as JSON, with its `ETag`.
pub struct Tagged<T>(pub T);

/// The request's `If-Match` header.
pub struct Precondition(pub IfMatch);

impl<T: Versioned + Serialize> IntoResponse for Tagged<T> {
    fn into_response(self) -> Response {
        ([(header::ETAG, format!("\"{}\"", self.0.version()))], Json(self.0)).into_response()
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Precondition {
    type Rejection = Infallible;

    /// The quotes are optional. A weak tag counts too, because a proxy that compresses responses makes tags weak.
    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let lines = request.headers.get_all(header::IF_MATCH).into_iter();
        let listed = lines.map(|line| String::from_utf8_lossy(line.as_bytes())).collect::<Vec<_>>().join(",");
        let tags =
            listed.split(',').map(|tag| tag.trim().trim_start_matches("W/").trim_matches('"').to_owned());
        // A blank header matches nothing, so that a script's unset variable cannot switch the check off.
        let is_given = request.headers.contains_key(header::IF_MATCH) && listed.trim() != "*";
        Ok(Self(IfMatch(is_given.then(|| tags.collect()))))
    }
}

impl IntoParams for Precondition {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let header = ParameterBuilder::new()
            .name(IF_MATCH)
            .parameter_in(ParameterIn::Header)
            .required(Required::False)
            .description(Some(
                "The `ETag` that you read. The request is refused if the record has changed since.",
            ))
            .schema(Some(Object::with_type(Type::String)));
        vec![header.build()]
    }
}
