//! Signing in with an e-mail address and a password.

use std::net::IpAddr;

use parapet_entity::{organisation, session, user};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use secrecy::{ExposeSecret, SecretString};
use uuid::Uuid;

use super::{
    Session, consulting_revocations,
    limits::{Counter, network_of},
    sessions,
};
use crate::{Email, Error, Platform, Result, input};

/// An unknown address takes the same steps as a known one and gets the same answer as a wrong password.
pub async fn login(
    platform: &Platform,
    email: &str,
    password: &SecretString,
    from: IpAddr,
) -> Result<Session> {
    if input::trim(email).is_empty() {
        return Err(Error::invalid("email", "must not be empty."));
    }
    if password.expose_secret().is_empty() {
        return Err(Error::invalid("password", "must not be empty."));
    }
    let email = email.parse::<Email>().ok();
    let email = email.as_ref().map_or("", Email::as_str);
    let network = network_of(from);
    let (account, familiar) = consulting_revocations(look_up(platform, email, &network)).await?;

    let authority = &platform.authority;
    let counters = Counter::for_attempt(&network, email, familiar);
    let turn = authority.passwords.turn().await?;
    authority.limits.take(&counters, platform.now()).await?;
    let stored = account.as_ref().and_then(|(user, _)| user.password_hash.clone());
    let (true, Some((user, org))) = (turn.verify(password, stored).await?, account) else {
        return Err(Error::WrongPassword);
    };
    authority.limits.give_back(&counters).await?;
    drop(turn);

    let lineage = sessions::Lineage { login_id: Uuid::now_v7(), network };
    consulting_revocations(sessions::issue(platform, platform.db.write(), &user, &org, lineage)).await
}

/// The account, and whether it has signed in from this network lately.
async fn look_up(
    platform: &Platform,
    email: &str,
    network: &str,
) -> Result<(Option<(user::Model, organisation::Model)>, bool)> {
    let account = user::Entity::find()
        .filter(user::Column::Email.eq(email))
        .find_both_related(organisation::Entity)
        .one(platform.db.read())
        .await?;
    let earlier_session = session::Entity::find()
        .filter(session::Column::UserId.eq(account.as_ref().map_or(Uuid::nil(), |(user, _)| user.id)))
        .filter(session::Column::Network.eq(network))
        .limit(1)
        .one(platform.db.read())
        .await?;
    Ok((account, earlier_session.is_some()))
}
