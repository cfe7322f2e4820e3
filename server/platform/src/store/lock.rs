//! The lock on an organisation's findings.

use std::ops::Range;

use parapet_entity::{Tenant, organisation};
use sea_orm::{ColumnTrait, DatabaseTransaction, EntityTrait, ExprTrait, QueryFilter, sea_query::Expr};

use crate::{Error, Result};

/// Locks the organisation's row and reserves `count` positions for occurrences. Every writer of findings takes this
/// lock first, so positions commit in order, and writers can neither deadlock nor lose each other's changes.
pub(crate) async fn lock_findings(
    txn: &DatabaseTransaction,
    org: Tenant,
    count: usize,
) -> Result<Range<i64>> {
    let count = i64::try_from(count).map_err(Error::internal)?;
    let last = organisation::Column::LastPosition;
    let mut updated = organisation::Entity::update_many()
        .col_expr(last, Expr::col(last).add(count))
        .filter(organisation::Column::Id.eq(org))
        .exec_with_returning(txn)
        .await?;
    let end = updated.pop().ok_or(Error::NotFound("organisation"))?.last_position + 1;
    Ok(end - count..end)
}

/// Call this before writing any other row that the organisation's scans share, so that all writers take their locks in
/// the same order.
pub(crate) async fn lock_organisation(txn: &DatabaseTransaction, org: Tenant) -> Result<()> {
    lock_findings(txn, org, 0).await.map(drop)
}
