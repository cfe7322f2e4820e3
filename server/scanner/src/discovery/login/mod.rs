//! Signs in by whichever way the credentials call for.

mod form;
mod tokens;

use std::{ops::Deref, sync::Arc};

pub(crate) use form::is_for_code;
use futures::future::BoxFuture;
use url::Url;

use self::form::choose_form;
use super::browser::{self, BrowserError};
use crate::{
    client::{Landing, SendError, Session},
    model::{Auth, FormLogin, LoginType, Request, Response, Scope, Totp, is_logout},
};

#[derive(Debug, thiserror::Error)]
pub(crate) enum LoginError {
    #[error("the login page could not be reached: {0}")]
    Unreachable(#[from] SendError),
    #[error("the login form is sent to {0}, and the password was not given for that origin")]
    ForeignForm(String),
    #[error("the login form has no field for the user name; name it in username_field")]
    NoUsernameField,
    #[error("the login form has no field named {0}")]
    NoSuchField(String),
    #[error("login_url shows no login form, and did not accept the credentials directly ({failure})")]
    NoForm { failure: String, status: u16 },
    #[error("the application rejected the user name or password ({0})")]
    Rejected(String),
    #[error(
        "the page sends the login to {0}, which is outside the scope; list it as an origin, or a load-only one"
    )]
    OutOfScope(String),
    #[error("the application asks for a one-time code; give its secret as totp_secret")]
    NeedsCode,
    #[error("the application rejected the one-time code; check totp_secret and the clock")]
    CodeRejected,
    #[error("the token endpoint gave the client no token ({0})")]
    NoToken(String),
    #[error("it needs a browser, and there is none: install Chromium, or set PARAPET_BROWSER")]
    NoBrowser,
    #[error(
        "no field for a password appeared in the browser; list the hosts that the page needs as load-only origins"
    )]
    NoPasswordField,
    #[error(transparent)]
    Browser(#[from] BrowserError),
}

/// A session while it signs in.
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
                return self.ask_for_token(client).await.map(|()| Landing::default());
            }
            Some(Auth::Header { .. }) | None => return Ok(Landing::default()),
        };
        match login.kind {
            Some(LoginType::Json) => return self.post_json(login).await.map(|()| Landing::default()),
            Some(LoginType::Browser) => return browser::log_in(self, login).await,
            _ => {}
        }
        let page = self.follow(Request::read(login.url.clone())).await?;
        let is_free = login.kind.is_none() && choose_form(&page.page().forms, login).is_none();
        if is_free && page.page().needs_browser() {
            self.log_step("Scripts draw the login page.".into());
            return browser::log_in(self, login).await;
        }
        match self.submit_form(login, &page).await {
            // These say that the body was not understood, so the password has not been tried yet.
            Err(LoginError::NoForm { status: 400 | 415 | 422 | 500, .. }) if is_free => {
                self.post_json(login).await.map(|()| Landing::default())
            }
            Ok(_) if self.client.has_token() => Ok(Landing::default()),
            landed => Ok(Landing { page: Some(landed?.url().clone()), reads: Vec::new() }),
        }
    }

    /// Whether the login was, or would be, made in a browser.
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

    /// A code is good only once, so a second login within its period waits for the next.
    pub async fn fresh_code(&self, totp: &Totp) -> String {
        let site = self.plan.target.url().origin().ascii_serialization();
        let turn = self.client.spent_codes().claim(&site, totp, self.now());
        tokio::time::sleep((turn - self.now()).to_std().unwrap_or_default()).await;
        totp.code(turn.max(self.now()))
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
