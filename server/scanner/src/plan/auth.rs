//! The credentials of a scan: a bearer token, a header, or a login form.

use std::fmt;

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use url::Url;

use super::Target;

const LONGEST: usize = 16 * 1024;
const EMPTY: &str = "It is empty. Give it a value, or leave it out to scan signed out.";

/// Headers that frame a request. A credential in one of them would break or misroute it.
const FRAMING_HEADERS: &[&str] = &[
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "upgrade",
    "te",
    "expect",
    "accept-encoding",
];

/// Credentials as a client sends them. Give one form: `token`; `header_name` and `header_value`; or
/// `login_url`, `username` and `password`.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AuthFields {
    /// Sent as `Authorization: Bearer …`.
    pub token: Option<String>,
    /// The name of a header to send with every request.
    pub header_name: Option<String>,
    /// That header's value.
    pub header_value: Option<String>,
    /// The page with the login form; may be relative to the target.
    pub login_url: Option<String>,
    /// The name to sign in with.
    pub username: Option<String>,
    /// The password to sign in with.
    pub password: Option<String>,
    /// The form field for the name; detected when omitted.
    pub username_field: Option<String>,
    /// The form field for the password; detected when omitted.
    pub password_field: Option<String>,
}

impl AuthFields {
    fn first_present(&self) -> Option<&'static str> {
        let fields = [
            ("token", &self.token),
            ("header_name", &self.header_name),
            ("header_value", &self.header_value),
            ("login_url", &self.login_url),
            ("username", &self.username),
            ("password", &self.password),
            ("username_field", &self.username_field),
            ("password_field", &self.password_field),
        ];
        fields.into_iter().find(|(_, value)| value.is_some()).map(|(name, _)| name)
    }
}

impl fmt::Debug for AuthFields {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AuthFields").finish_non_exhaustive()
    }
}

/// Credentials that are complete and can be sent.
#[derive(Debug, Clone)]
pub enum Auth {
    /// A header for every request to the target's origin. The value is marked sensitive, so `Debug` hides it.
    Header {
        name: HeaderName,
        value: HeaderValue,
    },
    Form(FormLogin),
}

/// How to sign in through a login form.
#[derive(Debug, Clone)]
pub struct FormLogin {
    pub url: Url,
    pub username: String,
    pub password: SecretString,
    pub username_field: Option<String>,
    pub password_field: Option<String>,
}

/// What is wrong with one of the [`AuthFields`]. The message never repeats a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct AuthError {
    pub field: &'static str,
    pub message: String,
}

fn refuse(field: &'static str, message: impl Into<String>) -> AuthError {
    AuthError { field, message: message.into() }
}

impl Auth {
    /// Works out which form of credentials was given; `None` when every field is absent.
    ///
    /// An empty field is what an unset secret looks like, so it is refused unless another form is whole.
    pub fn from_fields(fields: AuthFields, target: &Target) -> Result<Option<Self>, AuthError> {
        let first_present = fields.first_present();
        let token = typed("token", fields.token)?;
        let header_name = typed("header_name", fields.header_name)?;
        let header_value = typed("header_value", fields.header_value)?;
        let login_url = typed("login_url", fields.login_url)?;
        let username = typed("username", fields.username)?;
        let username_field = typed("username_field", fields.username_field)?;
        let password_field = typed("password_field", fields.password_field)?;
        // Space may be part of a password.
        let password = bounded("password", fields.password.filter(|password| !password.is_empty()))?;

        let has_header = header_name.is_some() || header_value.is_some();
        let has_form =
            [&login_url, &username, &password, &username_field, &password_field].iter().any(|f| f.is_some());
        match (token, has_header, has_form) {
            (None, false, false) => first_present.map_or(Ok(None), |field| Err(refuse(field, EMPTY))),
            (Some(token), false, false) => bearer(&token).map(Some),
            (None, true, false) => {
                let need = |field| refuse(field, "It is missing or empty, and a header credential needs it.");
                let name = header_name.ok_or_else(|| need("header_name"))?;
                header(&name, &header_value.ok_or_else(|| need("header_value"))?).map(Some)
            }
            (None, false, true) => {
                let need = |field| refuse(field, "It is missing or empty, and a form login needs it.");
                Ok(Some(Self::Form(FormLogin {
                    url: resolve(&login_url.ok_or_else(|| need("login_url"))?, target)?,
                    username: username.ok_or_else(|| need("username"))?,
                    password: password.ok_or_else(|| need("password"))?.into(),
                    username_field,
                    password_field,
                })))
            }
            (token, ..) => Err(refuse(
                if token.is_some() { "token" } else { "header_name" },
                "Give one kind of credentials: a token, a header, or a form login.",
            )),
        }
    }
}

fn typed(field: &'static str, value: Option<String>) -> Result<Option<String>, AuthError> {
    bounded(field, value.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()))
}

fn bounded(field: &'static str, value: Option<String>) -> Result<Option<String>, AuthError> {
    match value {
        Some(value) if value.len() > LONGEST => Err(refuse(field, "It is longer than 16 KiB.")),
        value => Ok(value),
    }
}

fn bearer(token: &str) -> Result<Auth, AuthError> {
    if token.eq_ignore_ascii_case("bearer") {
        return Err(refuse("token", EMPTY));
    }
    let token = match token.split_once(' ') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("bearer") => rest.trim(),
        _ => token,
    };
    Ok(Auth::Header { name: AUTHORIZATION, value: secret_value("token", &format!("Bearer {token}"))? })
}

fn header(name: &str, value: &str) -> Result<Auth, AuthError> {
    let name = HeaderName::from_bytes(name.trim_end_matches(':').as_bytes())
        .map_err(|_| refuse("header_name", "It is not a valid HTTP header name."))?;
    if FRAMING_HEADERS.contains(&name.as_str()) {
        return Err(refuse("header_name", format!("The {name} header cannot carry credentials.")));
    }
    Ok(Auth::Header { name, value: secret_value("header_value", value)? })
}

fn secret_value(field: &'static str, text: &str) -> Result<HeaderValue, AuthError> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| refuse(field, "It contains a character that an HTTP header cannot hold."))?;
    value.set_sensitive(true);
    Ok(value)
}

fn resolve(login_url: &str, target: &Target) -> Result<Url, AuthError> {
    let first_segment = login_url.split('/').next().unwrap_or_default();
    let starts_with_host = target.url().host_str() == first_segment.split(':').next();
    let absolute = if starts_with_host {
        format!("{}://{login_url}", target.url().scheme())
    } else {
        let joined = target.url().join(login_url);
        let joined =
            joined.map_err(|error| refuse("login_url", format!("It is not a valid URL: {error}.")))?;
        // `localhost:3000` and `sso.example.com:8443` parse as schemes, too.
        let scheme = joined.scheme();
        if !matches!(scheme, "http" | "https" | "localhost") && !scheme.contains('.') {
            return Err(refuse(
                "login_url",
                "It must be a path, or an address that starts with http or https.",
            ));
        }
        joined.into()
    };
    let checked = Target::parse(&absolute).map_err(|error| refuse("login_url", error.to_string()))?;
    Ok(checked.url().clone())
}
