//! One entry of a finding's history. It is kept when the scan or the user that it names is deleted.

use async_graphql::Enum;
use parapet_values::{word_column, word_enum};
use sea_orm::entity::prelude::*;

use crate::{Tenant, scoped_to_tenant};

#[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
#[sea_orm(table_name = "finding_events")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub org_id: Tenant,
    pub finding_id: Uuid,
    pub at: DateTimeUtc,
    pub kind: HistoryKind,
    pub actor: Option<String>,
    pub scan_id: Option<Uuid>,
    pub value: Option<String>,
    pub note: Option<String>,
    /// The import that wrote it, and whose undoing deletes it.
    pub import_id: Option<Uuid>,
    pub accepted_until: Option<DateTimeUtc>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

scoped_to_tenant!(keyed by i64);

word_enum! {
    /// What happened to a finding.
    #[derive(Enum)]
    pub enum HistoryKind {
        /// A scan saw it for the first time, or someone imported or entered it from the source in `value`.
        Found = "found",
        /// A scan or a retest showed that it is gone, or the tool in `value` no longer reports it.
        Fixed = "fixed",
        /// A scan saw it again after it was fixed, or the tool in `value` reported it again.
        Reopened = "reopened",
        /// Its acceptance expired, and it is open again.
        AcceptanceExpired = "acceptance_expired",
        /// Someone set its status to `value`.
        StatusChanged = "status_changed",
        /// Someone set its severity to `value`. A null `value` means that the override was removed.
        SeverityChanged = "severity_changed",
        /// Someone assigned it to `value`. A null `value` means that it was unassigned.
        Assigned = "assigned",
        /// Someone set its tags to those in `value`.
        Tagged = "tagged",
        /// Someone wrote `note`.
        Commented = "commented",
        /// Someone moved it to the application in `value`. A null `value` means no application.
        Moved = "moved",
        /// Someone edited the fields in `value`.
        Edited = "edited",
        /// The tool in `value` reported it too.
        Merged = "merged",
    }
}
word_column!(HistoryKind);
