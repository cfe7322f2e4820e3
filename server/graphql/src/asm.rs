//! The root fields for the attack surface.

use async_graphql::{Context, ID, Object};
use parapet_platform::asm::{self, AssetFilter, AssetScanRequest, ChangeFilter, DomainChanges, NewDomain};
use parapet_scanner::{Depth, Writes};

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::{FILE_COST, list_cost},
    types::assets::AssetScan,
};

#[derive(Default)]
pub struct SurfaceReads;

#[Object]
impl SurfaceReads {
    /// One watched domain.
    async fn domain(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The watched domain's id.")] id: ID,
    ) -> Result<asm::Domain> {
        let (platform, actor) = caller(context);
        Ok(asm::domain(platform, actor, &id).await?)
    }

    /// Watched domains, sorted by name. Needs the pro plan.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn domains(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<asm::Domain>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move { asm::domains(platform, actor, &page).await }).await
    }

    /// A domain's discovery runs from the last 90 days, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn domain_runs(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "The watched domain's id.")] id: ID,
    ) -> Result<Connection<asm::Run>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move { asm::runs(platform, actor, &id, &page).await })
            .await
    }

    /// One asset.
    async fn asset(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The asset's id.")] id: ID,
    ) -> Result<asm::Asset> {
        let (platform, actor) = caller(context);
        Ok(asm::asset(platform, actor, &id).await?)
    }

    /// Assets, sorted by name. `UNRESOLVED` assets are listed only when `status` selects them.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn assets(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only the assets of this domain.")] domain_id: Option<ID>,
        #[graphql(desc = "Only assets with this status. `UNRESOLVED` assets are hidden by default.")]
        status: Option<asm::HostStatus>,
        #[graphql(desc = "Text to look for in asset and technology names.")] search: Option<String>,
    ) -> Result<Connection<asm::Asset>> {
        let (platform, actor) = caller(context);
        let filter = AssetFilter { domain_id: domain_id.map(String::from), status, search };
        connect(
            context,
            first,
            after,
            |page| async move { asm::assets(platform, actor, filter, &page).await },
        )
        .await
    }

    /// The attack surface's timeline, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn asset_changes(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only changes under this domain.")] domain_id: Option<ID>,
        #[graphql(desc = "Only changes to this asset.")] asset_id: Option<ID>,
        #[graphql(desc = "Only changes of this kind.")] kind: Option<asm::ChangeKind>,
    ) -> Result<Connection<asm::AssetChange>> {
        let (platform, actor) = caller(context);
        let filter = ChangeFilter {
            domain_id: domain_id.map(String::from),
            asset_id: asset_id.map(String::from),
            kind,
        };
        connect(
            context,
            first,
            after,
            |page| async move { asm::changes(platform, actor, filter, &page).await },
        )
        .await
    }
}

#[derive(Default)]
pub struct SurfaceWrites;

#[Object]
impl SurfaceWrites {
    /// Starts watching a domain. Discovery runs every 24 hours by default. Needs the analyst role and the pro plan.
    async fn add_domain(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The DNS name to watch, such as `example.com`.")] name: String,
        #[graphql(desc = "Hours between runs, up to 168. 0 for no schedule.")] every_hours: Option<u16>,
    ) -> Result<asm::Domain> {
        let (platform, actor) = caller(context);
        Ok(asm::add_domain(platform, actor, NewDomain { name, every_hours }).await?)
    }

    /// Starts watching every domain in a pasted list or a CSV file. The import is all or nothing.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn import_domains(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Names separated by line breaks, commas or spaces, or the text of a CSV file.")]
        list: String,
    ) -> Result<asm::DomainImport> {
        let (platform, actor) = caller(context);
        Ok(asm::import_domains(platform, actor, &list).await?)
    }

    /// Sets the hours between a domain's discovery runs. With 0, discovery runs only on request.
    async fn update_domain(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The watched domain's id.")] id: ID,
        #[graphql(desc = "Hours between runs, up to 168. 0 for no schedule.")] every_hours: Option<u16>,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<asm::Domain> {
        let (platform, actor) = caller(context);
        Ok(asm::update_domain(platform, actor, &id, DomainChanges { every_hours }, &if_version.into())
            .await?)
    }

    /// Deletes a domain with its assets and timeline, and returns its id.
    async fn delete_domain(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The watched domain's id.")] id: ID,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(asm::delete_domain(platform, actor, &id, &if_version.into()).await?.into())
    }

    /// Checks a domain's proof of ownership.
    async fn verify_domain(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The watched domain's id.")] id: ID,
    ) -> Result<asm::Domain> {
        let (platform, actor) = caller(context);
        Ok(asm::verify_domain(platform, actor, &id).await?)
    }

    /// Queues a refresh of a domain's inventory.
    async fn discover_domain(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The watched domain's id.")] id: ID,
    ) -> Result<asm::Run> {
        let (platform, actor) = caller(context);
        Ok(asm::discover(platform, actor, &id).await?)
    }

    /// Saves an asset as a target with these tags, unless it already is a target, and scans it.
    #[expect(clippy::too_many_arguments, reason = "each is an argument of the field")]
    async fn scan_asset(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "An asset that has a web site.")] id: ID,
        #[graphql(desc = "Defaults to the playbook's depth, then to `STANDARD`.")] depth: Option<Depth>,
        #[graphql(desc = "The id or name of the playbook to use.")] playbook: Option<String>,
        #[graphql(desc = "Labels for the target, if it is new.")] tags: Option<Vec<String>>,
        #[graphql(desc = "Defaults to the playbook's setting, then the target's, then `CREATE`.")]
        writes: Option<Writes>,
        #[graphql(desc = "Patterns that limit what is scanned.")] include: Option<Vec<String>>,
        #[graphql(desc = "Patterns for what is never requested or probed.")] exclude: Option<Vec<String>>,
    ) -> Result<AssetScan> {
        let (platform, actor) = caller(context);
        let request = AssetScanRequest { depth, playbook, tags, writes, include, exclude };
        Ok(asm::scan_asset(platform, actor, &id, request).await?.into())
    }
}
