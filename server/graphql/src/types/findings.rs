//! Lists findings as a connection.

use async_graphql::Context;
use parapet_platform::findings::{self, FindingFilter};

use crate::{
    Result, caller,
    connection::{Connection, connect},
};

pub async fn list_findings(
    context: &Context<'_>,
    first: Option<i32>,
    after: Option<String>,
    filter: FindingFilter,
) -> Result<Connection<findings::Finding>> {
    let (platform, actor) = caller(context);
    connect(
        context,
        first,
        after,
        |page| async move { findings::list(platform, actor, &filter, &page).await },
    )
    .await
}
