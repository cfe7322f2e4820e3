//! Logins that take one request and return a token: JSON logins, and OAuth's client credentials.

use base64::{Engine, prelude::BASE64_STANDARD};
use secrecy::ExposeSecret;
use serde_json::{Map, Value as Json};
use url::{Url, form_urlencoded};

use super::{Login, LoginError, form::further_fields};
use crate::{
    locked,
    model::{
        Body, ClientLogin, FormLogin, Purpose, Request, Response, is_password_name, plausible,
        reports_failure, words,
    },
};

/// The names of members that may hold a token, without punctuation, the likeliest first.
const TOKEN_NAMES: &[&str] =
    &["accesstoken", "authtoken", "token", "jwt", "access", "bearer", "sessiontoken", "idtoken", "key"];
const MAX_DEPTH: usize = 4;

impl Login<'_> {
    pub(super) async fn post_json(&self, login: &FormLogin) -> Result<(), LoginError> {
        let described = self.described_fields(&login.url);
        let among = |is_wanted: &dyn Fn(&str) -> bool| described.iter().find(|name| is_wanted(name)).cloned();
        let is_for_user = |name: &str| {
            ["user", "mail", "login", "ident"].iter().any(|part| name.to_lowercase().contains(part))
        };
        let password_field =
            login.password_field.clone().or(among(&is_password_name)).unwrap_or("password".into());
        let username_fields = match login.username_field.clone().or(among(&is_for_user)) {
            Some(name) => vec![name],
            None if login.username.contains('@') => vec!["email".into(), "username".into()],
            None => vec!["username".into(), "email".into()],
        };
        let mut body = Map::from_iter([(password_field.clone(), login.password.expose_secret().into())]);
        body.extend(further_fields(login).map(|(name, value)| (name, value.into())));
        if let Some(totp) = &login.totp {
            body.insert(login.totp_field.clone().unwrap_or("otp".into()), self.fresh_code(totp).await.into());
        }
        let mut error = LoginError::Rejected(String::new());
        for username_field in username_fields {
            self.log_step(format!("{username_field} and {password_field} are posted as JSON."));
            let mut body = body.clone();
            body.insert(username_field.clone(), login.username.as_str().into());
            let succeed = || {
                let made_up = [
                    (&username_field, plausible("", &username_field)),
                    (&password_field, plausible("password", "")),
                ];
                let made_up = made_up.into_iter().map(|(name, value)| (name.clone(), Json::from(value)));
                self.note_call(&login.url, Body::Document(Json::from_iter(made_up).to_string()));
                Ok(())
            };
            let cookies_before = self.client.cookies(self.plan.target.url());
            let request =
                signing_in(&login.url).posting(&Body::Document(Json::from(body).to_string()), &login.url);
            let response = self.follow(request).await?;
            let has_cookie = self.client.cookies(self.plan.target.url()) != cookies_before;
            let failure = match &login.token_field {
                _ if response.status.as_u16() >= 400 => format!("it returned {}", response.status),
                field if self.take_token(&response, field.as_deref()) => return succeed(),
                Some(field) => format!("its response has no text at {field}"),
                None if has_cookie && !reports_failure(&response.json()) => return succeed(),
                None => {
                    "its response has neither a token nor a session; if it has a token, give the token field"
                        .into()
                }
            };
            error = match response.status.is_success() && !reports_failure(&response.json()) {
                true => LoginError::NoSession(failure),
                false => LoginError::refused(response.status.as_u16(), failure),
            };
            // These statuses may mean that the field name was wrong. The server then saw no user, so a retry does not
            // count against the account.
            if !matches!(response.status.as_u16(), 400 | 401 | 422 | 500) {
                break;
            }
        }
        Err(error)
    }

    /// The body members that the API description lists for this URL.
    fn described_fields(&self, url: &Url) -> Vec<String> {
        let mut operations = self.plan.description.iter().flat_map(|description| &description.operations);
        let login =
            operations.find(|it| it.method == "POST" && it.path.len() > 1 && url.path().ends_with(&it.path));
        let members = login.and_then(|login| login.body.as_ref()?.variants.first()?.as_object());
        members.into_iter().flat_map(Map::keys).cloned().collect()
    }

    /// Requests an OAuth token. Providers are required to accept the client's secret in a header, but some accept it
    /// only in the body, so both are tried.
    pub(super) async fn request_token(&self, client: &ClientLogin) -> Result<(), LoginError> {
        let id = client.id.as_str();
        let secret = client.secret.expose_secret();
        let [user, password] =
            [id, secret].map(|text| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>());
        let basic = BASE64_STANDARD.encode(format!("{user}:{password}"));
        locked(&self.client.secrets).learn(&basic);
        let mut failure = String::new();
        for is_in_body in [false, true] {
            let mut fields = vec![("grant_type", "client_credentials")];
            fields.extend(client.scope.as_deref().map(|scope| ("scope", scope)));
            fields.extend(client.audience.as_deref().map(|audience| ("audience", audience)));
            let mut request =
                signing_in(&client.url).with_header("Content-Type", "application/x-www-form-urlencoded");
            match is_in_body {
                true => fields.extend([("client_id", id), ("client_secret", secret)]),
                false => request = request.with_header("Authorization", &format!("Basic {basic}")),
            }
            request.method = reqwest::Method::POST;
            request.body = Some(
                form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish().into_bytes(),
            );
            let response = self.client.send_for_login(&request).await?;
            self.log_exchange(&response);
            if response.status.is_success() && self.take_token(&response, Some("access_token")) {
                return Ok(());
            }
            let error_code: String =
                response.json()["error"].as_str().unwrap_or_default().chars().take(60).collect();
            failure = format!("it returned {} {error_code}", response.status).trim_end().into();
            if !matches!(response.status.as_u16(), 400 | 401 | 403 | 422) {
                break;
            }
        }
        Err(LoginError::NoToken(failure))
    }

    /// Keeps the token in a login's response for all later requests. False if there is none.
    pub(super) fn take_token(&self, response: &Response, field: Option<&str>) -> bool {
        let json = response.json();
        let token = match field {
            Some(path) => {
                let pointer = format!("/{}", path.trim_start_matches(['$', '.', '/']).replace('.', "/"));
                json.pointer(&pointer).and_then(Json::as_str).map(String::from)
            }
            None if reports_failure(&json) => None,
            None => {
                let in_body = TOKEN_NAMES.iter().find_map(|name| member(&json, name, 0));
                in_body.map(String::from).or_else(|| response.header("authorization"))
            }
        };
        let Some(token) = token.filter(|token| !token.trim().is_empty()) else { return false };
        let value = if token.contains(' ') { token } else { format!("Bearer {token}") };
        let is_kept = self.client.issue(None, "authorization", &value);
        if is_kept {
            self.log_step("The response holds a token, which is sent with every request from now on.".into());
        }
        is_kept
    }
}

fn signing_in(url: &Url) -> Request {
    Request { purpose: Purpose::SignIn, ..Request::read(url.clone()) }
        .with_header("Accept", "application/json")
}

fn member<'a>(node: &'a Json, wanted: &str, depth: usize) -> Option<&'a str> {
    node.as_object().filter(|_| depth < MAX_DEPTH)?.iter().find_map(|(name, value)| match value {
        // A very short value, such as `ok`, is not a token.
        Json::String(text) => (words(name).concat() == wanted && text.len() >= 4).then_some(text.as_str()),
        _ => member(value, wanted, depth + 1),
    })
}
