//! The fields for triage, retests and managing scans.

use async_graphql::{Context, ID, Object};
use parapet_platform::{
    IfMatch,
    findings::{self, NewComment, triage_rules},
    scans::{self, RetestRequest},
};
use parapet_scanner::AuthFields;

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::list_cost,
    types::{FindingChangeInput, Scan},
};

#[derive(Default)]
pub struct TriageReads;

#[Object]
impl TriageReads {
    /// A finding's history and comments, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn finding_history(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The finding's id.")] id: ID,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<findings::HistoryEntry>> {
        let (platform, actor) = caller(context);
        connect(
            context,
            first,
            after,
            |page| async move { findings::history(platform, actor, &id, &page).await },
        )
        .await
    }

    /// The issues that triggers have opened for a finding.
    async fn finding_tickets(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The finding's id.")] id: ID,
    ) -> Result<Vec<findings::Ticket>> {
        let (platform, actor) = caller(context);
        Ok(findings::tickets(platform, actor, &id).await?)
    }

    /// The standing rules that accept or dismiss findings, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn triage_rules(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<triage_rules::TriageRule>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            triage_rules::list(platform, actor, application.as_deref(), &page).await
        })
        .await
    }

    /// The deadlines for fixing findings, and who may accept a finding.
    async fn triage_policy(&self, context: &Context<'_>) -> Result<findings::TriagePolicy> {
        let (platform, actor) = caller(context);
        Ok(findings::policy(platform, actor, actor.org()).await?)
    }

    /// Compares a scan with `base`, which defaults to the previous completed scan of the same target.
    #[graphql(complexity = "list_cost(None, child_complexity)")]
    async fn scan_diff(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The scan to compare, which must have ended.")] id: ID,
        #[graphql(desc = "Defaults to the target's previous completed scan.")] base: Option<ID>,
    ) -> Result<scans::ScanDiff> {
        let (platform, actor) = caller(context);
        Ok(scans::diff(platform, actor, &id, base.as_ref().map(|base| base.as_str())).await?)
    }
}

#[derive(Default)]
pub struct TriageWrites;

#[Object]
impl TriageWrites {
    /// Applies one change to up to 200 findings. Either all of them change, or none does.
    async fn change_findings(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The findings to change, up to 200.")] ids: Vec<ID>,
        #[graphql(desc = "What to do to each of them.")] change: FindingChangeInput,
        #[graphql(desc = "The `version` of each finding. Refuses the change if one has changed since.")]
        if_versions: Option<Vec<String>>,
    ) -> Result<Vec<findings::Finding>> {
        let (platform, actor) = caller(context);
        let ids: Vec<_> = ids.into_iter().map(String::from).collect();
        Ok(findings::change_many(platform, actor, &ids, change.into(), &IfMatch(if_versions))
            .await?
            .into_iter()
            .collect())
    }

    /// Adds a comment to a finding's history.
    async fn comment_on_finding(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The finding's id.")] id: ID,
        #[graphql(desc = "The text of the comment.")] text: String,
    ) -> Result<findings::HistoryEntry> {
        let (platform, actor) = caller(context);
        Ok(findings::comment(platform, actor, &id, NewComment { text }).await?)
    }

    /// Repeats only the test that produced this finding, and returns when the retest has ended. Uses no quota.
    async fn retest_finding(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A finding from one of Parapet's own scans, other than a preview's.")] id: ID,
        #[graphql(desc = "Credentials to use instead of the last scan's.")] auth: Option<AuthFields>,
    ) -> Result<scans::Retest> {
        let (platform, actor) = caller(context);
        Ok(scans::retest(platform, actor, &id, RetestRequest { auth }).await?)
    }

    /// Adds a standing rule, which also decides the open findings that match it. Needs the analyst role.
    async fn create_triage_rule(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What it matches, what it decides, why, and until when.")]
        input: triage_rules::NewTriageRule,
    ) -> Result<triage_rules::TriageRule> {
        let (platform, actor) = caller(context);
        Ok(triage_rules::create(platform, actor, input).await?)
    }

    /// Deletes a standing rule, and returns its id. Its findings reopen.
    async fn delete_triage_rule(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The rule's id.")] id: ID,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(triage_rules::delete(platform, actor, &id).await?.into())
    }

    /// Replaces the triage policy. Needs the admin role.
    async fn set_triage_policy(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The whole policy. It moves existing due dates too.")] input: findings::TriagePolicy,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<findings::TriagePolicy> {
        let (platform, actor) = caller(context);
        Ok(findings::set_policy(platform, actor, actor.org(), input, &if_version.into()).await?)
    }

    /// Starts a new scan with the same target, depth, credentials, API description and settings.
    async fn rerun_scan(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The scan to repeat. An uploaded scan cannot be repeated.")] id: ID,
    ) -> Result<Scan> {
        let (platform, actor) = caller(context);
        Ok(scans::rerun(platform, actor, &id).await?.into())
    }

    /// Accepts this scan's reach as the level that the next comparable scan is measured against. This scan's own status
    /// and verdict do not change.
    async fn accept_scan_reach(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A scan whose `reachStatus` is `SHORT`.")] id: ID,
    ) -> Result<Scan> {
        let (platform, actor) = caller(context);
        Ok(scans::accept_reach(platform, actor, &id).await?.into())
    }

    /// Deletes a scan that has ended, and returns its id. Findings and their history are kept.
    async fn delete_scan(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "A scan that has ended.")] id: ID,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(scans::delete(platform, actor, &id).await?.id.into())
    }
}
