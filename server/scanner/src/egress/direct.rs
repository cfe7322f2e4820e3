//! Direct connections, through a client whose only source of addresses is the guard.
#![expect(clippy::disallowed_types, reason = "this is the guarded client")]

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use rustls::ClientConfig;

use super::{
    TransportError,
    guard::{Destination, Guard},
};

/// A pool of connections to one destination.
///
/// reqwest asks no resolver about an IP literal. That is safe here because a literal cannot change: it was
/// cleared before the pool was built, and the pool follows no redirect.
pub(super) struct Direct(reqwest::Client);

impl Direct {
    pub fn new(guard: Guard, destination: Destination, tls: ClientConfig) -> Result<Self, TransportError> {
        let builder = reqwest::Client::builder()
            .dns_resolver(Guarded { guard, destination })
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .tls_backend_preconfigured(tls)
            .http1_only()
            .http1_title_case_headers()
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            // Bodies are decompressed by the reader that bounds them.
            .no_gzip()
            .no_deflate()
            .no_brotli()
            .no_zstd();
        builder.build().map(Self).map_err(|error| TransportError::from_cause(&error))
    }

    pub async fn send(&self, request: reqwest::Request) -> Result<reqwest::Response, TransportError> {
        self.0.execute(request).await.map_err(|error| TransportError::from_cause(&error))
    }
}

struct Guarded {
    guard: Guard,
    destination: Destination,
}

impl Resolve for Guarded {
    fn resolve(&self, _always_the_destination: Name) -> Resolving {
        let (guard, destination) = (self.guard.clone(), self.destination.clone());
        Box::pin(async move { Ok(Box::new(guard.clear(&destination).await?.into_iter()) as Addrs) })
    }
}
