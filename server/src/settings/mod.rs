//! The operator's settings, read from the environment and checked before anything starts.

mod data_dir;
mod operations;
mod surface;
mod values;
mod variables;

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, ensure};
use ipnet::IpNet;
use parapet_platform::{Clock, Config, DatabaseLocation, Email, Mailer, Platform, plans::Plans};
use parapet_scanner::{Egress, EgressSettings, egress::names_this_machine, find_browser};
use parapet_values::word_enum;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

pub use self::variables::Variables;
use self::{
    operations::Operations,
    surface::Surface,
    values::{listen_address, network, plans_file, public_url, resolver_address, store_url, with_scheme},
};
use crate::monitoring::log::LogFormat;

const DEFAULT_LISTEN: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 8080);
const DEFAULT_ADMIN: &str = "admin@localhost";
const DEFAULT_CONCURRENT_SCANS: usize = 16;
/// Tokens are signed with this secret, so a short one could be guessed offline.
const MIN_SECRET_BYTES: usize = 32;
const SET_THE_ENVIRONMENT: &str = "Without PARAPET_ENV, Parapet serves this machine only. \
    Set PARAPET_ENV to production or staging (or to development, which lets users scan private addresses).";

word_enum! {
    /// What kind of deployment this is.
    pub enum Environment {
        /// Plain HTTP, and private addresses may be scanned.
        Development = "development",
        /// Behaves like production.
        Staging = "staging",
        /// Uses `Secure` cookies, requires `SECRET_KEY`, and scans private addresses only if they are listed.
        Production = "production",
    }
}

#[derive(Clone)]
pub struct Settings {
    /// `None` means development, serving this machine only.
    pub environment: Option<Environment>,
    pub listen: SocketAddr,
    /// Whether this process has bound `listen`.
    pub is_listening: bool,
    pub trusted_proxies: Vec<IpNet>,
    pub admin_email: Email,
    pub admin_password: Option<SecretString>,
    pub concurrent_scans: usize,
    pub egress: EgressSettings,
    pub(crate) operations: Operations,
    browser: Option<PathBuf>,
    mailer: Option<Mailer>,
    surface: Surface,
    public_url: Option<Url>,
    plans: Plans,
    data_dir: Option<PathBuf>,
    database_url: Option<SecretString>,
    redis_url: Option<SecretString>,
    secret_key: Option<SecretString>,
    pub(crate) previous_secret_keys: Vec<SecretString>,
}

impl Settings {
    pub fn read(variables: &Variables) -> anyhow::Result<Self> {
        let mut settings = Self {
            environment: variables.parsed("PARAPET_ENV")?,
            listen: variables.with("PARAPET_LISTEN", listen_address)?.unwrap_or(DEFAULT_LISTEN),
            trusted_proxies: variables.list("PARAPET_TRUSTED_PROXIES", network)?,
            admin_email: variables
                .parsed("PARAPET_ADMIN_EMAIL")?
                .map_or_else(|| DEFAULT_ADMIN.parse(), Ok)?,
            admin_password: variables.secret("PARAPET_ADMIN_PASSWORD"),
            concurrent_scans: variables
                .count("PARAPET_CONCURRENT_SCANS")?
                .unwrap_or(DEFAULT_CONCURRENT_SCANS),
            egress: egress(variables)?,
            browser: browser(variables)?,
            mailer: mailer(variables)?,
            surface: Surface::read(variables)?,
            operations: Operations::read(variables)?,
            is_listening: false,
            public_url: variables.with("PARAPET_PUBLIC_URL", public_url)?,
            plans: variables.with("PARAPET_PLANS_FILE", plans_file)?.unwrap_or_default(),
            data_dir: variables.parsed("PARAPET_DATA_DIR")?,
            database_url: variables
                .with("DATABASE_URL", |url| store_url(url, &["postgres", "postgresql"]))?,
            redis_url: variables
                .with("REDIS_URL", |url| store_url(url, &["redis", "rediss", "redis+unix"]))?,
            secret_key: variables.secret("SECRET_KEY"),
            previous_secret_keys: previous_secret_keys(variables)?,
        };
        settings.egress.allow_private = !settings.is_deployed();
        settings.check()?;
        Ok(settings)
    }

    /// Whether the environment is staging or production.
    pub fn is_deployed(&self) -> bool {
        matches!(self.environment, Some(Environment::Staging | Environment::Production))
    }

    pub fn serves_this_machine_only(&self) -> bool {
        self.environment.is_none()
    }

    /// Returns the data directory, and creates it if it is missing.
    pub fn prepare_data_dir(&self) -> anyhow::Result<PathBuf> {
        data_dir::prepare(self.data_dir.clone())
    }

    pub(crate) fn log_format(&self) -> LogFormat {
        self.operations.log_format.unwrap_or(if self.is_deployed() {
            LogFormat::Json
        } else {
            LogFormat::Text
        })
    }

    pub fn database(&self) -> anyhow::Result<DatabaseLocation> {
        Ok(match &self.database_url {
            Some(url) => DatabaseLocation::Postgres(url.clone()),
            None => DatabaseLocation::Embedded(self.prepare_data_dir()?),
        })
    }

    /// Returns `SECRET_KEY`, or else the secret in the data directory. It never generates one.
    pub fn existing_secret_key(&self) -> anyhow::Result<Option<SecretString>> {
        match (&self.secret_key, data_dir::locate(self.data_dir.clone())) {
            (None, Some(directory)) if data_dir::has_secret(&directory) => self.secret_key().map(Some),
            (key, _) => Ok(key.clone()),
        }
    }

