//! Signing in and out, and turning a token or a key into an [`crate::Actor`].

mod addresses;
mod blocklist;
mod identify;
pub(crate) mod keys;
mod limits;
mod link_holder;
mod links;
mod login;
mod passwords;
mod recovery;
mod sessions;
mod tokens;

use std::time::Duration;

use secrecy::SecretString;
use uuid::Uuid;

pub(crate) use self::{
    addresses::{account_named, refuse_shared_password},
    identify::{confirm, unattended_actor},
    limits::{count_login_test, count_sso_redirect, refund_sso_redirect},
    link_holder::find_open_invitation,
    login::{check_password, requires_sso, sign_in, sign_in_by_sso},
    passwords::{Lane, hash_new},
    recovery::{end_sessions, find_valid_reset},
    sessions::{delete_expired_sessions, lock_user},
};
pub use self::{
    identify::{Credential, Me, authenticate, me},
    limits::network_of,
    link_holder::{LinkHolder, link_holder},
    links::Link,
    login::login,
    recovery::{change_password, reset_password, set_password},
    sessions::{Session, logout, refresh},
    tokens::{ACCESS_LIFETIME, REFRESH_LIFETIME},
};
use crate::{
    Actor, Error, Result,
    store::{ReadCoalescer, Redis},
};

/// A store that does not respond within this time counts as unavailable.
const STORE_TIMEOUT: Duration = Duration::from_secs(10);

/// What the use cases of this module share.
pub(crate) struct AuthState {
    signer: tokens::Signer,
    blocklist: blocklist::Blocklist,
    limits: limits::LoginLimits,
    /// Batches concurrent lookups of users, by the id of the access token.
    users: ReadCoalescer<Uuid, Actor>,
    keys: ReadCoalescer<Uuid, Actor>,
    passwords: passwords::Passwords,
}

impl AuthState {
    pub fn new(secret_key: &SecretString, redis: Option<Redis>) -> Self {
        Self {
            signer: tokens::Signer::new(secret_key),
            blocklist: blocklist::Blocklist::new(redis.clone()),
            limits: limits::LoginLimits::new(redis),
            users: ReadCoalescer::default(),
            keys: ReadCoalescer::default(),
            passwords: passwords::Passwords::new(secret_key),
        }
    }
}

/// Runs a step that reads or writes revocations. A timeout, or an outage of either store, gives `AuthUnavailable`.
async fn with_revocation_store<T>(step: impl Future<Output = Result<T>>) -> Result<T> {
    match tokio::time::timeout(STORE_TIMEOUT, step).await {
        Err(_) | Ok(Err(Error::StoreUnavailable)) => Err(Error::AuthUnavailable),
        Ok(result) => result,
    }
}

fn redis_unavailable(cause: redis::RedisError) -> Error {
    tracing::warn!(%cause, "Redis is unavailable");
    Error::AuthUnavailable
}
