//! An organisation's members and their roles. An organisation always keeps at least one admin.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::{
    Json, Tenant, Within, application, finding, invitation, organisation, password_reset, session,
    sso_removal,
    user::{Column, Entity, Model},
};
use parapet_values::optional_ids;
use sea_orm::{
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait,
    sea_query::{Expr, LockType},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Actor, Error, IfMatch, OrgId, Page, PageRequest, Platform, Result, Role,
    actor::Action,
    application_map, audit,
    audit::Author,
    input,
    store::{self, Transaction},
    version,
};

/// A user, as their colleagues see them.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Member {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The e-mail address that the user signs in with.
    pub email: String,
    /// What the user may do in the organisation.
    pub role: Role,
    /// The ids of the applications that the user is limited to. Null for the whole organisation.
    #[graphql(skip, owned, derived(name = "applications", into = "Option<Vec<ID>>", with = "optional_ids"))]
    pub applications: Option<Vec<Uuid>>,
    /// When the user joined.
    pub created_at: DateTime<Utc>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    pub version: String,
}

version::by_field!(Member);

/// Changes to a member. Omitted fields are unchanged.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = RoleChange)]
pub struct MemberChanges {
    /// The new role. The last admin cannot be demoted. An admin is never limited to some applications.
    pub role: Option<Role>,
    /// The ids or names of the applications that the member is limited to. Null lifts the limit.
    #[serde(default, deserialize_with = "input::present")]
    pub applications: Option<Option<Vec<String>>>,
}

/// Lists members in the order in which they joined. Every role may read the list.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    page: &PageRequest,
) -> Result<Page<Member>> {
    let org = actor.require_in(org, Action::ReadOrganisation)?;
    let window = page.window::<Uuid>()?;
    window.count(platform.db.read(), &Entity::find(org)).await?;
    let rows = Entity::find(org)
        .apply_if(window.after, |query, id| query.filter(Column::Id.gt(id)))
        .order_by_asc(Column::Id)
        .limit(window.rows())
        .all(platform.db.read())
        .await?;
    window.page(rows, |row| {
        let mut member = view(row);
        member.applications.iter_mut().for_each(|ids| ids.retain(|id| actor.scope.includes(Some(*id))));
        Ok((member.id, member))
    })
}

/// Changes a member's role or limit. Their sessions stay valid, and follow the change from the next request or event.
pub async fn update(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    id: &str,
    changes: MemberChanges,
    if_match: &IfMatch,
) -> Result<Member> {
    let org = actor.require_in(org, Action::ManageMembers)?;
    let txn = begin_as_admin(platform, actor).await?;
    let mut row = lock(&txn, org, id).await?;
    let member = view(row.clone());
    if_match.check("member", &member.version)?;
    let role = changes.role.unwrap_or(row.role);
    if let Some(typed) = changes.applications.or((role == Role::Admin).then_some(None)) {
        let (applications, limited) = checked_limit(&txn, actor, role, typed).await?;
        if applications != row.applications {
            set_limit(&txn, &row, applications.clone()).await?;
            let detail =
                format!("{}{}", row.email, if applications.is_some() { &limited } else { ", not limited" });
            audit::record(platform, &txn, actor, "member.applications_changed", row.id, detail).await?;
            row.applications = applications;
        }
    }
    if member.role != role {
        keep_a_login(&txn, org, &member).await?;
        prepare_to_demote(platform, &txn, org, &member).await?;
        Entity::update_many(Within(org))
            .col_expr(Column::Role, Expr::value(role))
            .filter(Column::Id.eq(member.id))
            .exec(&txn)
            .await?;
        let detail = format!("{}: {} to {role}", member.email, member.role);
        audit::record(platform, &txn, actor, "member.role_changed", member.id, detail).await?;
    }
    txn.commit().await?;
    Ok(view(Model { role, ..row }))
}

pub(crate) async fn checked_limit(
    txn: &DatabaseTransaction,
    actor: &Actor,
    role: Role,
    typed: Option<Vec<String>>,
) -> Result<(Option<Json<Vec<Uuid>>>, String)> {
    if role == Role::Admin && typed.is_some() {
        return Err(Error::invalid(
            "applications",
            "an admin manages all applications, and cannot be limited.",
        ));
    }
    application_map::limit(txn, actor, typed).await
}

pub(crate) async fn set_limit(
    txn: &DatabaseTransaction,
    user: &Model,
    applications: Option<Json<Vec<Uuid>>>,
) -> Result<()> {
    let stored = applications.map(|ids| store::to_json(&ids.0)).transpose()?;
    Entity::update_many(Within(user.org_id))
        .col_expr(Column::Applications, stored.into())
        .filter(Column::Id.eq(user.id))
        .exec(txn)
        .await?;
    Ok(())
}

/// Deletes the account and its sessions. The member's scans and audit log entries are kept.
pub async fn remove(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    id: &str,
    if_match: &IfMatch,
) -> Result<Member> {
    let org = actor.require_in(org, Action::ManageMembers)?;
    let txn = begin_as_admin(platform, actor).await?;
    let member = view(lock(&txn, org, id).await?);
    if_match.check("member", &member.version)?;
    delete(platform, &txn, org, &member).await?;
    audit::record(platform, &txn, actor, "member.removed", member.id, &member.email).await?;
    txn.commit().await?;
    Ok(member)
}

