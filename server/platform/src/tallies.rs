//! Running totals of findings, by application, origin and day, so that the dashboard never counts the findings themselves.
//!
//! They change in the transaction that changes a finding, under the same lock.

use std::collections::HashMap;

use chrono::{DateTime, NaiveDate, Utc};
use parapet_entity::{
    AllTenants, SeverityRank, Tenant, Within, day_tally, finding,
    finding_event::{self, HistoryKind},
    organisation, origin_tally,
};
use parapet_reports::import::Source;
use parapet_scanner::{Confidence, Risk};
use sea_orm::{
    ColumnTrait, DatabaseTransaction, DerivePartialModel, EntityTrait, ExprTrait, IntoActiveModel, Iterable,
    PrimaryKeyToColumn, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::{Expr, OnConflict},
};
use uuid::Uuid;

use crate::{Platform, Result, store};
use parapet_reports::FindingStatus;

/// Well under either database's limit on parameters.
const BATCH_SIZE: usize = 1000;

/// The fields of a finding that the totals depend on.
#[derive(Clone, PartialEq, DerivePartialModel)]
#[sea_orm(entity = "finding::Entity")]
pub(crate) struct FindingState {
    id: Uuid,
    application_id: Option<Uuid>,
    source: Source,
    origin: String,
    severity: SeverityRank,
    found_severity: Option<SeverityRank>,
    confidence: Confidence,
    status: FindingStatus,
    first_seen: DateTime<Utc>,
    reopened_at: Option<DateTime<Utc>>,
    fixed_at: Option<DateTime<Utc>>,
    fingerprint: String,
}

impl From<&finding::Model> for FindingState {
    fn from(row: &finding::Model) -> Self {
        Self {
            id: row.id,
            application_id: row.application_id,
            source: row.source,
            origin: row.origin.clone(),
            severity: row.severity,
            found_severity: row.found_severity,
            confidence: row.confidence,
            status: row.status,
            first_seen: row.first_seen,
            reopened_at: row.reopened_at,
            fixed_at: row.fixed_at,
            fingerprint: row.fingerprint.clone(),
        }
    }
}

impl FindingState {
    fn opened_at(&self) -> DateTime<Utc> {
        self.reopened_at.unwrap_or(self.first_seen)
    }

    /// The state after an entry of its history.
    fn after(&self, event: &finding_event::Model) -> Result<Self> {
        let mut next = self.clone();
        let value = event.value.as_deref();
        match event.kind {
            HistoryKind::Fixed => next.status = FindingStatus::Fixed,
            HistoryKind::Reopened | HistoryKind::AcceptanceExpired => {
                next.status = FindingStatus::Open;
                next.reopened_at = Some(event.at);
            }
            HistoryKind::StatusChanged => next.status = store::parse(value.unwrap_or_default())?,
            HistoryKind::SeverityChanged => {
                let found = self.found_severity.unwrap_or(self.severity);
                next.severity = value.map(store::parse).transpose()?.map_or(found, SeverityRank);
                next.found_severity = value.map(|_| found);
            }
            _ => {}
        }
        if self.status == FindingStatus::Fixed && next.status == FindingStatus::Open {
            next.reopened_at = Some(event.at);
        }
        next.fixed_at = (next.status == FindingStatus::Fixed).then(|| self.fixed_at.unwrap_or(event.at));
        Ok(next)
    }

    /// Its application, its severity, and the severity at which it counts towards a risk score. An overridden severity is not adjusted
    /// for confidence.
    fn grade(&self) -> Grade {
        let counted = match self.found_severity {
            Some(_) => self.severity,
            None => SeverityRank(Risk::counted(self.severity.0, self.confidence)),
        };
        (self.application_id.unwrap_or_default(), self.severity, counted)
    }
}

type Grade = (Uuid, SeverityRank, SeverityRank);

/// Changes to one organisation's totals that are not stored yet.
pub(crate) struct Tally {
    org_id: Tenant,
    origins: HashMap<(String, Grade), i64>,
    days: HashMap<(NaiveDate, Grade), day_tally::Model>,
}

