//! Logs in with the method that the plan's credentials require.

mod form;
mod tokens;

use std::{ops::Deref, sync::Arc};

pub(crate) use form::is_for_code;
use futures::future::BoxFuture;
use secrecy::ExposeSecret;
use url::Url;

use self::form::{choose_form, choose_name_form};
use super::{
    browser::{self, BrowserError},
    crawl::body_inputs,
};
use crate::{
    client::{Landing, SendError, Session, Untested},
    locked,
    model::{
        ANY_TEXT, Auth, Body, Endpoint, FormLogin, LoginType, Phase, Request, Response, Scope, Totp, Value,
        WriteClass, cookies::is_token_name, document, is_logout, plausible,
    },
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum LoginError {
    #[error("the login page could not be reached: {0}")]
    Unreachable(#[from] SendError),
    #[error("the login form is sent to {0}, and the password was not given for that origin")]
    ForeignForm(String),
    #[error("the login form has no field named {0}")]
    NoSuchField(String),
    #[error(
        "the login page shows no login form, and did not accept the credentials directly ({failure}). Check its URL. \
         If scripts render the form, use a browser login or a recording; if the endpoint wants more than a name and \
         a password, give that as further fields"
    )]
    NoForm { failure: String, status: u16 },
    #[error(
        "the application rejected the user name or password ({0}). If they are right, give what else it wants as \
         further fields, or use a browser login with a recording"
    )]
    Rejected(String),
    #[error("the application limits logins ({0}). Try again later")]
    Limited(String),
    #[error("the login page does not take this kind of login ({0}). Check its URL, or choose another kind")]
    WrongKind(String),
    #[error("the application failed during the login ({0}). Check that these credentials work in it")]
    ServerError(String),
    #[error("the login gave no session ({0})")]
    NoSession(String),
    #[error(
        "after the user name, the application did not ask for a password ({0}). Check the login page's URL and the name, or \
         use a browser login with a recording"
    )]
    NoSecondStep(String),
    #[error(
        "the login page asks for HTTP {0} authentication. Use that kind of login, which needs no login page"
    )]
    Challenged(&'static str),
    #[error("the recording's step {0} found nothing to act on at {1}. Record the login again")]
    RecordingBroken(String, String),
    #[error(
        "the page sends the login to {0}, which is outside the scope; list it as an origin, or a load-only one"
    )]
    OutOfScope(String),
    #[error("the application asks for a one-time code; give the one-time code secret")]
    NeedsCode,
    #[error("the application rejected the one-time code; check its secret and the clock")]
    CodeRejected,
    #[error("the token endpoint gave the client no token ({0})")]
    NoToken(String),
    #[error("it needs a browser, and there is none: install Chromium, or set PARAPET_BROWSER")]
    NoBrowser,
    #[error(
        "no field for a password appeared in the browser; check the login page's URL, or list the hosts that \
         the page needs as load-only origins"
    )]
    NoPasswordField,
    #[error(transparent)]
    Browser(#[from] BrowserError),
}

impl LoginError {
    /// For credentials that were sent and did not sign in. Some statuses say that they were never judged.
    fn refused(status: u16, failure: String) -> Self {
        match status {
            429 => Self::Limited(failure),
            404 | 405 | 406 | 415 => Self::WrongKind(failure),
            500.. => Self::ServerError(failure),
            _ => Self::Rejected(failure),
        }
    }
}

/// Adds the login methods to a session.
#[derive(Clone, Copy)]
pub(crate) struct Login<'a>(pub &'a Session);

impl Deref for Login<'_> {
    type Target = Session;

    fn deref(&self) -> &Session {
        self.0
    }
}

/// For [`crate::client::Hooks`].
pub(crate) fn hook(session: &Session) -> BoxFuture<'_, Result<Landing, String>> {
    Box::pin(async move { Login(session).log_in().await.map_err(|error| error.to_string()) })
}

impl<'a> Login<'a> {
    pub async fn log_in(&self) -> Result<Landing, LoginError> {
        self.client.forget_session();
        let login = match &self.plan.auth {
            Some(Auth::Form(login)) => login,
            Some(Auth::Client(client)) => {
                return self.request_token(client).await.map(|()| Landing::default());
            }
            Some(Auth::Header { .. } | Auth::Digest(_)) | None => return Ok(Landing::default()),
        };
        match login.kind {
            Some(LoginType::Json) => return self.post_json(login).await.map(|()| Landing::default()),
            Some(LoginType::Browser) => return browser::log_in(self, login).await,
            _ => {}
        }
        let mut page = self.follow(Request::read(login.url.clone())).await?;
        let challenge =
            page.header("www-authenticate").filter(|_| page.status == 401).unwrap_or_default().to_lowercase();
        if let Some(scheme) = ["digest", "basic"].into_iter().find(|it| challenge.starts_with(it)) {
            return Err(LoginError::Challenged(scheme));
        }
        if choose_form(&page.page().forms, login).is_none()
            && let Some((form, field)) = choose_name_form(&page.page().forms, login)
        {
            page = self.submit_name(login, form, field, &page).await?;
        }
        let may_detect_type = login.kind.is_none() && choose_form(&page.page().forms, login).is_none();
        let is_script_rendered =
            page.page().needs_browser() || (login.url.fragment().is_some() && page.page().has_script());
        if may_detect_type && is_script_rendered {
            self.log_step("Scripts render the login page.".into());
            return browser::log_in(self, login).await;
        }
        match self.submit_form(login, &page).await {
            // An endpoint that reads only JSON finds no password in a form body, and may respond with any of these
            // statuses.
            Err(LoginError::NoForm { status: 400 | 401 | 406 | 415 | 422 | 500, .. }) if may_detect_type => {
                self.post_json(login).await.map(|()| Landing::default())
            }
            Ok(_) if self.client.has_token() => Ok(Landing::default()),
            landed => Ok(Landing { page: Some(landed?.url().clone()), reads: Vec::new() }),
        }
    }

