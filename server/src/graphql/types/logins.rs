//! Credentials for a target, and trying them.

use async_graphql::{Enum, InputObject, SimpleObject};
use parapet_platform::login_tests::LoginTestRequest;
use parapet_scanner::AuthFields;

/// How a name and a password are presented.
#[derive(Enum, Clone, Copy, PartialEq, Eq)]
#[graphql(remote = "parapet_scanner::LoginType")]
pub enum LoginType {
    /// In the form on the page at `loginUrl`.
    Form,
    /// As JSON, posted to `loginUrl`.
    Json,
    /// Typed into the page at `loginUrl` in a browser.
    Browser,
    /// As HTTP Basic authentication, with no `loginUrl`.
    Basic,
    /// As HTTP Digest authentication, with no `loginUrl`.
    Digest,
}

/// Credentials for the target, in one of four forms: `token`; `headerName` with `headerValue`; `loginUrl` with
/// `username` and `password`; or `tokenUrl` with `clientId` and `clientSecret`. They are never shown again.
#[derive(InputObject)]
pub struct TargetAuthInput {
    /// Sent as a bearer token.
    #[graphql(secret)]
    token: Option<String>,
    /// The name of a header to send with every request.
    header_name: Option<String>,
    /// The value of the header that `headerName` names.
    #[graphql(secret)]
    header_value: Option<String>,
    /// The page that has the login form, or the address of a JSON login.
    login_url: Option<String>,
    /// The name to sign in with.
    username: Option<String>,
    /// The password to sign in with.
    #[graphql(secret)]
    password: Option<String>,
    /// The name of the form's field. Detected unless given.
    username_field: Option<String>,
    /// The name of the form's field. Detected unless given.
    password_field: Option<String>,
    /// Detected unless given, `BASIC` and `DIGEST` aside.
    login_type: Option<LoginType>,
    /// Where a JSON login's answer has the token, such as `data.jwt`. Detected unless given.
    token_field: Option<String>,
    /// The Base32 secret, or the `otpauth://` address, for one-time codes.
    #[graphql(secret)]
    totp_secret: Option<String>,
    /// The field for the one-time code; detected when omitted, and `otp` in a JSON login.
    totp_field: Option<String>,
    /// Further fields to send with the name and the password, as `name=value`, one to a line or joined by `&`.
    #[graphql(secret)]
    login_fields: Option<String>,
    /// The steps of the login, as the JSON that Chrome's DevTools Recorder exports. It may stand in for `loginUrl`.
    #[graphql(secret)]
    login_recording: Option<String>,
    /// The token endpoint for OAuth client credentials.
    token_url: Option<String>,
    /// The OAuth client's id, for `tokenUrl`.
    client_id: Option<String>,
    /// The OAuth client's secret, for `tokenUrl`.
    #[graphql(secret)]
    client_secret: Option<String>,
    /// The OAuth scopes to ask for, with spaces between.
    scope: Option<String>,
    /// The audience to ask for, where the provider wants one.
    audience: Option<String>,
    /// This user's role, such as `admin`. It tells access checks who ranks above whom.
    role: Option<String>,
}

impl From<TargetAuthInput> for AuthFields {
    fn from(input: TargetAuthInput) -> Self {
        Self {
            token: input.token,
            header_name: input.header_name,
            header_value: input.header_value,
            login_url: input.login_url,
            username: input.username,
            password: input.password,
            username_field: input.username_field,
            password_field: input.password_field,
            login_type: input.login_type.map(Into::into),
            token_field: input.token_field,
            totp_secret: input.totp_secret,
            totp_field: input.totp_field,
            login_fields: input.login_fields,
            login_recording: input.login_recording,
            token_url: input.token_url,
            client_id: input.client_id,
            client_secret: input.client_secret,
            scope: input.scope,
            audience: input.audience,
            role: input.role,
        }
    }
}

/// A login to try.
#[derive(InputObject)]
pub struct TestLoginInput {
    /// The URL of the application to sign in to.
    target: String,
    /// Unless given, the credentials that are saved with the target.
    auth: Option<TargetAuthInput>,
    /// A description, which says how the API takes credentials and which operations need them.
    spec_url: Option<String>,
}

impl From<TestLoginInput> for LoginTestRequest {
    fn from(input: TestLoginInput) -> Self {
        Self { target: input.target, auth: input.auth.map(Into::into), spec_url: input.spec_url }
    }
}

/// What came of trying a login.
#[derive(SimpleObject)]
pub struct LoginTest {
    /// Whether the application accepted the credentials.
    succeeded: bool,
    /// Whether a page was seen to open with the credentials and not without.
    confirmed: bool,
    /// The result in a sentence.
    summary: String,
    /// What happened, in order, with secrets masked.
    steps: Vec<String>,
}

impl From<parapet_scanner::LoginTest> for LoginTest {
    fn from(it: parapet_scanner::LoginTest) -> Self {
        Self { succeeded: it.succeeded, confirmed: it.confirmed, summary: it.summary, steps: it.steps }
    }
}