impl Tally {
    pub fn new(org_id: Tenant) -> Self {
        Self { org_id, origins: HashMap::new(), days: HashMap::new() }
    }

    /// Counts a finding as found and open when it was first seen, and with its current status from `decided_at` on.
    pub fn add(&mut self, current: &FindingState, decided_at: DateTime<Utc>) {
        let new = FindingState { status: FindingStatus::Open, fixed_at: None, ..current.clone() };
        self.shift(None, &new, current.first_seen);
        self.shift(Some(&new), current, decided_at);
    }

    /// Counts all that has happened to these findings, from their stored histories. A `sign` of -1 takes it out of the
    /// totals instead. A history does not record the changes of severity that scans made, so the last one counts throughout.
    pub async fn replay(
        &mut self,
        txn: &DatabaseTransaction,
        findings: &[FindingState],
        sign: i64,
    ) -> Result<()> {
        let findings: Vec<_> = findings.iter().filter(|it| it.source != Source::Preview).collect();
        let events = finding_event::Entity::find(Within(self.org_id))
            .filter(finding_event::Column::FindingId.is_in(findings.iter().map(|it| it.id)))
            .order_by_asc(finding_event::Column::Id);
        let mut histories = HashMap::<_, Vec<_>>::new();
        for event in events.all(txn).await? {
            histories.entry(event.finding_id).or_default().push(event);
        }
        for current in findings {
            let mut at = current.first_seen;
            let mut state = FindingState {
                status: FindingStatus::Open,
                severity: current.found_severity.unwrap_or(current.severity),
                found_severity: None,
                reopened_at: None,
                fixed_at: None,
                ..current.clone()
            };
            self.count(None, &state, at, sign);
            for event in histories.remove(&current.id).unwrap_or_default() {
                let next = state.after(&event)?;
                at = event.at;
                self.count(Some(&state), &next, at, sign);
                state = next;
            }
            self.count(Some(&state), current, current.fixed_at.unwrap_or(at), sign);
        }
        Ok(())
    }

    /// Counts a change to a finding, or a new finding if `before` is `None`.
    pub fn shift(&mut self, before: Option<&FindingState>, after: &FindingState, at: DateTime<Utc>) {
        self.count(before, after, at, 1);
    }

    fn count(&mut self, before: Option<&FindingState>, after: &FindingState, at: DateTime<Utc>, sign: i64) {
        if before == Some(after) {
            return;
        }
        for (state, step) in before.map(|before| (before, -sign)).into_iter().chain([(after, sign)]) {
            if state.status == FindingStatus::Open {
                let grade = state.grade();
                *self.origins.entry((state.origin.clone(), grade)).or_default() += step;
                self.day(state.opened_at(), grade).open += step;
                self.day(at, grade).open_change += step;
            }
        }
        let today = self.day(at, after.grade());
        match before {
            None => today.found += sign,
            Some(before) if before.fixed_at.is_none() && after.fixed_at.is_some() => {
                today.fixed += sign;
                today.fix_seconds += sign * Ord::max((at - after.opened_at()).num_seconds(), 0);
            }
            Some(before) if before.status != after.status && before.reopened_at != after.reopened_at => {
                today.reopened += sign;
            }
            Some(_) => {}
        }
    }

    fn day(
        &mut self,
        at: DateTime<Utc>,
        grade @ (application_id, severity, counted): Grade,
    ) -> &mut day_tally::Model {
        let org_id = self.org_id;
        let day = at.date_naive();
        let empty = || day_tally::Model {
            org_id,
            application_id,
            day,
            severity,
            counted,
            open: 0,
            open_change: 0,
            found: 0,
            reopened: 0,
            fixed: 0,
            fix_seconds: 0,
        };
        self.days.entry((day, grade)).or_insert_with(empty)
    }