    /// Records the login request for probing. Its user is made up, so that probes cannot lock out the real user.
    fn note_endpoint(&self, endpoint: Endpoint) {
        // Without `login_fields` the login would reject every probe, and they must not appear in a finding's proof.
        if matches!(&self.plan.auth, Some(Auth::Form(login)) if !login.fields.is_empty()) {
            let why = Untested::skipped(
                "The login is not probed, as it needs further fields, which may be secrets.",
            );
            return self.recorder.cover(&endpoint.label(), None, Phase::Login.as_str(), Err(&why));
        }
        locked(&self.login.endpoint).get_or_insert(Endpoint {
            is_login: true,
            class: Some(WriteClass::Read),
            ..endpoint
        });
    }

    /// As [`Self::note_endpoint`], for a login that has no form.
    fn note_call(&self, url: &Url, body: Body) {
        let inputs = body_inputs(&body, url);
        self.note_endpoint(Endpoint { body, inputs, page: Some(url.clone()), ..Endpoint::new(url.clone()) });
    }

    /// As [`Self::note_call`], for a browser request that holds the user name, the password and no other secret.
    pub fn note_scripted(&self, request: &Request) {
        let Some(Auth::Form(login)) = &self.plan.auth else { return };
        let body = request.parsed_body();
        let password = login.password.expose_secret();
        let values = body.values();
        let field_with =
            |wanted: &str| values.iter().find(|(_, value)| value == wanted).map(|(name, _)| name);
        let Some(fields) = field_with(&login.username).zip(field_with(password)) else { return };
        let has_token = request.headers.iter().any(|(name, _)| is_token_name(name));
        let is_switch = |value: &str| ["", "0", "1", "true", "false", "on"].contains(&value);
        if has_token
            || values.iter().filter(|(_, value)| !is_switch(value)).count() != 2
            || fields.0 == fields.1
        {
            return;
        }
        let name = if login.username.contains('@') { plausible("email", "") } else { ANY_TEXT };
        let made_up = [(fields.0, name), (fields.1, plausible("password", ""))];
        let body = match body {
            Body::Document(text) => {
                let replace = |text: String, (path, value): (&String, &str)| {
                    document::with(&text, path, Value::Text(value))
                };
                let Some(text) = made_up.into_iter().try_fold(text, replace) else { return };
                Body::Document(text)
            }
            _ => Body::Form(made_up.map(|(name, value)| (name.clone(), value.into())).into()),
        };
        self.note_call(&request.url, body);
    }

    /// The login's settings, if the login has used a browser.
    pub fn in_browser(self) -> Option<&'a FormLogin> {
        let Some(Auth::Form(login)) = &self.0.plan.auth else { return None };
        self.login.has_used_browser.load(std::sync::atomic::Ordering::Relaxed).then_some(login)
    }

    /// A password may go to the origins of the login page and of the target, or to the HTTPS form of either.
    pub fn may_receive_password(&self, to: &Url, login: &FormLogin) -> bool {
        [&login.url, self.plan.target.url()]
            .into_iter()
            .any(|given| Scope::new(given).may_hold_credentials(to))
    }

    /// A one-time code that has not been used. A second login within the same period waits for the next period.
    pub async fn fresh_code(&self, totp: &Totp) -> String {
        let site = self.plan.target.url().origin().ascii_serialization();
        let valid_from = self.client.spent_codes().claim(&site, totp, self.now());
        tokio::time::sleep((valid_from - self.now()).to_std().unwrap_or_default()).await;
        totp.code(valid_from.max(self.now()))
    }

    /// Follows redirects as far as the login may go, and returns the last response.
    async fn follow(&self, request: Request) -> Result<Arc<Response>, SendError> {
        let mut response = self.client.send_for_login(&request).await?;
        for _ in 0..self.plan.limits.redirects {
            self.observe(&response);
            self.log_exchange(&response);
            let Some(next) = response.redirect().filter(|next| !is_logout(next.path())) else { break };
            let resends = matches!(response.status.as_u16(), 307 | 308) && response.request.body.is_some();
            let next = match resends && next.origin() == request.url.origin() {
                true => Request { url: next, ..request.clone() },
                false => Request::read(next),
            };
            match self.client.send_for_login(&next).await {
                Err(SendError::OutOfScope) => break,
                outcome => response = outcome?,
            }
        }
        Ok(response)
    }
}
