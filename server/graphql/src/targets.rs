//! The root fields for targets.

use async_graphql::{Context, ID, Object};
use parapet_platform::{login_tests, targets};
use parapet_scanner::LoginTest;

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::list_cost,
    types::targets::{CreateTargetInput, UpdateTargetInput},
};

#[derive(Default)]
pub struct TargetReads;

#[Object]
impl TargetReads {
    /// One target, with its proofs of ownership.
    async fn target(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The saved target's id.")] id: ID,
    ) -> Result<targets::Target> {
        let (platform, actor) = caller(context);
        Ok(targets::get(platform, actor, &id).await?)
    }

    /// Targets, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn targets(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only targets with this tag.")] tag: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
        #[graphql(desc = "Words that must each appear in the URL or a tag.")] search: Option<String>,
    ) -> Result<Connection<targets::Target>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            targets::list(platform, actor, search.as_deref(), tag.as_deref(), application.as_deref(), &page)
                .await
        })
        .await
    }
}

#[derive(Default)]
pub struct TargetWrites;

#[Object]
impl TargetWrites {
    /// Adds a target. Needs the analyst role.
    async fn create_target(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The application's URL, and its scan settings.")] input: CreateTargetInput,
    ) -> Result<targets::Target> {
        let (platform, actor) = caller(context);
        Ok(targets::create(platform, actor, input.into()).await?)
    }

    /// Changes a target. Needs the analyst role.
    async fn update_target(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The saved target's id.")] id: ID,
        #[graphql(desc = "What to change. Omitted fields are unchanged.")] input: UpdateTargetInput,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<targets::Target> {
        let (platform, actor) = caller(context);
        Ok(targets::update(platform, actor, &id, input.into(), &if_version.into()).await?)
    }

    /// Deletes a target with its proofs and credentials, and returns its id. Needs the analyst role.
    async fn delete_target(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The saved target's id.")] id: ID,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(targets::delete(platform, actor, &id, &if_version.into()).await?.into())
    }

    /// Checks a target's proofs of ownership now. Each proof reports what its method found. Needs the analyst role.
    async fn verify_target(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The saved target's id.")] id: ID,
    ) -> Result<targets::Target> {
        let (platform, actor) = caller(context);
        Ok(targets::verify(platform, actor, &id).await?)
    }

    /// Signs in as a scan would, and reports the outcome. Uses no quota.
    async fn test_login(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Where to sign in, and with which credentials.")]
        input: login_tests::LoginTestRequest,
    ) -> Result<LoginTest> {
        let (platform, actor) = caller(context);
        Ok(login_tests::run(platform, actor, input).await?)
    }
}
