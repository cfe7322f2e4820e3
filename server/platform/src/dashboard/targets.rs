//! Where to look first: the origins with the most risk, and the targets that have not been scanned recently.

use std::collections::HashMap;

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use parapet_entity::{ApplicationScope, SeverityRank, origin_tally, target};
use parapet_scanner::{Risk, Severity, SeverityCounts};
use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, ExprTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{CaseStatement, NullOrdering, Order},
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{LIST_LENGTH, LatestCoverage, LatestScans, count_as_u32, sum, trend::counts_and_risk_score};
use crate::{Result, store, targets::Importance};

/// An origin with open findings.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct RiskyTarget {
    /// The scheme, host and port, such as `https://shop.example`.
    pub origin: String,
    /// The score of its open findings, from 0 to 100.
    pub risk_score: u8,
    /// How much the scans behind that score tested.
    pub coverage: LatestCoverage,
    /// Its open findings, by severity.
    pub open: SeverityCounts,
    /// The highest importance among the saved targets on this origin. Null if there are none.
    pub importance: Option<Importance>,
}

/// A saved target that has had no completed scan lately.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct StaleTarget {
    /// The saved target's id.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The application's URL. A scan of exactly this URL uses the target's settings.
    pub url: String,
    /// How much it matters to the business, which affects the priority of its findings.
    pub importance: Importance,
    /// When a scan of it last completed. Null if none ever did.
    pub last_scanned_at: Option<DateTime<Utc>>,
}

pub(crate) async fn riskiest(
    db: &impl ConnectionTrait,
    scope: &ApplicationScope,
    latest: &LatestScans,
) -> Result<Vec<RiskyTarget>> {
    use origin_tally::{Column, Entity};
    let open = || Entity::find_in(scope).filter(Column::Open.gt(0)).filter(Column::Origin.ne(""));
    let weight = Severity::ALL.iter().fold(CaseStatement::new(), |weights, &severity| {
        weights.case(Column::Counted.eq(SeverityRank(severity)), i64::from(Risk::weight(severity)))
    });
    // This order follows the risk score, which rises with the worst severity and then with the total weight.
    let origins: Vec<String> = open()
        .select_only()
        .column(Column::Origin)
        .group_by(Column::Origin)
        .order_by_desc(Column::Counted.max())
        .order_by_desc(sum(Column::Open.into_expr().mul(weight)))
        .order_by_asc(Column::Origin)
        .limit(LIST_LENGTH)
        .into_tuple()
        .all(db)
        .await?;
    let totals = open().filter(Column::Origin.is_in(&origins)).all(db).await?;
    let on_origins = origins.iter().map(|origin| target::Column::Url.like(store::like("", origin, "/%")));
    let saved = target::Entity::find_in(scope)
        .filter(on_origins.fold(Condition::any(), Condition::add))
        .all(db)
        .await?;
    let describe = |origin: String| {
        let own = totals.iter().filter(|total| total.origin == origin);
        let (open, risk_score) =
            counts_and_risk_score(own.map(|total| (total.severity, total.counted, total.open)));
        let targets = saved.iter().filter(|target| target.url.starts_with(&format!("{origin}/")));
        let importance = targets.map(|target| target.importance).max();
        let coverage = latest.coverage(&format!("{origin}/"));
        Ok(RiskyTarget { origin, risk_score, coverage, open, importance })
    };
    origins.into_iter().map(describe).collect()
}

/// The first few targets with no completed scan from `since` on, and how many such targets there are.
pub(crate) async fn stale(
    db: &impl ConnectionTrait,
    scope: &ApplicationScope,
    since: NaiveDate,
    limit: u64,
) -> Result<(Vec<StaleTarget>, u32)> {
    use target::{Column, Entity};
    let long_ago = Column::LastScannedAt.lt(since.and_time(NaiveTime::MIN).and_utc());
    let stale = Entity::find_in(scope).filter(long_ago.or(Column::LastScannedAt.is_null()));
    let rows = stale
        .clone()
        .order_by_with_nulls(Column::LastScannedAt, Order::Asc, NullOrdering::First)
        .order_by_asc(Column::Id)
        .limit(limit)
        .all(db)
        .await?;
    let listed = rows.into_iter().map(|target::Model { id, url, importance, last_scanned_at, .. }| {
        Ok(StaleTarget { id, url, importance, last_scanned_at })
    });
    Ok((listed.collect::<Result<_>>()?, count_as_u32(stale.count(db).await?)))
}

/// The open findings and the risk score of each application that has any.
pub(crate) async fn risk_by_application(
    db: &impl ConnectionTrait,
    scope: &ApplicationScope,
) -> Result<HashMap<Uuid, (SeverityCounts, u8)>> {
    use origin_tally::{Column, Entity};
    let keys = [Column::ApplicationId, Column::Severity, Column::Counted];
    let totals = Entity::find_in(scope).select_only().columns(keys).expr(sum(Column::Open.into_expr()));
    let mut by_application = HashMap::<Uuid, Vec<_>>::new();
    for (id, severity, counted, open) in
        keys.into_iter().fold(totals, QuerySelect::group_by).into_tuple().all(db).await?
    {
        by_application.entry(id).or_default().push((severity, counted, open));
    }
    Ok(by_application
        .into_iter()
        .map(|(id, totals)| (id, counts_and_risk_score(totals.into_iter())))
        .collect())
}
