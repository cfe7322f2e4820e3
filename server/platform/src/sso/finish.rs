//! Handles the provider's callback and creates the session.

use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Visitor, account, active_provider,
    attempt::{Attempt, claim_code, stale_attempt_error},
    proposal::Proposal,
    provider::Provider,
    requirement, token,
};
use crate::{
    Error, Platform, Result, Role, SsoError,
    audit::{self, Author},
    auth::{self, Session},
    error::quoted,
    orgs::members,
};

/// The query parameters that a provider redirects the browser back with. Any other parameters are ignored.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SsoCallbackParams {
    /// Identifies the sign-in. It can be used once.
    pub state: Option<String>,
    /// The authorization code.
    pub code: Option<String>,
    /// The provider's error code, if it issued no authorization code.
    pub error: Option<String>,
    /// The provider's issuer, as in RFC 9207.
    pub iss: Option<String>,
    /// The organisation's id, if the organisation has its own callback URL.
    pub org_id: Option<i64>,
}

pub struct CompletedSignIn {
    pub session: Session,
    pub next: Option<String>,
}

pub async fn finish(
    platform: &Platform,
    params: SsoCallbackParams,
    visitor: &Visitor,
) -> Result<CompletedSignIn> {
    let (org, attempt) = Attempt::take(platform, params.state.as_deref(), visitor).await?;

    let stale = || stale_attempt_error(platform);
    let current = active_provider(platform, platform.db.read(), org).await?.ok_or_else(stale)?;
    let trial = attempt
        .trial
        .map(|id| Proposal::pending(platform, &current).filter(|pending| pending.id == id).ok_or_else(stale))
        .transpose()?;
    let settings = trial.as_ref().map_or(Ok(current.clone()), |pending| pending.row(platform, org))?;
    if settings.issuer != attempt.issuer {
        return Err(stale());
    }
    if let Some(error) = &params.error {
        return Err(SsoError::Denied(quoted(error)).into());
    }

    // Defend against a mix-up attack: one tenant's provider could redirect the browser to another tenant's provider,
    // and would then be sent that provider's code.
    let provider = Provider::of(platform, &settings).await?;
    let from_issuer = params.iss.map_or(!provider.sends_iss_parameter, |named| named == settings.issuer);
    if !from_issuer || params.org_id != settings.own_callback.then_some(org.number()) {
        return Err(SsoError::Token("it comes from another issuer than the expected one").into());
    }
    let code = params.code.ok_or(SsoError::Token("it holds no authorization code"))?;
    if !claim_code(platform, org, &code).await? {
        return Err(SsoError::Token("its code has already been used for another organisation").into());
    }
    let person = token::redeem(platform, &provider, &settings, &attempt, code).await?;
    if let Some(pending) = &trial {
        pending.check_mapping(&current, person.groups.as_deref())?;
    }
    auth::refund_sso_redirect(platform, visitor.from).await?;

    let txn = platform.db.begin().await?;
    members::lock_organisation(&txn, org).await?;
    // An admin may have changed the settings during the requests to the provider.
    if active_provider(platform, &txn, org).await?.as_ref() != Some(&current) {
        return Err(stale());
    }
    if let Some(pending) = &trial {
        pending.apply(platform, &txn, org).await?;
    }
    let Some(user) = account::admit(platform, &txn, &settings, &person, attempt.claim).await? else {
        // Commit despite the error, so that the member's sessions stay ended.
        txn.commit().await?;
        return Err(SsoError::NoRole.into());
    };
    if let Some(pending) = &trial {
        if user.role != Role::Admin {
            return Err(Error::RoleNeeded(Role::Admin));
        }
        requirement::enforce(platform, &txn, org, pending).await?;
        audit::record_by(
            platform,
            &txn,
            Author::user(&user),
            "sso.changed",
            org,
            pending.summary(platform, Some(&current)),
        )
        .await?;
    }
    let session = auth::sign_in_by_sso(platform, &txn, &user, visitor.from).await?;
    txn.commit().await?;
    Ok(CompletedSignIn { session, next: attempt.next })
}
