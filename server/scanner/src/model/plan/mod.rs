//! What a scan is asked to do.

mod access_proxy;
mod auth;
mod auth_fields;
mod callbacks;
mod custom;
mod domain;
mod expectations;
mod fingerprint;
mod invalid;
mod ownership;
mod paths;
mod recording;
mod target;
mod totp;
mod users;
mod values;
mod writes;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub use access_proxy::AccessProxyAuth;
pub(crate) use access_proxy::tls_provider;
use async_graphql::Enum;
pub use auth::{Auth, ClientLogin, DigestLogin, FormLogin};
pub use auth_fields::{AuthFields, LoginType};
pub use callbacks::Callbacks;
use chrono::{DateTime, Utc};
pub use custom::{CustomCheck, CustomCheckError, MAX_CUSTOM_CHECKS};
pub use domain::{host_of, is_public_suffix, parent_domains, registrable_domain};
pub use expectations::Expectations;
pub use fingerprint::{CertificateFingerprint, FingerprintError};
pub use invalid::{InvalidFields, collect_entries};
pub use ownership::{Claim, Ownership};
use parapet_values::{word_column, word_enum};
pub use paths::PathRules;
pub use recording::Recording;
pub(crate) use recording::{RecordedStep, Selectors};
pub use target::{Target, TargetError};
pub(crate) use totp::SpentCodes;
pub use totp::Totp;
use url::Url;
pub use users::{MAX_OTHER_USERS, OtherUser};
pub use values::GivenValues;
pub use writes::Writes;

word_enum! {
    /// How much a scan does.
    #[derive(Default, Enum)]
    pub enum Depth {
        /// Crawls and reads; sends no probe and submits no form.
        Quick = "quick",
        /// Also probes query, path, form, JSON and XML inputs, and crawls a single-page application in a browser.
        #[default]
        Standard = "standard",
        /// Also crawls any site in a browser, probes headers and cookies, and runs the experiments that wait for a
        /// delay or a callback.
        Full = "full",
    }
}
word_column!(Depth);

word_enum! {
    /// A stage of a scan. They run in this order.
    pub enum Phase {
        /// Connects to the target and reads its first response.
        Connect = "connect",
        /// Signs in, or tries the token or header.
        Login = "login",
        /// Calls the operations of a description.
        Api = "api",
        /// Follows links, robots.txt and sitemaps.
        Crawl = "crawl",
        /// Crawls in a browser.
        Browser = "browser",
        /// Runs a playbook's own checks.
        Custom = "custom",
        /// Requests files that should not be served.
        Exposure = "exposure",
        /// Experiments on the inputs that the crawl found.
        Probe = "probe",
        /// Repeats each user's requests as the other users and as an anonymous client, and examines the session.
        Access = "access",
        /// Repeats one finding's experiment, in place of all the phases after the login.
        Retest = "retest",
    }
}

/// The resource limits of one scan.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Limits {
    /// Bytes kept of one response, after decompression.
    pub response_bytes: usize,
    /// Time for one request, from connecting to the last byte.
    pub request_time: Duration,
    /// Redirects followed in a row.
    pub redirects: usize,
    /// Pages fetched per URL shape, as long as they have the same structure.
    pub pages_per_shape: usize,
    /// Pages fetched in all.
    pub pages: usize,
    /// Time for the whole scan.
    pub duration: Duration,
    /// Requests in flight at once.
    pub concurrency: usize,
    /// The first pause after a 429 or 503 without `Retry-After`; it doubles with each retry.
    pub back_off: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            response_bytes: 2 * 1024 * 1024,
            request_time: Duration::from_secs(15),
            redirects: 8,
            pages_per_shape: 5,
            pages: 10_000,
            duration: Duration::from_secs(30 * 60),
            concurrency: 6,
            back_off: Duration::from_millis(250),
        }
    }
}

/// Everything that one scan needs to know.
#[derive(Debug, Clone)]
pub struct Plan {
    pub target: Target,
    pub depth: Depth,
    pub auth: Option<Auth>,
    /// The role of the user that `auth` belongs to.
    pub role: Option<String>,
    pub other_users: Vec<OtherUser>,
    pub access_proxy: AccessProxyAuth,
    /// The operations to call, besides what the crawl finds.
    pub description: Option<Arc<crate::model::Description>>,
    /// User-supplied values for the parameters of operations.
    pub values: GivenValues,
    pub paths: PathRules,
    pub custom_checks: Vec<CustomCheck>,
    pub expect: Expectations,
    /// The path of the Chromium executable, from [`crate::find_browser`].
    pub browser: Option<PathBuf>,
    /// Names the scan in its User-Agent.
    pub label: String,
    /// Requests per second. It can only lower the operator's limit.
    pub max_rps: Option<u32>,
    /// What the scan may write. A quick scan writes nothing, regardless of this setting.
    pub writes: Writes,
    /// Durable storage for the journal, in addition to the copy in memory.
    pub journal_store: Option<Arc<dyn crate::model::JournalStore>>,
    /// The journal of this scan's earlier runs. Their remaining writes are cleaned up, and new entries are appended.
    pub earlier_writes: Vec<crate::model::JournalRecord>,
    /// Certificates that may be sent credentials although they are not valid.
    pub pinned_certificates: Vec<CertificateFingerprint>,
    /// Also send edits and actions, such as deleting or paying, unless `writes` is `None`.
    pub allow_destructive: bool,
    pub ownership: Ownership,
    /// The root URLs of additional origins that are scanned in full, such as the target's API host.
    pub origins: Vec<Url>,
    /// The roots of origins that a login may pass through, and that are never probed.
    pub load_only_origins: Vec<Url>,
    pub limits: Limits,
    /// The ids of the checks to run. `None` runs all the checks for the depth.
    pub checks: Option<Vec<String>>,
    pub callbacks: Option<Arc<dyn Callbacks>>,
    pub advisories: Arc<crate::model::Advisories>,
    /// The target's open findings, from scans that had the same signed-in or signed-out state as this one.
    pub open_findings: Vec<crate::model::OpenFinding>,
    /// The target's findings in any state, so that each keeps its signature.
    pub earlier_findings: Vec<crate::model::EarlierFinding>,
    /// What the last scan with the same [`Self::settings_digest`] found.
    pub earlier_model: Option<Arc<crate::model::SiteModel>>,
    /// Repeat only the experiment of the finding at this location.
    pub retest: Option<crate::model::FindingLocation>,
    /// The time by which certificates and cookies are judged.
    pub now: DateTime<Utc>,
}

