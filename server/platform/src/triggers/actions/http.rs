//! Shared by the actions that send HTTP requests: validating the URL on save, sending, and interpreting errors.

use std::time::Duration;

use chrono::TimeDelta;
use http::{
    Method, Request, Response, StatusCode,
    header::{CONTENT_TYPE, RETRY_AFTER},
    request::Builder,
};
use parapet_scanner::{Plan, ReadError, Refusal, ResponseLimits, retry_after};

use super::{Connection, DeliveryError, Draft, required};
use crate::{Error, Result, hidden_urls::refuse_masked, input};

/// Large enough for one page of a tracker's issues.
const RESPONSE_LIMITS: ResponseLimits =
    ResponseLimits { bytes: 8 * 1024 * 1024, in_words: "8 MiB", time: Duration::from_secs(15) };

pub(super) type ReceiverResponse = Response<Vec<u8>>;

/// Returns the action's `url` if the egress guard would allow a delivery to it. Nothing is sent.
pub(super) async fn allowed_url(draft: &mut Draft<'_>) -> Result<url::Url> {
    let target_url = input::parse_target_url("url", &required("url", draft.fields.url.take())?)?;
    refuse_masked("url", target_url.as_str())?;
    let url = target_url.url().clone();
    // The guard refuses a probing plan as unproven exactly when the host is public, which is used here to require HTTPS
    // for public hosts.
    match draft.platform.egress.admit(&Plan::new(target_url, draft.platform.now())).await {
        Err(Refusal::Unproven { .. }) if url.scheme() != "https" => {
            Err(Error::invalid("url", "must use HTTPS, since its host is public."))
        }
        Ok(()) | Err(Refusal::Unproven { .. }) => Ok(url),
        Err(refusal) => Err(Error::invalid("url", refusal)),
    }
}

/// Like [`allowed_url`], for an action that has a default.
pub(super) async fn optional_url(draft: &mut Draft<'_>) -> Result<Option<url::Url>> {
    draft.fields.url = input::non_blank(draft.fields.url.take());
    match draft.fields.url {
        Some(_) => allowed_url(draft).await.map(Some),
        None => Ok(None),
    }
}

/// Takes the action's token, if it has one, and removes a pasted `Bearer ` prefix.
pub(super) fn token(draft: &mut Draft<'_>) -> Result<Option<String>> {
    let Some(typed) = input::non_blank(draft.fields.token.take()) else { return Ok(None) };
    let token = input::trim(&typed);
    let token = token.strip_prefix("Bearer ").unwrap_or(token);
    if token.len() > 1000 || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::invalid("token", "must be at most 1000 ASCII characters, without spaces."));
    }
    Ok(Some(token.to_owned()))
}

pub(super) fn post(url: &str) -> Builder {
    Request::builder().method(Method::POST).uri(url).header(CONTENT_TYPE, "application/json")
}

pub(super) async fn call(
    connection: &Connection<'_>,
    request: Builder,
    body: impl Into<Vec<u8>>,
) -> Result<ReceiverResponse, DeliveryError> {
    let request = request
        .body(body.into())
        .map_err(|_| DeliveryError::Final("A request cannot be sent to this URL.".into()))?;
    connection
        .platform
        .egress
        .call_within(&RESPONSE_LIMITS, request, connection.platform.now())
        .await
        .map_err(|error| match error {
            ReadError::Refused(refusal) => DeliveryError::Final(refusal.to_string()),
            ReadError::Unreachable(why) => {
                DeliveryError::retryable(format!("The receiver could not be reached: {why}."))
            }
            ReadError::Certificate => DeliveryError::retryable(
                "The receiver's TLS certificate is expired, untrusted or for another name.",
            ),
        })
}

pub(super) fn header<'a>(response: &'a ReceiverResponse, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok().map(str::trim)
}

pub(super) fn requested_retry_delay(
    connection: &Connection<'_>,
    response: &ReceiverResponse,
) -> Option<TimeDelta> {
    TimeDelta::from_std(retry_after(header(response, RETRY_AFTER.as_str())?, connection.platform.now())?).ok()
}

/// Describes a response for the delivery's outcome. `detail` is the receiver's own message, and may be empty.
pub(super) fn describe_response(response: &ReceiverResponse, detail: &str) -> String {
    let hint = if response.status().is_redirection() { " Redirects are not followed." } else { "" };
    format!("The receiver returned {}.{hint} {detail}", response.status()).trim_end().to_owned()
}

/// Treats 408, 429 and 5xx as retryable and every other status as final. This suits services whose other 4xx responses
/// mean that the request is wrong.
pub(super) fn delivery_error(
    connection: &Connection<'_>,
    response: &ReceiverResponse,
    detail: &str,
) -> DeliveryError {
    let why = describe_response(response, detail);
    let status = response.status();
    match status {
        StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS => {
            DeliveryError::Retryable { why, wait: requested_retry_delay(connection, response) }
        }
        _ if status.is_server_error() => {
            DeliveryError::Retryable { why, wait: requested_retry_delay(connection, response) }
        }
        _ => DeliveryError::Final(why),
    }
}
