//! Reads and lists the assets in the inventory.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::asset::{Column, Entity, Model};
use sea_orm::{ColumnTrait, Condition, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{AssetSource, HostStatus, Service, domains, require};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result, actor::Action, application_map, input, store,
};

/// A host under a watched domain, or a wildcard.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Asset {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The watched domain that it lies under.
    #[graphql(skip, owned, derived(name = "domain_id", into = "ID"))]
    pub domain_id: Uuid,
    /// The DNS name. A wildcard's name starts with `*.`.
    pub name: String,
    /// What DNS says about its name.
    pub status: HostStatus,
    /// How it was found.
    pub sources: Vec<AssetSource>,
    /// The IP addresses that its name resolves to.
    pub addresses: Vec<String>,
    /// The names that it is an alias of, in order.
    pub cname_chain: Vec<String>,
    /// Whether its DNS records are indistinguishable from those that a wildcard record produces.
    pub by_wildcard: bool,
    /// Whether one of its IP addresses is public.
    pub is_public: bool,
    /// Its open ports.
    pub services: Vec<Service>,
    /// Why the last run did not connect to it.
    pub not_reached: Option<String>,
    /// The URL at which a scan of it starts. Null if it has no web site.
    pub url: Option<String>,
    /// When a run first came across its name.
    pub first_seen: DateTime<Utc>,
    /// When its name last existed in DNS.
    pub last_seen: Option<DateTime<Utc>>,
    /// When a run last got a DNS response for it.
    pub checked_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Default)]
pub struct AssetFilter {
    pub domain_id: Option<String>,
    /// Names that have never resolved are listed only when this selects them.
    pub status: Option<HostStatus>,
    /// A substring of the asset's name, or of the name of one of its technologies.
    pub search: Option<String>,
}

pub async fn asset(platform: &Platform, actor: &Actor, id: &str) -> Result<Asset> {
    Ok(view(row(platform, actor, Action::ReadTargets, id).await?))
}

/// Lists assets, ordered by name.
pub async fn assets(
    platform: &Platform,
    actor: &Actor,
    filter: AssetFilter,
    page: &PageRequest,
) -> Result<Page<Asset>> {
    require(platform, actor, Action::ReadTargets)?;
    let window = page.window::<String>()?;
    let search = input::non_blank(filter.search).map(|typed| input::name("q", &typed)).transpose()?;
    let mentions = |words: String| {
        let like = || store::like("%", &words.to_lowercase(), "%");
        Column::Name.like(like()).or(Column::Technologies.like(like()))
    };
    let chosen = Condition::all()
        .add(
            filter
                .status
                .map_or(Column::Status.ne(HostStatus::Unresolved), |it| Column::Status.eq(it.as_str())),
        )
        .add_option(
            domains::chosen(platform, actor, filter.domain_id).await?.map(|id| Column::DomainId.eq(id)),
        )
        .add_option(search.map(mentions))
        .add(application_map::has_domain_in(&actor.scope, Column::DomainId));
    let whole = Entity::find(actor.org).filter(chosen);
    window.count(platform.db.read(), &whole).await?;
    let after = window.after.as_deref().map(|name| name.replace('\0', ""));
    let rows = whole
        .apply_if(after, |query, name| query.filter(Column::Name.gt(name)))
        .order_by_asc(Column::Name)
        .limit(window.rows());
    window.page(rows.all(platform.db.read()).await?, |row| Ok((row.name.clone(), view(row))))
}

pub(super) async fn row(platform: &Platform, actor: &Actor, action: Action, id: &str) -> Result<Model> {
    require(platform, actor, action)?;
    let own = Entity::find_by_id(actor.org, input::id("asset", id)?)
        .filter(application_map::has_domain_in(&actor.scope, Column::DomainId));
    own.one(platform.db.read()).await?.ok_or(Error::NotFound("asset"))
}

fn view(row: Model) -> Asset {
    let host = row.facts.0;
    Asset {
        id: row.id,
        domain_id: row.domain_id,
        name: row.name,
        status: host.status,
        sources: row.sources.0.into_iter().collect(),
        addresses: host.addresses.iter().map(ToString::to_string).collect(),
        cname_chain: host.aliases,
        by_wildcard: host.by_wildcard,
        is_public: row.is_public,
        services: host.services,
        not_reached: host.not_reached,
        url: row.url,
        first_seen: row.first_seen,
        last_seen: row.last_seen,
        checked_at: row.checked_at,
    }
}
