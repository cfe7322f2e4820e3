//! The core queries: the caller, the dashboard, scans, findings and API keys.

use async_graphql::{Context, ID, Object};
use parapet_platform::{Page, auth, dashboard, findings, orgs::keys, scan_records::ScanStatus, scans};
use parapet_scanner::{Depth, Severity};

use super::{
    CallContext, Result, caller,
    connection::{Connection, connect},
    cost::{AGGREGATE_COST, list_cost},
    types::{Dashboard, Deployment, FindingFilterInput, Scan, User, list_findings},
};

#[derive(Default)]
pub struct CoreReads;

#[Object]
impl CoreReads {
    /// The signed-in user.
    async fn me(&self, context: &Context<'_>) -> Result<User> {
        Ok(auth::me(caller(context).1)?.into())
    }

    /// This installation of Parapet.
    async fn deployment(&self, context: &Context<'_>) -> Deployment {
        Deployment::of(context.data_unchecked::<CallContext>())
    }

    /// The organisation's security posture over the last `days` days: 30 by default, and at most 366.
    #[graphql(complexity = "list_cost(None, child_complexity)")]
    async fn dashboard(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many days to look back, including today. Defaults to 30, up to 366.")]
        days: Option<i32>,
        #[graphql(desc = "Only the figures of the application with this id or name.")] application: Option<
            String,
        >,
    ) -> Result<Dashboard> {
        let (platform, actor) = caller(context);
        Ok(dashboard::get(platform, actor, days.map(Into::into), application.as_deref()).await?.into())
    }

    /// One scan, with its results so far.
    async fn scan(&self, context: &Context<'_>, #[graphql(desc = "The scan's id.")] id: ID) -> Result<Scan> {
        let (platform, actor) = caller(context);
        Ok(scans::get(platform, actor, &id).await?.into())
    }

    /// A scan's coverage ledger and findings, totalled by origin and path.
    #[graphql(complexity = "AGGREGATE_COST + child_complexity")]
    async fn site_tree(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The scan.")] scan_id: ID,
    ) -> Result<scans::SiteTree> {
        let (platform, actor) = caller(context);
        Ok(scans::site_tree(platform, actor, &scan_id).await?)
    }

    /// Scans, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    #[expect(clippy::too_many_arguments, reason = "each is an argument of the field")]
    async fn scans(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only scans with this status.")] status: Option<ScanStatus>,
        #[graphql(desc = "Only scans of this depth.")] depth: Option<Depth>,
        #[graphql(desc = "Only scans of this URL, or of one under it.")] target: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
        #[graphql(
            desc = "Only scans created at or after this RFC 3339 time, or on or after this date (UTC)."
        )]
        since: Option<String>,
        #[graphql(desc = "Only scans created before this time, or by the end of this date.")] until: Option<
            String,
        >,
        #[graphql(desc = "Words that must each appear in the scanned URL.")] search: Option<String>,
    ) -> Result<Connection<Scan>> {
        let (platform, actor) = caller(context);
        let filter = scans::ScanFilter { status, depth, target, search, application, since, until };
        connect(context, first, after, |page| async move {
            let Page { entries, has_more, total } = scans::list(platform, actor, &filter, &page).await?;
            let (cursors, scans): (Vec<_>, _) = entries.into_iter().unzip();
            Ok(Page { entries: cursors.into_iter().zip(Scan::siblings(scans)).collect(), has_more, total })
        })
        .await
    }

    /// One finding, with its latest proof or with the proof from the scan `scanId`.
    async fn finding(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The finding's id.")] id: ID,
        #[graphql(desc = "Returns this scan's proof instead of the latest.")] scan_id: Option<ID>,
    ) -> Result<findings::Finding> {
        let (platform, actor) = caller(context);
        Ok(findings::get(platform, actor, &id, scan_id.as_ref().map(|id| id.as_str())).await?)
    }

    /// The organisation's findings, or those that the scan `scanId` reported, most severe first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn findings(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only this scan's findings, with its proofs.")] scan_id: Option<ID>,
        #[graphql(desc = "Only findings of this severity.")] severity: Option<Severity>,
        #[graphql(desc = "Further conditions, which must all hold.")] filter: Option<FindingFilterInput>,
    ) -> Result<Connection<findings::Finding>> {
        list_findings(context, first, after, filter.unwrap_or_default().within(scan_id, severity)).await
    }

    /// API keys, newest first, revoked ones included. Needs the admin role.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn api_keys(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<keys::ApiKey>> {
        let (platform, actor) = caller(context);
        connect(
            context,
            first,
            after,
            |page| async move { keys::list(platform, actor, actor.org(), &page).await },
        )
        .await
    }
}
