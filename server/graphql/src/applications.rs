//! The root fields for applications.

use async_graphql::{Context, ID, Object};
use parapet_platform::applications::{self, Application, ApplicationChanges, NewApplication};

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::list_cost,
};

#[derive(Default)]
pub struct ApplicationReads;

#[Object]
impl ApplicationReads {
    /// One application. `dashboard`, `findings` and other fields take its id as `application`.
    async fn application(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The application's id or name.")] id: ID,
    ) -> Result<Application> {
        let (platform, actor) = caller(context);
        Ok(applications::get(platform, actor, &id).await?)
    }

    /// Applications, sorted by name.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn applications(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<Application>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move { applications::list(platform, actor, &page).await })
            .await
    }
}

#[derive(Default)]
pub struct ApplicationWrites;

#[Object]
impl ApplicationWrites {
    /// Adds an application, which gets the findings and scans of what it has. Needs the analyst role.
    async fn create_application(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Its name, its owner and what it has.")] input: NewApplication,
    ) -> Result<Application> {
        let (platform, actor) = caller(context);
        Ok(applications::create(platform, actor, input).await?)
    }

    /// Changes an application. Needs the analyst role.
    async fn update_application(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The application's id or name.")] id: ID,
        #[graphql(desc = "What to change. Omitted fields are unchanged.")] input: ApplicationChanges,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<Application> {
        let (platform, actor) = caller(context);
        Ok(applications::update(platform, actor, &id, input, &if_version.into()).await?)
    }

    /// Deletes an application, and returns its id. Its findings, scans, targets and domains are kept.
    async fn delete_application(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The application's id or name.")] id: ID,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(applications::delete(platform, actor, &id, &if_version.into()).await?.into())
    }
}
