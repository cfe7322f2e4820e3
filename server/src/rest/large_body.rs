//! Reads large bodies, which carry an API description, a report or an imported file.

use axum::{body::Bytes, extract::Request};
use futures::{TryStreamExt, future::ready};
use http_body_util::{BodyExt, Limited};
use parapet_platform::{Actor, Error, Platform, Share};
use parapet_reports::import;
use parapet_scanner::{MAX_DESCRIPTION_BYTES, decode_text};
use serde::de::DeserializeOwned;

use super::input::{MAX_BODY_BYTES, declared_length, no_body, parse, read, too_large};
use crate::failure::Failure;

/// JSON escaping can triple the length of a text.
const MAX_LARGE_BODY_BYTES: usize = 3 * MAX_DESCRIPTION_BYTES + MAX_BODY_BYTES;

/// A JSON object whose longest string does not count towards the usual limit.
pub struct LargeBody<T> {
    pub body: T,
    /// Set if the body is over the usual limit. Keep it until the request has been handled.
    pub share: Option<Share>,
}

/// A file to import, sent as the body.
pub struct LargeText {
    pub text: String,
    /// As in [`LargeBody`].
    pub share: Option<Share>,
}

impl<T: DeserializeOwned + Send + 'static> LargeBody<T> {
    pub async fn read(platform: &Platform, actor: &Actor, request: Request) -> Result<Self, Failure> {
        let (json, share) = read_in_turn(platform, actor, request, MAX_LARGE_BODY_BYTES).await?;
        if json.len() <= MAX_BODY_BYTES {
            return Ok(Self { body: parse(&json)?.ok_or_else(no_body)?, share: None });
        }
        let parsing = tokio::task::spawn_blocking(move || {
            // Only one string may be large, because other JSON values take many times their size in memory once parsed.
            if json.len() - longest_string(&json) > MAX_BODY_BYTES {
                return Err(too_large(format!(
                    "Apart from its one file, the body is larger than {MAX_BODY_BYTES} bytes."
                )));
            }
            Ok(Self { body: parse(&json)?.ok_or_else(no_body)?, share })
        });
        parsing.await.map_err(Error::internal)?
    }
}

impl LargeText {
    pub async fn read(platform: &Platform, actor: &Actor, request: Request) -> Result<Self, Failure> {
        // A file saved as UTF-16 is twice as long, plus two bytes for the byte-order mark.
        let (bytes, share) = read_in_turn(platform, actor, request, 2 * import::MAX_BYTES + 2).await?;
        Ok(Self { text: decode_text(&bytes), share })
    }
}

/// Reads a body. One that may be large first waits for its organisation's turn, which bounds the memory they all take.
async fn read_in_turn(
    platform: &Platform,
    actor: &Actor,
    request: Request,
    limit: usize,
) -> Result<(Bytes, Option<Share>), Failure> {
    // Decoding UTF-16 can make a body half as long again.
    if declared_length(&request).is_some_and(|length| length <= MAX_BODY_BYTES / 2) {
        return Ok((read(request, limit).await?, None));
    }
    match platform.upload_share(actor).await {
        Ok(share) => Ok((read(request, limit).await?, Some(share))),
        Err(refusal) => {
            // A client may not read the response until it has finished sending.
            let _drained = Limited::new(request.into_body(), limit)
                .into_data_stream()
                .try_for_each(|_| ready(Ok(())))
                .await;
            Err(refusal.into())
        }
    }
}

/// Returns the length in bytes of the longest string in a JSON text, without parsing it.
fn longest_string(json: &[u8]) -> usize {
    let mut longest = 0;
    let mut start = None;
    let mut index = 0;
    while index < json.len() {
        match (json[index], start) {
            (b'\\', Some(_)) => index += 1,
            (b'"', Some(from)) => (longest, start) = (longest.max(index - from), None),
            (b'"', None) => start = Some(index),
            _ => {}
        }
        index += 1;
    }
    longest
}
