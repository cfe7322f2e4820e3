//! Reading, changing and deleting an organisation's SSO settings.

use async_graphql::SimpleObject;
use parapet_entity::{
    Tenant,
    sso_provider::{Entity, Model},
};
use sea_orm::{ConnectionTrait, EntityTrait};
use secrecy::ExposeSecret;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    GroupRole, SsoDomain, SsoSettings, callback_url, domains, fields,
    proposal::{Proposal, client_secret},
    provider::Provider,
    requirement,
    roles::RoleMapping,
    route,
};
use crate::{
    Actor, Error, IfMatch, OrgId, Platform, Result, Role, SsoError, actor::Action, audit, error::try_all,
    input, orgs::members, plans::Feature, store::stop_if_dry_run, version,
};

/// An organisation's single sign-on settings, without the client secret.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Sso {
    /// The OpenID Connect provider's issuer, as the provider spells it.
    pub issuer: String,
    /// The id under which Parapet is registered with the provider.
    pub client_id: String,
    /// The e-mail domains that may sign in. A subdomain needs its own entry.
    pub allowed_domains: Vec<String>,
    /// The role of a person who is in no mapped group. Null if such a person is refused.
    pub default_role: Option<Role>,
    /// The claim that lists a person's groups. Dots select fields of nested objects.
    pub groups_claim: Option<String>,
    /// Maps groups to roles. If there are any mappings, they set the member's role at every sign-in.
    pub group_roles: Vec<GroupRole>,
    /// Whether the callback URL includes `?org_id=`, which makes it unique to this organisation.
    pub own_callback: bool,
    /// Whether single sign-on is required, so that passwords, invitations and reset links no longer sign anyone in.
    pub required: bool,
    /// False after `parapet admin disable-sso`, until the settings are saved again.
    pub enabled: bool,
    /// The redirect URI to register with the provider.
    pub callback_url: String,
    /// The URL at which members start to sign in. It works whether or not a domain is proven.
    pub login_url: String,
    /// The state of the proof for each allowed domain.
    pub domains: Vec<SsoDomain>,
    /// A change that is not in effect yet. Saving the settings again replaces or discards it.
    pub pending: Option<PendingSso>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    pub version: String,
}

version::by_field!(Sso);

/// A change that could lock people out. It takes effect when an admin connects through it, and is still an admin then.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct PendingSso {
    /// The new settings in a line, for people to read.
    pub summary: String,
    /// The redirect URI that the new settings use.
    pub callback_url: String,
}

pub async fn get(platform: &Platform, actor: &Actor, org: OrgId) -> Result<Option<Sso>> {
    let org = require_manager(platform, actor, org)?;
    match Entity::find_by_id(org).one(platform.db.read()).await? {
        Some(row) => view(platform, row).await.map(Some),
        None => Ok(None),
    }
}

/// Saves the settings. A new issuer must respond to discovery. An unchanged issuer is not contacted, so that the
/// settings can be corrected while it is down.
pub async fn set(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    settings: SsoSettings,
    if_match: &IfMatch,
) -> Result<Sso> {
    let org = require_manager(platform, actor, org)?;
    let typed_issuer = fields::issuer(&settings.issuer);
    let client_id = fields::line("client_id", &settings.client_id);
    let secret = settings.client_secret.as_ref().map(|secret| input::trim(secret.expose_secret()));
    let secret = secret.filter(|it| !it.is_empty()).map(|it| fields::line("client_secret", it)).transpose();
    let domains = fields::domains(&settings.allowed_domains);
    let roles = RoleMapping::typed(&settings);
    let no_secret =
        || Error::invalid("client_secret", "is required at first, and whenever the issuer changes.");
    let known = Entity::find_by_id(org).one(platform.db.read()).await?.map(|row| row.issuer);
    let known =
        known.filter(|known| typed_issuer.as_ref().map_or(true, |typed| fields::is_issuer(known, typed)));
    let secret = secret
        .and_then(|secret| if secret.is_none() && known.is_none() { Err(no_secret()) } else { Ok(secret) });
    try_all!(typed_issuer, client_id, secret, domains, roles);
    let issuer = match known {
        Some(issuer) => issuer,
        None => {
            stop_if_dry_run().await;
            discover(platform, &typed_issuer).await.map_err(|error| Error::invalid("issuer", error))?
        }
    };

    let txn = members::begin_as_admin(platform, actor).await?;
    let before = Entity::find_by_id(org).one(&txn).await?;
    if_match.check("single sign-on setting", &version(&txn, before.as_ref()).await?)?;
    let saved_secret = || client_secret(platform, before.as_ref().filter(|before| before.issuer == issuer)?);
    let client_secret = secret.or_else(saved_secret).ok_or_else(no_secret)?;
    let SsoSettings { own_callback, required, .. } = settings;
    let proposal = Proposal {
        id: Uuid::new_v4(),
        issuer,
        client_id,
        client_secret,
        domains,
        roles,
        own_callback,
        required,
    };
    let summary = proposal.summary(platform, before.as_ref());
    let (row, action) = match before {
        Some(current) if proposal.needs_trial(platform, &txn, actor, &current).await? => {
            (proposal.keep_pending(platform, &txn, current).await?, "sso.change_proposed")
        }
        before => {
            // The sessions so far do not show that the new secret works.
            if before.is_some_and(|before| !proposal.has_secret_of(platform, &before)) {
                requirement::forget_provider(&txn, org).await?;
            }
            let row = proposal.apply(platform, &txn, org).await?;
            requirement::keep_a_way_in(platform, &txn, actor, &proposal).await?;
            (row, "sso.changed")
        }
    };
    audit::record(platform, &txn, actor, action, org, summary).await?;
    txn.commit().await?;
    view(platform, row).await
}