    pub async fn store(self, txn: &DatabaseTransaction) -> Result<()> {
        let Self { org_id, origins, days } = self;
        let origins = origins.into_iter().filter(|(_, open)| *open != 0).map(
            |((origin, (application_id, severity, counted)), open)| origin_tally::Model {
                org_id,
                application_id,
                origin,
                severity,
                counted,
                open,
            },
        );
        add_to::<origin_tally::Entity>(txn, origins.collect()).await?;
        add_to::<day_tally::Entity>(txn, days.into_values().collect()).await
    }
}

/// Inserts the rows, or adds their figures to those of the rows with the same keys.
async fn add_to<E>(txn: &DatabaseTransaction, rows: Vec<E::Model>) -> Result<()>
where
    E: EntityTrait<Model: IntoActiveModel<E::ActiveModel>>,
{
    let mut sum = OnConflict::columns(E::PrimaryKey::iter().map(PrimaryKeyToColumn::into_column));
    for column in E::Column::iter().filter(|column| E::PrimaryKey::from_column(*column).is_none()) {
        sum.value(column, column.into_expr().add(Expr::col(("excluded", column))));
    }
    for rows in rows.chunks(BATCH_SIZE) {
        let rows = rows.iter().cloned().map(IntoActiveModel::into_active_model);
        E::insert_many(rows).on_conflict(sum.clone()).exec_without_returning(txn).await?;
    }
    Ok(())
}

/// Computes the totals for each organisation that has findings but no totals, as after an upgrade.
pub(crate) async fn backfill_totals(platform: &Platform) -> Result<()> {
    let without_totals = || {
        let own = |column| Expr::col(column).equals((organisation::Entity, organisation::Column::Id));
        let findings = finding::Entity::find(AllTenants)
            .filter(own("org_id"))
            .filter(finding::Column::Source.ne(Source::Preview))
            .into_query();
        let totals = day_tally::Entity::find(AllTenants).filter(own("org_id")).into_query();
        organisation::Entity::find().filter(Expr::exists(findings)).filter(Expr::exists(totals).not())
    };
    for org in without_totals().all(platform.db.write()).await? {
        let txn = platform.db.begin().await?;
        store::lock_organisation(&txn, org.id).await?;
        // Check again under the lock, because another server may have computed them meanwhile.
        if without_totals().filter(organisation::Column::Id.eq(org.id)).one(&txn).await?.is_some() {
            recount(&txn, org.id).await?.store(&txn).await?;
        }
        txn.commit().await?;
    }
    Ok(())
}

/// Computes the totals from the findings and their histories.
async fn recount(txn: &DatabaseTransaction, org: Tenant) -> Result<Tally> {
    let mut tally = Tally::new(org);
    let mut after = String::new();
    loop {
        let batch = finding::Entity::find(org)
            .filter(finding::Column::Fingerprint.gt(&after))
            .filter(finding::Column::Source.ne(Source::Preview))
            .order_by_asc(finding::Column::Fingerprint)
            .limit(BATCH_SIZE as u64)
            .into_partial_model::<FindingState>()
            .all(txn)
            .await?;
        let Some(last) = batch.last() else { return Ok(tally) };
        after.clone_from(&last.fingerprint);
        tally.replay(txn, &batch, 1).await?;
    }
}

/// Moves up to a thousand findings to an application, with their past. The caller holds the organisation's lock.
pub(crate) async fn move_findings(
    txn: &DatabaseTransaction,
    org: Tenant,
    ids: &[Uuid],
    application: Option<Uuid>,
) -> Result<()> {
    let chosen = || finding::Column::Id.is_in(ids.iter().copied());
    let mut states = finding::Entity::find(Within(org))
        .filter(chosen())
        .into_partial_model::<FindingState>()
        .all(txn)
        .await?;
    let mut tally = Tally::new(org);
    tally.replay(txn, &states, -1).await?;
    states.iter_mut().for_each(|state| state.application_id = application);
    tally.replay(txn, &states, 1).await?;
    finding::Entity::update_many(Within(org))
        .col_expr(finding::Column::ApplicationId, application.into())
        .filter(chosen())
        .exec(txn)
        .await?;
    tally.store(txn).await
}
