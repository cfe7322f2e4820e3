//! A sign-in that is in progress at the provider. It is stored in the database and can be completed once, by the
//! browser that began it.

use std::net::IpAddr;

use chrono::TimeDelta;
use parapet_entity::{
    AllTenants, Tenant,
    sso_attempt::{Column, Entity, Model},
};
use rand::distr::{Alphanumeric, SampleString};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, sea_query::OnConflict};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{Error, Platform, Result, SsoError, auth::keys, store};

/// Long enough to sign in at the provider, and short enough that an abandoned sign-in soon becomes useless.
pub const ATTEMPT_LIFETIME: TimeDelta = TimeDelta::minutes(15);
/// The length of the random cookie, which must be unguessable.
const BROWSER_COOKIE_CHARS: usize = 40;
/// Shorter codes are not tracked, because two providers could issue the same one by chance.
const MIN_CODE_CHARS: usize = 12;
/// Far longer than an authorization code stays valid.
const CODE_RETENTION: TimeDelta = TimeDelta::hours(24);

/// The client that is being sent to a provider, or is returning from one.
pub struct Visitor {
    /// The cookie that ties a sign-in to a browser.
    pub browser: Option<SecretString>,
    pub from: IpAddr,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Attempt {
    pub issuer: String,
    pub nonce: String,
    pub verifier: String,
    pub next: Option<String>,
    pub claim: Option<AccountClaim>,
    /// The id of the pending settings that this sign-in tries out.
    pub trial: Option<Uuid>,
}

/// The member who is connecting an identity to their account.
#[derive(Serialize, Deserialize)]
pub(super) struct AccountClaim {
    pub user: Uuid,
    pub proof: AccountProof,
}

/// How the member showed that the account is theirs. It is checked again when they return from the provider.
#[derive(Serialize, Deserialize)]
pub(super) enum AccountProof {
    Session { access_jti: Uuid },
    Password { hash: Option<String> },
    ResetLink { token_hash: String },
}

impl Attempt {
    /// Stores the attempt and returns the browser's cookie. An existing cookie is reused, so that sign-ins in two tabs
    /// do not invalidate each other.
    pub async fn save(
        &self,
        platform: &Platform,
        org: Tenant,
        state: &str,
        visitor: &Visitor,
    ) -> Result<SecretString> {
        let is_well_formed =
            |it: &str| it.len() == BROWSER_COOKIE_CHARS && it.bytes().all(|b| b.is_ascii_alphanumeric());
        let browser = visitor.browser.clone().filter(|browser| is_well_formed(browser.expose_secret()));
        let browser = browser
            .unwrap_or_else(|| Alphanumeric.sample_string(&mut rand::rng(), BROWSER_COOKIE_CHARS).into());
        let state_hash = keys::hash(&state.into());
        let row = Model {
            sealed_details: platform
                .vault
                .encrypt(state_hash.as_bytes(), store::to_json(self)?.as_bytes())?,
            state_hash,
            browser_hash: keys::hash(&browser),
            org_id: org,
            expires_at: platform.now() + ATTEMPT_LIFETIME,
        };
        Entity::insert(row.into_active_model()).exec_without_returning(platform.db.write()).await?;
        Ok(browser)
    }

    /// Removes and returns the attempt. Only one call succeeds for each `state`.
    pub async fn take(platform: &Platform, state: Option<&str>, visitor: &Visitor) -> Result<(Tenant, Self)> {
        let (Some(state), Some(browser)) = (state, &visitor.browser) else {
            return Err(stale_attempt_error(platform));
        };
        let taken = Entity::delete_many(AllTenants)
            .filter(Column::StateHash.eq(keys::hash(&state.into())))
            .filter(Column::BrowserHash.eq(keys::hash(browser)))
            .filter(Column::ExpiresAt.gt(platform.now()))
            .exec_with_returning(platform.db.write())
            .await?;
        let row = taken.into_iter().next().ok_or_else(|| stale_attempt_error(platform))?;
        let details = platform.vault.decrypt(row.state_hash.as_bytes(), &row.sealed_details);
        let attempt = serde_json::from_slice(&details.map_err(|_| stale_attempt_error(platform))?)
            .map_err(Error::internal)?;
        Ok((row.org_id, attempt))
    }
}

/// Records an authorization code for this organisation. Returns `false` if another organisation's sign-in has already
/// returned with the same code.
///
/// This defends against mix-up attacks. A malicious provider that redirects the browser to another organisation's
/// provider is later sent that provider's code. The code is useless without the other client secret, so the attacker
/// would have to replay it here, where it is recognised.
pub(super) async fn claim_code(platform: &Platform, org: Tenant, code: &str) -> Result<bool> {
    // Normalise the code: a provider may accept it in another case, with other padding, or with different unused bits
    // in its last character.
    let mut normalised: String =
        code.to_ascii_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    normalised.pop();
    if normalised.len() < MIN_CODE_CHARS {
        return Ok(true);
    }
    let key = keys::hash(&format!("code {normalised}").into());
    // The code is stored as an attempt that matches no browser, so that it is purged with the expired attempts.
    let (browser_hash, sealed_details) = Default::default();
    let expires_at = platform.now() + CODE_RETENTION;
    let row = Model { state_hash: key.clone(), browser_hash, sealed_details, org_id: org, expires_at };
    Entity::insert(row.into_active_model())
        .on_conflict(OnConflict::column(Column::StateHash).do_nothing().to_owned())
        .exec_without_returning(platform.db.write())
        .await?;
    Ok(Entity::find_by_id(org, key).one(platform.db.write()).await?.is_some())
}

/// The error for an unknown or expired sign-in. It includes Parapet's public URL, because a browser that began under
/// another host name does not send the cookie back.
pub(super) fn stale_attempt_error(platform: &Platform) -> Error {
    SsoError::State(platform.public_url.origin().ascii_serialization()).into()
}

pub(crate) async fn forget_expired(platform: &Platform) -> Result<()> {
    Entity::delete_many(AllTenants)
        .filter(Column::ExpiresAt.lte(platform.now()))
        .exec(platform.db.write())
        .await?;
    Ok(())
}
