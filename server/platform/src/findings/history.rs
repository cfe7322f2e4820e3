//! A finding's history: what scans saw, what people decided, and their comments.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
pub use parapet_entity::finding_event::HistoryKind;
use parapet_entity::{
    Within, finding,
    finding_event::{ActiveModel, Column, Entity, Model},
};
use parapet_values::optional_id;
use sea_orm::{
    ActiveValue::{NotSet, Set},
    ColumnTrait, EntityTrait, QueryFilter,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::row;
use crate::{Actor, Error, Page, PageRequest, Platform, Result, actor::Action, audit, input};

/// One entry of a finding's history.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct HistoryEntry {
    /// When it happened.
    pub at: DateTime<Utc>,
    /// What happened. It says what `value` and `note` hold.
    pub kind: HistoryKind,
    /// The person or key. Null for Parapet itself.
    pub actor: Option<String>,
    /// The scan, which may since have been deleted.
    #[graphql(skip, owned, derived(name = "scan_id", into = "Option<ID>", with = "optional_id"))]
    pub scan_id: Option<Uuid>,
    /// The new status, severity, assignee or tags, or the source that the finding was imported or entered from.
    pub value: Option<String>,
    /// The reason, or the comment.
    pub note: Option<String>,
    /// For a change of status, when it was set to end. Null if it has no end.
    pub accepted_until: Option<DateTime<Utc>>,
}

/// A comment to add.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewComment {
    /// What to add to the finding's history.
    pub text: String,
}

impl HistoryEntry {
    pub(super) fn new(kind: HistoryKind, at: DateTime<Utc>) -> Self {
        Self { at, kind, actor: None, scan_id: None, value: None, note: None, accepted_until: None }
    }

    pub(super) fn of_scan(kind: HistoryKind, at: DateTime<Utc>, scan_id: Uuid) -> Self {
        Self { scan_id: Some(scan_id).filter(|id| !id.is_nil()), ..Self::new(kind, at) }
    }

    pub(super) fn into_row(self, finding: &finding::Model) -> ActiveModel {
        ActiveModel {
            id: NotSet,
            org_id: Set(finding.org_id),
            finding_id: Set(finding.id),
            at: Set(self.at),
            kind: Set(self.kind),
            actor: Set(self.actor),
            scan_id: Set(self.scan_id),
            value: Set(self.value),
            note: Set(self.note),
            import_id: Set(None),
            accepted_until: Set(self.accepted_until),
        }
    }
}

/// Newest first.
pub async fn history(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    page: &PageRequest,
) -> Result<Page<HistoryEntry>> {
    actor.require(Action::ReadScans)?;
    let finding = row(platform.db.read(), actor, id).await?;
    let window = page.window::<i64>()?;
    let query = Entity::find(Within(actor.org)).filter(Column::FindingId.eq(finding.id));
    let rows = window.newest_first(platform.db.read(), query, Column::Id).await?;
    window.page(rows, |Model { id, at, kind, actor, scan_id, value, note, accepted_until, .. }| {
        Ok((id, HistoryEntry { at, kind, actor, scan_id, value, note, accepted_until }))
    })
}

pub async fn comment(platform: &Platform, actor: &Actor, id: &str, new: NewComment) -> Result<HistoryEntry> {
    actor.require(Action::Triage)?;
    let text =
        input::prose("text", &new.text)?.ok_or_else(|| Error::invalid("text", "must not be empty."))?;
    let entry = HistoryEntry {
        actor: Some(actor.name()),
        note: Some(text),
        ..HistoryEntry::new(HistoryKind::Commented, platform.now())
    };
    let txn = platform.db.begin().await?;
    let finding = row(&txn, actor, id).await?;
    Entity::insert(entry.clone().into_row(&finding)).exec_without_returning(&txn).await?;
    audit::record(platform, &txn, actor, "finding.commented", finding.id, finding.title).await?;
    txn.commit().await?;
    Ok(entry)
}
