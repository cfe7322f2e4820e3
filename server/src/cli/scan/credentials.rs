//! The flags for the credentials that the scan signs in with.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use parapet_platform::playbooks::Credentials;
use parapet_scanner::{AuthFields, InvalidFields, LoginType, decode_text};

use super::other_user;

#[derive(clap::Args)]
pub struct CredentialFlags {
    /// A bearer token to send to the target. For this and other secrets, prefer the environment variable: other users
    /// of a machine can read a command line
    #[arg(long, env = "PARAPET_TARGET_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// A header that authenticates the scan, such as an API key
    #[arg(long, value_name = "NAME: VALUE", env = "PARAPET_TARGET_HEADER", hide_env_values = true)]
    header: Option<String>,
    /// The page with the login form, or the endpoint of a JSON login. A URL, or a path on the target such as /login
    #[arg(long, value_name = "URL")]
    login_url: Option<String>,
    /// The user to sign in as
    #[arg(long, env = "PARAPET_TARGET_USERNAME", hide_env_values = true)]
    username: Option<String>,
    /// The password for --username
    #[arg(long, env = "PARAPET_TARGET_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// The name of the login's username field [default: detected]
    #[arg(long, value_name = "NAME")]
    username_field: Option<String>,
    /// The name of the login's password field [default: detected]
    #[arg(long, value_name = "NAME")]
    password_field: Option<String>,
    /// How to sign in: form, json, browser, basic or digest. Basic and digest are never detected [default: detected]
    #[arg(long, value_name = "TYPE")]
    login_type: Option<LoginType>,
    /// Where the token is in a JSON login's response, such as data.jwt [default: detected]
    #[arg(long, value_name = "PATH")]
    token_field: Option<String>,
    /// The Base32 secret or otpauth:// URL from which to generate one-time codes
    #[arg(long, value_name = "SECRET", env = "PARAPET_TARGET_TOTP_SECRET", hide_env_values = true)]
    totp_secret: Option<String>,
    /// The name of the login's field for the one-time code [default: detected]
    #[arg(long, value_name = "NAME")]
    totp_field: Option<String>,
    /// An extra field to send with the username and password, such as client_id=web. Repeat the flag, or put one field
    /// on each line of the environment variable
    #[arg(long, value_name = "NAME=VALUE", env = "PARAPET_TARGET_LOGIN_FIELDS", hide_env_values = true)]
    login_field: Vec<String>,
    /// A JSON recording of the login, exported from Chrome's DevTools Recorder. Up to 100 steps and 256 KiB
    #[arg(long, value_name = "FILE")]
    login_recording: Option<PathBuf>,
    /// The token endpoint for signing in with OAuth client credentials
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,
    /// The OAuth client's id
    #[arg(long, value_name = "ID", env = "PARAPET_TARGET_CLIENT_ID", hide_env_values = true)]
    client_id: Option<String>,
    /// The OAuth client's secret
    #[arg(long, value_name = "SECRET", env = "PARAPET_TARGET_CLIENT_SECRET", hide_env_values = true)]
    client_secret: Option<String>,
    /// The OAuth scopes to request, separated by spaces
    #[arg(long)]
    scope: Option<String>,
    /// The OAuth audience to request
    #[arg(long)]
    audience: Option<String>,
    /// The signed-in user's role, such as admin. Access-control checks use roles to rank users by privilege
    #[arg(long)]
    role: Option<String>,
    /// Another user to compare access with. Give NAME:PASSWORD, fields such as token=T,role=admin, or those fields as a
    /// JSON object. The login settings default to the first user's. For up to four users, repeat the flag, or put one
    /// on each line of the environment variable. Not allowed at --depth quick
    #[arg(long, value_name = "USER", env = "PARAPET_TARGET_OTHER_USERS", hide_env_values = true)]
    other_user: Vec<String>,
}

impl CredentialFlags {
    pub fn read(self) -> anyhow::Result<Credentials> {
        let header = self.header.map(|header| {
            // An empty header is passed on, so that validation refuses it unless other credentials are given.
            let header = if header.trim().is_empty() { ":" } else { &header };
            let (name, value) = header.split_once(':').context("--header: expected \"Name: value\"")?;
            anyhow::Ok((name.to_owned(), value.to_owned()))
        });
        let (header_name, header_value) = header.transpose()?.unzip();
        let recording = self.login_recording.map(|path| {
            let bytes = std::fs::read(&path)
                .with_context(|| format!("--login-recording: cannot read {}", path.display()))?;
            let text = decode_text(&bytes);
            anyhow::ensure!(!text.trim().is_empty(), "--login-recording: {} is empty", path.display());
            Ok(text)
        });
        let auth = AuthFields {
            token: self.token,
            header_name,
            header_value,
            login_url: self.login_url,
            username: self.username,
            password: self.password,
            username_field: self.username_field,
            password_field: self.password_field,
            login_type: self.login_type,
            token_field: self.token_field,
            totp_secret: self.totp_secret,
            totp_field: self.totp_field,
            login_fields: Some(self.login_field.join("\n")).filter(|fields| !fields.is_empty()),
            login_recording: recording.transpose()?,
            token_url: self.token_url,
            client_id: self.client_id,
            client_secret: self.client_secret,
            scope: self.scope,
            audience: self.audience,
            role: self.role,
        };
        let other_users =
            super::each_line("--other-user", &self.other_user, |typed| other_user::read(typed, &auth))?;
        Ok(Credentials { auth, other_users })
    }
}

/// Rewrites a credential error so that it names the command-line flag instead of the API field.
pub fn refusal(InvalidFields { field, message, .. }: InvalidFields) -> anyhow::Error {
    let flag = match field.strip_prefix("auth.") {
        Some("header_name" | "header_value") => "header".to_owned(),
        Some("login_fields") => "login-field".to_owned(),
        Some(field) => field.replace('_', "-"),
        None => {
            let within = field.trim_start_matches("other_users").trim_start_matches('[');
            let (index, name) = within.split_once(']').unwrap_or_default();
            let number = index.parse().map(|index: usize| format!(" number {}", index + 1));
            format!("other-user{}{}", number.unwrap_or_default(), name.replace('.', ", "))
        }
    };
    anyhow!("--{flag}: {message}")
}
