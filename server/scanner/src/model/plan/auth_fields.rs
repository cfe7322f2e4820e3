//! Credentials as an API client sends them, before validation.

use std::fmt;

use async_graphql::{Enum, InputObject};
use parapet_values::{null_as_empty, word_enum};
use serde::{Deserialize, Serialize};

word_enum! {
    /// How a name and a password are presented.
    #[derive(Enum)]
    pub enum LoginType {
        /// In the form on the page at `login_url`.
        Form = "form",
        /// As JSON, posted to `login_url`.
        Json = "json",
        /// Typed into the page at `login_url` in a browser.
        Browser = "browser",
        /// As HTTP Basic authentication, with no `login_url`.
        Basic = "basic",
        /// As HTTP Digest authentication, with no `login_url`.
        Digest = "digest",
    }
}

/// Credentials as a client sends them. Give one form: `token`; `header_name` and `header_value`;
/// `login_url`, `username` and `password`; or `token_url`, `client_id` and `client_secret`.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "TargetAuthInput")]
pub struct AuthFields {
    // `jq` gives null for a variable that is not set. Taken as omitted, that would make a scan signed out.
    /// Sent as `Authorization: Bearer …`, or where an API's description wants its key.
    #[graphql(secret)]
    #[serde(default, deserialize_with = "null_as_empty")]
    pub token: Option<String>,
    /// The name of a header to send with every request.
    pub header_name: Option<String>,
    /// That header's value.
    #[graphql(secret)]
    #[serde(default, deserialize_with = "null_as_empty")]
    pub header_value: Option<String>,
    /// The page with the login form, or the URL of a JSON login; may be relative to the target.
    pub login_url: Option<String>,
    /// The name to sign in with.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub username: Option<String>,
    /// The password to sign in with.
    #[graphql(secret)]
    #[serde(default, deserialize_with = "null_as_empty")]
    pub password: Option<String>,
    /// The field for the name; detected when omitted.
    pub username_field: Option<String>,
    /// The field for the password; detected when omitted.
    pub password_field: Option<String>,
    /// How the name and the password are presented; detected when omitted, except for `basic` and `digest`.
    pub login_type: Option<LoginType>,
    /// The path to the token in a JSON login's response, such as `data.jwt`; detected when omitted.
    pub token_field: Option<String>,
    /// The Base32 secret, or the `otpauth://` URL, for one-time codes.
    #[graphql(secret)]
    pub totp_secret: Option<String>,
    /// The field for the one-time code; detected when omitted, and `otp` in a JSON login.
    pub totp_field: Option<String>,
    /// Additional fields to send with the name and the password, as `name=value`, one per line or joined by `&`.
    #[graphql(secret)]
    pub login_fields: Option<String>,
    /// The steps of the login, as the JSON that Chrome's DevTools Recorder exports. It can replace `login_url`.
    #[graphql(secret)]
    pub login_recording: Option<String>,
    /// The token endpoint for OAuth client credentials.
    pub token_url: Option<String>,
    /// The OAuth client's id.
    pub client_id: Option<String>,
    /// The OAuth client's secret.
    #[graphql(secret)]
    #[serde(default, deserialize_with = "null_as_empty")]
    pub client_secret: Option<String>,
    /// The OAuth scopes to request, separated by spaces.
    pub scope: Option<String>,
    /// The audience to request, if the provider needs one.
    pub audience: Option<String>,
    /// This user's role, such as `admin` or `customer`. Access checks use it to rank users by privilege.
    pub role: Option<String>,
}

impl AuthFields {
    /// Returns every text field that is part of a credential, with its name.
    pub(super) fn texts(&mut self) -> [(&'static str, &mut Option<String>); 18] {
        [
            ("token", &mut self.token),
            ("header_name", &mut self.header_name),
            ("header_value", &mut self.header_value),
            ("login_url", &mut self.login_url),
            ("username", &mut self.username),
            ("password", &mut self.password),
            ("username_field", &mut self.username_field),
            ("password_field", &mut self.password_field),
            ("token_field", &mut self.token_field),
            ("totp_secret", &mut self.totp_secret),
            ("totp_field", &mut self.totp_field),
            ("login_fields", &mut self.login_fields),
            ("login_recording", &mut self.login_recording),
            ("token_url", &mut self.token_url),
            ("client_id", &mut self.client_id),
            ("client_secret", &mut self.client_secret),
            ("scope", &mut self.scope),
            ("audience", &mut self.audience),
        ]
    }
}

impl fmt::Debug for AuthFields {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AuthFields").finish_non_exhaustive()
    }
}
