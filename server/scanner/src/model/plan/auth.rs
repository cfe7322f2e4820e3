//! The credentials of a scan: a bearer token, a header, a login, or an OAuth client.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use secrecy::SecretString;
use url::{Url, form_urlencoded};

use super::{
    AuthFields, InvalidFields, LoginType, Recording, Target, Totp,
    invalid::{all_valid, refuse},
};

const MAX_LENGTH: usize = 16 * 1024;
/// A recording is a JSON export with several selectors per step, so it needs more room than other fields.
const MAX_RECORDING_LENGTH: usize = 256 * 1024;
const EMPTY: &str = "It is empty. Give it a value, or leave it out to scan signed out.";

/// Headers that frame a request. A credential in one of them would break or misroute it.
pub(super) const FRAMING_HEADERS: &[&str] = &[
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "upgrade",
    "te",
    "expect",
    "accept-encoding",
];

/// Credentials that are complete and can be sent.
#[derive(Debug, Clone)]
pub enum Auth {
    /// A header for every request to the target's origin. The value is marked sensitive, so `Debug` hides it.
    Header {
        name: HeaderName,
        value: HeaderValue,
    },
    Form(Box<FormLogin>),
    Client(Box<ClientLogin>),
    Digest(Box<DigestLogin>),
}

/// A username and password for responding to a server's Digest challenges.
#[derive(Debug, Clone)]
pub struct DigestLogin {
    pub username: String,
    pub password: SecretString,
}

/// How to sign in with a name and a password.
#[derive(Debug, Clone)]
pub struct FormLogin {
    pub url: Url,
    pub username: String,
    pub password: SecretString,
    pub username_field: Option<String>,
    pub password_field: Option<String>,
    /// `None` to detect the type from the response at `url`.
    pub kind: Option<LoginType>,
    pub token_field: Option<String>,
    pub totp: Option<Totp>,
    pub totp_field: Option<String>,
    /// Additional fields to send with the username and password. They override the form's own values.
    pub fields: Vec<(String, SecretString)>,
    pub recording: Option<Recording>,
}

/// How to get a token with OAuth's client credentials grant.
#[derive(Debug, Clone)]
pub struct ClientLogin {
    pub url: Url,
    pub id: String,
    pub secret: SecretString,
    pub scope: Option<String>,
    pub audience: Option<String>,
}

impl Auth {
    /// Determines which kind of credentials was given. Returns `None` if every field is absent.
    ///
    /// An unset CI secret arrives as an empty field, so that is an error unless another kind is complete.
    pub fn from_fields(mut fields: AuthFields, target: &Target) -> Result<Option<Self>, InvalidFields> {
        let mut first_present = None;
        let mut kinds = Vec::new();
        for (name, text) in fields.texts() {
            first_present = first_present.or(text.as_ref().map(|_| name));
            // Whitespace may be part of a password.
            let typed = text.take().map(|text| if name == "password" { text } else { text.trim().into() });
            *text = typed.filter(|text| !text.is_empty());
            match text {
                Some(text) if name == "login_recording" && text.len() > MAX_RECORDING_LENGTH => {
                    return Err(refuse(name, "It is longer than 256 KiB."));
                }
                Some(text) if name != "login_recording" && text.len() > MAX_LENGTH => {
                    return Err(refuse(name, "It is longer than 16 KiB."));
                }
                Some(_) if !kinds.contains(&leading_field(name)) => kinds.push(leading_field(name)),
                _ => {}
            }
        }
        match kinds.as_slice() {
            [] => first_present.map_or(Ok(None), |field| Err(refuse(field, EMPTY))),
            ["token"] => bearer(&fields.token.unwrap_or_default()).map(Some),
            ["header_name"] => {
                let need = |field| refuse(field, "It is missing or empty, and a header credential needs it.");
                let name =
                    fields.header_name.ok_or_else(|| need("header_name")).and_then(|name| header_name(&name));
                let value = fields
                    .header_value
                    .ok_or_else(|| need("header_value"))
                    .and_then(|value| secret_value("header_value", &value));
                all_valid([name.as_ref().err(), value.as_ref().err()])?;
                Ok(Some(Self::Header { name: name?, value: value? }))
            }
            ["token_url"] => client(fields, target).map(Some),
            [_] => login(fields, target).map(Some),
            [first, ..] => Err(refuse(
                first,
                "Give one kind of credentials: a token, a header, a login, or an OAuth client.",
            )),
        }
    }

