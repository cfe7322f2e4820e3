//! Finds the actor that a credential belongs to. The stores are queried on every request, with no cache.

use std::collections::HashMap;

use chrono::TimeDelta;
use parapet_entity::{
    AllTenants, ApplicationScope, Json, Tenant, Within, api_key, organisation, session, user,
};
use sea_orm::{ColumnTrait, EntityTrait, JoinType, QueryFilter, QuerySelect, RelationTrait, sea_query::Expr};
use secrecy::SecretString;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{keys, tokens::Kind, with_revocation_store};
use crate::{Actor, Error, OrgId, Platform, Result, Role, actor::Principal, plans::Plan, store};

/// A key's last use is recorded at most this often, so that not every read request causes a write.
const LAST_USE_PRECISION: TimeDelta = TimeDelta::minutes(1);

#[derive(Debug, Clone)]
pub enum Credential {
    AccessToken(SecretString),
    ApiKey(SecretString),
}

/// The signed-in user.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Me {
    /// Its opaque id, which never changes.
    pub id: Uuid,
    /// The e-mail address that the user signs in with.
    pub email: String,
    /// What the user may do in the organisation.
    pub role: Role,
    /// The user's organisation, as routes under `/orgs` take it.
    pub org_id: OrgId,
    /// That organisation's plan, which sets its quota and its features.
    pub org_plan: Plan,
    /// The ids of the applications that the user is limited to. Null for the whole organisation.
    pub applications: Option<Vec<Uuid>>,
}

/// Also admits the request to its organisation's share of the database.
pub async fn authenticate(platform: &Platform, credential: &Credential) -> Result<Actor> {
    let actor = actor_of(platform, credential).await?;
    platform.db.admit(actor.org)?;
    Ok(actor)
}

async fn actor_of(platform: &Platform, credential: &Credential) -> Result<Actor> {
    match credential {
        Credential::AccessToken(token) => {
            let claims = platform.authority.signer.read(Kind::Access, token, platform.now())?;
            with_revocation_store(user_of(platform, claims.sub, claims.jti)).await
        }
        Credential::ApiKey(key) => {
            with_revocation_store(async {
                let mut found = keys_among(platform, api_key::Column::Hash.eq(keys::hash(key))).await?;
                found.pop().ok_or(Error::InvalidKey)
            })
            .await
        }
    }
}

/// Checks the actor again and returns its current role and plan, for a stream that outlives its request.
///
/// An access token that has only expired in the meantime does not end the stream.
pub(crate) async fn confirm(platform: &Platform, actor: &Actor) -> Result<Actor> {
    match &actor.principal {
        Principal::User { access_jti, .. } => {
            with_revocation_store(user_of(platform, actor.id, *access_jti)).await
        }
        Principal::Key { .. } => with_revocation_store(key_of(platform, actor.id)).await,
        unattended => unattended_actor(platform, actor.scope.clone(), actor.id, unattended.clone()).await,
    }
}

/// The actor for a schedule or a trigger. These belong to the organisation, and keep working after the member who
/// created them leaves.
pub(crate) async fn unattended_actor(
    platform: &Platform,
    scope: ApplicationScope,
    id: Uuid,
    principal: Principal,
) -> Result<Actor> {
    let org = scope.org;
    let row = organisation::Entity::find_by_id(org).one(platform.db.read()).await?;
    let plan = row.ok_or(Error::NotFound("organisation"))?.plan;
    Ok(Actor { org, plan, id, principal, scope })
}

pub fn me(actor: &Actor) -> Result<Me> {
    let Principal::User { email, role, .. } = &actor.principal else { return Err(Error::UserNeeded) };
    Ok(Me {
        id: actor.id,
        email: email.clone(),
        role: *role,
        org_id: actor.org(),
        org_plan: actor.plan,
        applications: actor.scope.applications.clone(),
    })
}

async fn user_of(platform: &Platform, id: Uuid, access_jti: Uuid) -> Result<Actor> {
    let shared = platform.clone();
    let user = platform.authority.users.get(access_jti, move |jtis| users_of(shared.clone(), jtis)).await?;
    user.filter(|user| user.id == id).ok_or(Error::InvalidToken)
}

/// The user of each access token that is still valid, by token id.
async fn users_of(platform: Platform, jtis: Vec<Uuid>) -> Result<HashMap<Uuid, Actor>> {
    let rows = session::Entity::find()
        .filter(session::Column::AccessJti.is_in(store::padded(&jtis)))
        .filter(session::Column::RevokedAt.is_null())
        .filter(session::Column::ExpiresAt.gt(platform.now()))
        .inner_join(user::Entity)
        .join(JoinType::InnerJoin, user::Relation::Organisation.def())
        .select_only()
        .columns([session::Column::AccessJti, session::Column::UserId, session::Column::LoginId])
        .columns([user::Column::Email, user::Column::Role, user::Column::OrgId, user::Column::Applications])
        .column(organisation::Column::Plan)
        .into_tuple::<(Uuid, Uuid, Uuid, String, Role, Tenant, Option<Json<Vec<Uuid>>>, Plan)>()
        .all(platform.db.read());
    // `join!` and not `try_join!`: cancelling either query halfway would lose its connection.
    let (blocked, rows) = tokio::join!(platform.authority.blocklist.among(&jtis), rows);
    let blocked = blocked?;
    let valid = rows?.into_iter().filter(|(access_jti, ..)| !blocked.contains(access_jti));
    valid
        .map(|(access_jti, id, login_id, email, role, org, limit, plan)| {
            let scope = ApplicationScope { org, applications: role.limit(limit) };
            let principal = Principal::User { email, role, access_jti, login_id };
            Ok((access_jti, Actor { org, plan, id, principal, scope }))
        })
        .collect()
}

async fn key_of(platform: &Platform, id: Uuid) -> Result<Actor> {
    let shared = platform.clone();
    let read = move |ids: Vec<Uuid>| {
        let platform = shared.clone();
        async move {
            let keys = keys_among(&platform, api_key::Column::Id.is_in(store::padded(&ids))).await?;
            Ok(keys.into_iter().map(|key| (key.id, key)).collect())
        }
    };
    platform.authority.keys.get(id, read).await?.ok_or(Error::InvalidKey)
}

/// The API keys that match `chosen` and are neither revoked nor expired.
async fn keys_among(platform: &Platform, chosen: Expr) -> Result<Vec<Actor>> {
    let rows = api_key::Entity::find(AllTenants)
        .filter(chosen)
        .filter(api_key::Column::RevokedAt.is_null())
        .find_both_related(organisation::Entity)
        .all(platform.db.read())
        .await?;
    let now = platform.now();
    let mut valid = Vec::new();
    for (key, org) in rows.into_iter().filter(|(key, _)| key.expires_at.is_none_or(|expiry| expiry > now)) {
        if key.last_used_at.is_none_or(|last| now - last >= LAST_USE_PRECISION) {
            let record_use = api_key::Entity::update_many(Within(key.org_id))
                .col_expr(api_key::Column::LastUsedAt, Expr::value(now))
                .filter(api_key::Column::Id.eq(key.id))
                .exec(platform.db.write());
            // Ignore a failure, so that a key can still read when the disk is full. The conversion logs the cause.
            record_use.await.map_err(Error::from).ok();
        }
        let principal = Principal::Key { scopes: keys::scopes_of(&key)?, name: key.name };
        let scope = ApplicationScope { org: org.id, applications: key.applications.map(|ids| ids.0) };
        valid.push(Actor { org: org.id, plan: org.plan, id: key.id, principal, scope });
    }
    Ok(valid)
}
