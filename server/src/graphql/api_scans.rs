//! The root fields for descriptions.

use async_graphql::{Context, Object};
use parapet_platform::api_scans;

use super::{
    Result, caller,
    limits::MAX_COMPLEXITY,
    types::{
        Scan,
        api_scans::{ApiPreview, ApiScanInput},
    },
};

/// Reading a description is costly, so a request has room for few.
const READING_COST: usize = MAX_COMPLEXITY / 4;

#[derive(Default)]
pub struct ApiScanWrites;

#[Object]
impl ApiScanWrites {
    /// Lists a description's operations and what a scan would do with each. It uses no quota. Needs the pro plan.
    #[graphql(complexity = "READING_COST + child_complexity")]
    async fn preview_api(&self, context: &Context<'_>, input: ApiScanInput) -> Result<ApiPreview> {
        let (platform, actor) = caller(context);
        Ok(api_scans::preview(platform, actor, input.into()).await?.into())
    }

    /// Queues a scan of a description's operations. Needs the pro plan.
    #[graphql(complexity = "READING_COST + child_complexity")]
    async fn start_api_scan(&self, context: &Context<'_>, input: ApiScanInput) -> Result<Scan> {
        let (platform, actor) = caller(context);
        Ok(api_scans::start(platform, actor, input.into()).await?.into())
    }
}
