//! Reads and lists watched domains.

use std::collections::HashMap;

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::{
    Within, asset,
    domain::{Column, Entity, Model},
};
use parapet_values::optional_id;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{HostStatus, Run, proof, require, runs};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    input,
    targets::{ProofStatus, challenge},
    version,
};

/// A domain whose attack surface is watched.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Domain {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The DNS name, such as `example.com`.
    pub name: String,
    /// The application that it belongs to, if any.
    #[graphql(skip, owned, derived(name = "application_id", into = "Option<ID>", with = "optional_id"))]
    pub application_id: Option<Uuid>,
    /// The hours between runs. With 0, it runs only on request.
    pub every_hours: u16,
    /// When its next scheduled run is due. Null when `every_hours` is 0.
    pub next_run_at: Option<DateTime<Utc>>,
    /// When it was added.
    pub created_at: DateTime<Utc>,
    /// Whether ownership is proven, which allows Parapet to connect to its public hosts and scan them.
    pub verified: bool,
    /// The status of its proof of ownership.
    pub proof_status: ProofStatus,
    /// Why the last ownership check failed.
    pub proof_problem: Option<String>,
    /// When its proof was last checked. Null if it never was.
    pub checked_at: Option<DateTime<Utc>>,
    /// The token that the organisation publishes as proof of ownership. Its targets use the same token.
    pub token: String,
    /// The name of the TXT record.
    pub dns_name: String,
    /// The value of the TXT record.
    pub dns_value: String,
    /// How many of its assets resolve to an IP address.
    pub live_assets: u32,
    /// How many of its assets are aliases of a name that does not exist.
    pub dangling_assets: u32,
    /// Its most recent discovery run, which may not have ended.
    pub last_run: Option<Run>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    pub version: String,
}

version::by_field!(Domain);

pub async fn domain(platform: &Platform, actor: &Actor, id: &str) -> Result<Domain> {
    view(platform, actor, row(platform, actor, Action::ReadTargets, id).await?).await
}

/// Lists domains, ordered by name.
pub async fn domains(platform: &Platform, actor: &Actor, page: &PageRequest) -> Result<Page<Domain>> {
    require(platform, actor, Action::ReadTargets)?;
    let window = page.window::<String>()?;
    let after = window.after.as_deref().map(|name| name.replace('\0', ""));
    let own = Entity::find_in(&actor.scope);
    window.count(platform.db.read(), &own).await?;
    let own = own.apply_if(after, |query, name| query.filter(Column::Name.gt(name)));
    let rows = own.order_by_asc(Column::Name).limit(window.rows()).all(platform.db.read()).await?;
    window.page(views(platform, actor, rows).await?, |domain| Ok((domain.name.clone(), domain)))
}

pub(super) fn version_of(row: &Model) -> String {
    version::of(&(row.id, row.every_hours))
}

pub(super) fn own(actor: &Actor, id: &str) -> Result<Select<Entity>> {
    Ok(Entity::find_in(&actor.scope).filter(Column::Id.eq(input::id("domain", id)?)))
}

pub(super) async fn row(platform: &Platform, actor: &Actor, action: Action, id: &str) -> Result<Model> {
    require(platform, actor, action)?;
    own(actor, id)?.one(platform.db.read()).await?.ok_or(Error::NotFound("domain"))
}

/// Resolves a list's optional domain filter to the id of one of the organisation's domains.
pub(super) async fn chosen(
    platform: &Platform,
    actor: &Actor,
    typed: Option<String>,
) -> Result<Option<Uuid>> {
    match input::non_blank(typed) {
        Some(id) => Ok(Some(row(platform, actor, Action::ReadTargets, &id).await?.id)),
        None => Ok(None),
    }
}

pub(super) async fn view(platform: &Platform, actor: &Actor, row: Model) -> Result<Domain> {
    views(platform, actor, vec![row]).await?.pop().ok_or(Error::NotFound("domain"))
}

async fn views(platform: &Platform, actor: &Actor, rows: Vec<Model>) -> Result<Vec<Domain>> {
    let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
    let token = challenge::token(platform, actor.org).await?;
    let mut runs = runs::newest(platform, actor.org, &ids).await?;
    let counts: Vec<(Uuid, HostStatus, i64)> = asset::Entity::find(Within(actor.org))
        .filter(asset::Column::DomainId.is_in(ids))
        .select_only()
        .columns([asset::Column::DomainId, asset::Column::Status])
        .expr(asset::Column::Name.count())
        .group_by(asset::Column::DomainId)
        .group_by(asset::Column::Status)
        .into_tuple()
        .all(platform.db.read())
        .await?;
    let counts: HashMap<_, _> = counts.iter().map(|(id, status, count)| ((*id, *status), *count)).collect();
    let count = |id, status: HostStatus| counts.get(&(id, status)).map_or(0, |count| *count as u32);
    let view = |row: Model| {
        let proof_status = proof::status(&row, platform.now());
        Domain {
            version: version_of(&row),
            id: row.id,
            every_hours: row.every_hours as u16,
            application_id: row.application_id,
            next_run_at: row.next_run_at,
            created_at: row.created_at,
            verified: matches!(proof_status, ProofStatus::Proven | ProofStatus::Failing),
            proof_status,
            proof_problem: row.problem,
            checked_at: row.checked_at,
            token: token.clone(),
            dns_name: challenge::record_name(&row.name),
            dns_value: challenge::value(&token),
            live_assets: count(row.id, HostStatus::Live),
            dangling_assets: count(row.id, HostStatus::Dangling),
            last_run: runs.remove(&row.id),
            name: row.name,
        }
    };
    Ok(rows.into_iter().map(view).collect())
}
