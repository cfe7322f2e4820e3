//! Credentials for an access proxy in front of the target. They are independent of the application's own login.

use std::{fmt, sync::Arc};

use reqwest::header::{HeaderName, HeaderValue};
use rustls::{
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};

use super::{
    InvalidFields,
    auth::{FRAMING_HEADERS, secret_value},
    collect_entries,
    invalid::refuse,
};

const MAX_HEADERS: usize = 20;
const MAX_LENGTH: usize = 64 * 1024;

/// Extra headers and a client certificate. They go with every request to the target's own origins.
#[derive(Clone, Default)]
pub struct AccessProxyAuth {
    pub(crate) headers: Vec<(HeaderName, HeaderValue)>,
    pub(crate) certificate: Option<Arc<CertifiedKey>>,
}

impl AccessProxyAuth {
    /// `certificate` and `key` are PEM. The key may be left out where the certificate's text holds it too.
    ///
    /// An error's field is `extra_headers`, `client_certificate` or `client_key`.
    pub fn new(
        headers: &[(String, String)],
        certificate: Option<&str>,
        key: Option<&str>,
    ) -> Result<Self, InvalidFields> {
        if headers.len() > MAX_HEADERS {
            return Err(refuse("extra_headers", format!("There can be at most {MAX_HEADERS}.")));
        }
        let headers = headers.iter().map(|(name, value)| header(name, value).map_err(|error| error.message));
        let headers = collect_entries("extra_headers", headers)?;
        let [certificate, key] = [certificate, key].map(|text| text.filter(|text| !text.trim().is_empty()));
        let certificate = match (certificate, key) {
            (None, None) => None,
            (None, Some(_)) => {
                return Err(refuse("client_certificate", "It is missing, and a key needs it."));
            }
            (Some(certificate), key) => Some(certified(certificate, key.unwrap_or(certificate))?.into()),
        };
        Ok(Self { headers, certificate })
    }
}

fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), InvalidFields> {
    let refused = |message: String| refuse("extra_headers", message);
    let name = HeaderName::try_from(name.trim().trim_end_matches(':'))
        .map_err(|_| refused("One of the names is not a valid HTTP header name.".into()))?;
    match value.trim() {
        _ if FRAMING_HEADERS.contains(&name.as_str()) => {
            Err(refused(format!("The {name} header cannot be set.")))
        }
        "" => Err(refused(format!("The value of {name} is empty."))),
        value if value.len() > MAX_LENGTH / 4 => {
            Err(refused(format!("The value of {name} is longer than 16 KiB.")))
        }
        value => Ok((name, secret_value("extra_headers", value)?)),
    }
}

fn certified(certificate: &str, key: &str) -> Result<CertifiedKey, InvalidFields> {
    let [certificate, key] = [certificate, key].map(unindented);
    let chain: Option<Vec<_>> = CertificateDer::pem_slice_iter(&certificate).map(Result::ok).collect();
    let chain =
        chain.filter(|chain| !chain.is_empty() && certificate.len() <= MAX_LENGTH).ok_or_else(|| {
            refuse(
                "client_certificate",
                "It must be PEM of at most 64 KiB, with a -----BEGIN CERTIFICATE----- line.",
            )
        })?;
    let key = PrivateKeyDer::from_pem_slice(&key)
        .map_err(|_| refuse("client_key", "It must be a PEM private key that has no passphrase."))?;
    CertifiedKey::from_der(chain, key, &tls_provider()).map_err(|error| match error {
        rustls::Error::InconsistentKeys(_) => refuse("client_key", "It is not the key of this certificate."),
        rustls::Error::InvalidCertificate(_) => {
            refuse("client_certificate", "It is not an X.509 v3 certificate.")
        }
        _ => refuse(
            "client_key",
            "It must be an RSA key of 2,048 bits or more, an ECDSA key or an Ed25519 key.",
        ),
    })
}

/// Normalises PEM that was pasted with YAML indentation, or from a variable with literal `\n` sequences.
fn unindented(pem: &str) -> Vec<u8> {
    let pem = pem.trim_start_matches('\u{feff}').replace("\\n", "\n");
    pem.lines().flat_map(|line| line.trim().bytes().chain([b'\n'])).collect()
}

impl fmt::Debug for AccessProxyAuth {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AccessProxyAuth").finish_non_exhaustive()
    }
}

#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is the one provider that Parapet links"
)]
pub(crate) fn tls_provider() -> CryptoProvider {
    ring::default_provider()
}
