//! Stores what a plan decided.
//!
//! Each batch has its own transaction, so that other writes get in between. If the server stops midway, importing the
//! file again does the rest.

use std::collections::{BTreeSet, HashMap};

use chrono::{DateTime, SubsecRound, Utc};
use parapet_entity::{Json, SeverityRank, Within, finding, finding::Tool, import, import_change};
use parapet_reports::{
    FindingStatus,
    import::{Import, Imported},
};
use sea_orm::{
    ActiveValue::{NotSet, Set},
    ColumnTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter,
};
use tokio::sync::mpsc;
use uuid::Uuid;

use super::{
    ImportCounts,
    destination::Destination,
    matcher::{Step, spot_of},
    plan::{Entry, Missing, Plan},
    snapshot::{Details, Report, Snapshot, reports_of, store_reports},
};
use crate::{
    Actor, Error, Platform, Result, audit, events,
    events::EventKind,
    findings::{
        HistoryEntry, HistoryKind, Writer, by_fingerprint, by_id, cves::cves_in, is_editable, new_row,
        set_status, tools_of,
    },
    input, store,
};

/// Appended to the note of an imported decision that has no date, and so is stored with the time of the import.
pub(crate) const UNDATED: &str = "The file does not say when.";
/// How many findings one transaction stores, and how many while others are writing too.
const BATCH_SIZE: usize = 200;
const CONTENDED_BATCH_SIZE: usize = 10;

pub(super) fn batch_size(platform: &Platform) -> usize {
    if platform.db.write().is_contended() { CONTENDED_BATCH_SIZE } else { BATCH_SIZE }
}

pub(super) async fn apply(
    platform: &Platform,
    actor: &Actor,
    file: Import,
    plan: Plan,
) -> Result<import::Model> {
    let tools: BTreeSet<_> = plan.destinations.iter().map(|it| it.run.tool.clone()).collect();
    let mut record = import::Model {
        id: Uuid::now_v7(),
        org_id: actor.org,
        application_id: plan.application(),
        repository: plan.destinations.first().and_then(|it| it.repository.clone()),
        source: file.source,
        tools: Json(tools.into_iter().collect()),
        actor: actor.name(),
        counts: Json(ImportCounts { skipped: file.skipped, ..ImportCounts::default() }),
        created_at: platform.now(),
        undone_at: None,
    };
    import::Entity::insert(record.clone().into_active_model())
        .exec_without_returning(platform.db.write())
        .await?;

    let (sender, mut results) = mpsc::channel(BATCH_SIZE);
    let entries = plan.entries;
    let making = tokio::task::spawn_blocking(move || {
        file.findings().zip(entries).all(|result| sender.blocking_send(result).is_ok())
    });
    let mut waiting: Vec<(Imported, Entry)> = Vec::new();
    while !waiting.is_empty() || results.recv_many(&mut waiting, batch_size(platform)).await > 0 {
        // A later run may join a finding that an earlier one adds, so a batch has only one.
        let run = waiting[0].0.run;
        let length = waiting.iter().take_while(|(found, _)| found.run == run).count();
        let txn = platform.db.begin().await?;
        let batch = Batch::begin(platform, &txn, &mut record).await?;
        batch.store(&plan.destinations[run], waiting.drain(..length).collect()).await?;
        txn.commit().await?;
    }
    making.await.map_err(Error::internal)?;

    let mut missing = &plan.missing[..];
    while !missing.is_empty() {
        let (some, rest) = missing.split_at(Ord::min(missing.len(), batch_size(platform)));
        let txn = platform.db.begin().await?;
        Batch::begin(platform, &txn, &mut record).await?.close(some).await?;
        txn.commit().await?;
        missing = rest;
    }

    let txn = platform.db.begin().await?;
    events::release(platform, &txn, actor.org, record.id).await?;
    let ImportCounts { added, known, reopened, fixed, .. } = *record.counts;
    let detail =
        format!("{}: {added} added, {known} known, {reopened} reopened, {fixed} fixed", record.source);
    audit::record(platform, &txn, actor, "findings.imported", record.id, detail).await?;
    txn.commit().await?;
    Ok(record)
}