/// Deletes the settings, even if the organisation's plan no longer includes SSO. Members are kept, and so are their
/// identities, in case the same issuer is configured again.
pub async fn delete(platform: &Platform, actor: &Actor, org: OrgId, if_match: &IfMatch) -> Result<()> {
    let org = actor.require_in(org, Action::ManageMembers)?;
    let txn = members::begin_as_admin(platform, actor).await?;
    let Some(row) = Entity::find_by_id(org).one(&txn).await? else {
        return platform.plans.require(actor, Feature::Sso);
    };
    if_match.check("single sign-on setting", &version(&txn, Some(&row)).await?)?;
    if !members::has_admin_with_password(&txn, org).await? {
        return Err(Error::NoAdminWithPassword);
    }
    Entity::delete_by_id(org).exec(&txn).await?;
    domains::replace_domains(&txn, org, &Default::default()).await?;
    requirement::forget_provider(&txn, org).await?;
    audit::record(platform, &txn, actor, "sso.deleted", org, row.issuer).await?;
    Ok(txn.commit().await?)
}

pub(super) fn require_manager(platform: &Platform, actor: &Actor, org: OrgId) -> Result<Tenant> {
    let org = actor.require_in(org, Action::ManageMembers)?;
    platform.plans.require(actor, Feature::Sso)?;
    Ok(org)
}

async fn discover(platform: &Platform, typed: &str) -> Result<String, SsoError> {
    let provider = Provider::discover(platform, typed).await?;
    provider.keys().await?;
    Ok(provider.metadata.issuer().to_string())
}

/// Empty while there are no settings.
async fn version(db: &impl ConnectionTrait, row: Option<&Model>) -> Result<String> {
    let Some(row) = row else { return Ok(String::new()) };
    let client = (&row.issuer, &row.client_id, &row.sealed_client_secret, row.own_callback);
    let state = (row.required, row.enabled, &row.sealed_pending);
    Ok(version::of(&(client, state, RoleMapping::stored(row), domains::names(db, row.org_id).await?)))
}

async fn view(platform: &Platform, row: Model) -> Result<Sso> {
    let rules = RoleMapping::stored(&row);
    let domains = domains::list(platform, row.org_id).await?;
    let pending = Proposal::pending(platform, &row).map(|proposal| -> Result<_> {
        let callback_url = callback_url(platform, &proposal.row(platform, row.org_id)?);
        Ok(PendingSso { summary: proposal.summary(platform, Some(&row)), callback_url })
    });
    Ok(Sso {
        pending: pending.transpose()?,
        version: version(platform.db.read(), Some(&row)).await?,
        callback_url: callback_url(platform, &row),
        login_url: route(platform, &format!("login?org_id={}", row.org_id)),
        issuer: row.issuer,
        client_id: row.client_id,
        allowed_domains: domains.iter().map(|domain| domain.name.clone()).collect(),
        default_role: rules.default,
        groups_claim: rules.claim,
        group_roles: rules.groups,
        own_callback: row.own_callback,
        required: row.required,
        enabled: row.enabled,
        domains,
    })
}
