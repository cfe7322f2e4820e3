//! The only way to write findings. It keeps the dashboard's totals correct and raises events for triggers.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use parapet_entity::{SeverityRank, Tenant, finding, finding_event, scan};
use parapet_reports::{FindingStatus, import::Source};
use parapet_scanner::text;
use sea_orm::{ActiveModelTrait, DatabaseTransaction, IntoActiveModel};
use uuid::Uuid;

use super::{Finding, HistoryEntry, HistoryKind, TriagePolicy, ViewContext, triage_rules::Rules, view};
use crate::{
    Platform, Result,
    application_map::ApplicationMap,
    events::{self, EventKind, FindingEvent, FindingObject},
    store::{self, lock_findings},
    tallies::{self, FindingState, Tally},
};
use sea_orm::ActiveValue::Set;

/// Holds the organisation's lock on findings. The writes are incomplete until [`Self::finish`] is called.
pub(super) struct Writer<'a> {
    platform: &'a Platform,
    txn: &'a DatabaseTransaction,
    org: Tenant,
    pub now: DateTime<Utc>,
    pub context: ViewContext,
    pub map: ApplicationMap,
    rules: Rules,
    /// The import, if any, whose undoing deletes the history that is written here.
    pub import_id: Option<Uuid>,
    /// The discovery run or import, if any, until whose end grouped deliveries about these findings are held.
    pub run_id: Option<Uuid>,
    tally: Tally,
    /// The findings that move to each application.
    moves: HashMap<Option<Uuid>, Vec<Uuid>>,
    added: Vec<finding::ActiveModel>,
    history: Vec<finding_event::ActiveModel>,
    news: Vec<(EventKind, finding::Model)>,
}

impl<'a> Writer<'a> {
    pub async fn lock(platform: &'a Platform, txn: &'a DatabaseTransaction, org: Tenant) -> Result<Self> {
        lock_findings(txn, org, 0).await?;
        let map = ApplicationMap::of(txn, org).await?;
        Ok(Self {
            platform,
            txn,
            org,
            now: platform.now(),
            context: ViewContext {
                policy: TriagePolicy::of(txn, org).await?,
                applications: map.applications.clone(),
            },
            map,
            rules: Rules::of(txn, org, platform.now()).await?,
            import_id: None,
            moves: HashMap::new(),
            run_id: None,
            tally: Tally::new(org),
            added: Vec::new(),
            history: Vec::new(),
            news: Vec::new(),
        })
    }

    /// Gives a new open finding to its application's owner. It raises no event if a standing rule decides it.
    pub fn found(&mut self, row: &mut finding::Model, is_news: bool) {
        let owner = self.map.applications.get(row.application_id).and_then(|it| it.owner.clone());
        if let Some(owner) = owner.filter(|_| is_counted(row)) {
            row.assignee = Some(owner.clone());
            let note = Some("They own its application.".to_owned());
            self.add_history(
                row,
                HistoryEntry {
                    value: Some(owner),
                    note,
                    ..HistoryEntry::new(HistoryKind::Assigned, self.now)
                },
            );
        }
        if !self.apply_rules(row) && is_news {
            self.announce(row, EventKind::FindingNew);
        }
    }

    /// Opens a finding again. It raises no event if a standing rule decides it at once.
    pub fn reopen(&mut self, row: &mut finding::Model, entry: HistoryEntry) {
        super::set_status(row, FindingStatus::Open, self.now);
        row.reopened_at = Some(self.now);
        self.add_history(row, entry);
        if !self.apply_rules(row) {
            self.announce(row, EventKind::FindingReopened);
        }
    }

    /// Returns whether a standing rule decided the finding.
    pub fn apply_rules(&mut self, row: &mut finding::Model) -> bool {
        let entry = self.rules.apply(row, self.now);
        entry.map(|entry| self.add_history(row, entry)).is_some()
    }

    /// Adds a new finding. If it is no longer open, it counts as open from when it was first seen until `decided_at`.
    pub fn add(&mut self, row: finding::Model, decided_at: DateTime<Utc>) {
        if is_counted(&row) {
            self.tally.add(&(&row).into(), decided_at);
        }
        self.added.push(row.into_active_model());
    }

    pub async fn update(&mut self, before: &finding::Model, row: &finding::Model) -> Result<()> {
        if before.application_id != row.application_id {
            self.moves.entry(row.application_id).or_default().push(row.id);
        }
        // It moves in `finish`, with its whole past.
        let row = finding::Model { application_id: before.application_id, ..row.clone() };
        if is_counted(&row) {
            self.tally.shift(Some(&before.into()), &(&row).into(), self.now);
        }
        row.into_active_model().reset_all().update(self.txn).await?;
        Ok(())
    }

    /// Takes findings out of the totals, as if they had never been. Call it before their history is deleted.
    pub async fn uncount(&mut self, findings: &[FindingState]) -> Result<()> {
        self.tally.replay(self.txn, findings, -1).await
    }

    /// Stores other values for findings that were taken out of the totals, and counts them from their stored history.
    pub async fn restore(&mut self, rows: Vec<finding::Model>) -> Result<()> {
        self.tally.replay(self.txn, &rows.iter().map(Into::into).collect::<Vec<_>>(), 1).await?;
        for row in rows {
            row.into_active_model().reset_all().update(self.txn).await?;
        }
        Ok(())
    }

    pub fn add_history(&mut self, row: &finding::Model, entry: HistoryEntry) {
        self.history
            .push(finding_event::ActiveModel { import_id: Set(self.import_id), ..entry.into_row(row) });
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
        for (application, ids) in self.moves {
            tallies::move_findings(self.txn, self.org, &ids, application).await?;
        }
        let news = self
            .news
            .into_iter()
            .map(|(kind, row)| as_event(self.platform, kind, view(row, &self.context)))
            .collect();
        events::raise_findings(self.platform, self.txn, self.org, scan, self.run_id, news).await
    }
}

/// The findings of previews affect no totals and raise no events.
fn is_counted(row: &finding::Model) -> bool {
    row.source != Source::Preview
}

pub(crate) fn as_event(platform: &Platform, kind: EventKind, finding: Finding) -> FindingEvent {
    FindingEvent {
        kind,
        target: finding.target.clone().unwrap_or_default(),
        application: finding.application.as_ref().map(|it| it.id),
        finding: as_event_object(platform, finding),
    }
}

/// A finding as conditions and webhooks see it.
fn as_event_object(platform: &Platform, finding: Finding) -> FindingObject {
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
