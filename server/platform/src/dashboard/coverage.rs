//! The coverage behind the risk scores: what the latest scan of each URL tested.

use std::{cmp::Reverse, ops::Range};

use async_graphql::SimpleObject;
use chrono::{DateTime, Utc};
use parapet_entity::{
    ApplicationScope, Json, Within,
    scan::{Column, Entity},
};
use parapet_scanner::CoverageSummary;
use sea_orm::{ColumnTrait, ConnectionTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::LIST_LENGTH;
use crate::{
    Result,
    scan_records::{self, Scan, ScanStatus},
};

/// Coverage totals over the latest scan of each URL that was scanned in the period.
#[derive(Debug, Clone, Copy, Default, Serialize, ToSchema, SimpleObject)]
pub struct LatestCoverage {
    /// How many URLs were scanned.
    pub targets: u32,
    /// For how many of those URLs the latest scan did not complete.
    pub unfinished: u32,
    /// The inputs that those scans found.
    pub inputs: u32,
    /// Of those, how many they tested.
    pub inputs_tested: u32,
}

pub(crate) struct LatestScan {
    id: Uuid,
    pub target: String,
    pub has_completed: bool,
    pub coverage: CoverageSummary,
}

/// The part of a scan's summary that is needed here. Its attack chains are far larger.
#[derive(Serialize, Deserialize)]
struct SummaryCoverage {
    coverage: CoverageSummary,
}

/// Newest first.
pub(crate) struct LatestScans(pub Vec<LatestScan>);

impl LatestScans {
    pub async fn within(
        db: &impl ConnectionTrait,
        scope: &ApplicationScope,
        period: Range<DateTime<Utc>>,
    ) -> Result<Self> {
        let ended = Entity::find_in(scope)
            .filter(Column::FinishedAt.gte(period.start))
            .filter(Column::FinishedAt.lt(period.end))
            .filter(Column::RetestOf.is_null())
            .filter(Column::AsTarget.is_null())
            .select_only();
        let last = ended
            .clone()
            .column(Column::Target)
            .column_as(Column::CreatedAt.max(), "created_at")
            .group_by(Column::Target);
        let is_last = |column: Column| column.into_expr().equals(("latest", column));
        let mut latest = ended
            .columns([Column::Id, Column::Target, Column::Status, Column::Summary])
            .filter(is_last(Column::Target))
            .filter(is_last(Column::CreatedAt));
        // SQLite keeps the order of a cross join. Left to choose, it reads every scan of the organisation.
        QueryTrait::query(&mut latest)
            .from_clear()
            .from_subquery(last.into_query(), "latest")
            .cross_join(Entity);
        let mut rows: Vec<(Uuid, String, ScanStatus, Json<SummaryCoverage>)> =
            latest.into_tuple().all(db).await?;
        // Asked for this order, SQLite would read every scan through the index on the id.
        rows.sort_unstable_by_key(|(id, ..)| Reverse(*id));
        // Two scans of one URL can be created in the same instant, so keep only the first.
        let mut targets = std::collections::HashSet::new();
        let latest = rows.into_iter().filter(|(_, target, ..)| targets.insert(target.clone()));
        let scans = latest.map(|(id, target, status, summary)| {
            let has_completed = status == ScanStatus::Completed;
            LatestScan { id, target, has_completed, coverage: summary.0.coverage }
        });
        Ok(Self(scans.collect()))
    }

    /// The totals for the URLs that start with `prefix`.
    pub fn coverage(&self, prefix: &str) -> LatestCoverage {
        let mut sums = LatestCoverage::default();
        for scan in self.0.iter().filter(|scan| scan.target.starts_with(prefix)) {
            sums.targets += 1;
            sums.unfinished += u32::from(!scan.has_completed);
            if let Some(tested) = scan.coverage.inputs_tested {
                sums.inputs = sums.inputs.saturating_add(scan.coverage.inputs);
                sums.inputs_tested = sums.inputs_tested.saturating_add(tested);
            }
        }
        sums
    }

    /// The newest few of these scans that did not complete.
    pub async fn unfinished(&self, db: &impl ConnectionTrait, scope: &ApplicationScope) -> Result<Vec<Scan>> {
        let ids =
            self.0.iter().filter(|scan| !scan.has_completed).map(|scan| scan.id).take(LIST_LENGTH as usize);
        let rows = Entity::find(Within(scope.org))
            .filter(Column::Id.is_in(ids))
            .order_by_desc(Column::Id)
            .all(db)
            .await?;
        rows.into_iter().map(scan_records::view).collect()
    }
}
