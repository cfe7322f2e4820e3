//! Request extractors whose errors name the cause: the malformed byte, the field or the limit.

use axum::{
    body::Bytes,
    extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Request},
    http::{StatusCode, header::CONTENT_LENGTH, request::Parts},
};
use parapet_platform::Error;
use parapet_scanner::decode_text;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{connections::TooSlow, failure::Failure};

pub const MAX_BODY_BYTES: usize = 1024 * 1024;
/// The most characters of the client's input that an error message quotes.
const MAX_ECHO_CHARS: usize = 300;

/// A JSON object. `Content-Type` is ignored, because `curl -d` labels every body as a form.
pub struct Body<T>(pub T);

/// Like [`Body`], but the body may be empty.
pub struct OptionalBody<T>(pub Option<T>);

/// A file that is sent as the body.
pub struct Text(pub String);

pub struct Query<T>(pub T);

/// Path parameters. One that cannot be parsed gives 404, because it cannot name an existing resource.
pub struct Path<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        let OptionalBody(body) = OptionalBody::from_request(request, state).await?;
        body.map(Self).ok_or_else(no_body)
    }
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for OptionalBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Result<Self, Failure> {
        parse(&read(request, MAX_BODY_BYTES).await?).map(Self)
    }
}

impl<S: Send + Sync> FromRequest<S> for Text {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Result<Self, Failure> {
        Ok(Self(decode_text(&read(request, MAX_BODY_BYTES).await?)))
    }
}

pub(super) fn declared_length(request: &Request) -> Option<usize> {
    request.headers().get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

pub(super) async fn read(mut request: Request, limit: usize) -> Result<Bytes, Failure> {
    let over = || too_large(format!("The body is larger than {limit} bytes."));
    // Refuse at once only if the declared length is over four times the limit. A smaller excess is read up to the limit
    // first, because the client may not read the response until it has finished sending.
    if declared_length(&request).is_some_and(|length| length / 4 > limit) {
        return Err(over());
    }
    DefaultBodyLimit::max(limit).apply(&mut request);
    let bytes = Bytes::from_request(request, &()).await.map_err(|refusal| match refusal.status() {
        StatusCode::PAYLOAD_TOO_LARGE => over(),
        _ if TooSlow::caused(&refusal) => {
            Failure::new(StatusCode::REQUEST_TIMEOUT, "body_too_slow", TooSlow.to_string())
        }
        _ => malformed("The body did not arrive whole."),
    })?;
    // Windows tools put a byte-order mark before a file, and some save it as UTF-16.
    Ok(match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) => Bytes::from(encoding.decode(&bytes).0.into_owned()),
        None => bytes,
    })
}

/// Parses a JSON object. Returns `None` for a blank body.
pub(super) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<Option<T>, Failure> {
    if json.trim_ascii().is_empty() {
        return Ok(None);
    }
    let value: Value = serde_json::from_slice(json)
        .map_err(|error| malformed(format!("The body is not valid JSON: {error}.")))?;
    if !value.is_object() {
        return Err(Error::invalid("body", "expected a JSON object.").into());
    }
    serde_path_to_error::deserialize(value).map(Some).map_err(invalid_field)
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Failure> {
        let pairs = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
        // An empty parameter counts as absent, because it usually comes from an unset variable in a script.
        let given = pairs
            .filter(|(_, value)| !value.trim().is_empty())
            .map(|(name, value)| (name, value.trim().to_owned()));
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        let reader = serde_urlencoded::Deserializer::new(form_urlencoded::parse(query.as_bytes()));
        serde_path_to_error::deserialize(reader).map(Self).map_err(invalid_field)
    }
}

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, state: &S) -> Result<Self, Failure> {
        let path = axum::extract::Path::from_request_parts(request, state).await;
        Ok(Self(path.map_err(|_| Error::NotFound("resource"))?.0))
    }
}

pub fn too_large(detail: impl Into<String>) -> Failure {
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", detail)
}

pub(super) fn no_body() -> Failure {
    malformed("The request has no body. Send a JSON object.")
}

fn malformed(detail: impl Into<String>) -> Failure {
    Failure::new(StatusCode::BAD_REQUEST, "malformed_json", detail)
}

fn invalid_field<E: std::fmt::Display>(error: serde_path_to_error::Error<E>) -> Failure {
    let path = error.path().to_string();
    let problem = error.inner().to_string();
    let named = |lead: &str| {
        let name = problem.strip_prefix(lead)?.strip_suffix('`')?;
        Some(if path == "." { name.to_owned() } else { format!("{path}.{name}") })
    };
    let (field, problem) = if let Some(field) = named("missing field `") {
        (field, "is required".to_owned())
    } else if let Some(field) = named("duplicate field `") {
        (field, "is given twice".to_owned())
    } else if let Some((_, wanted)) =
        problem.strip_prefix("invalid type: ").and_then(|p| p.rsplit_once(", expected "))
    {
        // Replace serde's message, which quotes the value. The value may be a password.
        (path, format!("expected {}", if wanted.starts_with("struct ") { "an object" } else { wanted }))
    } else {
        (path, problem)
    };
    let short = |text: String| text.chars().take(MAX_ECHO_CHARS).collect::<String>();
    Error::invalid(short(field), format!("{}.", short(problem))).into()
}
