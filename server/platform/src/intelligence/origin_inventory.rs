//! What saved targets and assets record about each origin: its importance, its exposure and its environment.

use std::collections::{HashMap, HashSet};

use parapet_entity::{ApplicationScope, asset, target};
use parapet_scanner::host_of;
use parapet_surface::{HostStatus, is_staging_name, is_staging_word};
use sea_orm::{ColumnTrait, QueryFilter};

use crate::{
    Platform, Result, application_map,
    store::{self, Field, Packed},
    targets::Importance,
};

const PRODUCTION_TAGS: [&str; 3] = ["production", "prod", "live"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Exposure {
    Internet,
    Internal,
    Unknown,
    /// Its name no longer resolves.
    Gone,
}

/// The saved targets on one origin, merged.
pub(super) struct MergedTargets {
    pub importance: Importance,
    pub tags: Vec<String>,
    pub is_scanned: bool,
}

/// An organisation's saved targets, by origin, and its assets, by host name.
pub(super) struct OriginInventory {
    pub targets: HashMap<String, MergedTargets>,
    /// Whether each live asset is public.
    hosts: HashMap<String, bool>,
    gone: HashSet<String>,
}

impl OriginInventory {
    pub async fn of(platform: &Platform, scope: &ApplicationScope) -> Result<Self> {
        let own = target::Entity::find_in(scope);
        let fields = [
            Field::Text("url"),
            Field::Text("origins"),
            Field::Text("importance"),
            Field::Text("tags"),
            Field::Flag("last_scanned_at IS NOT NULL"),
        ];
        let mut targets = HashMap::new();
        for [url, further, importance, tags, is_scanned] in
            Packed::read(platform.db.read(), own, fields).await?.rows()
        {
            let own = store::parse::<url::Url>(url)?.origin().ascii_serialization();
            for origin in store::from_json::<Vec<String>>(further)?.into_iter().chain([own]) {
                let saved = targets.entry(origin).or_insert(MergedTargets {
                    importance: Importance::Low,
                    tags: Vec::new(),
                    is_scanned: false,
                });
                saved.importance = saved.importance.max(store::parse(importance)?);
                saved.tags.extend(store::from_json::<Vec<String>>(tags)?);
                saved.is_scanned |= is_scanned == "1";
            }
        }
        let hosts = Packed::read(
            platform.db.read(),
            live_assets(scope),
            [Field::Text("name"), Field::Flag("is_public")],
        )
        .await?;
        Ok(Self {
            targets,
            gone: gone_hosts(platform, scope).await?,
            hosts: hosts.rows().map(|[name, is_public]| (name.to_owned(), is_public == "1")).collect(),
        })
    }

    pub fn exposure(&self, origin: &str) -> Exposure {
        let host = host_of(origin);
        let address = host.trim_matches(['[', ']']).parse().ok();
        let is_public = address
            .map(|it| parapet_scanner::egress::classify(it) == parapet_scanner::egress::AddressClass::Public);
        let is_local = !host.is_empty()
            && (!host.contains('.')
                || [".localhost", ".internal", ".local"].iter().any(|end| host.ends_with(end)));
        match self.hosts.get(host).copied().or(is_public) {
            Some(true) => Exposure::Internet,
            Some(false) => Exposure::Internal,
            None if self.gone.contains(host) => Exposure::Gone,
            None if is_local => Exposure::Internal,
            None => Exposure::Unknown,
        }
    }

    pub fn tags(&self, origin: &str) -> &[String] {
        self.targets.get(origin).map_or(&[], |saved| &saved.tags)
    }

    pub fn is_tagged_production(&self, origin: &str) -> bool {
        self.tags(origin).iter().any(|tag| PRODUCTION_TAGS.contains(&tag.as_str()))
    }

    /// Whether the origin is a staging site, judging by its target's tags and then by its host name.
    pub fn is_staging(&self, origin: &str) -> bool {
        !self.is_tagged_production(origin)
            && (self.tags(origin).iter().any(|tag| is_staging_word(tag)) || is_staging_name(host_of(origin)))
    }
}

pub(super) async fn gone_hosts(platform: &Platform, scope: &ApplicationScope) -> Result<HashSet<String>> {
    let gone = asset::Entity::find(scope.org)
        .filter(application_map::has_domain_in(scope, asset::Column::DomainId))
        .filter(asset::Column::Status.eq(HostStatus::Gone));
    Ok(Packed::read(platform.db.read(), gone, [Field::Text("name")])
        .await?
        .rows()
        .map(|[name]| name.to_owned())
        .collect())
}

pub(super) fn live_assets(scope: &ApplicationScope) -> sea_orm::Select<asset::Entity> {
    asset::Entity::find(scope.org)
        .filter(application_map::has_domain_in(scope, asset::Column::DomainId))
        .filter(asset::Column::Status.eq(HostStatus::Live))
}
