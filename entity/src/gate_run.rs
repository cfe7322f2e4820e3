//! One call of the CI gate, and its verdict. The row is kept when its scan is deleted.

use async_graphql::Enum;
use parapet_scanner::Severity;
use parapet_values::{word_column, word_enum};
use sea_orm::entity::prelude::*;

use crate::{LazyJson, Tenant, scoped_to_applications, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "gate_runs")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub scan_id: Uuid,
    pub org_id: Tenant,
    pub started_by: Uuid,
    pub target: String,
    pub as_target: Option<String>,
    pub commit_id: Option<String>,
    pub branch: Option<String>,
    pub fail_on: FailOn,
    pub new_only: bool,
    pub allow_out_of_time: bool,
    /// The signatures of the findings that do not count as new, if the caller supplied them.
    pub baseline: Option<LazyJson<Vec<String>>>,
    pub idempotency_key: Option<String>,
    /// Distinguishes a repeated request from a different request with the same idempotency key.
    pub request_hash: String,
    pub created_at: DateTimeUtc,
    /// `None` until the scan has ended, as is `decision`.
    pub verdict: Option<Verdict>,
    /// The reasons for the verdict, as JSON.
    pub decision: Option<String>,
    pub application_id: Option<Uuid>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by Uuid);
scoped_to_applications!();

word_enum! {
    /// The lowest severity that fails a build.
    #[derive(Default, Enum)]
    pub enum FailOn {
        /// Critical findings.
        Critical = "critical",
        /// High and critical findings.
        #[default]
        High = "high",
        /// Medium, high and critical findings.
        Medium = "medium",
        /// The build never fails, even if the scan did not complete.
        Never = "never",
    }
}
word_column!(FailOn);

word_enum! {
    /// Whether the build passes the gate.
    #[derive(Enum)]
    pub enum Verdict {
        /// The build may continue.
        Pass = "pass",
        /// The build should stop.
        Fail = "fail",
    }
}
word_column!(Verdict);

impl FailOn {
    /// The lowest severity that fails a build.
    pub fn min_severity(self) -> Option<Severity> {
        match self {
            Self::Critical => Some(Severity::Critical),
            Self::High => Some(Severity::High),
            Self::Medium => Some(Severity::Medium),
            Self::Never => None,
        }
    }
}
