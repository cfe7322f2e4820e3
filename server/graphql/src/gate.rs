//! The root fields for the CI gate.

use async_graphql::{Context, ID, Object};
use parapet_platform::{
    gate::{self, VerdictFilter},
    judgement::Verdict,
    workflows,
};

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::{FILE_COST, list_cost},
};

#[derive(Default)]
pub struct GateReads;

#[Object]
impl GateReads {
    /// The verdict on a scan that the CI gate started.
    async fn gate_result(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The `scanId` that the gate returned.")] scan_id: ID,
    ) -> Result<gate::GateResult> {
        let (platform, actor) = caller(context);
        Ok(gate::result(platform, actor, &scan_id).await?)
    }

    /// The gate's runs, newest first. `target` also matches runs on that URL's previews, and `commit` may be a prefix.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    #[expect(clippy::too_many_arguments, reason = "each is an argument of the field")]
    async fn gate_verdicts(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only runs with this verdict.")] verdict: Option<Verdict>,
        #[graphql(desc = "Only runs on this URL, and on its previews.")] target: Option<String>,
        #[graphql(desc = "Only runs on exactly this branch.")] branch: Option<String>,
        #[graphql(desc = "Only runs whose commit id starts with this.")] commit: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<gate::GateResult>> {
        let (platform, actor) = caller(context);
        let filter = VerdictFilter { verdict, target, branch, commit, application };
        connect(
            context,
            first,
            after,
            |page| async move { gate::history(platform, actor, filter, &page).await },
        )
        .await
    }

    /// The defaults that the gate uses for fields that a request omits.
    async fn gate_policy(&self, context: &Context<'_>) -> Result<gate::GatePolicy> {
        let (platform, actor) = caller(context);
        Ok(gate::policy(platform, actor).await?)
    }
}

#[derive(Default)]
pub struct GateWrites;

#[Object]
impl GateWrites {
    /// Runs a scan through the CI gate. A call that repeats an `idempotencyKey` reuses the first call's scan.
    async fn run_gate(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What to scan, and what fails the build.")] input: gate::GateRequest,
        #[graphql(desc = "A key unique to this build. Repeating it reuses the first call's scan.")]
        idempotency_key: Option<String>,
    ) -> Result<gate::GateResult> {
        let (platform, actor) = caller(context);
        Ok(gate::run(platform, actor, input, idempotency_key).await?)
    }

    /// Stores the report of a scan that ran elsewhere, and returns the gate's verdict on it.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn upload_scan(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The report, and what fails the build.")] input: workflows::GateUpload,
        #[graphql(desc = "A key unique to this build. Repeating it reuses the first call's scan.")]
        idempotency_key: Option<String>,
    ) -> Result<gate::GateResult> {
        let (platform, actor) = caller(context);
        Ok(workflows::upload(platform, actor, input, idempotency_key).await?)
    }

    /// Replaces the gate's policy. Needs the admin role.
    async fn set_gate_policy(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The whole policy. Omitted fields take their defaults.")] input: gate::GatePolicy,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<gate::GatePolicy> {
        let (platform, actor) = caller(context);
        Ok(gate::set_policy(platform, actor, input, &if_version.into()).await?)
    }
}
