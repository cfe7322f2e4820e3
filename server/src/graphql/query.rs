//! The root of reads.

use async_graphql::{Context, ID, Object};
use parapet_platform::{auth, findings, gate, orgs::keys, scans};

use super::{
    Call, Result, caller,
    connection::{Connection, connect},
    limits::list_cost,
    types::{
        ApiKey, Deployment, Depth, Finding, FindingFilterInput, GateResult, Scan, ScanStatus, Severity, User,
        list_findings,
    },
};

#[derive(Default)]
pub struct Reads;

#[Object]
impl Reads {
    /// The signed-in user.
    async fn me(&self, context: &Context<'_>) -> Result<User> {
        Ok(auth::me(caller(context).1)?.into())
    }

    /// This installation of Parapet.
    async fn deployment(&self, context: &Context<'_>) -> Deployment {
        Deployment::of(&context.data_unchecked::<Call>().state)
    }

    /// One scan, with its results so far.
    async fn scan(&self, context: &Context<'_>, id: ID) -> Result<Scan> {
        let (platform, actor) = caller(context);
        Ok(scans::get(platform, actor, &id).await?.into())
    }

    /// Scans, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn scans(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
        status: Option<ScanStatus>,
        depth: Option<Depth>,
        #[graphql(desc = "Only scans of this URL, or of one under it.")] target: Option<String>,
    ) -> Result<Connection<Scan>> {
        let (platform, actor) = caller(context);
        let filter =
            scans::ScanFilter { status: status.map(Into::into), depth: depth.map(Into::into), target };
        connect(first, after, |page| async move { scans::list(platform, actor, &filter, &page).await }).await
    }

    /// One finding, with its latest proof or with that of `scanId`.
    async fn finding(&self, context: &Context<'_>, id: ID, scan_id: Option<ID>) -> Result<Finding> {
        let (platform, actor) = caller(context);
        Ok(findings::get(platform, actor, &id, scan_id.as_ref().map(|id| id.as_str())).await?.into())
    }

    /// Findings, most severe first: the organisation's, or those that `scanId` saw.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn findings(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
        scan_id: Option<ID>,
        severity: Option<Severity>,
        filter: Option<FindingFilterInput>,
    ) -> Result<Connection<Finding>> {
        list_findings(context, first, after, filter.unwrap_or_default().within(scan_id, severity)).await
    }

    /// The verdict on a scan that the CI gate started.
    async fn gate_result(&self, context: &Context<'_>, scan_id: ID) -> Result<GateResult> {
        let (platform, actor) = caller(context);
        Ok(gate::result(platform, actor, &scan_id).await?.into())
    }

    /// API keys, newest first, revoked ones included. Needs the admin role.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn api_keys(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
    ) -> Result<Connection<ApiKey>> {
        let (platform, actor) = caller(context);
        connect(first, after, |page| async move { keys::list(platform, actor, actor.org(), &page).await })
            .await
    }
}
