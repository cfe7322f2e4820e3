//! What an operator sees of a running process: its log, its metrics and its probes.

pub mod log;
mod metrics;
mod requests;

use std::{future::pending, sync::Arc, time::Duration};

use axum::{Router, extract::State, http::header::CONTENT_TYPE, routing::get};
use parapet_platform::{Platform, operations};
use tokio::net::TcpListener;

pub use self::{metrics::Metrics, requests::observe};
use crate::{
    connections::{self, Limits},
    rest,
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const LIMITS: Limits = Limits { connections: 50, client_timeout: Duration::from_secs(10) };

/// Serves metrics and health probes until the future is dropped, which includes the time spent shutting down.
///
/// They use a separate listener, because the metrics cover all tenants and a worker has no other listener.
pub async fn serve(listener: TcpListener, platform: Platform, metrics: Arc<Metrics>) {
    let scrape = |State(platform): State<Platform>| async move {
        ([(CONTENT_TYPE, OPEN_METRICS)], metrics.text(operations::vitals(&platform).await))
    };
    let router = Router::new()
        .route("/health", get(rest::health))
        .route("/ready", get(rest::ready))
        .route("/metrics", get(scrape));
    connections::serve(listener, router.with_state(platform), LIMITS, Vec::new(), pending()).await;
}
