//! Argon2id hashing: a few at a time, in a fair order, and off the async threads.
//!
//! The accounts of one e-mail address share a salt. A login therefore takes one hash, however many organisations have
//! made an account for that address.

use std::{collections::HashMap, num::NonZero, sync::Arc, thread::available_parallelism};

use argon2::{
    Algorithm, Argon2, Params, Version,
    password_hash::{PasswordHasher, phc::PasswordHash},
};
use chrono::{DateTime, Utc};
use hmac::{Hmac, KeyInit, Mac};
use parapet_entity::{AllTenants, Tenant, user};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;
use unicode_normalization::UnicodeNormalization;

use crate::{
    Error, Platform, Result,
    shares::{Limits, Share, Shares, UNLIMITED},
};

const MIN_CHARS: usize = 8;
const MAX_CHARS: usize = 256;
/// OWASP's 46 MiB, one-pass setting. It is also larger than any block that glibc keeps after a free, so an idle server
/// does not hold on to the memory.
const MEMORY_KIB: u32 = 47_104;
const SALT_BYTES: usize = 16;
const MAX_CONCURRENT_HASHES: usize = 4;
/// About six seconds of hashing.
const MAX_WAITING: usize = 100;
/// How many groups of newcomers take turns. A full group is served before its second comes round again.
const NEWCOMER_GROUPS: i64 = 30;

pub(crate) struct Passwords {
    secret: SecretString,
    clients: Shares<String>,
    /// Networks without failures, by the second in which they arrive. Nothing else tells a burst of them from a later user.
    newcomers: Shares<i64>,
    hashes: Shares<Lane>,
}

/// Whom a hash is for. Each lane gets at most half of the hashing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Lane {
    /// Someone who holds a session or a link of this organisation, or has signed in to it from the same network.
    Member(Tenant),
    /// A network with this many recent failures. Guessing from any number of networks soon ends up in the last lane.
    Stranger {
        failures: u32,
    },
    Operator,
}

/// A turn to compute one hash at a time.
pub(super) struct Hasher(Arc<Share>);

impl Lane {
    pub(super) fn of_stranger(failures: u32) -> Self {
        Self::Stranger { failures: failures.min(3) }
    }
}

impl Passwords {
    pub(super) fn new(secret: &SecretString) -> Self {
        let total = available_parallelism().map_or(1, NonZero::get).min(MAX_CONCURRENT_HASHES);
        let each = (total / 2).max(1);
        Self {
            secret: secret.clone(),
            clients: Shares::new(Limits { total: UNLIMITED, each: 1, waiting: MAX_WAITING }),
            newcomers: Shares::new(Limits { total: each, each, waiting: MAX_WAITING }),
            hashes: Shares::new(Limits { total, each, waiting: MAX_WAITING }),
        }
    }

    /// Lets a client's attempts through one at a time. Each then sees the failures before it, and those that are only
    /// waiting do not count against its limit.
    pub(super) async fn turn_of(&self, client: &str) -> Result<Share> {
        self.clients.acquire(client.to_owned()).await.ok_or(Error::LoginsBusy)
    }

    /// A newcomer's turn to join its lane. Other lanes need none.
    pub(super) async fn turn_in(&self, lane: Lane, now: DateTime<Utc>) -> Result<Option<Share>> {
        if lane != Lane::of_stranger(0) {
            return Ok(None);
        }
        self.newcomers.acquire(now.timestamp() % NEWCOMER_GROUPS).await.map(Some).ok_or(Error::LoginsBusy)
    }

    pub(super) async fn hasher(&self, lane: Lane) -> Result<Hasher> {
        Ok(Hasher(Arc::new(self.hashes.acquire(lane).await.ok_or(Error::LoginsBusy)?)))
    }

    /// The salt for an address that has no password yet. It is derived, so that simultaneous requests agree on it.
    fn first_salt(&self, email: &str) -> Result<Vec<u8>> {
        let mac = Hmac::<Sha256>::new_from_slice(self.secret.expose_secret().as_bytes())
            .map_err(Error::internal)?;
        Ok(mac.chain_update("password salt ").chain_update(email).finalize().into_bytes()[..SALT_BYTES]
            .to_vec())
    }
}

/// The hash of a password that someone has just chosen for an account with this address.
pub(crate) async fn hash_new(
    platform: &Platform,
    lane: Lane,
    email: &str,
    password: &SecretString,
) -> Result<String> {
    check_length("password", password)?;
    let passwords = &platform.authority.passwords;
    let with_password = user::Entity::find(AllTenants)
        .filter(user::Column::Email.eq(email))
        .filter(user::Column::PasswordHash.is_not_null());
    let oldest = with_password.order_by_asc(user::Column::Id).one(platform.db.read()).await?;
    let salt = match oldest.and_then(|user| user.password_hash) {
        Some(stored) => salt_of(&PasswordHash::new(&stored).map_err(Error::internal)?),
        None => passwords.first_salt(email)?,
    };
    let hashing = move |password: &[u8]| Ok(hash(password, &salt, usual_params()?)?.to_string());
    passwords.hasher(lane).await?.run(password, hashing).await
}

pub(super) fn check_length(field: &str, password: &SecretString) -> Result<()> {
    match password.expose_secret().chars().count() {
        MIN_CHARS..=MAX_CHARS => Ok(()),
        _ => Err(Error::invalid(field, format!("must be {MIN_CHARS} to {MAX_CHARS} characters long."))),
    }
}

impl Hasher {
    /// Returns the first of the accounts that has this password. Without any password to compare, it does the same
    /// work, so that timing does not reveal who has an account.
    pub async fn find_account(
        &self,
        password: &SecretString,
        accounts: Vec<user::Model>,
    ) -> Result<Option<user::Model>> {
        self.run(password, move |password| {
            let mut by_salt = HashMap::new();
            for account in accounts {
                let Some(stored) = &account.password_hash else { continue };
                let stored = PasswordHash::new(stored).map_err(Error::internal)?;
                let salt = salt_of(&stored);
                if !by_salt.contains_key(&salt) {
                    let params = Params::try_from(&stored).map_err(Error::internal)?;
                    by_salt.insert(salt.clone(), hash(password, &salt, params)?.hash);
                }
                // The library compares hashes in constant time.
                if by_salt[&salt] == stored.hash {
                    return Ok(Some(account));
                }
            }
            if by_salt.is_empty() {
                hash(password, &[0; SALT_BYTES], usual_params()?)?;
            }
            Ok(None)
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        password: &SecretString,
        work: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // Keyboards differ in how they compose accents.
        let password = SecretString::from(password.expose_secret().nfc().collect::<String>());
        // The thread keeps the share, so a caller that hangs up does not free it early.
        let share = self.0.clone();
        let thread = tokio::task::spawn_blocking(move || {
            let _share = share;
            work(password.expose_secret().as_bytes())
        });
        thread.await.map_err(Error::internal)?
    }
}

fn salt_of(stored: &PasswordHash) -> Vec<u8> {
    stored.salt.as_deref().unwrap_or_default().to_vec()
}

fn usual_params() -> Result<Params> {
    Params::new(MEMORY_KIB, 1, 1, None).map_err(Error::internal)
}

fn hash(password: &[u8], salt: &[u8], params: Params) -> Result<PasswordHash> {
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
        .hash_password_with_salt(password, salt)
        .map_err(Error::internal)
}
