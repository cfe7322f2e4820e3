//! HTTP/1.1 is spoken wherever a server has it, since it carries the malformed requests that probes need.
//! HTTP/2 is tried when a server turns the first request away for its protocol.

use reqwest::{Response, Version};

use super::TransportError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Http1,
    Http2,
}

/// Whether this may be what a server that has only HTTP/2 does with a request in HTTP/1.1.
pub(super) fn may_want_http2(outcome: &Result<Response, TransportError>) -> bool {
    match outcome {
        Ok(response) => match response.status().as_u16() {
            421 | 426 | 464 | 505 => true,
            // Some write one fixed refusal, in the oldest protocol, before they hang up.
            400..=403 => response.version() == Version::HTTP_10,
            _ => false,
        },
        Err(error) => matches!(error, TransportError::Broken(_) | TransportError::Tls(_)),
    }
}
