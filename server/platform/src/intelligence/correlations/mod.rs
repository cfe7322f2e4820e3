//! Correlations: patterns that appear only when results from several scans and assets are compared.

mod causes;
mod gaps;

use std::cmp::Reverse;

use async_graphql::{Enum, ID, SimpleObject};
use parapet_scanner::Severity;
use parapet_values::{optional_id, word_enum};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{origin_inventory::OriginInventory, require};
use crate::{Actor, Page, PageRequest, Platform, Result, application_map, detach::off_thread, findings};

/// Bounds the size of a response. `total` still counts every item.
const MAX_LISTED: usize = 50;

word_enum! {
    /// A kind of correlation.
    #[derive(Enum)]
    pub enum CorrelationKind {
        /// A vulnerability is fixed on a staging site, but still open on the same application in production.
        FixedInStaging = "fixed_in_staging",
        /// The same vulnerability is open on several origins.
        SharedCause = "shared_cause",
        /// A domain has live web sites that no scan has tested.
        NeverScanned = "never_scanned",
        /// An origin serves API calls that are missing from its API description.
        UndescribedEndpoints = "undescribed_endpoints",
    }
}

/// A group of related findings, assets or endpoints that can be handled as one piece of work.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Correlation {
    /// What ties its items together.
    pub kind: CorrelationKind,
    /// What was noticed, in a line.
    pub title: String,
    /// Why these belong together, and what to do.
    pub explanation: String,
    /// The severity of its most severe finding. Null if it is not about findings.
    pub severity: Option<Severity>,
    /// The signature that its findings share. Filter the list of findings by `signature` to get all of them.
    pub signature: Option<String>,
    /// How many items it has, including any that `items` leaves out.
    pub total: usize,
    /// The first 50 items.
    pub items: Vec<CorrelationItem>,
}

/// A finding, an asset or an endpoint in a correlation.
#[derive(Debug, Clone, Default, Serialize, ToSchema, SimpleObject)]
pub struct CorrelationItem {
    /// An origin, a host, or a method and a path.
    pub label: String,
    /// The finding, if the item is one.
    #[graphql(skip, owned, derived(name = "finding_id", into = "Option<ID>", with = "optional_id"))]
    pub finding_id: Option<Uuid>,
    /// The asset, if the item is one.
    #[graphql(skip, owned, derived(name = "asset_id", into = "Option<ID>", with = "optional_id"))]
    pub asset_id: Option<Uuid>,
}

/// Lists correlations between findings, most severe first, followed by the gaps, which involve no findings. Within a
/// kind and severity, the largest comes first.
pub async fn correlations(
    platform: &Platform,
    actor: &Actor,
    kind: Option<CorrelationKind>,
    application: Option<&str>,
    page: &PageRequest,
) -> Result<Page<Correlation>> {
    require(platform, actor)?;
    let window = page.window::<usize>()?;
    let org = actor.org;
    let scope = &application_map::narrow(platform, actor, application).await?;
    let (signatures, estate) =
        tokio::try_join!(causes::read(platform, scope), OriginInventory::of(platform, scope))?;
    let mut gaps = gaps::of(platform, scope, &estate).await?;
    gaps.sort_by_key(|gap| (gap.kind, Reverse(gap.total)));
    let wanted = move |it: CorrelationKind| kind.is_none_or(|kind| kind == it);
    let own_window = window.clone();
    let sorting = off_thread(move || {
        // `Ok` and `Err` only tell causes from gaps here. A cause is rendered only if it is on this page.
        let causes = causes::among(&signatures, &estate)?.into_iter().filter(|it| wanted(it.kind)).map(Ok);
        let gaps = gaps.into_iter().filter(|it| wanted(it.kind)).map(Err);
        let shown = own_window.take_page_rows(causes.chain(gaps)).into_iter();
        shown
            .map(|(place, it)| Ok((place, it.map_or_else(Ok, |cause| cause.into_correlation())?)))
            .collect::<Result<Vec<_>>>()
    });
    let mut shown = sorting.await??;

    let first_finding = |it: &Correlation| it.items.first()?.finding_id;
    let named =
        findings::with_ids(platform, org, shown.iter().filter_map(|(_, it)| first_finding(it)).collect())
            .await?;
    for (_, correlation) in &mut shown {
        if let Some(finding) = first_finding(correlation).and_then(|id| named.get(&id)) {
            correlation.title = finding.details.title.clone();
        }
    }
    window.page(shown, Ok)
}
