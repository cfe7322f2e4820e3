//! The root fields for the catalogue of checks.

use async_graphql::{Context, ID, Object};
use parapet_platform::{checks, feeds};

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::list_cost,
};

#[derive(Default)]
pub struct CheckReads;

#[Object]
impl CheckReads {
    /// The checks that scans can run, in the order in which they run.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn checks(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<checks::Check>> {
        let actor = caller(context).1;
        connect(context, first, after, |page| async move { checks::list(actor, &page) }).await
    }

    /// One check, by the id that its findings carry.
    async fn check(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The check's id, such as `reflected-xss`.")] id: ID,
    ) -> Result<checks::Check> {
        Ok(checks::get(caller(context).1, &id)?)
    }

    /// A sentence that states the age of the advisory feed against which components are checked.
    async fn advisory_feed_age(&self, context: &Context<'_>) -> Result<String> {
        let (platform, actor) = caller(context);
        Ok(feeds::age(platform, actor).await?)
    }
}
