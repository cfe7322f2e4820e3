//! The root fields for single sign-on settings. Signing in itself is available only through REST.

use async_graphql::{Context, Object};
use parapet_platform::sso;

use super::{Result, caller, types::sso::SsoInput};

#[derive(Default)]
pub struct SsoReads;

#[Object]
impl SsoReads {
    /// Single sign-on, if it is set up. Needs the admin role and the enterprise plan.
    async fn sso(&self, context: &Context<'_>) -> Result<Option<sso::Sso>> {
        let (platform, actor) = caller(context);
        Ok(sso::get(platform, actor, actor.org()).await?)
    }

    /// Whether the signed-in user is connected to the identity provider.
    async fn sso_connection(&self, context: &Context<'_>) -> Result<sso::Connection> {
        let (platform, actor) = caller(context);
        Ok(sso::connection(platform, actor).await?)
    }
}

#[derive(Default)]
pub struct SsoWrites;

#[Object]
impl SsoWrites {
    /// Sets up or changes single sign-on. Needs the admin role and the enterprise plan.
    async fn set_sso(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The complete settings, which replace the current ones.")] input: SsoInput,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<sso::Sso> {
        let (platform, actor) = caller(context);
        Ok(sso::set(platform, actor, actor.org(), input.into(), &if_version.into()).await?)
    }

    /// Removes single sign-on. Needs the admin role. Always true.
    async fn delete_sso(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<bool> {
        let (platform, actor) = caller(context);
        sso::delete(platform, actor, actor.org(), &if_version.into()).await?;
        Ok(true)
    }

    /// Checks the DNS proof of an allowed domain now. Needs the admin role and the enterprise plan.
    async fn verify_sso_domain(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "One of `allowedDomains`.")] name: String,
    ) -> Result<sso::SsoDomain> {
        let (platform, actor) = caller(context);
        Ok(sso::verify_domain(platform, actor, actor.org(), &name).await?)
    }
}
