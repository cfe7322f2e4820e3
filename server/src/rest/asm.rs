//! `/asm`: attack-surface management of domains, their assets and changes to them.

use axum::{
    Json,
    extract::{Request, State},
    http::StatusCode,
};
use parapet_platform::asm::{
    self, Asset, AssetChange, AssetFilter, AssetScan, AssetScanRequest, ChangeFilter, ChangeKind, Domain,
    DomainChanges, DomainImport, HostStatus, NewDomain, Run,
};

use super::{
    Result,
    input::{Body, OptionalBody, Path, Query},
    large_body::LargeText,
    list::{List, list, list_query},
    version::{Precondition, Tagged},
};
use crate::{
    credentials::{Caller, User},
    state::AppState,
};

list_query! {
    struct PageQuery {}
}

list_query! {
    struct AssetsQuery {
        /// Only the assets of this domain.
        domain_id: Option<String>,
        /// Only assets with this status. `unresolved` assets are listed only if this selects them.
        status: Option<HostStatus>,
        /// Only assets whose name, or the name of one of whose technologies, contains this text.
        q: Option<String>,
    }
}

list_query! {
    struct ChangesQuery {
        /// Only changes under this domain.
        domain_id: Option<String>,
        /// Only changes to this asset.
        asset_id: Option<String>,
        /// Only changes of this kind.
        kind: Option<ChangeKind>,
    }
}

/// Watch a domain
///
/// Needs the `analyst` role and the `pro` plan. The first discovery run starts automatically. A public suffix is
/// refused.
#[utoipa::path(post, path = "/asm/domains", tag = "asm", request_body = NewDomain,
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 201, description = "The domain.", body = Domain),
        (status = 403, description = "The role or the plan does not allow it."),
        (status = 409, description = "The domain is already watched."),
    ),
)]
pub async fn add_domain(
    State(state): State<AppState>,
    User(actor): User,
    Body(new): Body<NewDomain>,
) -> Result<(StatusCode, Tagged<Domain>)> {
    Ok((StatusCode::CREATED, Tagged(asm::add_domain(&state.platform, &actor, new).await?)))
}

/// Watch a list of domains
///
/// The body is the list: names separated by newlines, commas or spaces, or CSV with a column such as `domain`. Either
/// the whole list is added or none of it. A name under a watched domain is added as a host of that domain.
#[utoipa::path(post, path = "/asm/domains/import", tag = "asm",
    request_body(content = String, content_type = "text/plain", description = "Up to 2 MiB and 20,000 names."),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The result of the import.", body = DomainImport)),
)]
pub async fn import_domains(
    State(state): State<AppState>,
    User(actor): User,
    request: Request,
) -> Result<Json<DomainImport>> {
    let LargeText { text, share: _share } = LargeText::read(&state.platform, &actor, request).await?;
    Ok(Json(asm::import_domains(&state.platform, &actor, &text).await?))
}

/// List domains, by name
#[utoipa::path(get, path = "/asm/domains", tag = "asm",
    params(PageQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of domains.", body = List<Domain>)),
)]
pub async fn list_domains(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<PageQuery>,
) -> Result<Json<List<Domain>>> {
    Ok(list(asm::domains(&state.platform, &actor, &query.page()).await?))
}

