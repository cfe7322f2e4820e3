//! Requiring single sign-on without locking an organisation out, and the operator's way back in.

use parapet_entity::{Tenant, session, sso_attempt, sso_provider, user};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, QueryFilter, QuerySelect, QueryTrait, Select,
    sea_query::Expr,
};
use uuid::Uuid;

use super::{account::identity_of, fields, proposal::Proposal};
use crate::{
    Actor, Error, OrgId, Platform, Result, SsoError,
    actor::Principal,
    audit::{self, Author},
    orgs::{self, members},
    store,
};

/// Checks that settings which take effect without a trial let their author in, where no password would. Then enforces
/// them. To require SSO, the actor's own session must have started through the provider.
pub(super) async fn keep_a_way_in(
    platform: &Platform,
    txn: &DatabaseTransaction,
    actor: &Actor,
    settings: &Proposal,
) -> Result<()> {
    if !settings.required && members::has_admin_with_password(txn, actor.org).await? {
        return Ok(());
    }
    let Proposal { issuer, domains, .. } = settings;
    let Principal::User { access_jti, .. } = actor.principal else { return Err(Error::UserNeeded) };
    let by_sso = session::Entity::find_by_id(access_jti).one(txn).await?.is_some_and(|own| own.by_sso);
    let Some(identity) =
        identity_of(txn, actor.org, actor.id, issuer).await?.filter(|_| by_sso || !settings.required)
    else {
        if !settings.required {
            return Ok(());
        }
        return Err(Error::invalid(
            "required",
            "save these settings without requiring SSO, and sign in through the provider yourself first. \
             That shows that an admin can still get in.",
        ));
    };
    if !fields::domain_of(&store::parse(&identity.email)?).is_some_and(|own| domains.contains(&own)) {
        let problem = format!("must admit your own address, {}, while admins depend on SSO.", identity.email);
        return Err(Error::invalid("allowed_domains", problem));
    }
    enforce(platform, txn, actor.org, settings).await
}

/// If SSO is required, ends every session that did not start through the provider.
pub(super) async fn enforce(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
    settings: &Proposal,
) -> Result<()> {
    if !settings.required {
        return Ok(());
    }
    lock_members(txn, org).await?;
    session::Entity::update_many()
        .col_expr(session::Column::RevokedAt, Expr::value(platform.now()))
        .filter(session::Column::UserId.in_subquery(member_ids(org).into_query()))
        .filter(session::Column::BySso.eq(false))
        .filter(session::Column::RevokedAt.is_null())
        .exec(txn)
        .await?;
    Ok(())
}

/// Deletes the sign-ins in progress when the provider changes. Existing sessions continue but are no longer marked as
/// SSO sessions, because they do not show that the next provider works.
pub(super) async fn forget_provider(txn: &DatabaseTransaction, org: Tenant) -> Result<()> {
    lock_members(txn, org).await?;
    session::Entity::update_many()
        .col_expr(session::Column::BySso, Expr::value(false))
        .filter(session::Column::UserId.in_subquery(member_ids(org).into_query()))
        .exec(txn)
        .await?;
    sso_attempt::Entity::delete_many(org).exec(txn).await?;
    Ok(())
}

/// Disables SSO from the operator's command line. Passwords work again, and no one can sign in through the provider
/// until an admin saves the settings.
pub async fn disable(platform: &Platform, org: OrgId) -> Result<()> {
    let org = orgs::tenant_of(platform, org).await?.ok_or(Error::NotFound("organisation"))?;
    let txn = platform.db.begin().await?;
    members::lock_organisation(&txn, org).await?;
    let changed = sso_provider::Entity::update_many(org)
        .col_expr(sso_provider::Column::Required, Expr::value(false))
        .col_expr(sso_provider::Column::Enabled, Expr::value(false))
        .col_expr(sso_provider::Column::SealedPending, None::<String>.into())
        .exec(&txn)
        .await?;
    if changed.rows_affected == 0 {
        return Err(SsoError::NoProvider.into());
    }
    forget_provider(&txn, org).await?;
    audit::record_by(platform, &txn, Author::operator(org), "sso.disabled", org, "").await?;
    Ok(txn.commit().await?)
}

fn member_ids(org: Tenant) -> Select<user::Entity> {
    user::Entity::find(org).select_only().column(user::Column::Id)
}

/// Waits for sessions that are being issued, so that none is missed.
async fn lock_members(txn: &DatabaseTransaction, org: Tenant) -> Result<()> {
    member_ids(org).lock_exclusive().into_tuple::<Uuid>().all(txn).await?;
    Ok(())
}