    /// The URL to which the password or client secret is submitted.
    pub fn login_url(&self) -> Option<&Url> {
        match self {
            Self::Header { .. } | Self::Digest(_) => None,
            Self::Form(login) => Some(&login.url),
            Self::Client(client) => Some(&client.url),
        }
    }

    pub(crate) fn username(&self) -> Option<&str> {
        match self {
            Self::Form(login) => Some(&login.username),
            Self::Digest(login) => Some(&login.username),
            Self::Header { .. } | Self::Client(_) => None,
        }
    }
}

/// Maps a field to the one that represents its kind of credentials.
fn leading_field(field: &'static str) -> &'static str {
    match field {
        "token" => field,
        "header_name" | "header_value" => "header_name",
        "token_url" | "client_id" | "client_secret" | "scope" | "audience" => "token_url",
        _ => "login_url",
    }
}

fn login(fields: AuthFields, target: &Target) -> Result<Auth, InvalidFields> {
    let need = |field| refuse(field, "It is missing or empty, and a form login needs it.");
    let recording =
        fields.login_recording.as_deref().map(|text| recording(text, fields.login_type)).transpose();
    let url = match (fields.login_type, fields.login_url, &recording) {
        (Some(LoginType::Basic | LoginType::Digest), None, _) | (_, None, Err(_)) => Ok(None),
        (Some(LoginType::Basic), Some(_), _) => {
            Err(refuse("login_url", "Basic authentication uses no login URL."))
        }
        (Some(LoginType::Digest), Some(_), _) => {
            Err(refuse("login_url", "Digest authentication uses no login URL."))
        }
        (_, Some(url), _) => resolve("login_url", &url, target).map(Some),
        (_, None, Ok(Some(recording))) => resolve("login_url", recording.start.as_str(), target).map(Some),
        (_, None, Ok(None)) => Err(need("login_url")),
    };
    let username = fields.username.ok_or_else(|| need("username"));
    let password = fields.password.ok_or_else(|| need("password"));
    let is_form = !matches!(fields.login_type, Some(LoginType::Basic | LoginType::Digest));
    let more = additional_fields(fields.login_fields.as_deref().filter(|_| is_form).unwrap_or_default());
    let totp = fields
        .totp_secret
        .as_deref()
        .filter(|_| is_form)
        .map(Totp::parse)
        .transpose()
        .map_err(|why| refuse("totp_secret", why));
    all_valid([
        recording.as_ref().err(),
        url.as_ref().err(),
        username.as_ref().err(),
        password.as_ref().err(),
        more.as_ref().err(),
        totp.as_ref().err(),
    ])?;
    let (recording, username, password) = (recording?, username?, password?);
    if fields.login_type == Some(LoginType::Digest) {
        return Ok(Auth::Digest(Box::new(DigestLogin { username, password: password.into() })));
    }
    let Some(url) = url? else {
        let value = format!("Basic {}", BASE64_STANDARD.encode(format!("{username}:{password}")));
        return Ok(Auth::Header { name: AUTHORIZATION, value: secret_value("password", &value)? });
    };
    Ok(Auth::Form(Box::new(FormLogin {
        kind: fields.login_type.or(recording.as_ref().map(|_| LoginType::Browser)),
        recording: recording.map(|recording| recording.moved_to(&url)),
        fields: more?,
        url,
        username,
        password: password.into(),
        username_field: fields.username_field,
        password_field: fields.password_field,
        token_field: fields.token_field,
        totp: totp?,
        totp_field: fields.totp_field,
    })))
}

fn recording(text: &str, kind: Option<LoginType>) -> Result<Recording, InvalidFields> {
    let recording = Recording::parse(text).map_err(|why| refuse("login_recording", why))?;
    match kind {
        None | Some(LoginType::Browser) => Ok(recording),
        Some(_) => Err(refuse("login_recording", "It is replayed in a browser. Leave login_type out.")),
    }
}

/// A single line with `&` is decoded as a query string. Otherwise each line is `name=value`, taken literally.
fn additional_fields(text: &str) -> Result<Vec<(String, SecretString)>, InvalidFields> {
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_query = lines.len() == 1 && lines[0].contains('&');
    let entries = if is_query { lines[0].split('&').collect() } else { lines };
    let read = |entry: &str| {
        let (name, value) = entry.split_once('=').filter(|(name, _)| !name.trim().is_empty())?;
        match is_query {
            true => form_urlencoded::parse(entry.as_bytes())
                .next()
                .map(|(name, value)| (name.trim().into(), value.trim().into())),
            false => Some((name.trim().into(), value.trim().into())),
        }
    };
    let fields: Option<_> = entries.into_iter().map(read).collect();
    fields.ok_or_else(|| refuse("login_fields", "Write each as name=value, one to a line or joined by &."))
}

fn client(fields: AuthFields, target: &Target) -> Result<Auth, InvalidFields> {
    let need = |field| refuse(field, "It is missing or empty, and an OAuth client needs it.");
    let url =
        fields.token_url.ok_or_else(|| need("token_url")).and_then(|url| resolve("token_url", &url, target));
    let id = fields.client_id.ok_or_else(|| need("client_id"));
    let secret = fields.client_secret.ok_or_else(|| need("client_secret"));
    all_valid([url.as_ref().err(), id.as_ref().err(), secret.as_ref().err()])?;
    Ok(Auth::Client(Box::new(ClientLogin {
        url: url?,
        id: id?,
        secret: secret?.into(),
        scope: fields.scope,
        audience: fields.audience,
    })))
}

fn bearer(token: &str) -> Result<Auth, InvalidFields> {
    if token.eq_ignore_ascii_case("bearer") {
        return Err(refuse("token", EMPTY));
    }
    let token = match token.split_once(' ') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("bearer") => rest.trim(),
        _ => token,
    };
    Ok(Auth::Header { name: AUTHORIZATION, value: secret_value("token", &format!("Bearer {token}"))? })
}