struct Batch<'a> {
    txn: &'a DatabaseTransaction,
    writer: Writer<'a>,
    record: &'a mut import::Model,
    /// The stored findings that the batch is about, with their reports.
    rows: HashMap<Uuid, finding::Model>,
    reports: HashMap<Uuid, Vec<Report>>,
    changed_reports: HashMap<Uuid, Vec<Report>>,
    changes: Vec<import_change::ActiveModel>,
}

impl<'a> Batch<'a> {
    async fn begin(
        platform: &'a Platform,
        txn: &'a DatabaseTransaction,
        record: &'a mut import::Model,
    ) -> Result<Self> {
        let mut writer = Writer::lock(platform, txn, record.org_id).await?;
        writer.run_id = Some(record.id);
        writer.import_id = Some(record.id);
        Ok(Self {
            txn,
            writer,
            record,
            rows: HashMap::new(),
            reports: HashMap::new(),
            changed_reports: HashMap::new(),
            changes: Vec::new(),
        })
    }

    async fn load(&mut self, ids: Vec<Uuid>) -> Result<()> {
        self.reports = reports_of(self.txn, self.record.org_id, &ids).await?;
        self.rows = by_id(self.txn, self.record.org_id, ids).await?;
        Ok(())
    }

    async fn store(mut self, destination: &Destination, results: Vec<(Imported, Entry)>) -> Result<()> {
        let org = self.record.org_id;
        let mut known = Vec::new();
        let mut new = Vec::new();
        for (_, entry) in &results {
            match &entry.step {
                Step::Add { fingerprint, .. } => new.push(fingerprint.clone()),
                Step::Update { id, .. } | Step::Merge { id } => known.push(*id),
                Step::Skip => {}
            }
        }
        self.load(known.clone()).await?;
        // Another server may be importing the same file.
        let added_meanwhile = by_fingerprint(self.txn, org, new).await?;
        for (found, mut entry) in results {
            // The application may have been deleted since the plan was made.
            entry.application =
                entry.application.filter(|id| self.writer.map.applications.get(Some(*id)).is_some());
            let report = self.report_of(&found, destination);
            match entry.step.clone() {
                Step::Add { id, fingerprint } if !added_meanwhile.contains_key(&fingerprint) => {
                    let row = finding::Model { id, fingerprint, ..self.row_of(&found, &entry, &report)? };
                    self.add(row, found, report);
                    continue;
                }
                Step::Update { id, .. } | Step::Merge { id } => {
                    self.update(id, &found, &entry, report).await?
                }
                _ => {}
            }
            self.record.counts.known += 1;
        }
        let seen = finding::Entity::update_many(Within(org))
            .col_expr(finding::Column::LastSeen, self.writer.now.into());
        // When a scan last saw a finding decides whether a running scan may mark it as fixed.
        seen.filter(finding::Column::Id.is_in(known))
            .filter(finding::Column::LastScanId.eq(Uuid::nil()))
            .exec(self.txn)
            .await?;
        self.finish().await
    }

    fn report_of(&self, found: &Imported, destination: &Destination) -> Report {
        let spot = spot_of(found);
        Report {
            source: self.record.source,
            tool: destination.run.tool.clone(),
            identity_key: found.finding.fingerprint.clone(),
            snippet: Some(spot.snippet.to_owned()),
            line: Some(spot.line),
            repository: destination.repository.clone(),
            is_reported: found.status != FindingStatus::Fixed,
        }
    }

