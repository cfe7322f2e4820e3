//! The timeline of the attack surface.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::asset_change::{Column, Entity};
use sea_orm::{ColumnTrait, Condition, QueryFilter};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{ChangeKind, assets, domains, require};
use crate::{Actor, Page, PageRequest, Platform, Result, actor::Action, application_map, input};

/// A change to an asset, noticed by a discovery run.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct AssetChange {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The watched domain that the asset lies under.
    #[graphql(skip, owned, derived(name = "domain_id", into = "ID"))]
    pub domain_id: Uuid,
    /// The asset that changed.
    #[graphql(skip, owned, derived(name = "asset_id", into = "ID"))]
    pub asset_id: Uuid,
    /// The discovery run that noticed it.
    #[graphql(skip, owned, derived(name = "run_id", into = "ID"))]
    pub run_id: Uuid,
    /// The asset's DNS name.
    pub name: String,
    /// What about the asset changed.
    pub kind: ChangeKind,
    /// The port concerned. Null for a change to the host as a whole.
    pub port: Option<u16>,
    /// The change, for people to read.
    pub detail: String,
    /// When it was noticed.
    pub at: DateTime<Utc>,
}

#[derive(Debug, Clone, Default)]
pub struct ChangeFilter {
    pub domain_id: Option<String>,
    pub asset_id: Option<String>,
    pub kind: Option<ChangeKind>,
}

/// Newest first.
pub async fn changes(
    platform: &Platform,
    actor: &Actor,
    filter: ChangeFilter,
    page: &PageRequest,
) -> Result<Page<AssetChange>> {
    require(platform, actor, Action::ReadTargets)?;
    let window = page.window::<Uuid>()?;
    let asset = match input::non_blank(filter.asset_id) {
        Some(id) => Some(assets::row(platform, actor, Action::ReadTargets, &id).await?.id),
        None => None,
    };
    let chosen = Condition::all()
        .add(application_map::has_domain_in(&actor.scope, Column::DomainId))
        .add_option(
            domains::chosen(platform, actor, filter.domain_id).await?.map(|id| Column::DomainId.eq(id)),
        )
        .add_option(asset.map(|id| Column::AssetId.eq(id)))
        .add_option(filter.kind.map(|kind| Column::Kind.eq(kind)));
    let rows =
        window.newest_first(platform.db.read(), Entity::find(actor.org).filter(chosen), Column::Id).await?;
    window.page(rows, |row| {
        let change = AssetChange {
            id: row.id,
            domain_id: row.domain_id,
            asset_id: row.asset_id,
            run_id: row.run_id,
            name: row.name,
            kind: row.kind,
            port: row.port.and_then(|port| port.try_into().ok()),
            detail: row.detail,
            at: row.at,
        };
        Ok((change.id, change))
    })
}
