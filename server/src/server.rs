//! Starts the transports, the platform and a worker together, and shuts them down gracefully.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Context;
use axum::{Router, extract::DefaultBodyLimit, middleware};
use parapet_graphql::{PracticeTarget, Schema};
use parapet_platform::{Clock, Platform};
use parapet_practice::Shop;

use crate::{
    connections, graphql, monitoring, perimeter, practice_shops,
    process::{self, Process},
    rest,
    settings::Settings,
    state::{AppState, Shared},
    web,
};

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Also run the practice shop and its patched twin.
    pub demo: bool,
    /// Also run scans.
    pub worker: bool,
}

pub struct Server {
    state: AppState,
    process: Process,
    _shops: Vec<Shop>,
}

impl Server {
    /// Returns once the server is accepting requests.
    pub async fn start(settings: Settings, options: Options, clock: Arc<dyn Clock>) -> anyhow::Result<Self> {
        Self::start_after(async |_| Ok(()), settings, options, clock).await
    }

    /// Like [`Self::start`], but runs `prepare` before any request is served.
    pub async fn start_after(
        prepare: impl AsyncFnOnce(&Platform) -> anyhow::Result<()>,
        mut settings: Settings,
        options: Options,
        clock: Arc<dyn Clock>,
    ) -> anyhow::Result<Self> {
        // Bind first: with port 0, the default public URL depends on the port that was assigned.
        let (listener, address) = process::listen(settings.listen, "PARAPET_LISTEN")?;
        settings.listen = address;

        let mut shops = Vec::new();
        let mut practice_targets = Vec::new();
        if options.demo {
            let started = practice_shops::start(&settings.prepare_data_dir()?).await;
            for (name, shop) in started.context("cannot start the practice shop")? {
                settings.egress.allow.allow_address(shop.address());
                settings.egress.no_proxy.allow_address(shop.address());
                practice_targets.push(PracticeTarget { name: name.to_owned(), url: shop.url() });
                shops.push(shop);
            }
        }

        settings.is_listening = true;
        let mut process = Process::open(&settings, clock).await?;
        let platform = process.platform.clone();
        let limits = settings.operations.clients;
        let proxies = settings.trusted_proxies.clone();
        prepare(&platform).await?;
        if options.worker {
            process.run_scans(settings.concurrent_scans);
        }
        let state = AppState(Arc::new(Shared {
            platform: platform.clone(),
            settings,
            schema: Schema::default(),
            practice_targets: practice_targets.into(),
        }));
        let router = router(&state)
            .layer(middleware::from_fn_with_state(process.metrics.clone(), monitoring::observe));
        process.tasks.spawn(async move {
            connections::serve(listener, router, limits, proxies, platform.shutting_down()).await
        });
        Ok(Self { state, process, _shops: shops })
    }

    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.process.metrics_address()
    }

    pub fn address(&self) -> SocketAddr {
        self.state.settings.listen
    }

    pub fn platform(&self) -> &Platform {
        &self.state.platform
    }

    pub fn practice_targets(&self) -> &[PracticeTarget] {
        &self.state.practice_targets
    }

    pub async fn stop(self) {
        self.process.stop().await;
    }
}

/// Installs the cryptography provider for every TLS connection of the process. Later calls do nothing.
#[expect(
    deprecated,
    reason = "the database driver links ring already, and a second provider costs minutes of build"
)]
pub fn install_tls_provider() {
    rustls::crypto::ring::default_provider().install_default().ok();
}

fn router(state: &AppState) -> Router {
    rest::router()
        .merge(graphql::router())
        .method_not_allowed_fallback(rest::wrong_method)
        .with_state(state.clone())
        .merge(web::router(state.clone()))
        .layer(DefaultBodyLimit::max(rest::MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(state.clone(), perimeter::guard))
}
