//! API keys: shown once, stored as a hash, and revoked at once.

use async_graphql::{ID, InputObject, SimpleObject};
use chrono::{DateTime, Datelike, SubsecRound, Utc};
use parapet_entity::{
    Within,
    api_key::{Column, Entity, Model},
};
use parapet_values::optional_ids;
use rand::distr::{Alphanumeric, SampleString};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect, sea_query::Expr};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Actor, Error, OrgId, Page, PageRequest, Platform, Result, Scope,
    actor::Action,
    application_map, audit,
    auth::keys::{hash, scopes_of},
    error::try_all,
    input,
};

/// Lets people and secret scanners recognise a key.
const KEY_PREFIX: &str = "parapet_";
/// 40 alphanumeric characters hold about 238 bits, far too many to guess.
const RANDOM_CHARS: usize = 40;
/// The random characters that lists show: enough to tell keys apart, while the other 34 stay secret.
const SHOWN_CHARS: usize = 6;

/// A key to create.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "CreateApiKeyInput")]
pub struct NewApiKey {
    /// What the key is for.
    #[schema(example = "Staging pipeline")]
    pub name: String,
    /// What the key may do. Give at least one.
    #[schema(min_items = 1)]
    pub scopes: Vec<Scope>,
    /// When it stops working: an RFC 3339 time, or a date, which means the end of that day (UTC). If omitted, the key
    /// never expires.
    #[schema(example = "2030-06-30")]
    pub expires_at: Option<String>,
    /// The ids or names of the applications that it is limited to. If omitted, it reaches the whole organisation.
    pub applications: Option<Vec<String>>,
}

/// An API key, without its secret.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct ApiKey {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// What the key is for.
    pub name: String,
    /// The key's first characters, to tell it from others.
    pub prefix: String,
    /// What the key may do.
    pub scopes: Vec<Scope>,
    /// When it was created.
    pub created_at: DateTime<Utc>,
    /// When it was last used, to the minute.
    pub last_used_at: Option<DateTime<Utc>>,
    /// When it was revoked. Null if it has not been.
    pub revoked_at: Option<DateTime<Utc>>,
    /// When it stops working. Null for never.
    pub expires_at: Option<DateTime<Utc>>,
    /// The ids of the applications that it is limited to. Null for the whole organisation.
    #[graphql(skip, owned, derived(name = "applications", into = "Option<Vec<ID>>", with = "optional_ids"))]
    pub applications: Option<Vec<Uuid>>,
}

/// Creates a key, and returns its record and its secret. The secret is returned only here.
pub async fn create(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    new: NewApiKey,
) -> Result<(ApiKey, SecretString)> {
    let org = actor.require_in(org, Action::ManageKeys)?;
    let name = input::name("name", &new.name);
    let scopes: Vec<_> =
        Scope::ALL.iter().filter(|scope| new.scopes.contains(scope)).map(|s| s.as_str()).collect();
    let scopes = match scopes.is_empty() {
        true => Err(Error::invalid("scopes", "give at least one, such as scan:run.")),
        false => Ok(scopes),
    };
    let expires_at = new
        .expires_at
        .map(|typed| match input::end("expires_at", &typed)?.trunc_subsecs(3) {
            expiry if expiry <= platform.now() || expiry.year() > 9999 => {
                Err(Error::invalid("expires_at", "must be in the future, and before the year 10000."))
            }
            expiry => Ok(expiry),
        })
        .transpose();
    try_all!(name, scopes, expires_at);
    let (applications, limited) = application_map::limit(platform.db.read(), actor, new.applications).await?;
    let random = Alphanumeric.sample_string(&mut rand::rng(), RANDOM_CHARS);
    let secret = SecretString::from(format!("{KEY_PREFIX}{random}"));
    let row = Model {
        id: Uuid::now_v7(),
        org_id: org,
        name,
        prefix: format!("{KEY_PREFIX}{}", &random[..SHOWN_CHARS]),
        hash: hash(&secret),
        scopes: scopes.join(" "),
        created_at: platform.now(),
        last_used_at: None,
        revoked_at: None,
        expires_at,
        applications,
    };
    let txn = platform.db.begin().await?;
    Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    let detail = format!("{} ({}){limited}", row.name, row.scopes);
    audit::record(platform, &txn, actor, "api_key.created", row.id, detail).await?;
    txn.commit().await?;
    Ok((view(row)?, secret))
}

/// Lists keys, newest first, including revoked ones.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    org: OrgId,
    page: &PageRequest,
) -> Result<Page<ApiKey>> {
    let org = actor.require_in(org, Action::ManageKeys)?;
    let window = page.window::<Uuid>()?;
    let query = Entity::find(org);
    let rows = window.newest_first(platform.db.read(), query, Column::Id).await?;
    window.page(rows, |row| Ok((row.id, view(row)?)))
}

/// Revoking a key again changes nothing.
pub async fn revoke(platform: &Platform, actor: &Actor, org: OrgId, id: &str) -> Result<ApiKey> {
    let org = actor.require_in(org, Action::ManageKeys)?;
    let own = Entity::find_by_id(org, input::id("API key", id)?);
    let txn = platform.db.begin().await?;
    let mut row = own.lock_exclusive().one(&txn).await?.ok_or(Error::NotFound("API key"))?;
    if row.revoked_at.is_none() {
        row.revoked_at = Some(platform.now());
        Entity::update_many(Within(org))
            .col_expr(Column::RevokedAt, Expr::value(row.revoked_at))
            .filter(Column::Id.eq(row.id))
            .exec(&txn)
            .await?;
        audit::record(platform, &txn, actor, "api_key.revoked", row.id, &row.name).await?;
    }
    txn.commit().await?;
    view(row)
}

fn view(row: Model) -> Result<ApiKey> {
    Ok(ApiKey {
        scopes: scopes_of(&row)?,
        id: row.id,
        name: row.name,
        prefix: row.prefix,
        created_at: row.created_at,
        last_used_at: row.last_used_at,
        revoked_at: row.revoked_at,
        expires_at: row.expires_at,
        applications: row.applications.map(|ids| ids.0),
    })
}
