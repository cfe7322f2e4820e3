//! Why a use case refused or failed. Each message is fit to show to the caller.

mod fields;
mod sso;

use std::fmt::Display;

use chrono::TimeDelta;
use parapet_scanner::{Refusal, mask_tokens};
use sea_orm::DbErr;

pub use self::{fields::FieldError, sso::SsoError};
pub(crate) use self::{
    fields::{all_valid, collect_valid, error_of, try_all},
    sso::quoted,
};
use crate::{
    Role, Scope,
    plans::Plan,
    store::{self, DatabaseFault},
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// How long a client is told to wait when a store or the server is unavailable.
const OUTAGE_RETRY_SECONDS: u64 = 5;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("Not authenticated")]
    NotAuthenticated,
    #[error("Invalid auth token")]
    InvalidToken,
    #[error("Refresh token revoked")]
    RefreshRevoked,
    #[error("Refresh token expired")]
    RefreshExpired,
    #[error("Invalid API key")]
    InvalidKey,
    #[error("The e-mail address or the password is wrong.")]
    WrongPassword,
    #[error("Too many failed sign-ins. Try again in {} seconds.", whole_seconds(*wait))]
    TooManyLogins { wait: TimeDelta },
    #[error("Your organisation has tested too many logins. Try again in {} seconds.", whole_seconds(*wait))]
    TooManyLoginTests { wait: TimeDelta },
    #[error("This needs the {0} role. Ask an admin of your organisation.")]
    RoleNeeded(Role),
    #[error("This API key lacks the {0} scope.")]
    ScopeNeeded(Scope),
    #[error("An API key cannot do this. Sign in as a user.")]
    UserNeeded,
    #[error("This needs access to all of the organisation's applications. Ask an admin.")]
    AllApplicationsNeeded,
    #[error("{0}")]
    PlanNeeded(String),
    #[error("An organisation needs an admin. Make another member an admin first.")]
    LastAdmin,
    #[error(
        "No admin could sign in after this, because none has a password. Issue a reset link to an admin, and have them use it while SSO is not required."
    )]
    NoAdminWithPassword,
    #[error("This {0} is unknown, used or expired. Ask an admin of your organisation for a new one.")]
    LinkInvalid(&'static str),
    #[error(transparent)]
    Sso(#[from] SsoError),
    #[error("{0}")]
    TargetForbidden(String),
    #[error("{0}")]
    TargetUnproven(String),
    #[error("{0} is already a target of your organisation.")]
    TargetExists(String),
    #[error("{0} is already a domain of your organisation.")]
    DomainExists(String),
    #[error("There is already an application named {0}. Choose another name.")]
    ApplicationExists(String),
    #[error(
        "{0} has no web site to scan: it is a wildcard, it does not resolve, or none of its ports serves HTTP."
    )]
    NothingToScan(String),
    #[error("There is already a playbook named {0}. Choose another name.")]
    PlaybookExists(String),
    #[error("A built-in playbook cannot be changed or deleted. Export it, and import it under another name.")]
    PlaybookBuiltIn,
    #[error("{0}")]
    PlaybookInUse(String),
    #[error("{field}: The description is larger than 20 MiB.")]
    DescriptionTooLarge { field: &'static str },
    #[error("{field}: The file is larger than 20 MiB.")]
    FileTooLarge { field: &'static str },
    #[error("This finding has been entered already, as {0}.")]
    FindingExists(uuid::Uuid),
    #[error("Only an imported or entered finding can be edited or deleted. Triage this one instead.")]
    NotEditable,
    #[error("This import cannot be undone: {0}.")]
    NotUndoable(&'static str),
    #[error("This Idempotency-Key was used for another request. Give each build its own.")]
    KeyReused,
    #[error("This scan ran elsewhere and was uploaded. Run it there again.")]
    NotRepeatable,
    #[error("This scan's reach cannot be accepted: {0}.")]
    ReachNotAcceptable(&'static str),
    #[error("The {plan} plan's quota of {limit} scans a day is used up. It resets at midnight UTC.")]
    QuotaExceeded { plan: Plan, limit: u32, wait: TimeDelta },
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error("{field}: {problem}")]
    InvalidField { field: String, problem: String, others: Vec<FieldError> },
    #[error("{0} is already a member of this organisation.")]
    EmailTaken(String),
    #[error("The scan has already ended.")]
    ScanEnded,
    #[error("The scan has not ended. Wait for it, or cancel it.")]
    ScanNotEnded,
    #[error("This finding is being retested already.")]
    RetestUnderWay,
    #[error(
        "This finding has no recorded experiment to repeat. Findings from previews, other tools and the attack surface never have one. Scan its target, or refresh its domain."
    )]
    NotRetestable,
    #[error("Auth service temporarily unavailable")]
    AuthUnavailable,
    #[error("The database is temporarily unavailable. Try again shortly.")]
    StoreUnavailable,
    #[error("The database's disk is full, so this was not stored. Ask the operator to make room.")]
    StoreFull,
    #[error("Your organisation has {0} streams open on this server, which is the limit. Close one first.")]
    TooManyStreams(usize),
    #[error("Your organisation has too many {0} under way. Try again shortly.")]
    TooMany(&'static str),
    #[error("Too many sign-ins are waiting. Try again shortly.")]
    LoginsBusy,
    #[error(
        "This {0} has changed since you read it, so nothing was saved. Load it again, and repeat your change."
    )]
    VersionConflict(&'static str),
    #[error("The server is shutting down. Running scans go on when it is back.")]
    ShuttingDown,
    /// The cause is logged where it occurs, and is not shown to the caller.
    #[error("Something went wrong inside Parapet. The server's log has the cause.")]
    Internal,
}