    fn secret_key(&self) -> anyhow::Result<SecretString> {
        self.secret_key.clone().map_or_else(|| data_dir::generated_secret(&self.prepare_data_dir()?), Ok)
    }

    pub async fn open_platform(&self, clock: Arc<dyn Clock>) -> anyhow::Result<Platform> {
        let config = Config {
            database: self.database()?,
            redis_url: self.redis_url.clone(),
            ca_file: self.egress.ca_file.clone(),
            secret_key: self.secret_key()?,
            previous_secret_keys: self.previous_secret_keys.clone(),
            public_url: self.public_url.clone().map_or_else(|| url_of(self.listen), Ok)?,
            receives_callbacks: self.is_listening || self.public_url.is_some(),
            plans: self.plans.clone(),
            egress: Egress::new(self.egress.clone())?,
            browser: self.browser.clone(),
            mailer: self.mailer.clone(),
            certificate_log: self.surface.certificate_log.clone(),
            certificate_log_gap: self.surface.certificate_log_gap,
            asset_ports: self.surface.ports.clone(),
            retention: self.operations.retention,
            streams_per_org: self.operations.streams_per_org,
            clock,
        };
        Ok(Platform::open(config).await?)
    }

    fn check(&self) -> anyhow::Result<()> {
        if self.is_deployed() {
            let length = self.secret_key.as_ref().map_or(0, |key| key.expose_secret().len());
            ensure!(
                length >= MIN_SECRET_BYTES,
                "SECRET_KEY must be set to {MIN_SECRET_BYTES} bytes or more outside development. \
                 `openssl rand -hex 32` makes one."
            );
        }
        if self.serves_this_machine_only() {
            ensure!(
                self.listen.ip().is_loopback(),
                "PARAPET_LISTEN is beyond loopback. {SET_THE_ENVIRONMENT}"
            );
            let local_metrics = self.operations.metrics_listen.is_none_or(|it| it.ip().is_loopback());
            ensure!(local_metrics, "PARAPET_METRICS_LISTEN is beyond loopback. {SET_THE_ENVIRONMENT}");
            let local_url = self.public_url.as_ref().is_none_or(names_this_machine);
            ensure!(local_url, "PARAPET_PUBLIC_URL is beyond loopback. {SET_THE_ENVIRONMENT}");
            ensure!(self.trusted_proxies.is_empty(), "PARAPET_TRUSTED_PROXIES is set. {SET_THE_ENVIRONMENT}");
        }
        Ok(())
    }
}

/// Returns the data directory's path without creating the directory, for `parapet scan`.
pub fn locate_data_dir(variables: &Variables) -> anyhow::Result<Option<PathBuf>> {
    Ok(data_dir::locate(variables.parsed("PARAPET_DATA_DIR")?))
}

/// The settings of outbound traffic, which `parapet scan` shares with the server.
pub fn egress(variables: &Variables) -> anyhow::Result<EgressSettings> {
    Ok(EgressSettings {
        allow_private: false,
        allow: variables.parsed("PARAPET_ALLOW_TARGETS")?.unwrap_or_default(),
        dns_servers: variables.list("PARAPET_DNS_SERVERS", resolver_address)?,
        ca_file: variables.parsed("PARAPET_CA_FILE")?,
        proxy: variables.with("PARAPET_PROXY", |proxy| Ok(with_scheme(proxy, "http").parse()?))?,
        no_proxy: variables.parsed("PARAPET_NO_PROXY")?.unwrap_or_default(),
        max_rps: variables
            .count("PARAPET_MAX_RPS")?
            .map(u32::try_from)
            .transpose()
            .context("PARAPET_MAX_RPS")?,
    })
}

/// The browser that full scans and browser logins use, which `parapet scan` shares with the server.
pub fn browser(variables: &Variables) -> anyhow::Result<Option<PathBuf>> {
    let setting: Option<String> = variables.parsed("PARAPET_BROWSER")?;
    find_browser(setting.as_deref()).context("PARAPET_BROWSER")
}

/// Reads the list of earlier secrets. The whole value also counts as one, because a secret may contain commas or
/// spaces.
fn previous_secret_keys(variables: &Variables) -> anyhow::Result<Vec<SecretString>> {
    const NAME: &str = "PARAPET_PREVIOUS_SECRET_KEYS";
    Ok(variables.list(NAME, |key| Ok(key.into()))?.into_iter().chain(variables.secret(NAME)).collect())
}

fn mailer(variables: &Variables) -> anyhow::Result<Option<Mailer>> {
    let from = variables.with("PARAPET_SMTP_FROM", |typed| {
        typed.parse().ok().context("expected an address, such as Parapet <parapet@example.com>")
    })?;
    let ca_file: Option<PathBuf> = variables.parsed("PARAPET_CA_FILE")?;
    variables.with("PARAPET_SMTP_URL", |url| {
        let from =
            Option::clone(&from).context("set PARAPET_SMTP_FROM too, to the address that mail comes from")?;
        Mailer::new(url, from, ca_file.as_deref()).map_err(anyhow::Error::msg)
    })
}

fn url_of(mut listen: SocketAddr) -> anyhow::Result<Url> {
    if listen.ip().is_unspecified() {
        listen.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok(format!("http://{listen}/").parse()?)
}
