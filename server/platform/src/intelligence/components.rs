//! The inventory of components: each product version, the hosts that run it, and its advisories.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use async_graphql::SimpleObject;
use parapet_entity::{asset, finding};
use parapet_scanner::{Severity, Technology, host_of};
use sea_orm::{ColumnTrait, ExprTrait, QueryFilter};
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    finding_briefs::OPEN_OR_ACCEPTED,
    origin_inventory::{gone_hosts, live_assets},
    require,
    threats::Threats,
};
use crate::{
    Actor, Page, PageRequest, Platform, Result, application_map, feeds,
    findings::Source,
    input,
    store::{Field, Packed},
};

/// Bounds the size of a response. `total_hosts` still counts every host.
const MAX_LISTED: usize = 50;

/// One version of one product, as scans and the attack surface have seen it.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Component {
    /// The product, such as `nginx`.
    pub name: String,
    /// The version, or null if the hosts do not disclose it.
    pub version: Option<String>,
    /// How many hosts run this version, including any that `hosts` leaves out.
    pub total_hosts: usize,
    /// The first 50 hosts that run this version.
    pub hosts: Vec<String>,
    /// The advisories that affect this version, most severe first.
    pub advisories: Vec<Advisory>,
}

/// A published vulnerability in a version of a component.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Advisory {
    /// Its published id, such as a CVE id.
    pub id: String,
    /// The advisory's severity rating, or `medium` if it has none.
    pub severity: Severity,
    /// The first version that fixes it.
    pub fixed_in: Option<String>,
    /// Whether the KEV feed, if it is loaded, lists it.
    pub known_exploited: bool,
    /// Its EPSS score from 0 to 1, if the EPSS feed is loaded and lists it.
    pub epss: Option<f64>,
}

/// Lists components by their most severe advisory, then by name. `search` matches a substring of a product's name and
/// version, or of a host's name.
pub async fn components(
    platform: &Platform,
    actor: &Actor,
    search: Option<String>,
    application: Option<&str>,
    page: &PageRequest,
) -> Result<Page<Component>> {
    require(platform, actor)?;
    let window = page.window::<usize>()?;
    let scope = &application_map::narrow(platform, actor, application).await?;
    let db = platform.db.read();
    let search = input::trim(&search.unwrap_or_default()).to_lowercase();
    let scanned = finding::Entity::find_in(scope)
        .filter(finding::Column::CheckId.eq(Technology::CHECK))
        .filter(finding::Column::Source.eq(Source::Scan))
        // The double negation makes SQLite use the index on the check instead of the index on the status.
        .filter(finding::Column::Status.is_not_in(OPEN_OR_ACCEPTED.iter().copied()).not());
    let (scanned, watched, feed, gone) = tokio::try_join!(
        Packed::read(db, scanned, [Field::Text("origin"), Field::Text("title")]),
        Packed::read(
            db,
            live_assets(scope).filter(asset::Column::Technologies.ne("")),
            [Field::Text("name"), Field::Text("technologies")]
        ),
        feeds::advisories(platform),
        gone_hosts(platform, scope),
    )?;
    let scanned =
        scanned.rows().filter_map(|[origin, title]| Some((Technology::of_title(title)?, host_of(origin))));
    let watched =
        watched.rows().flat_map(|[name, all]| all.split(',').map(move |one| (Technology::parse(one), name)));
    let mut hosts = BTreeMap::<_, BTreeSet<_>>::new();
    let matches_search =
        |used: &Technology, host: &str| host.contains(&search) || used.to_string().contains(&search);
    for (used, host) in
        scanned.chain(watched).filter(|(used, host)| matches_search(used, host) && !gone.contains(*host))
    {
        hosts.entry(used).or_default().insert(host);
    }
    let mut all: Vec<_> =
        hosts.into_iter().map(|(used, hosts)| (used.advisories(&feed), used, hosts)).collect();
    all.sort_by_key(|(advisories, ..)| Reverse(advisories.first().map(|worst| worst.severity)));

    let shown = window.take_page_rows(all);
    let named =
        shown.iter().flat_map(|(_, (advisories, ..))| advisories).map(|advisory| advisory.id.as_str());
    let threats = Threats::about(platform, named.collect()).await?;
    window.page(shown, |(place, (advisories, Technology { name, version }, hosts))| {
        let advisories = advisories.into_iter().map(|it| Advisory {
            known_exploited: threats.is_exploited(&it.id),
            epss: threats.epss(&it.id),
            id: it.id,
            severity: it.severity,
            fixed_in: it.fixed_in,
        });
        let listed = hosts.iter().take(MAX_LISTED).map(|host| (*host).to_owned()).collect();
        Ok((
            place,
            Component {
                name,
                version,
                total_hosts: hosts.len(),
                hosts: listed,
                advisories: advisories.collect(),
            },
        ))
    })
}