/// The categories of [`Error`] that REST and GraphQL distinguish.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    Unauthenticated,
    Forbidden,
    NotFound,
    Conflict,
    /// The caller's copy of a record is out of date.
    Stale,
    Invalid,
    TooLarge,
    Limited,
    Unavailable,
    Internal,
}

impl Error {
    pub fn invalid(field: impl Into<String>, problem: impl Display) -> Self {
        let problem = mask_tokens(&problem.to_string()).into_owned();
        Self::InvalidField { field: field.into(), problem, others: Vec::new() }
    }

    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(%cause, "internal error");
        Self::Internal
    }

    pub fn kind(&self) -> ErrorKind {
        self.class().0
    }

    /// The stable name that programs match on.
    pub fn code(&self) -> &'static str {
        self.class().1
    }

    pub fn is_unauthenticated(&self) -> bool {
        self.kind() == ErrorKind::Unauthenticated
    }

    pub fn field(&self) -> Option<&str> {
        match self {
            Self::InvalidField { field, .. } => Some(field),
            Self::DescriptionTooLarge { field } | Self::FileTooLarge { field } => Some(field),
            error => error.taken_field(),
        }
    }

    /// The seconds after which the same call may succeed.
    pub fn retry_after(&self) -> Option<u64> {
        match self {
            Self::TooManyLogins { wait }
            | Self::TooManyLoginTests { wait }
            | Self::QuotaExceeded { wait, .. } => Some(whole_seconds(*wait)),
            _ => matches!(self.kind(), ErrorKind::Unavailable | ErrorKind::Limited)
                .then_some(OUTAGE_RETRY_SECONDS),
        }
    }

    fn class(&self) -> (ErrorKind, &'static str) {
        use ErrorKind as Kind;
        match self {
            Self::NotAuthenticated => (Kind::Unauthenticated, "not_authenticated"),
            Self::InvalidToken => (Kind::Unauthenticated, "invalid_token"),
            Self::RefreshRevoked => (Kind::Unauthenticated, "refresh_token_revoked"),
            Self::RefreshExpired => (Kind::Unauthenticated, "refresh_token_expired"),
            Self::InvalidKey => (Kind::Unauthenticated, "invalid_api_key"),
            Self::WrongPassword => (Kind::Unauthenticated, "invalid_credentials"),
            Self::TooManyLogins { .. } => (Kind::Limited, "too_many_logins"),
            Self::TooManyLoginTests { .. } => (Kind::Limited, "too_many_login_tests"),
            Self::RoleNeeded(_) | Self::ScopeNeeded(_) | Self::UserNeeded | Self::AllApplicationsNeeded => {
                (Kind::Forbidden, "forbidden")
            }
            Self::PlanNeeded(_) => (Kind::Forbidden, "plan_required"),
            Self::LastAdmin | Self::NoAdminWithPassword => (Kind::Conflict, "last_admin"),
            Self::LinkInvalid(_) => (Kind::NotFound, "invalid_link"),
            Self::Sso(error) => error.class(),
            Self::TargetForbidden(_) => (Kind::Forbidden, "target_forbidden"),
            Self::TargetUnproven(_) => (Kind::Forbidden, "target_unproven"),
            Self::TargetExists(_) => (Kind::Conflict, "target_exists"),
            Self::DomainExists(_) => (Kind::Conflict, "domain_exists"),
            Self::NothingToScan(_) => (Kind::Conflict, "nothing_to_scan"),
            Self::PlaybookExists(_) => (Kind::Conflict, "playbook_exists"),
            Self::PlaybookBuiltIn => (Kind::Conflict, "playbook_built_in"),
            Self::PlaybookInUse(_) => (Kind::Conflict, "playbook_in_use"),
            Self::DescriptionTooLarge { .. } => (Kind::TooLarge, "description_too_large"),
            Self::FileTooLarge { .. } => (Kind::TooLarge, "file_too_large"),
            Self::FindingExists(_) => (Kind::Conflict, "finding_exists"),
            Self::ApplicationExists(_) => (Kind::Conflict, "application_exists"),
            Self::NotEditable => (Kind::Conflict, "not_editable"),
            Self::NotUndoable(_) => (Kind::Conflict, "not_undoable"),
            Self::KeyReused => (Kind::Conflict, "idempotency_key_reused"),
            Self::ReachNotAcceptable(_) => (Kind::Conflict, "reach_not_acceptable"),
            Self::NotRepeatable => (Kind::Conflict, "not_repeatable"),
            Self::QuotaExceeded { .. } => (Kind::Limited, "quota_exceeded"),
            Self::NotFound(_) => (Kind::NotFound, "not_found"),
            Self::InvalidField { .. } => (Kind::Invalid, "invalid_field"),
            Self::EmailTaken(_) => (Kind::Conflict, "email_taken"),
            Self::ScanEnded => (Kind::Conflict, "scan_ended"),
            Self::ScanNotEnded => (Kind::Conflict, "scan_not_ended"),
            Self::RetestUnderWay => (Kind::Conflict, "retest_under_way"),
            Self::NotRetestable => (Kind::Conflict, "not_retestable"),
            Self::AuthUnavailable => (Kind::Unavailable, "auth_unavailable"),
            Self::StoreUnavailable => (Kind::Unavailable, "store_unavailable"),
            Self::StoreFull => (Kind::Unavailable, "store_full"),
            Self::TooManyStreams(_) => (Kind::Limited, "too_many_streams"),
            Self::TooMany(_) => (Kind::Limited, "too_many_requests"),
            Self::LoginsBusy => (Kind::Limited, "too_many_logins"),
            Self::VersionConflict(_) => (Kind::Stale, "version_conflict"),
            Self::ShuttingDown => (Kind::Unavailable, "shutting_down"),
            Self::Internal => (Kind::Internal, "internal"),
        }
    }
}

/// Rounded up, so that a client that waits this long is not early.
fn whole_seconds(wait: TimeDelta) -> u64 {
    wait.num_milliseconds().max(1).unsigned_abs().div_ceil(1000)
}

impl From<DbErr> for Error {
    fn from(cause: DbErr) -> Self {
        match store::fault_of(&cause) {
            DatabaseFault::Unavailable => {
                tracing::warn!(%cause, "the database is unavailable");
                Self::StoreUnavailable
            }
            DatabaseFault::Full => {
                tracing::error!(%cause, "the database's disk is full");
                Self::StoreFull
            }
            DatabaseFault::Internal => Self::internal(cause),
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Forbidden { .. } => Self::TargetForbidden(refusal.to_string()),
            Refusal::Unproven { .. } => Self::TargetUnproven(refusal.to_string()),
        }
    }
}