    fn row_of(&self, found: &Imported, entry: &Entry, report: &Report) -> Result<finding::Model> {
        let found_at =
            found.found_at.map_or(self.writer.now, |time| self.clamped(time, DateTime::UNIX_EPOCH));
        let row = new_row(self.record.org_id, self.record.source, found.finding.clone(), found_at)?;
        Ok(finding::Model {
            // A long description is shortened, and may have lost some of them.
            cves: cves_in([&found.identifiers.join(" "), &row.cves]),
            application_id: entry.application,
            repository: report.repository.clone(),
            match_key: Some(entry.match_key.clone()),
            tools: Json(vec![tool_of(report)]),
            ..row
        })
    }

    fn clamped(&self, time: DateTime<Utc>, earliest: DateTime<Utc>) -> DateTime<Utc> {
        time.trunc_subsecs(3).clamp(earliest, self.writer.now)
    }

    fn add(&mut self, mut row: finding::Model, found: Imported, report: Report) {
        let Imported { status, reason, decided_by, decided_at, accepted_until, is_backlog, .. } = found;
        let source = self.record.source;
        let note = [reason.as_deref(), decided_at.is_none().then_some(UNDATED)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        let decided_at = decided_at
            .filter(|_| status != FindingStatus::Open)
            .map_or(self.writer.now, |time| self.clamped(time, row.first_seen));
        let entry = HistoryEntry { at: row.first_seen, ..self.entry(HistoryKind::Found, source.as_str()) };
        self.writer.add_history(&row, entry);
        if status == FindingStatus::Open {
            self.writer.found(&mut row, !is_backlog);
        } else {
            set_status(&mut row, status, decided_at);
            row.status_reason = reason;
            row.accepted_until = accepted_until.filter(|_| status == FindingStatus::Accepted);
            // Parapet cannot verify who the file says made the decision, so the name is marked as imported.
            let actor = Some(format!(
                "{} (imported by {})",
                decided_by.unwrap_or_else(|| source.to_string()),
                self.record.actor
            ));
            let entry = HistoryEntry {
                at: decided_at,
                actor,
                note: input::non_blank(Some(note)),
                accepted_until: row.accepted_until,
                ..self.entry(HistoryKind::StatusChanged, status.as_str())
            };
            self.writer.add_history(&row, entry);
        }
        self.record.counts.added += 1;
        self.note_change(row.id, &report.tool, None);
        self.changed_reports.insert(row.id, vec![report]);
        self.writer.add(row, decided_at);
    }

    async fn update(&mut self, id: Uuid, found: &Imported, entry: &Entry, mut report: Report) -> Result<()> {
        let Some(before) = self.rows.remove(&id) else { return Ok(()) };
        let earlier = self.reports.remove(&id).unwrap_or_default();
        let is_replaced =
            |it: &Report| it.source == report.source && (it.tool == report.tool || it.snippet.is_none());
        let (replaced, mut reports): (Vec<_>, Vec<_>) = earlier.iter().cloned().partition(is_replaced);
        if let Some(replaced) = replaced.first() {
            report.repository = report.repository.or(replaced.repository.clone());
            // Only `close_missing` acts on a result that the file says is fixed.
            report.is_reported |= replaced.is_reported;
        }
        let tool = tool_of(&report);
        let mut row = before.clone();
        row.tools = Json(tools_of(row.source, &row.check_id, &row.tools));
        row.tools.retain(|it| *it == tool || replaced.iter().all(|old| tool_of(old) != *it));
        if !row.tools.contains(&tool) {
            row.tools.push(tool.clone());
        }
        if row.source == report.source && row.tools.first() == Some(&tool) && !row.is_edited {
            row = Details::of(self.row_of(found, entry, &report)?).given_to(row);
        }
        if row.tools.len() > 1 && is_editable(row.source) {
            let earlier = before.found_severity.unwrap_or(before.severity);
            // Of several tools' severities the worst counts, unless someone has set one.
            let worst = SeverityRank(Ord::max(earlier.0, found.finding.severity));
            *row.found_severity.as_mut().unwrap_or(&mut row.severity) = worst;
        }
        row.application_id = row.application_id.or(entry.application);
        row.repository = row.repository.or(report.repository.clone());
        match entry.step {
            Step::Merge { .. } => {
                self.writer.add_history(&row, self.entry(HistoryKind::Merged, &tool.tool));
                self.record.counts.merged += 1;
            }
            Step::Update { reopens: true, .. } if row.status == FindingStatus::Fixed => {
                let entry = self.entry(HistoryKind::Reopened, &tool.tool);
                self.writer.reopen(&mut row, entry);
                self.record.counts.reopened += 1;
            }
            _ => {}
        }
        reports.push(report);
        reports.sort_by(|one, other| one.tool.cmp(&other.tool));
        self.change(&tool.tool, (before, earlier), (row, reports)).await
    }

    async fn close(mut self, missing: &[Missing]) -> Result<()> {
        self.load(missing.iter().map(|it| it.id).collect()).await?;
        for tools in missing.chunk_by(|one, next| one.id == next.id) {
            let Missing { id, tool, closes } = &tools[tools.len() - 1];
            let Some(before) = self.rows.remove(id) else { continue };
            let earlier = self.reports.remove(id).unwrap_or_default();
            let mut reports = earlier.clone();
            for report in &mut reports {
                report.is_reported &=
                    report.source != self.record.source || tools.iter().all(|it| it.tool != report.tool);
            }
            let mut row = before.clone();
            if *closes && matches!(row.status, FindingStatus::Open | FindingStatus::Accepted) {
                set_status(&mut row, FindingStatus::Fixed, self.writer.now);
                row.status_reason = Some(format!("No longer reported by {tool}."));
                self.writer.add_history(&row, self.entry(HistoryKind::Fixed, tool));
                self.writer.announce(&row, EventKind::FindingFixed);
                self.record.counts.fixed += 1;
            }
            self.change(tool, (before, earlier), (row, reports)).await?;
        }
        self.finish().await
    }

    async fn change(
        &mut self,
        tool: &str,
        (before, earlier): (finding::Model, Vec<Report>),
        (row, reports): (finding::Model, Vec<Report>),
    ) -> Result<()> {
        if before == row && earlier == reports {
            return Ok(());
        }
        self.note_change(row.id, tool, Some(store::to_json(&Snapshot::of(&before, &earlier))?));
        self.changed_reports.insert(row.id, reports);
        self.writer.update(&before, &row).await
    }

    fn note_change(&mut self, finding_id: Uuid, tool: &str, previous: Option<String>) {
        self.changes.push(import_change::ActiveModel {
            id: NotSet,
            org_id: Set(self.record.org_id),
            import_id: Set(self.record.id),
            finding_id: Set(finding_id),
            tool: Set(tool.to_owned()),
            previous: Set(previous),
        });
    }

    fn entry(&self, kind: HistoryKind, value: &str) -> HistoryEntry {
        HistoryEntry {
            actor: Some(self.record.actor.clone()),
            value: Some(value.to_owned()),
            ..HistoryEntry::new(kind, self.writer.now)
        }
    }

    async fn finish(self) -> Result<()> {
        let org = self.record.org_id;
        self.writer.finish(None).await?;
        store_reports(self.txn, org, self.changed_reports).await?;
        store::insert_all(self.txn, self.changes).await?;
        let counted = import::Entity::update_many(Within(org))
            .col_expr(import::Column::Counts, self.record.counts.clone().into());
        // Undoing an import that is still running stops it.
        match counted
            .filter(import::Column::Id.eq(self.record.id))
            .filter(import::Column::UndoneAt.is_null())
            .exec(self.txn)
            .await?
            .rows_affected
        {
            0 => Err(Error::NotFound("running import")),
            _ => Ok(()),
        }
    }
}

fn tool_of(report: &Report) -> Tool {
    Tool { source: report.source, tool: report.tool.clone() }
}
