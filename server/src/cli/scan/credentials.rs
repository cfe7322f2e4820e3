//! The flags that say who the scan signs in as.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use parapet_platform::playbooks::Credentials;
use parapet_scanner::{AuthFields, LoginType, UserError, decode_text};

use super::other_user;

#[derive(clap::Args)]
pub struct CredentialFlags {
    /// A bearer token
    #[arg(long, env = "PARAPET_TARGET_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// A header to send
    #[arg(long, value_name = "NAME: VALUE", env = "PARAPET_TARGET_HEADER", hide_env_values = true)]
    header: Option<String>,
    /// The page that has the login form, or the address of a JSON login
    #[arg(long, value_name = "URL")]
    login_url: Option<String>,
    /// The user to sign in as
    #[arg(long, env = "PARAPET_TARGET_USERNAME", hide_env_values = true)]
    username: Option<String>,
    /// That user's password
    #[arg(long, env = "PARAPET_TARGET_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// The name of the form's username field, if it is not detected
    #[arg(long, value_name = "NAME")]
    username_field: Option<String>,
    /// The name of the form's password field, if it is not detected
    #[arg(long, value_name = "NAME")]
    password_field: Option<String>,
    /// form, json, browser, basic or digest [default: detected, the last two aside]
    #[arg(long, value_name = "TYPE")]
    login_type: Option<LoginType>,
    /// Where a JSON login's answer has the token, such as data.jwt, if it is not detected
    #[arg(long, value_name = "PATH")]
    token_field: Option<String>,
    /// The Base32 secret, or the otpauth:// address, for one-time codes
    #[arg(long, value_name = "SECRET", env = "PARAPET_TARGET_TOTP_SECRET", hide_env_values = true)]
    totp_secret: Option<String>,
    /// The name of the field for the one-time code, if it is not detected
    #[arg(long, value_name = "NAME")]
    totp_field: Option<String>,
    /// A further field to send with the name and the password, such as client_id=web. It can be repeated
    #[arg(long, value_name = "NAME=VALUE", env = "PARAPET_TARGET_LOGIN_FIELDS", hide_env_values = true)]
    login_field: Vec<String>,
    /// The steps of the login, as Chrome's DevTools Recorder exports them to JSON
    #[arg(long, value_name = "FILE")]
    login_recording: Option<PathBuf>,
    /// The token endpoint for OAuth client credentials
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,
    /// The OAuth client's id
    #[arg(long, value_name = "ID", env = "PARAPET_TARGET_CLIENT_ID", hide_env_values = true)]
    client_id: Option<String>,
    /// The OAuth client's secret
    #[arg(long, value_name = "SECRET", env = "PARAPET_TARGET_CLIENT_SECRET", hide_env_values = true)]
    client_secret: Option<String>,
    /// The OAuth scopes to ask for, with spaces between
    #[arg(long)]
    scope: Option<String>,
    /// The OAuth audience to ask for
    #[arg(long)]
    audience: Option<String>,
    /// This user's role, such as admin. It tells access checks who ranks above whom
    #[arg(long)]
    role: Option<String>,
    /// A further user to compare access with, up to four: NAME:PASSWORD, fields such as token=T,role=admin, or
    /// those as JSON. The variable has one a line
    #[arg(long, value_name = "USER", env = "PARAPET_TARGET_OTHER_USERS", hide_env_values = true)]
    other_user: Vec<String>,
}

impl CredentialFlags {
    pub fn read(self) -> anyhow::Result<Credentials> {
        let header = self.header.map(|header| {
            // An empty one is passed on, to be refused unless other credentials are given.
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

/// Names the flag in place of the field.
pub fn refusal(UserError { field, message }: UserError) -> anyhow::Error {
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
