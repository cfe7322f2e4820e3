//! The URL of an application to scan, parsed leniently from user input.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::model::mask_tokens;

const MAX_LENGTH: usize = 2048;

/// An `http` or `https` URL without credentials or a fragment.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, example = "https://staging.example.com/")]
pub struct Target(Url);

/// Why a text is not a target.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    #[error("The URL is empty; give a URL such as https://staging.example.com.")]
    Empty,
    #[error("The URL is longer than {MAX_LENGTH} characters.")]
    TooLong,
    #[error("The URL contains a control character.")]
    ControlCharacter,
    #[error("The URL must start with http or https, not {0}.")]
    Scheme(String),
    #[error("The URL contains a user name or password; give credentials separately.")]
    Credentials,
    #[error("The URL is not valid: {0}.")]
    Malformed(String),
}

impl Target {
    /// Parses a target. Without a scheme, local-looking hosts get `http` and all others get `https`.
    pub fn parse(text: &str) -> Result<Self, TargetError> {
        let text = text.trim();
        if text.is_empty() {
            return Err(TargetError::Empty);
        }
        if text.len() > MAX_LENGTH {
            return Err(TargetError::TooLong);
        }
        if text.chars().any(char::is_control) {
            return Err(TargetError::ControlCharacter);
        }
        let mut url = match written_scheme(text) {
            Some(scheme) if matches!(scheme.as_str(), "http" | "https") => read(text)?,
            Some(scheme) => return Err(TargetError::Scheme(scheme.chars().take(20).collect())),
            None => with_likely_scheme(text)?,
        };
        if !url.username().is_empty() || url.password().is_some() {
            return Err(TargetError::Credentials);
        }
        if url.port() == Some(0) {
            return Err(TargetError::Malformed("invalid port number".into()));
        }
        if url.domain().is_some_and(|name| !is_host_name(name)) {
            return Err(TargetError::Malformed("invalid host name".into()));
        }
        url.set_fragment(None);
        // Check again, because percent-encoding can make the URL longer than the input.
        if url.as_str().len() > MAX_LENGTH {
            return Err(TargetError::TooLong);
        }
        Ok(Self(url))
    }

    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// The URL with its tokens masked. This is the form that is shown, stored and compared.
    pub fn masked(&self) -> Self {
        Url::parse(&mask_tokens(self.as_str())).map_or_else(|_| self.clone(), Self)
    }

    pub fn url(&self) -> &Url {
        &self.0
    }
}

fn read(text: &str) -> Result<Url, TargetError> {
    Url::parse(text).map_err(|error| match error {
        url::ParseError::IdnaError | url::ParseError::InvalidDomainCharacter => {
            TargetError::Malformed("its host has a space or another character that no host name has".into())
        }
        error => TargetError::Malformed(error.to_string()),
    })
}

fn is_host_name(name: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
    };
    name.len() <= 254 && name.strip_suffix('.').unwrap_or(name).split('.').all(is_label)
}

/// The scheme, if one was written. In `localhost:3000` the colon starts a port instead.
fn written_scheme(text: &str) -> Option<String> {
    let (before, after) = text.split_once(':')?;
    let is_word = before.starts_with(|c: char| c.is_ascii_alphabetic())
        && before.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    let authority = after.split(['/', '?', '#']).next().unwrap_or_default();
    let is_port = !authority.is_empty() && authority.bytes().all(|b| b.is_ascii_digit());
    (is_word && !is_port && !authority.contains('@')).then(|| before.to_ascii_lowercase())
}

fn with_likely_scheme(text: &str) -> Result<Url, TargetError> {
    let text = text.strip_prefix("//").unwrap_or(text);
    if text.starts_with(['/', '\\']) {
        return Err(TargetError::Malformed("it has a path but no host".into()));
    }
    let plain = read(&format!("http://{text}"))?;
    let secure = read(&format!("https://{text}"))?;
    // Each parse drops its own default port, so a written port survives in at least one.
    let is_plain = match (plain.port().or(secure.port()), plain.host()) {
        (Some(port), _) => port != 443,
        (None, Some(Host::Domain(name))) => !name.contains('.') || name.ends_with(".localhost"),
        (None, _) => true,
    };
    Ok(if is_plain { plain } else { secure })
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl FromStr for Target {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Target {
    type Error = TargetError;

    fn try_from(text: String) -> Result<Self, TargetError> {
        Self::parse(&text)
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.0.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_scheme_is_guessed_from_the_host() {
        for (typed, meant) in [
            (" example.com ", "https://example.com/"),
            ("example.com:443/a", "https://example.com/a"),
            ("example.com:80", "http://example.com/"),
            ("example.com:8080", "http://example.com:8080/"),
            ("localhost:3000/app#top", "http://localhost:3000/app"),
            ("shop", "http://shop/"),
            ("127.0.0.1", "http://127.0.0.1/"),
            ("[::1]:81", "http://[::1]:81/"),
            ("HTTPS://Bücher.example", "https://xn--bcher-kva.example/"),
            ("example.com/?next=http://a", "https://example.com/?next=http://a"),
        ] {
            assert_eq!(Target::parse(typed).unwrap().as_str(), meant);
        }
    }

    #[test]
    fn each_refusal_names_its_cause() {
        let refusal = |text: &str| Target::parse(text).unwrap_err();
        assert_eq!(refusal("  "), TargetError::Empty);
        assert_eq!(refusal("file:///etc/hosts"), TargetError::Scheme("file".into()));
        assert_eq!(refusal("javascript:void(0)"), TargetError::Scheme("javascript".into()));
        assert_eq!(refusal("https://ann:pw@example.com"), TargetError::Credentials);
        assert_eq!(refusal("ann:pw@example.com"), TargetError::Credentials);
        assert_eq!(refusal("http://exam\nple.com"), TargetError::ControlCharacter);
        assert_eq!(refusal(&format!("http://a/{}", "x".repeat(3000))), TargetError::TooLong);
        for malformed in
            ["not a url", "http://", "/path", "http://a:99999", "http://a..b", "http://a:0", "$$$"]
        {
            assert!(matches!(refusal(malformed), TargetError::Malformed(_)), "{malformed}");
        }
    }
}