/// Deletes a member. The caller must hold the locks on the organisation and on the member.
pub(super) async fn delete(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
    member: &Member,
) -> Result<()> {
    keep_a_login(txn, org, member).await?;
    prepare_to_demote(platform, txn, org, member).await?;
    finding::Entity::update_many(Within(org))
        .col_expr(finding::Column::Assignee, None::<String>.into())
        .filter(finding::Column::Assignee.eq(&member.email))
        .exec(txn)
        .await?;
    application::Entity::update_many(org)
        .col_expr(application::Column::Owner, None::<String>.into())
        .filter(application::Column::Owner.eq(&member.email))
        .exec(txn)
        .await?;
    Entity::delete_by_id(org, member.id).exec(txn).await?;
    remember_removal(txn, org, &member.email).await
}

/// Begins a transaction that locks the organisation, which serialises membership changes. Then checks that the actor is
/// still an admin, since they may have been demoted while waiting for the lock.
pub(crate) async fn begin_as_admin(platform: &Platform, actor: &Actor) -> Result<Transaction> {
    let txn = platform.db.begin().await?;
    lock_organisation(&txn, actor.org).await?;
    let user = Entity::find_by_id(actor.org, actor.id).one(&txn).await?.ok_or(Error::InvalidToken)?;
    if user.role == Role::Admin { Ok(txn) } else { Err(Error::RoleNeeded(Role::Admin)) }
}

pub(crate) async fn lock_organisation(
    txn: &DatabaseTransaction,
    org: Tenant,
) -> Result<Option<organisation::Model>> {
    // A stronger lock would block every insert that references the organisation.
    Ok(organisation::Entity::find_by_id(org).lock(LockType::NoKeyUpdate).one(txn).await?)
}

pub(crate) async fn lock(txn: &DatabaseTransaction, org: Tenant, id: &str) -> Result<Model> {
    let own = Entity::find_by_id(org, input::id("member", id)?);
    own.lock_exclusive().one(txn).await?.ok_or(Error::NotFound("member"))
}

/// Prepares to demote or remove a member. Fails for the last admin. Deletes the invitations and reset links that an
/// admin issued, because they could use one to regain access.
pub(crate) async fn prepare_to_demote(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
    member: &Member,
) -> Result<()> {
    if member.role != Role::Admin {
        return Ok(());
    }
    if other_admins(txn, org, member).await?.is_empty() {
        return Err(Error::LastAdmin);
    }

    let because = format!("because {} is no longer an admin", member.email);
    let invitations =
        invitation::Entity::delete_many(Within(org)).filter(invitation::Column::IssuedBy.eq(member.id));
    for row in invitations.exec_with_returning(txn).await? {
        let detail = format!("{} as {}, {because}", row.email, row.role);
        audit::record_by(platform, txn, Author::system(org), "invitation.revoked", row.id, detail).await?;
    }
    let resets = password_reset::Entity::delete_many().filter(password_reset::Column::IssuedBy.eq(member.id));
    for row in resets.exec_with_returning(txn).await? {
        let email =
            Entity::find_by_id(org, row.user_id).one(txn).await?.map(|user| user.email).unwrap_or_default();
        let detail = format!("{email}, {because}");
        audit::record_by(platform, txn, Author::system(org), "password.reset_revoked", row.user_id, detail)
            .await?;
    }
    Ok(())
}

/// Refuses to demote or remove an admin if none of the others is known to be able to sign in. That needs a password, or
/// a session that came through the provider's current settings.
async fn keep_a_login(txn: &DatabaseTransaction, org: Tenant, member: &Member) -> Result<()> {
    let others = other_admins(txn, org, member).await?;
    if member.role != Role::Admin || others.is_empty() || others.iter().any(|it| it.password_hash.is_some()) {
        return Ok(());
    }
    let by_sso = session::Entity::find()
        .filter(session::Column::UserId.is_in(others.iter().map(|admin| admin.id)))
        .filter(session::Column::BySso.eq(true));
    by_sso.one(txn).await?.map(drop).ok_or(Error::NoAdminWithPassword)
}

async fn other_admins(txn: &DatabaseTransaction, org: Tenant, member: &Member) -> Result<Vec<Model>> {
    let admins = Entity::find(org).filter(Column::Role.eq(Role::Admin));
    Ok(admins.filter(Column::Id.ne(member.id)).all(txn).await?)
}

pub(crate) async fn has_admin_with_password(txn: &DatabaseTransaction, org: Tenant) -> Result<bool> {
    let admins = Entity::find(org).filter(Column::Role.eq(Role::Admin));
    Ok(admins.filter(Column::PasswordHash.is_not_null()).one(txn).await?.is_some())
}

pub(crate) fn view(row: Model) -> Member {
    let applications = row.role.limit(row.applications);
    Member {
        version: version::of(&(row.id, row.role, &applications)),
        applications,
        id: row.id,
        email: row.email,
        role: row.role,
        created_at: row.created_at,
    }
}

/// Records the removal, so that single sign-on does not recreate the member, even if they never connected an identity.
async fn remember_removal(txn: &DatabaseTransaction, org: Tenant, email: &str) -> Result<()> {
    let row = sso_removal::Model { org_id: org, email: email.to_owned() };
    sso_removal::Entity::delete_by_id((org, email.to_owned())).exec(txn).await?;
    sso_removal::Entity::insert(row.into_active_model()).exec_without_returning(txn).await?;
    Ok(())
}
