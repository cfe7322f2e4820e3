//! Invitations: links that an admin passes on. Each can create one account, within a week.

use std::net::IpAddr;

use async_graphql::{ID, InputObject, SimpleObject};
use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    invitation::{Column, Entity, Model},
    user,
};
use parapet_values::optional_ids;
use sea_orm::{ColumnTrait, Condition, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Actor, Email, Error, OrgId, Page, PageRequest, Platform, Result, Role,
    actor::Action,
    audit::{self, Author},
    auth::{self, Lane, Link, Session},
    input,
    orgs::{members, provision},
    store,
};

/// Limits how long a lost or forgotten link can be used to join.
const LIFETIME: TimeDelta = TimeDelta::days(7);

/// Whom to invite.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "CreateInvitationInput")]
pub struct NewInvitation {
    /// The e-mail address of the person who is invited.
    #[schema(example = "qa@example.com")]
    pub email: String,
    /// The role that they get on accepting.
    pub role: Role,
    /// The ids or names of the applications that they are limited to. If omitted, they see the whole organisation.
    pub applications: Option<Vec<String>>,
}

/// An invitation that has not been accepted, without its link.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Invitation {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The e-mail address of the person who is invited.
    pub email: String,
    /// The role that they get on accepting.
    pub role: Role,
    /// When it was issued.
    pub created_at: DateTime<Utc>,
    /// When its link stops working.
    pub expires_at: DateTime<Utc>,
    /// The ids of the applications that they will be limited to. Null for the whole organisation.
    #[graphql(skip, owned, derived(name = "applications", into = "Option<Vec<ID>>", with = "optional_ids"))]
    pub applications: Option<Vec<Uuid>>,
}

/// Creates an invitation, replacing any earlier one for the same e-mail address. The link is returned only here.
pub async fn create(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    new: NewInvitation,
) -> Result<(Invitation, Link)> {
    let org = actor.require_in(org, Action::ManageMembers)?;
    let email = new.email.parse::<Email>()?.to_string();
    let txn = members::begin_as_admin(platform, actor).await?;
    if user::Entity::find(org).filter(user::Column::Email.eq(&email)).one(&txn).await?.is_some() {
        return Err(Error::EmailTaken(email));
    }
    crate::sso::check_invitation(platform, &txn, org, &email.parse()?).await?;
    let (applications, limited) = members::checked_limit(&txn, actor, new.role, new.applications).await?;
    let link = Link::to(platform, "join");
    let now = platform.now();
    Entity::delete_many(org)
        .filter(Condition::any().add(Column::Email.eq(&email)).add(Column::ExpiresAt.lte(now)))
        .exec(&txn)
        .await?;
    let row = Model {
        id: Uuid::now_v7(),
        org_id: org,
        email,
        role: new.role,
        token_hash: Link::hash(&link.token),
        issued_by: actor.id,
        created_at: now,
        expires_at: now + LIFETIME,
        applications,
    };
    Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    audit::record(platform, &txn, actor, "invitation.created", row.id, describe(&row) + &limited).await?;
    txn.commit().await?;
    Ok((view(row), link))
}

/// Lists the invitations that can still be accepted, newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    page: &PageRequest,
) -> Result<Page<Invitation>> {
    let org = actor.require_in(org, Action::ManageMembers)?;
    let window = page.window::<Uuid>()?;
    let query = Entity::find(org).filter(Column::ExpiresAt.gt(platform.now()));
    let rows = window.newest_first(platform.db.read(), query, Column::Id).await?;
    window.page(rows, |row| Ok((row.id, view(row))))
}

pub async fn revoke(platform: &Platform, actor: &Actor, org: OrgId, id: &str) -> Result<Invitation> {
    let org = actor.require_in(org, Action::ManageMembers)?;
    let id = input::id("invitation", id)?;
    let txn = platform.db.begin().await?;
    let own = Entity::find_by_id(org, id);
    let row = own.lock_exclusive().one(&txn).await?.ok_or(Error::NotFound("invitation"))?;
    Entity::delete_by_id(org, id).exec(&txn).await?;
    audit::record(platform, &txn, actor, "invitation.revoked", id, describe(&row)).await?;
    txn.commit().await?;
    Ok(view(row))
}

/// Creates the account and signs it in. If several calls use the same link, only one succeeds.
pub async fn accept(
    platform: &Platform,
    token: &SecretString,
    password: &SecretString,
    from: IpAddr,
) -> Result<Session> {
    const SPENT: Error = Error::LinkInvalid("invitation");
    let row = auth::find_open_invitation(platform, token).await?.ok_or(SPENT)?;
    // Hashing is slow, so it comes after the link is checked and before the transaction begins.
    let hash = auth::hash_new(platform, Lane::Member(row.org_id), &row.email, password).await?;

    let txn = platform.db.begin().await?;
    // Deleting the invitation claims it: a concurrent call deletes no row.
    if Entity::delete_by_id(row.org_id, row.id).exec(&txn).await?.rows_affected == 0 {
        return Err(SPENT);
    }
    let email = store::parse(&row.email)?;
    let role = row.role;
    let user = provision::insert_user(platform, &txn, row.org_id, &email, Some(hash), role).await?;
    members::set_limit(&txn, &user, row.applications.clone()).await?;
    audit::record_by(platform, &txn, Author::user(&user), "invitation.accepted", row.id, describe(&row))
        .await?;
    let session = auth::sign_in(platform, &txn, &user, from).await?;
    txn.commit().await?;
    Ok(session)
}

fn describe(row: &Model) -> String {
    format!("{} as {}", row.email, row.role)
}

fn view(row: Model) -> Invitation {
    let Model { id, email, role, created_at, expires_at, applications, .. } = row;
    Invitation { id, email, role, created_at, expires_at, applications: applications.map(|ids| ids.0) }
}
