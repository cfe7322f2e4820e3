//! Single sign-on through each organisation's own OpenID Connect provider.
//!
//! A person is identified by organisation, issuer and subject. An e-mail address that a provider asserts can be used
//! for a new account, but never gives access to an existing one.

mod account;
mod attempt;
mod begin;
mod domains;
mod exchange;
mod fields;
mod finish;
mod proposal;
mod provider;
mod requirement;
mod roles;
mod settings;
mod token;

use parapet_entity::{Tenant, organisation, sso_provider};
use sea_orm::{ConnectionTrait, EntityTrait};

pub(crate) use self::{account::check_invitation, attempt::forget_expired};
pub use self::{
    attempt::{ATTEMPT_LIFETIME, Visitor},
    begin::{
        AccountEvidence, Connection, OrganisationHint, ProviderRedirect, begin, connect, connection, enrol,
    },
    domains::{SsoDomain, recheck, verify_domain},
    fields::SsoSettings,
    finish::{CompletedSignIn, SsoCallbackParams, finish},
    requirement::disable,
    roles::GroupRole,
    settings::{PendingSso, Sso, delete, get, set},
};
use crate::{Platform, Result, plans::Feature};

const ROUTES: &str = "/api/v1/auth/sso";

/// The organisation's provider, if people can sign in through it. A plan without SSO is an error.
async fn active_provider(
    platform: &Platform,
    db: &impl ConnectionTrait,
    org: Tenant,
) -> Result<Option<sso_provider::Model>> {
    let Some(row) = organisation::Entity::find_by_id(org).one(db).await? else { return Ok(None) };
    platform.plans.require_of(row.plan, Feature::Sso)?;
    Ok(sso_provider::Entity::find_by_id(org).one(db).await?.filter(|provider| provider.enabled))
}

fn route(platform: &Platform, rest: &str) -> String {
    format!("{}{ROUTES}/{rest}", platform.public_url.origin().ascii_serialization())
}

fn callback_url(platform: &Platform, provider: &sso_provider::Model) -> String {
    let own = provider.own_callback.then(|| format!("?org_id={}", provider.org_id));
    route(platform, &format!("callback{}", own.unwrap_or_default()))
}

/// The associated data for encrypting the client secret. It includes the issuer, so that the secret cannot be decrypted
/// for another issuer.
pub(crate) fn secret_associated_data(org: Tenant, issuer: &str) -> Vec<u8> {
    format!("sso {org} {issuer}").into_bytes()
}
