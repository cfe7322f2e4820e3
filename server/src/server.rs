//! Puts the transports, the platform and a worker together, and takes them down in good order.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Context;
use axum::{Router, extract::DefaultBodyLimit, middleware, serve::ListenerExt};
use parapet_platform::{Clock, Platform, jobs};
use parapet_practice::{Edition, Shop};
use tokio::{net::TcpListener, task::JoinSet};

pub use crate::state::PracticeTarget;
use crate::{
    graphql, perimeter, rest,
    settings::Settings,
    state::{AppState, Shared},
    web,
};

/// How long requests under way, and scans being handed back, have to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Also run the practice shop and its repaired twin.
    pub demo: bool,
    /// Also run scans.
    pub worker: bool,
}

pub struct Server {
    state: AppState,
    tasks: JoinSet<()>,
    _shops: Vec<Shop>,
}

impl Server {
    /// Returns once requests are being answered.
    pub async fn start(settings: Settings, options: Options, clock: Arc<dyn Clock>) -> anyhow::Result<Self> {
        Self::start_after(async |_| Ok(()), settings, options, clock).await
    }

    /// As [`Self::start`], with a step to take before any request is answered.
    pub async fn start_after(
        prepare: impl AsyncFnOnce(&Platform) -> anyhow::Result<()>,
        mut settings: Settings,
        options: Options,
        clock: Arc<dyn Clock>,
    ) -> anyhow::Result<Self> {
        let listener = TcpListener::bind(settings.listen).await.with_context(|| {
            format!("cannot listen on {} (PARAPET_LISTEN chooses another address)", settings.listen)
        })?;
        settings.listen = listener.local_addr()?;

        let (mut shops, mut practice_targets) = (Vec::new(), Vec::new());
        if options.demo {
            for (name, edition) in
                [("Practice shop", Edition::Vulnerable), ("Repaired twin", Edition::Repaired)]
            {
                let shop = Shop::start(edition).await.context("cannot start the practice shop")?;
                settings.egress.allow.allow_address(shop.address());
                settings.egress.no_proxy.allow_address(shop.address());
                practice_targets.push(PracticeTarget { name: name.to_owned(), url: shop.url() });
                shops.push(shop);
            }
        }

        settings.is_listening = true;
        let platform = settings.open_platform(clock).await?;
        prepare(&platform).await?;
        let mut tasks = JoinSet::new();
        if options.worker {
            tasks.spawn(jobs::work(platform.clone(), settings.concurrent_scans));
        }
        let state =
            AppState(Arc::new(Shared { platform, settings, schema: graphql::schema(), practice_targets }));
        tasks.spawn(answer(listener, router(&state), state.platform.clone()));
        Ok(Self { state, tasks, _shops: shops })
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

    /// Ends streams, hands running scans back to the queue, and waits a while for requests under way.
    pub async fn stop(mut self) {
        self.state.platform.shut_down();
        let drained = async { while self.tasks.join_next().await.is_some() {} };
        if tokio::time::timeout(DRAIN, drained).await.is_err() {
            tracing::warn!("stopped with requests still under way");
        }
    }
}

/// Chooses the cryptography for every TLS connection of the process. Later calls do nothing.
#[expect(
    deprecated,
    reason = "the job queue links ring already, and a second provider costs minutes of build"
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

async fn answer(listener: TcpListener, router: Router, platform: Platform) {
    // Events are small, and must not wait for the acknowledgement of the one before.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let served = axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
        .with_graceful_shutdown(async move { platform.shutting_down().await });
    if let Err(cause) = served.await {
        tracing::error!(%cause, "the HTTP server stopped");
    }
}
