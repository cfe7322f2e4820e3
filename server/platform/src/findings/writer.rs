//! The only way to write findings. It keeps the dashboard's totals correct and raises events for triggers.

use chrono::{DateTime, Utc};
use parapet_entity::{SeverityRank, Tenant, finding, finding_event, scan};
use parapet_scanner::text;
use sea_orm::{ActiveModelTrait, DatabaseTransaction, IntoActiveModel};
use uuid::Uuid;

use super::{Finding, HistoryEntry, Source, TriagePolicy, lock_findings, tally::Tally, view};
use crate::{
    Platform, Result,
    events::{self, EventKind, FindingObject},
    store,
};

/// Holds the organisation's lock on findings. The writes are incomplete until [`Self::finish`] is called.
pub(super) struct Writer<'a> {
    platform: &'a Platform,
    txn: &'a DatabaseTransaction,
    org: Tenant,
    pub now: DateTime<Utc>,
    pub policy: TriagePolicy,
    /// The discovery run or import, if any, until whose end grouped deliveries about these findings are held.
    pub run_id: Option<Uuid>,
    tally: Tally,
    added: Vec<finding::ActiveModel>,
    history: Vec<finding_event::ActiveModel>,
    news: Vec<(EventKind, finding::Model)>,
}

impl<'a> Writer<'a> {
    pub async fn lock(platform: &'a Platform, txn: &'a DatabaseTransaction, org: Tenant) -> Result<Self> {
        lock_findings(txn, org, 0).await?;
        Ok(Self {
            platform,
            txn,
            org,
            now: platform.now(),
            policy: TriagePolicy::of(txn, org).await?,
            run_id: None,
            tally: Tally::new(org),
            added: Vec::new(),
            history: Vec::new(),
            news: Vec::new(),
        })
    }

    /// Adds a new finding. If it is no longer open, it counts as open from when it was first seen until `decided_at`.
    pub fn add(&mut self, row: finding::Model, decided_at: DateTime<Utc>) -> Result<()> {
        if is_counted(&row) {
            self.tally.add(&(&row).into(), decided_at)?;
        }
        self.added.push(row.into_active_model());
        Ok(())
    }

    pub async fn update(&mut self, before: &finding::Model, row: &finding::Model) -> Result<()> {
        row.clone().into_active_model().reset_all().update(self.txn).await?;
        if is_counted(row) {
            self.tally.shift(Some(&before.into()), &row.into(), self.now)?;
        }
        Ok(())
    }

    pub fn add_history(&mut self, row: &finding::Model, entry: HistoryEntry) {
        self.history.push(entry.into_row(row));
    }

    pub fn announce(&mut self, row: &finding::Model, kind: EventKind) {
        if is_counted(row) {
            self.news.push((kind, row.clone()));
        }
    }

    /// `scan` is the one that made the changes, if one did.
    pub async fn finish(self, scan: Option<&scan::Model>) -> Result<()> {
        store::insert_all(self.txn, self.added).await?;
        store::insert_all(self.txn, self.history).await?;
        self.tally.store(self.txn).await?;
        let news = self.news.into_iter().map(|(kind, row)| {
            Ok((kind, row.target.clone(), as_event_object(self.platform, view(row, &self.policy))))
        });
        let news = news.collect::<Result<_>>()?;
        events::raise_findings(self.platform, self.txn, self.org, scan, self.run_id, news).await
    }
}

/// The findings of previews affect no totals and raise no events.
fn is_counted(row: &finding::Model) -> bool {
    row.source != Source::Preview
}

/// A finding as conditions and webhooks see it.
pub(crate) fn as_event_object(platform: &Platform, finding: Finding) -> FindingObject {
    let found = finding.details;
    FindingObject {
        id: finding.id.to_string(),
        title: found.title,
        severity: found.severity.to_string(),
        severity_rank: SeverityRank(found.severity).into(),
        confidence: found.confidence.to_string(),
        check: found.check,
        cwe: found.cwe,
        method: found.method,
        url: found.url,
        parameter: found.parameter.unwrap_or_default(),
        status: finding.status.to_string(),
        source: finding.source.to_string(),
        assignee: finding.assignee.unwrap_or_default(),
        tags: finding.tags,
        signature: found.signature,
        fingerprint: found.fingerprint,
        summary: text::shortened(&found.evidence.summary, 2000),
        remediation: text::shortened(&found.remediation, 2000),
        link: platform.link("findings", finding.id),
    }
}