impl Plan {
    /// A standard, signed-out scan with the default limits.
    pub fn new(target: Target, now: DateTime<Utc>) -> Self {
        Self {
            target,
            depth: Depth::default(),
            auth: None,
            role: None,
            other_users: Vec::new(),
            access_proxy: AccessProxyAuth::default(),
            description: None,
            values: GivenValues::default(),
            paths: PathRules::default(),
            custom_checks: Vec::new(),
            expect: Expectations::default(),
            browser: None,
            label: String::new(),
            max_rps: None,
            writes: Writes::default(),
            journal_store: None,
            earlier_writes: Vec::new(),
            pinned_certificates: Vec::new(),
            allow_destructive: false,
            ownership: Ownership::default(),
            origins: Vec::new(),
            load_only_origins: Vec::new(),
            limits: Limits::default(),
            checks: None,
            callbacks: None,
            advisories: crate::model::Advisories::built_in(),
            open_findings: Vec::new(),
            earlier_findings: Vec::new(),
            earlier_model: None,
            retest: None,
            now,
        }
    }

    /// The names of the phases that this scan will report on, in order.
    pub fn phases(&self) -> Vec<String> {
        self.stages().map(|phase| phase.to_string()).collect()
    }

    /// What the scan may write at its depth.
    pub fn effective_writes(&self) -> Writes {
        if self.depth == Depth::Quick && self.retest.is_none() { Writes::None } else { self.writes }
    }

    /// A digest of the username and role, which distinguishes the scan's user from others as far as those allow.
    pub(crate) fn user_digest(&self) -> String {
        let name = self.auth.as_ref().and_then(Auth::username).unwrap_or_default();
        crate::model::digest(&[name, self.role.as_deref().unwrap_or_default()])[..8].into()
    }

    /// A digest of the settings that determine how much a scan should reach. It omits the time budget, the rate and the
    /// browser's availability, which only affect how much it does reach, and the token, which may be renewed.
    pub fn settings_digest(&self) -> String {
        let mut checks = self.checks.clone();
        checks.iter_mut().for_each(|ids| ids.sort());
        let login = match &self.auth {
            None => "none",
            Some(Auth::Form(_)) => "form",
            Some(_) => "token",
        };
        crate::model::digest(&[
            crate::model::shape::GROUPING_VERSION,
            self.target.url().path(),
            self.depth.as_str(),
            self.effective_writes().as_str(),
            &self.paths.digest(),
            login,
            &self.user_digest(),
            &format!(
                "{checks:?} {} {} {}",
                self.allow_destructive,
                self.description.is_some(),
                self.origins.len()
            ),
        ])
    }

    /// Whether there was an earlier scan and it did not find this endpoint, given by its ledger name.
    pub(crate) fn is_new(&self, endpoint: &str) -> bool {
        self.earlier_model
            .as_ref()
            .is_some_and(|model| !model.routes.contains(&crate::model::route_of(endpoint)))
    }

    /// Whether any secret is sent to the target.
    pub(crate) fn has_credentials(&self) -> bool {
        self.auth.is_some()
            || !self.access_proxy.headers.is_empty()
            || self.access_proxy.certificate.is_some()
    }

    /// Whether full-depth experiments run. A retest uses the depth of the experiment that it repeats.
    pub(crate) fn is_full(&self) -> bool {
        self.retest.as_ref().map_or(self.depth == Depth::Full, |location| location.is_deep)
    }

    pub(crate) fn will_run_scripts(&self) -> bool {
        self.browser.is_some() && self.stages().any(|phase| phase == Phase::Browser)
    }

    /// Whether the scan would use a browser if the application turned out to be rendered by scripts.
    pub(crate) fn may_run_scripts(&self) -> bool {
        self.browser.is_some() && self.has_browser_phase(true)
    }

    /// A standard scan has a browser phase only if the application needs it and a browser is available.
    pub(crate) fn has_browser_phase(&self, is_needed: bool) -> bool {
        self.retest.is_none()
            && (self.depth == Depth::Full
                || (self.depth == Depth::Standard && is_needed && self.browser.is_some()))
    }

    pub(crate) fn stages(&self) -> impl Iterator<Item = Phase> {
        Phase::ALL.iter().copied().filter(|phase| match phase {
            Phase::Connect => true,
            Phase::Login => self.auth.is_some(),
            Phase::Retest => self.retest.is_some(),
            _ if self.retest.is_some() => false,
            Phase::Api => self.description.is_some(),
            Phase::Crawl => true,
            Phase::Access => self.depth > Depth::Quick && self.auth.is_some(),
            Phase::Custom => !self.custom_checks.is_empty(),
            Phase::Browser => self.depth == Depth::Full,
            Phase::Exposure | Phase::Probe => self.depth > Depth::Quick,
        })
    }
}
