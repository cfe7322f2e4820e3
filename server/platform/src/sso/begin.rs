//! Starts the redirect to a provider, either to sign in or to connect an existing account to an identity there.

use async_graphql::SimpleObject;
use openidconnect::{CsrfToken, LoginHint, Nonce, PkceCodeChallenge, Scope, core::CoreAuthenticationFlow};
use parapet_entity::{AllTenants, Tenant, sso_provider, user};
use secrecy::SecretString;
use serde::Serialize;
use url::Url;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Visitor,
    account::identity_of,
    active_provider,
    attempt::{AccountClaim, AccountProof, Attempt},
    domains, fields,
    proposal::Proposal,
    provider::Provider,
};
use crate::{
    Actor, Email, Error, OrgId, Platform, Result, Role, SsoError,
    actor::{Action, Principal},
    auth, orgs,
};

/// A longer `next` is dropped, because an anonymous client chooses it and it is stored.
const MAX_NEXT_BYTES: usize = 2048;

/// How a visitor names their organisation.
pub enum OrganisationHint {
    Organisation(OrgId),
    /// An e-mail address. Only its domain is used, and only if an organisation has proven that domain.
    EmailAddress(String),
}

/// How someone without a session shows that an account is theirs.
pub enum AccountEvidence {
    Password { email: String, password: SecretString },
    ResetLink(SecretString),
}

enum Purpose {
    SignIn { hint: Option<Email> },
    Connect { claim: AccountClaim, trial: Option<Uuid> },
}

/// Where to send a browser, and the cookie that it must bring back.
pub struct ProviderRedirect {
    pub url: Url,
    pub browser: SecretString,
}

/// The signed-in user's connection to their organisation's identity provider.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
#[schema(as = SsoConnection)]
#[graphql(name = "SsoConnection")]
pub struct Connection {
    /// The provider's issuer. Null if single sign-on is not available to the organisation.
    pub issuer: Option<String>,
    /// The e-mail address of the identity that the account is connected to.
    pub connected_as: Option<String>,
    /// Whether the account has a password. One that single sign-on created has none.
    pub has_password: bool,
}

/// Starts a sign-in. `next` is not interpreted here, and is returned when the sign-in finishes.
pub async fn begin(
    platform: &Platform,
    whose: OrganisationHint,
    next: String,
    visitor: &Visitor,
) -> Result<ProviderRedirect> {
    let (org, hint) = match whose {
        OrganisationHint::Organisation(org) => {
            (orgs::tenant_of(platform, org).await?.ok_or(SsoError::NoProvider)?, None)
        }
        OrganisationHint::EmailAddress(typed) => {
            let email: Email = typed.parse()?;
            let domain = fields::domain_of(&email)
                .ok_or_else(|| Error::invalid("email", "does not end in a domain such as example.com."))?;
            let holder = domains::holder(platform, platform.db.read(), &domain).await?;
            (holder.ok_or(SsoError::UnknownDomain(domain))?, Some(email))
        }
    };
    let settings = active_provider(platform, platform.db.read(), org).await?.ok_or(SsoError::NoProvider)?;
    redirect_to_provider(platform, &settings, Purpose::SignIn { hint }, next, visitor).await
}

pub async fn connection(platform: &Platform, actor: &Actor) -> Result<Connection> {
    actor.require(Action::ReadOrganisation)?;
    let user = user::Entity::find_by_id(actor.org, actor.id).one(platform.db.read()).await?;
    let has_password = user.is_some_and(|user| user.password_hash.is_some());
    let settings = match active_provider(platform, platform.db.read(), actor.org).await {
        Ok(Some(settings)) => settings,
        Ok(None) | Err(Error::PlanNeeded(_)) => {
            return Ok(Connection { issuer: None, connected_as: None, has_password });
        }
        Err(error) => return Err(error),
    };
    let identity = identity_of(platform.db.read(), actor.org, actor.id, &settings.issuer).await?;
    Ok(Connection {
        issuer: Some(settings.issuer),
        connected_as: identity.map(|identity| identity.email),
        has_password,
    })
}

