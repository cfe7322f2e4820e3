//! Tests a target's login on its own, before a scan's time and quota are spent.

use async_graphql::InputObject;
use parapet_scanner::{AuthFields, LoginTest, test_login};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Actor, Error, Platform, Result, actor::Action, audit, auth, scans::PreparedRequest, targets};

/// A login to try.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "TestLoginInput")]
pub struct LoginTestRequest {
    /// The URL of the application to sign in to.
    #[schema(example = "https://staging.example.com/")]
    pub target: String,
    /// The credentials to try. Defaults to those saved with the target.
    pub auth: Option<AuthFields>,
    /// The URL of an API description, which declares how the API takes credentials and which operations need them.
    pub spec_url: Option<String>,
}

/// Runs a login test. It must pass the same admission checks as a standard scan, but uses no quota.
pub async fn run(platform: &Platform, actor: &Actor, request: LoginTestRequest) -> Result<LoginTest> {
    actor.require(Action::RunScans)?;
    let order =
        PreparedRequest { target: Some(request.target), auth: request.auth, ..PreparedRequest::default() };
    order.application(platform, actor).await?;
    let order = order.with_saved_credentials(platform, actor.org).await?;
    let plan = order.plan(platform, actor.org).await?;
    if plan.auth.is_none() {
        return Err(Error::invalid("auth", "is required, unless credentials are saved with the target."));
    }
    let mut plan = targets::admit(platform, actor.org, plan).await?;
    auth::count_login_test(platform, actor.org).await?;
    let id = Uuid::now_v7();
    audit::record(platform, platform.db.write(), actor, "login.tested", id, plan.target.as_str()).await?;
    plan.label = id.to_string();
    plan.description = order.with_description_url(platform, actor, request.spec_url).await?.description;
    let test = Box::pin(test_login(platform.egress.clone(), plan));
    platform.shutdown.run_until_cancelled(test).await.ok_or(Error::ShuttingDown)
}
