//! Signing in with an e-mail address and a password.

use std::{cmp::Reverse, net::IpAddr};

use parapet_entity::{AllTenants, organisation, session, sso_provider, user};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, QueryFilter, QuerySelect, QueryTrait,
};
use secrecy::{ExposeSecret, SecretString};
use uuid::Uuid;

use super::{
    AuthState, Lane, Session,
    limits::{Counter, network_of},
    sessions, with_revocation_store,
};
use crate::{
    Email, Error, Platform, Result, SsoError,
    audit::{self, Author},
    input,
    plans::Feature,
};

/// Signs a user in. An unknown e-mail address takes the same steps and gets the same error as a wrong password, so that
/// accounts cannot be enumerated.
pub async fn login(
    platform: &Platform,
    email: &str,
    password: &SecretString,
    from: IpAddr,
) -> Result<Session> {
    let user = check_password(platform, email, password, from).await?;
    with_revocation_store(async {
        let txn = platform.db.begin().await?;
        // The password may have been changed, or the member removed, while the hash was checked.
        let unchanged =
            sessions::lock_user(&txn, user.id).await?.filter(|now| now.password_hash == user.password_hash);
        let session = sign_in(platform, &txn, &unchanged.ok_or(Error::WrongPassword)?, from).await?;
        txn.commit().await?;
        Ok(session)
    })
    .await
}

/// Returns the account that has this address and password. Attempts are rate-limited.
pub(crate) async fn check_password(
    platform: &Platform,
    email: &str,
    password: &SecretString,
    from: IpAddr,
) -> Result<user::Model> {
    if input::trim(email).is_empty() {
        return Err(Error::invalid("email", "must not be empty."));
    }
    if password.expose_secret().is_empty() {
        return Err(Error::invalid("password", "must not be empty."));
    }
    let email = email.parse::<Email>().ok();
    let email = email.as_ref().map_or("", Email::as_str);
    let network = network_of(from);
    let AuthState { limits, passwords, .. } = &platform.authority;
    let _turn = passwords.turn_of(&network).await?;
    let mut counted = Vec::from(Counter::for_client(&network, email));
    let failures = limits.take(&counted, platform.now()).await?;
    let checking = async {
        let (mut accounts, familiar) = with_revocation_store(look_up(platform, email, &network)).await?;
        let everywhere = Counter::for_address(email);
        match limits.take(&everywhere, platform.now()).await {
            Ok(_) => counted.extend(everywhere),
            // Strangers cannot keep a user out of an account that they have signed in to from this network before.
            Err(Error::TooManyLogins { .. }) if !familiar.is_empty() => {
                accounts.retain(|it| familiar.contains(&it.id))
            }
            Err(error) => return Err(error),
        }
        let known = accounts.iter().find(|it| familiar.contains(&it.id));
        let lane = known.map_or(Lane::of_stranger(failures), |user| Lane::Member(user.org_id));
        let _turn = passwords.turn_in(lane, platform.now()).await?;
        passwords.hasher(lane).await?.find_account(password, accounts).await
    };
    let found = checking.await.transpose().ok_or(Error::WrongPassword)?;
    limits.refund(&counted).await?;
    found
}

/// Starts a session for an authenticated user. `txn` must have locked or inserted the user's row.
///
/// Passwords, invitations and reset links all lead here, so this is where they are refused if SSO is required.
pub(crate) async fn sign_in(
    platform: &Platform,
    txn: &DatabaseTransaction,
    user: &user::Model,
    from: IpAddr,
) -> Result<Session> {
    start(platform, txn, user, from, false).await
}

/// Like [`sign_in`], for a user whom the organisation's identity provider has authenticated.
pub(crate) async fn sign_in_by_sso(
    platform: &Platform,
    txn: &DatabaseTransaction,
    user: &user::Model,
    from: IpAddr,
) -> Result<Session> {
    start(platform, txn, user, from, true).await
}

async fn start(
    platform: &Platform,
    txn: &DatabaseTransaction,
    user: &user::Model,
    from: IpAddr,
    by_sso: bool,
) -> Result<Session> {
    let org = organisation::Entity::find_by_id(user.org_id).one(txn).await?;
    let org = org.ok_or(Error::NotFound("organisation"))?;
    if !by_sso && requires_sso(platform, txn, &org).await? {
        return Err(SsoError::Required.into());
    }
    let detail = format!("from {}{}", from.to_canonical(), if by_sso { ", by single sign-on" } else { "" });
    audit::record_by(platform, txn, Author::user(user), "member.signed_in", user.id, detail).await?;
    let lineage = sessions::LoginOrigin { login_id: Uuid::now_v7(), network: network_of(from), by_sso };
    sessions::issue(platform, txn, user, &org, lineage).await
}

/// The accounts with this address, and the ids of those that have signed in from this network lately.
///
/// The newest password comes first. If an older one did, anyone could give their own account a guess at it and sign
/// in, which no limit on failures would count.
async fn look_up(platform: &Platform, email: &str, network: &str) -> Result<(Vec<user::Model>, Vec<Uuid>)> {
    let db = platform.db.read();
    let named = user::Entity::find(AllTenants).filter(user::Column::Email.eq(email));
    let mut accounts = named.clone().all(db).await?;
    accounts.sort_by_key(|user| Reverse((user.password_set_at, user.id)));
    let familiar = session::Entity::find()
        .filter(
            session::Column::UserId.in_subquery(named.select_only().column(user::Column::Id).into_query()),
        )
        .filter(session::Column::Network.eq(network))
        .select_only()
        .column(session::Column::UserId)
        .distinct();
    Ok((accounts, familiar.into_tuple().all(db).await?))
}

/// Whether members must sign in by SSO. The requirement is suspended on a plan without SSO, because otherwise no member
/// could sign in.
pub(crate) async fn requires_sso(
    platform: &Platform,
    db: &impl ConnectionTrait,
    org: &organisation::Model,
) -> Result<bool> {
    if !platform.plans.includes(org.plan, Feature::Sso) {
        return Ok(false);
    }
    Ok(sso_provider::Entity::find_by_id(org.id).one(db).await?.is_some_and(|provider| provider.required))
}
