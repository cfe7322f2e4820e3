//! The root fields for cross-intelligence.

use async_graphql::{Context, Object};
use parapet_platform::intelligence;
use parapet_scanner::AttackChain;

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::{AGGREGATE_COST, list_cost},
};

#[derive(Default)]
pub struct IntelligenceReads;

#[Object]
impl IntelligenceReads {
    /// Open findings, ranked by what to fix first. Needs the pro plan.
    #[graphql(complexity = "AGGREGATE_COST + list_cost(first, child_complexity)")]
    async fn priorities(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<intelligence::Priority>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            intelligence::priorities(platform, actor, application.as_deref(), &page).await
        })
        .await
    }

    /// Groups of related findings, assets or endpoints, most severe first. Needs the pro plan.
    #[graphql(complexity = "AGGREGATE_COST + list_cost(first, child_complexity)")]
    async fn correlations(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only correlations of this kind.")] kind: Option<intelligence::CorrelationKind>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<intelligence::Correlation>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            intelligence::correlations(platform, actor, kind, application.as_deref(), &page).await
        })
        .await
    }

    /// The attack chains among open and accepted findings, within an origin and across hosts, most severe first. Needs
    /// the pro plan.
    #[graphql(complexity = "AGGREGATE_COST + list_cost(first, child_complexity)")]
    async fn attack_chains(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<AttackChain>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            intelligence::attack_chains(platform, actor, application.as_deref(), &page).await
        })
        .await
    }

    /// The products and versions that were detected, with the hosts that run them. Needs the pro plan.
    #[graphql(complexity = "AGGREGATE_COST + list_cost(first, child_complexity)")]
    async fn components(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Text to look for in product and host names.")] search: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<intelligence::Component>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            intelligence::components(platform, actor, search, application.as_deref(), &page).await
        })
        .await
    }

    /// Whether the operator has loaded the KEV and EPSS feeds. Needs the pro plan.
    async fn threat_feeds(&self, context: &Context<'_>) -> Result<Vec<intelligence::FeedStanding>> {
        let (platform, actor) = caller(context);
        Ok(intelligence::threat_feeds(platform, actor).await?.into_iter().collect())
    }
}
