//! The liveness probe.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

/// The process is alive.
#[derive(Serialize, ToSchema)]
pub struct Health {
    #[schema(example = "ok")]
    status: &'static str,
}

/// Liveness
///
/// Answers while the process runs, whether or not its stores do.
#[utoipa::path(get, path = "/health", tag = "health", responses((status = 200, description = "Alive.", body = Health)))]
pub async fn health() -> Json<Health> {
    Json(Health { status: "ok" })
}