/// Read a domain
#[utoipa::path(get, path = "/asm/domains/{id}", tag = "asm",
    params(("id" = String, Path, description = "The domain.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "The domain, with its newest run.", body = Domain)),
)]
pub async fn get_domain(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Tagged<Domain>> {
    Ok(Tagged(asm::domain(&state.platform, &actor, &id).await?))
}

/// Change a domain's schedule
#[utoipa::path(patch, path = "/asm/domains/{id}", tag = "asm", request_body = DomainChanges,
    params(("id" = String, Path, description = "The domain."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The domain.", body = Domain)),
)]
pub async fn update_domain(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
    Body(changes): Body<DomainChanges>,
) -> Result<Tagged<Domain>> {
    Ok(Tagged(asm::update_domain(&state.platform, &actor, &id, changes, &if_match).await?))
}

/// Stop watching a domain
///
/// Also deletes its assets and its timeline of changes. Its findings are kept.
#[utoipa::path(delete, path = "/asm/domains/{id}", tag = "asm",
    params(("id" = String, Path, description = "The domain."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "The domain is deleted.")),
)]
pub async fn delete_domain(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    asm::delete_domain(&state.platform, &actor, &id, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Check a domain's proof of ownership
///
/// A missing proof is not an error: `proof_problem` describes what was found instead.
#[utoipa::path(post, path = "/asm/domains/{id}/verify", tag = "asm",
    params(("id" = String, Path, description = "The domain.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The domain.", body = Domain)),
)]
pub async fn verify_domain(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<Json<Domain>> {
    Ok(Json(asm::verify_domain(&state.platform, &actor, &id).await?))
}

/// Refresh a domain's inventory now
///
/// Starts a discovery run, which uses no quota. The domain's `last_run` shows its progress.
#[utoipa::path(post, path = "/asm/domains/{id}/discover", tag = "asm",
    params(("id" = String, Path, description = "The domain.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 202, description = "The run, which is queued.", body = Run)),
)]
pub async fn discover_domain(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<(StatusCode, Json<Run>)> {
    Ok((StatusCode::ACCEPTED, Json(asm::discover(&state.platform, &actor, &id).await?)))
}

/// List a domain's runs of the last 90 days, newest first
#[utoipa::path(get, path = "/asm/domains/{id}/runs", tag = "asm",
    params(("id" = String, Path, description = "The domain."), PageQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "A page of runs.", body = List<Run>)),
)]
pub async fn list_domain_runs(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
    Query(query): Query<PageQuery>,
) -> Result<Json<List<Run>>> {
    Ok(list(asm::runs(&state.platform, &actor, &id, &query.page()).await?))
}

/// List assets, by name
#[utoipa::path(get, path = "/asm/assets", tag = "asm",
    params(AssetsQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses(
        (status = 200, description = "A page of assets.", body = List<Asset>),
        (status = 404, description = "`domain_id` is not a domain of this organisation."),
    ),
)]
pub async fn list_assets(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<AssetsQuery>,
) -> Result<Json<List<Asset>>> {
    let page = query.page();
    let filter = AssetFilter { domain_id: query.domain_id, status: query.status, search: query.q };
    Ok(list(asm::assets(&state.platform, &actor, filter, &page).await?))
}

/// Read an asset
#[utoipa::path(get, path = "/asm/assets/{id}", tag = "asm",
    params(("id" = String, Path, description = "The asset.")),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses((status = 200, description = "The asset.", body = Asset)),
)]
pub async fn get_asset(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Path(id): Path<String>,
) -> Result<Json<Asset>> {
    Ok(Json(asm::asset(&state.platform, &actor, &id).await?))
}

/// Make an asset a target, and scan it
#[utoipa::path(post, path = "/asm/assets/{id}/scan", tag = "asm", request_body = Option<AssetScanRequest>,
    params(("id" = String, Path, description = "The asset.")),
    security(("bearer" = []), ("cookie" = [])),
    responses(
        (status = 201, description = "The target and the scan.", body = AssetScan),
        (status = 403, description = "The role or the plan does not allow it, or ownership of the host is not proven."),
        (status = 409, description = "The asset has no web site."),
        (status = 429, description = "The daily scan quota is used up."),
    ),
)]
pub async fn scan_asset(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
    OptionalBody(request): OptionalBody<AssetScanRequest>,
) -> Result<(StatusCode, Json<AssetScan>)> {
    Ok((
        StatusCode::CREATED,
        Json(asm::scan_asset(&state.platform, &actor, &id, request.unwrap_or_default()).await?),
    ))
}

/// List changes, newest first
#[utoipa::path(get, path = "/asm/changes", tag = "asm",
    params(ChangesQuery),
    security(("bearer" = []), ("cookie" = []), ("api_key" = ["posture:read"])),
    responses(
        (status = 200, description = "A page of changes.", body = List<AssetChange>),
        (status = 404, description = "The organisation has no domain or asset with the given id."),
    ),
)]
pub async fn list_changes(
    State(state): State<AppState>,
    Caller(actor): Caller,
    Query(query): Query<ChangesQuery>,
) -> Result<Json<List<AssetChange>>> {
    let page = query.page();
    let filter = ChangeFilter { domain_id: query.domain_id, asset_id: query.asset_id, kind: query.kind };
    Ok(list(asm::changes(&state.platform, &actor, filter, &page).await?))
}
