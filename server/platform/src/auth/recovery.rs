//! Replacing a password: with the old one, with a link from an admin, or as the operator.
//!
//! Each way ends all of the user's sessions, and with them their open streams.

use std::net::IpAddr;

use parapet_entity::{AllTenants, password_reset, session, user};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, sea_query::Expr};
use secrecy::{ExposeSecret, SecretString};
use uuid::Uuid;

use super::{
    AuthState, Lane, Link, Session, account_named, hash_new, limits::Counter, lock_user,
    passwords::check_length, refuse_shared_password, sign_in,
};
use crate::{
    Actor, Email, Error, OrgId, Platform, Result,
    audit::{self, Author},
    error::all_valid,
};

const INVALID_LINK: Error = Error::LinkInvalid("reset link");

/// Wrong guesses are limited as at sign-in, so that a stolen token cannot be used to guess the password.
pub async fn change_password(
    platform: &Platform,
    actor: &Actor,
    current: &SecretString,
    new: &SecretString,
) -> Result<()> {
    let me = super::me(actor)?;
    let user = user::Entity::find_by_id(actor.org, me.id)
        .one(platform.db.read())
        .await?
        .ok_or(Error::InvalidToken)?;
    let AuthState { limits, passwords, .. } = &platform.authority;
    let lane = Lane::Member(actor.org);
    let client = me.id.to_string();
    let _turn = passwords.turn_of(&client).await?;
    let hasher = passwords.hasher(lane).await?;
    let counters = Counter::for_client(&client, &me.email);
    let wrong = Error::invalid("current_password", "is not your password.");
    // An empty one is no guess, so it does not count as a failure.
    let is_own = if current.expose_secret().is_empty() {
        Err(wrong)
    } else {
        limits.take(&counters, platform.now()).await?;
        match hasher.find_account(current, vec![user.clone()]).await? {
            Some(_) => limits.refund(&counters).await,
            None => Err(wrong),
        }
    };
    all_valid([is_own, check_length("new_password", new)])?;
    // `hash_new` waits for its own turn in this lane.
    drop(hasher);
    let hash = hash_new(platform, lane, &me.email, new).await?;

    let txn = platform.db.begin().await?;
    let unchanged = lock_user(&txn, me.id).await?.filter(|now| now.password_hash == user.password_hash);
    replace(platform, &txn, unchanged.ok_or(Error::InvalidToken)?.id, hash).await?;
    audit::record(platform, &txn, actor, "password.changed", me.id, me.email).await?;
    Ok(txn.commit().await?)
}

/// Uses up a reset link and signs its user in. Of any number of calls with one link, only one succeeds.
pub async fn reset_password(
    platform: &Platform,
    token: &SecretString,
    password: &SecretString,
    from: IpAddr,
) -> Result<Session> {
    let reset = find_valid_reset(platform, token).await?;
    let this_link = password_reset::Column::TokenHash.eq(reset.token_hash);
    let user = user::Entity::find_by_id(AllTenants, reset.user_id)
        .one(platform.db.read())
        .await?
        .ok_or(INVALID_LINK)?;
    let hash = hash_new(platform, Lane::Member(user.org_id), &user.email, password).await?;

    let txn = platform.db.begin().await?;
    let user = lock_user(&txn, reset.user_id).await?.ok_or(INVALID_LINK)?;
    if password_reset::Entity::delete_many().filter(this_link).exec(&txn).await?.rows_affected == 0 {
        return Err(INVALID_LINK);
    }
    replace(platform, &txn, user.id, hash).await?;
    audit::record_by(platform, &txn, Author::user(&user), "password.reset", user.id, &user.email).await?;
    let session = sign_in(platform, &txn, &user, from).await?;
    txn.commit().await?;
    Ok(session)
}

/// The reset link with this token, if it can still be used.
pub(crate) async fn find_valid_reset(
    platform: &Platform,
    token: &SecretString,
) -> Result<password_reset::Model> {
    let open = password_reset::Entity::find()
        .filter(password_reset::Column::TokenHash.eq(Link::hash(token)))
        .filter(password_reset::Column::ExpiresAt.gt(platform.now()));
    open.one(platform.db.read()).await?.ok_or(INVALID_LINK)
}

/// Sets a password for the operator's command line. Returns the user's id.
pub async fn set_password(
    platform: &Platform,
    email: &Email,
    org: Option<OrgId>,
    password: &SecretString,
) -> Result<Uuid> {
    let user = account_named(platform, email, org).await?;
    let hash = hash_new(platform, Lane::Operator, &user.email, password).await?;
    refuse_shared_password(platform.db.read(), user.org_id, email, &hash).await?;
    let txn = platform.db.begin().await?;
    lock_user(&txn, user.id).await?.ok_or(Error::NotFound("user"))?;
    replace(platform, &txn, user.id, hash).await?;
    let operator = Author::operator(user.org_id);
    audit::record_by(platform, &txn, operator, "password.reset", user.id, user.email).await?;
    txn.commit().await?;
    Ok(user.id)
}

/// Revokes all of a user's sessions. The caller must hold the user's lock, so that no session is issued meanwhile.
pub(crate) async fn end_sessions(
    platform: &Platform,
    txn: &DatabaseTransaction,
    user_id: Uuid,
) -> Result<()> {
    session::Entity::update_many()
        .col_expr(session::Column::RevokedAt, Expr::value(platform.now()))
        .filter(session::Column::UserId.eq(user_id))
        .filter(session::Column::RevokedAt.is_null())
        .exec(txn)
        .await?;
    Ok(())
}

async fn replace(platform: &Platform, txn: &DatabaseTransaction, user_id: Uuid, hash: String) -> Result<()> {
    user::Entity::update_many(AllTenants)
        .col_expr(user::Column::PasswordHash, Expr::value(hash))
        .col_expr(user::Column::PasswordSetAt, Expr::value(platform.now()))
        .filter(user::Column::Id.eq(user_id))
        .exec(txn)
        .await?;
    end_sessions(platform, txn, user_id).await?;
    password_reset::Entity::delete_by_id(user_id).exec(txn).await?;
    Ok(())
}
