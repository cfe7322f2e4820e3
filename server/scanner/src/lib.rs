//! Parapet's scan engine: a plan in, a stream of events out. It knows no database and no tenants.
//!
//! [`scan`] runs a [`Plan`] through an [`Egress`], and [`assess`] sums the findings up. From the wire upwards:
//! `egress` decides where a connection may go, `http` keeps requests in scope and answers in bounds, `session`
//! stays signed in, `crawl` (also in a `browser`) and `api` (from a `description`) map the site, `probe` and `access`
//! run the `checks` on it, and `record` is the one place through which results leave.
//!
//! Beside scans, [`surface`] finds the hosts under a domain and looks at each.

mod access;
mod api;
mod browser;
mod checks;
mod components;
mod crawl;
mod description;
pub mod egress;
mod engine;
mod http;
mod notation;
#[doc(hidden)]
pub mod parsers;
mod plan;
mod probe;
mod record;
mod report;
mod session;
#[cfg(test)]
mod soup;
pub mod surface;
mod words;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use api::{OperationPreview, Preview, Treatment};
pub use browser::{BrowserMissing, find_browser};
pub use checks::{CHECKS, Check, Family};
pub use components::{Advisories, AdvisoryMatch, FeedError, Technology};
pub use description::{Description, DescriptionError, MAX_DESCRIPTION_BYTES, fetch_description};
pub use egress::{
    AllowList, AllowListError, Bounds, Egress, EgressSettings, EgressSetupError, Refusal, Resolver,
};
pub use engine::{Checkpoint, clean_up, scan, until_ready};
pub use http::{Document, ReadError, retry_after};
pub use notation::{YamlError, decode_text, read_yaml, write_yaml};
pub use plan::{
    AccessProxyAuth, Auth, AuthError, AuthFields, Callbacks, CertificateFingerprint, Claim, ClientLogin,
    CustomCheck, CustomCheckError, Depth, FingerprintError, FormLogin, Limits, LoginType, MAX_CUSTOM_CHECKS,
    MAX_OTHER_USERS, OtherUser, Ownership, PathRules, PatternError, Phase, Plan, Target, TargetError, Totp,
    UserError, Writes, host_of, parent_domains, registrable_domain,
};
pub use record::{Discoveries, digest, fingerprint, text};
pub use report::{
    AccessCell, AccessMatrix, AccessOutcome, AccessRow, AccessVerdict, Assessment, AttackChain, CHAIN_RULES,
    Chain, ChainRule, ChainStep, Confidence, CoverageEntry, CoverageStatus, CoverageSummary, Effort, Ending,
    Event, Evidence, Exchange, ExchangeRole, Finding, JournalEntry, JournalRecord, JournalStore,
    JournalSummary, LeftAlone, Link, Outcome, PhaseUpdate, Reached, Risk, Severity, SeverityCounts, Spot,
    ToolState, WriteKind, WriteState, assess, chains_among, ledger_endpoint,
};
pub use session::{LoginTest, test_login};
pub use words::UnknownWord;

/// Locks despite poisoning: after a check has panicked, the scan must still be able to report how it ended.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
