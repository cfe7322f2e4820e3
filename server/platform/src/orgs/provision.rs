//! The operator's command-line tasks on organisations and users. No tenant can reach these, so they take no actor.

use parapet_entity::{AllTenants, Tenant, invitation, milestone, organisation, user};
use rand::distr::{Alphanumeric, SampleString};
use sea_orm::{
    ActiveValue::{NotSet, Set},
    ColumnTrait, ConnectionTrait, EntityTrait, IntoActiveModel, QueryFilter, SqlErr,
    sea_query::OnConflict,
};
use secrecy::SecretString;
use uuid::Uuid;

use super::{members, tenant_of};
use crate::{
    Email, Error, OrgId, Platform, Result, Role,
    audit::{self, Author},
    auth::{self, Lane},
    input,
    plans::Plan,
};

const FIRST_START: &str = "first_start";
const FIRST_ORGANISATION: &str = "My organisation";
/// 20 alphanumeric characters hold about 119 bits.
const GENERATED_PASSWORD_CHARS: usize = 20;

pub struct NewUser {
    pub email: Email,
    pub password: SecretString,
}

impl NewUser {
    async fn hash(&self, platform: &Platform) -> Result<String> {
        auth::hash_new(platform, Lane::Operator, self.email.as_str(), &self.password).await
    }
}

pub async fn create_org(platform: &Platform, name: &str, plan: Plan, admin: &NewUser) -> Result<OrgId> {
    let name = input::name("name", name)?;
    let hash = admin.hash(platform).await?;
    let txn = platform.db.begin().await?;
    let org = insert_org(platform, &txn, name, plan).await?;
    add_member(platform, &txn, org, &admin.email, hash, Role::Admin).await?;
    txn.commit().await?;
    Ok(org.into())
}

pub async fn create_user(platform: &Platform, org: OrgId, role: Role, new: &NewUser) -> Result<Uuid> {
    let org = tenant_of(platform, org).await?.ok_or(Error::NotFound("organisation"))?;
    let hash = new.hash(platform).await?;
    let txn = platform.db.begin().await?;
    let id = add_member(platform, &txn, org, &new.email, hash, role).await?;
    txn.commit().await?;
    Ok(id)
}

/// Changes the plan, from the organisation's next request. Scans that were started today still count against the quota.
pub async fn set_plan(platform: &Platform, org: OrgId, plan: Plan) -> Result<()> {
    let org = tenant_of(platform, org).await?.ok_or(Error::NotFound("organisation"))?;
    let txn = platform.db.begin().await?;
    organisation::Entity::update_many()
        .col_expr(organisation::Column::Plan, plan.into())
        .filter(organisation::Column::Id.eq(org))
        .exec(&txn)
        .await?;

    audit::record_by(platform, &txn, Author::operator(org), "organisation.plan_set", org, plan.as_str())
        .await?;
    Ok(txn.commit().await?)
}

/// On a deployment's first start, creates an enterprise organisation and its admin. Returns whether it did.
pub async fn first_start(platform: &Platform, admin: &NewUser) -> Result<bool> {
    if milestone::Entity::find_by_id(FIRST_START).one(platform.db.read()).await?.is_some() {
        return Ok(false);
    }
    let hash = admin.hash(platform).await?;
    let txn = platform.db.begin().await?;
    // If several processes start at once, only one inserts the milestone, and only that one creates the admin.
    let mark = milestone::Model { name: FIRST_START.to_owned(), reached_at: platform.now() };
    let marked = milestone::Entity::insert(mark.into_active_model())
        .on_conflict(OnConflict::column(milestone::Column::Name).do_nothing().to_owned())
        .exec_without_returning(&txn)
        .await?;
    let existing =
        user::Entity::find(AllTenants).filter(user::Column::Email.eq(admin.email.as_str())).one(&txn).await?;
    let first = marked == 1 && existing.is_none();
    if first {
        let org = insert_org(platform, &txn, FIRST_ORGANISATION.to_owned(), Plan::Enterprise).await?;
        add_member(platform, &txn, org, &admin.email, hash, Role::Admin).await?;
    }
    txn.commit().await?;
    Ok(first)
}

pub fn generate_password() -> SecretString {
    Alphanumeric.sample_string(&mut rand::rng(), GENERATED_PASSWORD_CHARS).into()
}

async fn insert_org(
    platform: &Platform,
    db: &impl ConnectionTrait,
    name: String,
    plan: Plan,
) -> Result<Tenant> {
    let row = organisation::ActiveModel {
        id: NotSet,
        name: Set(name),
        plan: Set(plan),
        last_position: Set(0),
        created_at: Set(platform.now()),
    };
    Ok(organisation::Entity::insert(row).exec(db).await?.last_insert_id)
}

async fn add_member(
    platform: &Platform,
    txn: &impl ConnectionTrait,
    org: Tenant,
    email: &Email,
    password_hash: String,
    role: Role,
) -> Result<Uuid> {
    auth::refuse_shared_password(txn, org, email, &password_hash).await?;
    let id = insert_user(platform, txn, org, email, Some(password_hash), role).await?.id;
    let detail = format!("{email} as {role}");
    audit::record_by(platform, txn, Author::operator(org), "member.added", id, detail).await?;
    Ok(id)
}

pub(crate) async fn insert_user(
    platform: &Platform,
    db: &impl ConnectionTrait,
    org: Tenant,
    email: &Email,
    password_hash: Option<String>,
    role: Role,
) -> Result<user::Model> {
    let row = user::Model {
        id: Uuid::now_v7(),
        org_id: org,
        email: email.to_string(),
        password_set_at: password_hash.as_ref().map(|_| platform.now()),
        applications: None,
        password_hash,
        role,
        created_at: platform.now(),
    };
    // Delete any invitation to this address. Otherwise its link would let the user rejoin after being removed.
    let invitations = invitation::Entity::delete_many(org);
    invitations.filter(invitation::Column::Email.eq(email.as_str())).exec(db).await?;
    match user::Entity::insert(row.clone().into_active_model()).exec_without_returning(db).await {
        Ok(_) => Ok(row),
        Err(error) if matches!(error.sql_err(), Some(SqlErr::UniqueConstraintViolation(_))) => {
            Err(Error::EmailTaken(email.to_string()))
        }
        Err(error) => Err(error.into()),
    }
}

/// Removes a user. `org` is needed only if the address has an account in several organisations.
pub async fn remove_user(platform: &Platform, email: &Email, org: Option<OrgId>) -> Result<Uuid> {
    let found = auth::account_named(platform, email, org).await?;
    let txn = platform.db.begin().await?;
    let org = found.org_id;
    members::lock_organisation(&txn, org).await?;
    let member = members::view(members::lock(&txn, org, &found.id.to_string()).await?);
    members::delete(platform, &txn, org, &member).await?;
    audit::record_by(platform, &txn, Author::operator(org), "member.removed", member.id, &member.email)
        .await?;
    txn.commit().await?;
    Ok(member.id)
}