/// Starts connecting a signed-in member's account to whichever identity they then use at the provider. An admin
/// connects through the pending settings, if there are any, which then take effect.
pub async fn connect(
    platform: &Platform,
    actor: &Actor,
    next: String,
    visitor: &Visitor,
) -> Result<ProviderRedirect> {
    let Principal::User { access_jti, role, .. } = actor.principal else { return Err(Error::UserNeeded) };
    let claim = AccountClaim { user: actor.id, proof: AccountProof::Session { access_jti } };
    let current = provider_to_connect(platform, actor.org).await?;
    let pending = Proposal::pending(platform, &current).filter(|_| role == Role::Admin);
    let settings = pending.as_ref().map_or(Ok(current), |pending| pending.row(platform, actor.org))?;
    let purpose = Purpose::Connect { claim, trial: pending.map(|pending| pending.id) };
    redirect_to_provider(platform, &settings, purpose, next, visitor).await
}

/// Starts connecting the account of a member who cannot sign in first, because SSO is required. The password or reset
/// link alone does not create a session.
pub async fn enrol(
    platform: &Platform,
    evidence: AccountEvidence,
    next: String,
    visitor: &Visitor,
) -> Result<ProviderRedirect> {
    let (user, proof) = match evidence {
        AccountEvidence::Password { email, password } => {
            let user = auth::check_password(platform, &email, &password, visitor.from).await?;
            let hash = user.password_hash.clone();
            (user, AccountProof::Password { hash })
        }
        AccountEvidence::ResetLink(token) => {
            let reset = auth::find_valid_reset(platform, &token).await?;
            let user = user::Entity::find_by_id(AllTenants, reset.user_id).one(platform.db.read()).await?;
            (
                user.ok_or(Error::LinkInvalid("reset link"))?,
                AccountProof::ResetLink { token_hash: reset.token_hash },
            )
        }
    };
    let settings = provider_to_connect(platform, user.org_id).await?;
    let purpose = Purpose::Connect { claim: AccountClaim { user: user.id, proof }, trial: None };
    redirect_to_provider(platform, &settings, purpose, next, visitor).await
}

async fn provider_to_connect(platform: &Platform, org: Tenant) -> Result<sso_provider::Model> {
    Ok(active_provider(platform, platform.db.read(), org).await?.ok_or(SsoError::NothingToConnect)?)
}

async fn redirect_to_provider(
    platform: &Platform,
    settings: &sso_provider::Model,
    purpose: Purpose,
    next: String,
    visitor: &Visitor,
) -> Result<ProviderRedirect> {
    let (hint, claim, trial) = match purpose {
        Purpose::SignIn { hint } => (hint, None, None),
        Purpose::Connect { claim, trial } => (None, Some(claim), trial),
    };
    auth::count_sso_redirect(platform, visitor.from).await?;
    let provider = Provider::of(platform, settings).await?;
    let client = provider.client(settings, None)?;
    let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
    let mut request = client
        .authorize_url(CoreAuthenticationFlow::AuthorizationCode, CsrfToken::new_random, Nonce::new_random)
        .add_scopes(scopes(&provider, settings))
        .set_pkce_challenge(challenge);
    if let Some(email) = hint {
        request = request.set_login_hint(LoginHint::new(email.to_string()));
    }
    let (url, state, nonce) = request.url();
    let attempt = Attempt {
        issuer: settings.issuer.clone(),
        nonce: nonce.secret().clone(),
        verifier: verifier.into_secret(),
        next: Some(next).filter(|next| next.len() <= MAX_NEXT_BYTES),
        claim,
        trial,
    };
    Ok(ProviderRedirect {
        url,
        browser: attempt.save(platform, settings.org_id, state.secret(), visitor).await?,
    })
}

/// Requests the group scopes only if the provider lists them. Some providers release groups only for a scope, and
/// others refuse a scope that they do not know.
fn scopes(provider: &Provider, settings: &sso_provider::Model) -> Vec<Scope> {
    let for_groups = |scope: &&Scope| {
        settings
            .groups_claim
            .as_deref()
            .is_some_and(|claim| ["profile", "groups", claim].contains(&scope.as_str()))
    };
    let offered = provider.metadata.scopes_supported().into_iter().flatten();
    offered.filter(for_groups).cloned().chain([Scope::new("email".into())]).collect()
}
