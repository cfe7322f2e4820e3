//! The handle that every use case takes: the stores, the keys and the clock.

use std::{error::Error as StdError, ops::Deref, path::PathBuf, sync::Arc, time::Duration};

use chrono::{DateTime, Utc};
use parapet_scanner::Egress;
use parapet_surface::CertificateLog;
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::{
    Actor, Clock, DatabaseLocation, Mailer, Result, Share,
    auth::AuthState,
    callbacks::Signer,
    operations::{Counters, Retention},
    plans::Plans,
    resources::Resources,
    scans::LogReaders,
    store::{Database, Redis, RedisPace, Wakeups},
    vault::Vault,
};

pub struct Config {
    pub database: DatabaseLocation,
    pub redis_url: Option<SecretString>,
    /// Certificates to trust for Redis, besides the system's.
    pub ca_file: Option<PathBuf>,
    pub secret_key: SecretString,
    pub previous_secret_keys: Vec<SecretString>,
    /// Where users reach the dashboard, for links.
    pub public_url: Url,
    /// Whether `public_url` is known to reach a server, so that callbacks can arrive. The default URL may not.
    pub receives_callbacks: bool,
    pub plans: Plans,
    pub egress: Egress,
    /// The path of the Chromium executable, if there is one.
    pub browser: Option<PathBuf>,
    pub mailer: Option<Mailer>,
    /// A certificate transparency search service that is compatible with crt.sh.
    pub certificate_log: Option<Url>,
    /// The time between two requests to that service.
    pub certificate_log_gap: Duration,
    /// The ports that are tried on each asset.
    pub asset_ports: Vec<u16>,
    pub retention: Retention,
    /// How many streams one organisation may have open on this process.
    pub streams_per_org: usize,
    pub clock: Arc<dyn Clock>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot open {store}: {cause}")]
pub struct OpenError {
    store: &'static str,
    cause: Box<dyn StdError + Send + Sync>,
}

impl OpenError {
    fn of<E: Into<Box<dyn StdError + Send + Sync>>>(store: &'static str) -> impl FnOnce(E) -> Self {
        move |cause| Self { store, cause: cause.into() }
    }
}

#[derive(Clone)]
pub struct Platform(Arc<PlatformState>);

pub struct PlatformState {
    pub(crate) db: Database,
    pub(crate) redis: Option<Redis>,
    pub(crate) wakeups: Wakeups,
    pub(crate) tails: LogReaders,
    pub(crate) resources: Resources,
    pub(crate) counters: Counters,
    pub(crate) retention: Retention,
    pub(crate) authority: AuthState,
    pub(crate) vault: Vault,
    pub(crate) callback_signer: Signer,
    pub(crate) egress: Egress,
    pub(crate) browser: Option<PathBuf>,

    pub(crate) mailer: Option<Mailer>,
    pub(crate) certificate_log: Option<CertificateLog>,
    pub(crate) asset_ports: Vec<u16>,
    pub(crate) public_url: Url,
    pub(crate) receives_callbacks: bool,
    pub(crate) plans: Plans,
    pub(crate) shutdown: CancellationToken,
    clock: Arc<dyn Clock>,
}

impl Deref for Platform {
    type Target = PlatformState;

    fn deref(&self) -> &PlatformState {
        &self.0
    }
}

impl Platform {
    /// Connects to the stores and brings the schema up to date.
    pub async fn open(config: Config) -> Result<Self, OpenError> {
        let db = Database::open(&config.database).await.map_err(OpenError::of("the database"))?;
        let redis = match &config.redis_url {
            Some(url) => Some(
                Redis::open(url, config.ca_file.as_deref())
                    .await
                    .map_err(OpenError::of("Redis at REDIS_URL"))?,
            ),
            None => None,
        };
        let shutdown = CancellationToken::new();
        let certificate_log = config.certificate_log.map(|url| {
            let others = redis.clone().map(|redis| Box::new(RedisPace(redis)) as _);
            CertificateLog::new(url, config.certificate_log_gap, others)
        });
        let platform = Self(Arc::new(PlatformState {
            db,
            wakeups: Wakeups::new(redis.clone(), &shutdown),
            tails: LogReaders::default(),
            resources: Resources::new(config.streams_per_org),
            counters: Counters::default(),
            retention: config.retention,
            authority: AuthState::new(&config.secret_key, redis.clone()),
            vault: Vault::new(&config.secret_key, &config.previous_secret_keys),
            callback_signer: Signer::new(&config.secret_key),
            egress: match redis.clone() {
                Some(redis) => config.egress.sharing_pace(RedisPace(redis)),
                None => config.egress,
            },
            redis,
            browser: config.browser,

            mailer: config.mailer,
            certificate_log,
            asset_ports: config.asset_ports,
            public_url: config.public_url,
            receives_callbacks: config.receives_callbacks,
            plans: config.plans,
            shutdown,
            clock: config.clock,
        }));
        crate::tallies::backfill_totals(&platform).await.map_err(OpenError::of("the database"))?;
        crate::operations::hide_stored_tokens(&platform).await.map_err(OpenError::of("the database"))?;
        Ok(platform)
    }

    /// Ends open streams, and makes the worker release its scans for another worker to resume.
    pub fn shut_down(&self) {
        self.shutdown.cancel();
    }

    pub async fn shutting_down(&self) {
        self.shutdown.cancelled().await;
    }

    pub fn public_url(&self) -> &Url {
        &self.public_url
    }

    /// How many statements this process has sent the database.
    pub fn statements_run(&self) -> u64 {
        self.db.statements_run()
    }

    /// The URL of a dashboard page.
    pub(crate) fn link(&self, area: &str, id: impl std::fmt::Display) -> String {
        format!("{}{area}/{id}", self.public_url)
    }

    /// Waits until the organisation may hold another large request body in memory.
    pub async fn upload_share(&self, actor: &Actor) -> crate::Result<Share> {
        self.resources.uploads.acquire(actor.org).await
    }

    pub(crate) fn now(&self) -> DateTime<Utc> {
        self.clock.now()
    }
}
