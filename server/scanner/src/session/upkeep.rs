//! Confirms that the credentials work, notices when they stop working, and signs in again.

use std::{collections::HashSet, sync::Arc};

use url::Url;

use super::{Landing, Session, Sign};
use crate::{
    Auth,
    crawl::shape,
    http::{Halt, Identity, Purpose, Reply, Request, SendError},
    locked,
};

/// Without a witness, each challenge costs a login to find out what it means. This many may be in vain.
const MOST_NEEDLESS_LOGINS: u32 = 3;

#[derive(Default)]
pub(super) struct Standing {
    /// Counts the logins, so that a request can tell that one happened while it was under way.
    pub logins: u32,
    /// A page that is known to look different when signed out.
    witness: Option<Url>,
    /// Where a signed-out visitor of the witness is sent.
    exit_path: Option<String>,
    /// URL shapes that look signed out even to the signed-in user.
    closed: HashSet<String>,
    needless_logins: u32,
}

impl Session {
    /// The login phase. `first` is the target's first answer, which was asked for with any token or header.
    pub async fn sign_in(&self, first: &Reply) -> Result<String, Halt> {
        let mut candidates = vec![first.url().clone()];
        let message = match &self.plan.auth {
            Some(Auth::Form(_) | Auth::Client(_)) => {
                let landing = self.log_in().await;
                let Landing { page, reads } =
                    landing.map_err(|error| Halt::incomplete(format!("The login failed: {error}.")))?;
                candidates =
                    page.iter().cloned().chain([self.plan.target.url().clone()]).chain(reads).collect();
                *locked(&self.landing) = page;
                "Signed in"
            }
            _ if !locked(&self.client.scope).may_hold_credentials(first.url()) => {
                return Err(Halt::incomplete(format!(
                    "The target moved to {}, for which the credentials were not given. Scan that address.",
                    first.url().origin().ascii_serialization()
                )));
            }
            // The top of an API is often closed to everyone, so its operations decide.
            _ if matches!(first.status.as_u16(), 401 | 403) && self.plan.description.is_none() => {
                let status = first.status;
                return Err(Halt::incomplete(format!(
                    "The login failed: the target answers {status} to the credentials."
                )));
            }
            _ => "The credentials are sent with every request",
        };
        candidates.dedup();
        self.find_witness(&candidates).await;
        Ok(message.into())
    }

    /// Looks for a page that proves the credentials to work, by asking for it with and without them.
    pub async fn find_witness(&self, pages: &[Url]) -> bool {
        for url in pages {
            if self.standing.read().await.witness.is_some() {
                return true;
            }
            let request = Request::read(url.clone());
            let Ok(outside) = self.client.send(&request.clone().by(Identity::Nobody)).await else { continue };
            if self.lets_in(&outside) {
                continue;
            }
            let Ok(inside) = self.fetch(&request).await else { continue };
            if inside.status.is_success() && self.sign(&inside).is_none() {
                self.tell(format!(
                    "{} opens with the credentials, and answers {} without.",
                    url.path(),
                    outside.status
                ));
                let mut standing = self.standing.write().await;
                standing.witness = Some(url.clone());
                standing.exit_path = outside.redirect().map(|exit| exit.path().into());
            }
        }
        self.standing.read().await.witness.is_some()
    }

    /// A page that opens only for the signed-in user.
    pub async fn witness(&self) -> Option<Url> {
        self.standing.read().await.witness.clone()
    }

    pub fn lets_in(&self, reply: &Reply) -> bool {
        self.sign(reply).is_none() && reply.redirect().is_none() && !reply.is_missing()
    }

    /// Some applications tell a signed-out visitor that a private page does not exist, or send them home.
    fn may_hide_page(&self, reply: &Reply) -> bool {
        let is_home = |to: &Url| ["/", self.plan.target.url().path()].contains(&to.path());
        reply.is_missing() || reply.redirect().is_some_and(|to| reply.request.body.is_none() || is_home(&to))
    }

    /// Whether an answer to the user gives reason to think that the session has ended.
    pub(super) fn is_suspect(&self, standing: &Standing, reply: &Reply) -> bool {
        if self.plan.auth.is_none() || reply.request.identity != Identity::User {
            return false;
        }
        let is_open = || !standing.closed.contains(&shape::of_path(reply.url()));
        let is_exit = || reply.redirect().is_some_and(|to| standing.exit_path.as_deref() == Some(to.path()));
        match (self.sign(reply), &standing.witness) {
            (Some(Sign::Challenge), Some(_)) => true,
            (Some(Sign::Challenge), None) => is_open() && standing.needless_logins < MOST_NEEDLESS_LOGINS,
            (Some(Sign::Hint), Some(_)) => is_open(),
            (None, Some(_)) => is_exit() || self.may_hide_page(reply),
            (_, None) => false,
        }
    }

    /// Finds out whether the session has ended; if so, signs in again and repeats the request.
    pub(super) async fn recover(
        &self,
        request: &Request,
        mut reply: Arc<Reply>,
        logins_then: u32,
    ) -> Result<Arc<Reply>, SendError> {
        let mut standing = self.standing.write().await;
        if standing.logins != logins_then {
            reply = self.client.send(request).await?;
        }
        if !self.is_suspect(&standing, &reply) {
            return Ok(reply);
        }
        if let Some(witness) = &standing.witness {
            let testimony = self.client.send(&Request::read(witness.clone())).await?;
            if self.lets_in(&testimony) {
                standing.closed.extend(self.sign(&reply).map(|_| shape::of_path(&request.url)));
                return Ok(reply);
            }
        }
        let failure = match &self.plan.auth {
            Some(Auth::Form(_) | Auth::Client(_)) => match Box::pin(self.log_in()).await {
                Ok(_) => None,
                Err(error) => Some(format!("The login was lost, and signing in again failed: {error}.")),
            },
            _ if standing.witness.is_none() => return Ok(reply),
            _ => Some("The login was lost: the target stopped accepting the credentials.".into()),
        };
        if let Some(reason) = failure {
            self.client.halt(Halt::incomplete(reason));
            return Err(SendError::Halted);
        }
        standing.logins += 1;

        let repeated = self.client.send(request).await?;
        if self.sign(&repeated).is_some() {
            standing.closed.insert(shape::of_path(&request.url));
            standing.needless_logins += 1;
            if standing.witness.as_ref() == Some(&request.url) {
                self.client.halt(Halt::incomplete("The login was lost, and signing in again had no effect."));
            }
        } else if request.purpose == Purpose::Read && repeated.status.is_success() {
            standing.witness.get_or_insert_with(|| request.url.clone());
        }
        Ok(repeated)
    }
}
