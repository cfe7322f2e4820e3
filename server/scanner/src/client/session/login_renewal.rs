//! Confirms that the credentials work, notices when they stop working, and signs in again.

use std::{
    collections::HashSet,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use url::Url;

use super::{Landing, Session, SignedOutSign};
use crate::{
    client::{Halt, SendError},
    locked,
    model::{Auth, Identity, Purpose, Request, Response, shape},
};

/// Without a known protected page, the only way to interpret a challenge is to sign in again. The scan stops doing
/// that after this many logins that made no difference.
const MAX_NEEDLESS_LOGINS: u32 = 3;

#[derive(Default)]
pub(super) struct LoginState {
    /// Counts the logins, so that a request can detect that one happened while it was in flight.
    pub logins: u32,
    /// A page that is known to look different when signed out.
    pub protected_page: Option<Url>,
    /// The path to which the protected page redirects a signed-out visitor.
    exit_path: Option<String>,
    /// URL shapes that look signed out even to the signed-in user.
    closed: HashSet<String>,
    needless_logins: u32,
}

impl Session {
    /// Runs the login phase. `first` is the target's first response, which was requested with any configured token or
    /// header.
    pub async fn sign_in(&self, first: &Response) -> Result<String, Halt> {
        let mut candidates = vec![first.url().clone()];
        let message = match &self.plan.auth {
            Some(Auth::Form(_) | Auth::Client(_)) => {
                let landing = (self.hooks.log_in)(self).await;
                let Landing { page, reads } =
                    landing.map_err(|error| Halt::incomplete(format!("The login failed: {error}.")))?;
                candidates =
                    page.iter().cloned().chain([self.plan.target.url().clone()]).chain(reads).collect();
                page.iter().for_each(|page| self.client.policy.note_start_page(page));
                *locked(&self.login.landing) = page;
                "Signed in"
            }
            _ if !locked(&self.client.scope).may_hold_credentials(first.url()) => {
                return Err(Halt::incomplete(format!(
                    "The target moved to {}, for which the credentials were not given. Scan that URL.",
                    first.url().origin().ascii_serialization()
                )));
            }
            // An API's root often rejects everyone, so with an API description its operations decide instead.
            _ if matches!(first.status.as_u16(), 401 | 403)
                && self.plan.description.is_none()
                && self.plan.expect.signed_in_page.is_none() =>
            {
                let status = first.status;
                let advice = advice_on_challenge(first, self.plan.auth.as_ref());
                return Err(Halt::incomplete(format!(
                    "The login failed: the target returns {status} for the credentials.{advice}"
                )));
            }
            _ => "The credentials are sent with every request",
        };
        self.confirm_expected_login(first).await?;
        self.login.has_succeeded.store(true, Relaxed);
        candidates.dedup();
        self.find_protected_page(&candidates).await;
        Ok(message.into())
    }

    /// Looks for a page that proves that the credentials work, by requesting each with and without them.
    pub async fn find_protected_page(&self, pages: &[Url]) -> bool {
        for url in pages {
            if self.login_state.read().await.protected_page.is_some() {
                return true;
            }
            let request = Request::read(url.clone());
            let Ok(outside) = self.client.send(&request.clone().by(Identity::Anonymous)).await else {
                continue;
            };
            if self.admits(&outside) {
                continue;
            }
            let Ok(inside) = self.fetch(&request).await else { continue };
            if inside.status.is_success() && self.signed_out_sign(&inside).is_none() {
                let without = match outside.status.is_success() {
                    true => "shows a signed-out page".to_owned(),
                    false => format!("returns {}", outside.status),
                };
                self.log_step(format!("{} opens with the credentials, and {without} without.", url.path()));
                self.set_protected_page(url.clone(), Some(&outside)).await;
            }
        }
        self.login_state.read().await.protected_page.is_some()
    }

    /// `outside` is the page's response without the credentials.
    pub(super) async fn set_protected_page(&self, url: Url, outside: Option<&Response>) {
        let mut login_state = self.login_state.write().await;
        login_state.protected_page = Some(url);
        login_state.exit_path = outside.and_then(Response::redirect).map(|exit| exit.path().into());
    }

    /// A page that opens only for the signed-in user.
    pub async fn protected_page(&self) -> Option<Url> {
        self.login_state.read().await.protected_page.clone()
    }

    /// Whether the response serves the page: it is not missing, not a redirect, and has no sign of being signed out.
    pub fn admits(&self, response: &Response) -> bool {
        self.signed_out_sign(response).is_none() && response.redirect().is_none() && !response.is_missing()
    }

    /// Some applications tell a signed-out visitor that a private page does not exist, or send them home.
    fn may_hide_page(&self, response: &Response) -> bool {
        let is_home = |to: &Url| ["/", self.plan.target.url().path()].contains(&to.path());
        response.is_missing()
            || response.redirect().is_some_and(|to| response.request.body.is_none() || is_home(&to))
    }

    /// Whether a response to the user gives reason to think that the session has ended.
    pub(super) fn is_suspect(&self, login_state: &LoginState, response: &Response) -> bool {
        if self.plan.auth.is_none() || response.request.identity != Identity::User {
            return false;
        }
        let is_open = || !login_state.closed.contains(&shape::of_path(response.url()));
        let is_exit =
            || response.redirect().is_some_and(|to| login_state.exit_path.as_deref() == Some(to.path()));
        match (self.signed_out_sign(response), &login_state.protected_page) {
            (Some(SignedOutSign::Challenge), Some(_)) => true,
            (Some(SignedOutSign::Challenge), None) => {
                is_open() && login_state.needless_logins < MAX_NEEDLESS_LOGINS
            }
            (Some(SignedOutSign::Hint), Some(_)) => is_open(),
            (None, Some(_)) => is_exit() || self.may_hide_page(response),
            (_, None) => false,
        }
    }

    /// Finds out whether the session has ended; if so, signs in again and repeats the request.
    pub(super) async fn recover(
        &self,
        request: &Request,
        mut response: Arc<Response>,
        logins_at_send: u32,
    ) -> Result<Arc<Response>, SendError> {
        let mut login_state = self.login_state.write().await;
        // Another request signed in again while this one waited for the lock, so a retry may be enough.
        if login_state.logins != logins_at_send {
            response = self.client.send(request).await?;
        }
        if !self.is_suspect(&login_state, &response) {
            return Ok(response);
        }
        if let Some(protected_page) = &login_state.protected_page {
            let confirmation = self.client.send(&Request::read(protected_page.clone())).await?;
            if self.admits(&confirmation) {
                login_state
                    .closed
                    .extend(self.signed_out_sign(&response).map(|_| shape::of_path(&request.url)));
                return Ok(response);
            }
        }
        let failure = match &self.plan.auth {
            Some(Auth::Form(_) | Auth::Client(_)) => match (self.hooks.log_in)(self).await {
                Ok(_) => None,
                Err(error) => Some(format!("The login was lost, and signing in again failed: {error}.")),
            },
            _ if login_state.protected_page.is_none() => return Ok(response),
            _ => Some("The login was lost: the target stopped accepting the credentials.".into()),
        };
        if let Some(reason) = failure {
            self.client.halt(Halt::incomplete(reason));
            return Err(SendError::Halted);
        }
        login_state.logins += 1;

        let repeated = self.client.send(request).await?;
        if self.signed_out_sign(&repeated).is_some() {
            login_state.closed.insert(shape::of_path(&request.url));
            login_state.needless_logins += 1;
            if login_state.protected_page.as_ref() == Some(&request.url) {
                self.client.halt(Halt::incomplete("The login was lost, and signing in again had no effect."));
            }
        } else if request.purpose == Purpose::Read && repeated.status.is_success() {
            login_state.protected_page.get_or_insert_with(|| request.url.clone());
        }
        Ok(repeated)
    }
}

/// A sentence that names the authentication scheme that the server wants, if it differs from the configured one.
fn advice_on_challenge(response: &Response, auth: Option<&Auth>) -> String {
    let given = match auth {
        Some(Auth::Digest(_)) => "digest",
        Some(Auth::Header { value, .. }) if value.as_bytes().starts_with(b"Basic ") => "basic",
        _ => "",
    };
    let offered =
        response.header_values("www-authenticate").collect::<Vec<_>>().join(", ").to_ascii_lowercase();
    let wanted = ["digest", "basic"].into_iter().filter(|scheme| offered.contains(&format!("{scheme} ")));
    match wanted.collect::<Vec<_>>().as_slice() {
        [first, ..] if given.is_empty() || !offered.contains(&format!("{given} ")) => {
            format!(" It asks for a name and a password: give them as a {first} login.")
        }
        _ => String::new(),
    }
}
