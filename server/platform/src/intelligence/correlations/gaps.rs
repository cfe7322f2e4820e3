//! Finds gaps: live hosts that were never scanned, and endpoints that are missing from an API description.

use std::collections::{HashMap, HashSet};

use parapet_entity::{ApplicationScope, Json, api_surface, asset, check_evidence, domain};
use parapet_scanner::{host_of, text::count};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use super::{Correlation, CorrelationItem, CorrelationKind, MAX_LISTED};
use crate::{
    Platform, Result,
    application_map::ApplicationMap,
    intelligence::origin_inventory::{OriginInventory, live_assets},
    store::{self, Field, Packed},
};

/// Every scan that opened a page or called an API operation has one of these check ids in its ledger.
const DISCOVERY_CHECKS: [&str; 2] = ["crawl", "api"];

pub(super) async fn of(
    platform: &Platform,
    scope: &ApplicationScope,
    estate: &OriginInventory,
) -> Result<Vec<Correlation>> {
    let (mut gaps, undescribed) =
        tokio::try_join!(never_scanned(platform, scope, estate), undescribed(platform, scope))?;
    gaps.extend(undescribed);
    Ok(gaps)
}

fn gap(
    kind: CorrelationKind,
    title: String,
    explanation: &str,
    total: usize,
    items: Vec<CorrelationItem>,
) -> Correlation {
    Correlation {
        kind,
        title,
        explanation: explanation.to_owned(),
        severity: None,
        signature: None,
        total,
        items,
    }
}

async fn never_scanned(
    platform: &Platform,
    scope: &ApplicationScope,
    estate: &OriginInventory,
) -> Result<Vec<Correlation>> {
    let db = platform.db.read();
    let tested = check_evidence::Entity::find(scope.org);
    let tested = Packed::read(
        db,
        tested.filter(check_evidence::Column::CheckId.is_in(DISCOVERY_CHECKS)),
        [Field::Text("origin")],
    )
    .await?;
    let targets =
        estate.targets.iter().filter(|(_, saved)| saved.is_scanned).map(|(origin, _)| origin.as_str());
    let scanned: HashSet<_> = tested.rows().map(|[origin]| origin).chain(targets).map(host_of).collect();

    let sites = live_assets(scope).filter(asset::Column::Url.is_not_null());
    let sites =
        Packed::read(db, sites, [Field::Id("domain_id"), Field::Text("name"), Field::Id("id")]).await?;
    let mut by_domain = HashMap::<Uuid, Vec<_>>::new();
    for [domain, name, id] in sites.rows().filter(|[_, name, _]| !scanned.contains(name)) {
        by_domain.entry(store::parse(domain)?).or_default().push((name, id));
    }
    let mut gaps = Vec::new();
    for domain in domain::Entity::find_in(scope).order_by_asc(domain::Column::Name).all(db).await? {
        let Some(mut hosts) = by_domain.remove(&domain.id) else { continue };
        hosts.sort_unstable();
        let item = |(name, id): &(&str, &str)| {
            Ok(CorrelationItem {
                label: (*name).to_owned(),
                asset_id: Some(store::parse(id)?),
                finding_id: None,
            })
        };
        gaps.push(gap(
            CorrelationKind::NeverScanned,
            format!("{} under {} never scanned", count(hosts.len(), "live host"), domain.name),
            "These hosts are untested, so they may be vulnerable although they have no findings. Scan each \
             from its page, or have a trigger scan new assets.",
            hosts.len(),
            hosts.iter().take(MAX_LISTED).map(item).collect::<Result<_>>()?,
        ));
    }
    Ok(gaps)
}

async fn undescribed(platform: &Platform, scope: &ApplicationScope) -> Result<Vec<Correlation>> {
    use api_surface::{Column, Entity};
    let own = Entity::find(scope.org).filter(Column::Undescribed.is_not_null());
    let own = own.order_by_asc(Column::Origin).select_only().columns([Column::Origin, Column::Undescribed]);
    let rows: Vec<(String, Json<Vec<String>>)> = own.into_tuple().all(platform.db.read()).await?;
    let to_gap = |(origin, Json(calls)): (String, Json<Vec<String>>)| {
        Ok(gap(
            CorrelationKind::UndescribedEndpoints,
            format!("{} of {origin} missing from its description", count(calls.len(), "endpoint")),
            "A crawl, a browser or a recording saw calls to these endpoints. Scans and reviews that rely on \
             the API description miss them. Add them to the description, or remove them.",
            calls.len(),
            calls
                .into_iter()
                .take(MAX_LISTED)
                .map(|label| CorrelationItem { label, ..CorrelationItem::default() })
                .collect(),
        ))
    };
    let map = ApplicationMap::of(platform.db.read(), scope.org).await?;
    rows.into_iter().filter(|(origin, _)| map.has_origin(scope, origin)).map(to_gap).collect()
}