fn header_name(name: &str) -> Result<HeaderName, InvalidFields> {
    let name = HeaderName::from_bytes(name.trim_end_matches(':').as_bytes())
        .map_err(|_| refuse("header_name", "It is not a valid HTTP header name."))?;
    if FRAMING_HEADERS.contains(&name.as_str()) {
        return Err(refuse("header_name", format!("The {name} header cannot carry credentials.")));
    }
    Ok(name)
}

pub(super) fn secret_value(field: &'static str, text: &str) -> Result<HeaderValue, InvalidFields> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| refuse(field, "It contains a character that an HTTP header cannot hold."))?;
    value.set_sensitive(true);
    Ok(value)
}

fn resolve(field: &'static str, login_url: &str, target: &Target) -> Result<Url, InvalidFields> {
    let first_segment = login_url.split('/').next().unwrap_or_default();
    let starts_with_host = target.url().host_str() == first_segment.split(':').next();
    let absolute = if starts_with_host {
        format!("{}://{login_url}", target.url().scheme())
    } else {
        let joined = target.url().join(login_url);
        let joined = joined.map_err(|error| refuse(field, format!("It is not a valid URL: {error}.")))?;
        // `localhost:3000` and `sso.example.com:8443` parse as schemes, too.
        let scheme = joined.scheme();
        if !matches!(scheme, "http" | "https" | "localhost") && !scheme.contains('.') {
            return Err(refuse(field, "It must be a path, or a URL that starts with http or https."));
        }
        joined.into()
    };
    let checked = Target::parse(&absolute).map_err(|error| refuse(field, error.to_string()))?;
    let mut url = checked.url().clone();
    // Keep the fragment: a single-page application uses it to select the page.
    url.set_fragment(absolute.split_once('#').map(|(_, fragment)| fragment).filter(|it| !it.is_empty()));
    Ok(url)
}
