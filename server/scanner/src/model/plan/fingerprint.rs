//! A certificate fingerprint, with which a user pins a certificate that no trusted authority has signed.

use std::{fmt, str::FromStr};

use sha2::{Digest, Sha256};

/// The SHA-256 digest of a certificate in DER form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CertificateFingerprint([u8; 32]);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "A fingerprint is the certificate's SHA-256 digest: 64 hexadecimal digits, with or without colons, as \
     \"openssl x509 -noout -fingerprint -sha256\" prints them."
)]
pub struct FingerprintError;

impl CertificateFingerprint {
    pub fn of(der: &[u8]) -> Self {
        Self(Sha256::digest(der).into())
    }
}

impl FromStr for CertificateFingerprint {
    type Err = FingerprintError;

    /// Accepts the formats that browsers and OpenSSL show: either case, with separators, and after a label.
    fn from_str(text: &str) -> Result<Self, FingerprintError> {
        let lower = text.trim().to_ascii_lowercase();
        let value = lower.rsplit('=').next().unwrap_or_default();
        let value = value.strip_prefix("sha256:").unwrap_or(value);
        let digits: String = value.chars().filter(|c| *c != ':' && !c.is_whitespace()).collect();
        let mut digest = [0; 32];
        hex::decode_to_slice(digits, &mut digest).map_err(|_| FingerprintError)?;
        Ok(Self(digest))
    }
}

impl fmt::Display for CertificateFingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_read_as_tools_print_it_and_a_shorter_digest_is_refused() {
        let pairs = ["AB"; 32];
        for typed in [
            pairs.concat(),
            pairs.join(" "),
            format!("sha256 Fingerprint={}\n", pairs.join(":")),
            format!("SHA256:{}", pairs.concat()),
        ] {
            assert_eq!(typed.parse(), Ok(CertificateFingerprint([0xab; 32])), "{typed}");
        }
        assert_eq!(pairs[..20].join(":").parse::<CertificateFingerprint>(), Err(FingerprintError));
    }
}
