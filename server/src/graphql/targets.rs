//! The root fields for targets.

use async_graphql::{Context, ID, Object};
use parapet_platform::{login_tests, targets};

use super::{
    Result, caller,
    connection::{Connection, connect},
    limits::list_cost,
    types::{
        logins::{LoginTest, TestLoginInput},
        targets::{CreateTargetInput, Target, UpdateTargetInput},
    },
};

#[derive(Default)]
pub struct TargetReads;

#[Object]
impl TargetReads {
    /// One target, with its proofs of ownership.
    async fn target(&self, context: &Context<'_>, id: ID) -> Result<Target> {
        let (platform, actor) = caller(context);
        Ok(targets::get(platform, actor, &id).await?.into())
    }

    /// Targets, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn targets(
        &self,
        context: &Context<'_>,
        first: Option<i32>,
        after: Option<String>,
        tag: Option<String>,
    ) -> Result<Connection<Target>> {
        let (platform, actor) = caller(context);
        connect(
            first,
            after,
            |page| async move { targets::list(platform, actor, tag.as_deref(), &page).await },
        )
        .await
    }
}

#[derive(Default)]
pub struct TargetWrites;

#[Object]
impl TargetWrites {
    /// Adds a target. Needs the analyst role.
    async fn create_target(&self, context: &Context<'_>, input: CreateTargetInput) -> Result<Target> {
        let (platform, actor) = caller(context);
        Ok(targets::create(platform, actor, input.into()).await?.into())
    }

    /// Changes a target. Needs the analyst role.
    async fn update_target(&self, context: &Context<'_>, id: ID, input: UpdateTargetInput) -> Result<Target> {
        let (platform, actor) = caller(context);
        Ok(targets::update(platform, actor, &id, input.into()).await?.into())
    }

    /// Deletes a target with its proofs and credentials, and gives its id. Needs the analyst role.
    async fn delete_target(&self, context: &Context<'_>, id: ID) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(targets::delete(platform, actor, &id).await?.into())
    }

    /// Checks a target's proofs now; they say what each method saw. Needs the analyst role.
    async fn verify_target(&self, context: &Context<'_>, id: ID) -> Result<Target> {
        let (platform, actor) = caller(context);
        Ok(targets::verify(platform, actor, &id).await?.into())
    }

    /// Signs in as a scan would, and tells what happened. It uses no quota.
    async fn test_login(&self, context: &Context<'_>, input: TestLoginInput) -> Result<LoginTest> {
        let (platform, actor) = caller(context);
        Ok(login_tests::run(platform, actor, input.into()).await?.into())
    }
}
