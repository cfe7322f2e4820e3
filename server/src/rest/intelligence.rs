//! `/intelligence`: analysis across all of the organisation's results.

use axum::{Json, extract::State};
use parapet_platform::{
    compliance::{self, CompliancePosture, Framework},
    intelligence::{self, Component, Correlation, CorrelationKind, FeedStanding, Priority},
};
use parapet_scanner::AttackChain;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    Result,
    input::Query,
    list::{List, list, list_query},
};
use crate::{credentials::Caller, state::AppState};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PostureQuery {
    /// Only this framework.
    framework: Option<Framework>,
    /// Only the posture of the application with this id or name.
    application: Option<String>,
}

list_query! {
    struct PageQuery {
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

list_query! {
    struct CorrelationsQuery {
        /// Only correlations of this kind.
        kind: Option<CorrelationKind>,
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

list_query! {
    struct ComponentsQuery {
        /// Only components whose product name or host name contains this text.
        q: Option<String>,
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

/// Read the compliance posture
///
/// Needs the `pro` plan. No control is ever reported as compliant, because a scan is evidence and not an audit.
#[utoipa::path(get, path = "/intelligence/compliance", tag = "intelligence",
    params(PostureQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses(
        (status = 200, description = "Each framework and its controls.", body = CompliancePosture),
        (status = 403, description = "The plan does not include it."),
    ),
)]
pub async fn get_compliance(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<PostureQuery>,
) -> Result<Json<CompliancePosture>> {
    Ok(Json(
        compliance::posture(&state.platform, &actor, query.framework, query.application.as_deref()).await?,
    ))
}

/// List what to fix first
///
/// Lists open findings by priority score. Each has the factors behind its score, and the effect of its fix on the risk.
#[utoipa::path(get, path = "/intelligence/priorities", tag = "intelligence",
    params(PageQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of priorities.", body = List<Priority>)),
)]
pub async fn list_priorities(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<PageQuery>,
) -> Result<Json<List<Priority>>> {
    Ok(list(
        intelligence::priorities(&state.platform, &actor, query.application.as_deref(), &query.page())
            .await?,
    ))
}

/// List correlations between findings
#[utoipa::path(get, path = "/intelligence/correlations", tag = "intelligence",
    params(CorrelationsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of correlations.", body = List<Correlation>)),
)]
pub async fn list_correlations(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<CorrelationsQuery>,
) -> Result<Json<List<Correlation>>> {
    Ok(list(
        intelligence::correlations(
            &state.platform,
            &actor,
            query.kind,
            query.application.as_deref(),
            &query.page(),
        )
        .await?,
    ))
}

/// List attack chains, the worst first
///
/// Chains are inferred from open and accepted findings, within an origin and across hosts. They are never carried out.
#[utoipa::path(get, path = "/intelligence/attack-chains", tag = "intelligence",
    params(PageQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of chains.", body = List<AttackChain>)),
)]
pub async fn list_attack_chains(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<PageQuery>,
) -> Result<Json<List<AttackChain>>> {
    Ok(list(
        intelligence::attack_chains(&state.platform, &actor, query.application.as_deref(), &query.page())
            .await?,
    ))
}

/// List software components and the hosts that run them
#[utoipa::path(get, path = "/intelligence/components", tag = "intelligence",
    params(ComponentsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of components.", body = List<Component>)),
)]
pub async fn list_components(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<ComponentsQuery>,
) -> Result<Json<List<Component>>> {
    let page = query.page();
    Ok(list(
        intelligence::components(&state.platform, &actor, query.q, query.application.as_deref(), &page)
            .await?,
    ))
}

/// List the threat feeds, and whether the operator has loaded each
#[utoipa::path(get, path = "/intelligence/feeds", tag = "intelligence",
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "KEV and EPSS.", body = List<FeedStanding>)),
)]
pub async fn list_threat_feeds(
    State(state): State<AppState>,
    Caller(actor): Caller,
) -> Result<Json<List<FeedStanding>>> {
    Ok(Json(intelligence::threat_feeds(&state.platform, &actor).await?.into()))
}
