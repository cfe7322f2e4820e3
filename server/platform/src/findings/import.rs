//! Findings that are imported from another tool's file or entered by hand. No scan ever closes them.

use std::collections::HashSet;

use async_graphql::{InputObject, SimpleObject};
use chrono::{DateTime, SubsecRound, Utc};
use parapet_entity::finding;
use parapet_reports::import::{self, Import, ImportError, Imported, RawFinding};
use parapet_scanner::{Confidence, Severity};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Finding, FindingStatus, HistoryEntry, HistoryKind, Source, TriagePolicy, Writer, by_fingerprint,
    cves::cves_in, new_row, set_status, view,
};
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    as_request, audit,
    detach::off_thread,
    events::{self, EventKind},
    input,
};

/// Appended to the note of an imported decision that has no date, and so is stored with the time of the import.
pub(crate) const UNDATED: &str = "The file does not say when.";
/// How many findings one transaction stores, and how many while others are writing too.
const BATCH_SIZE: usize = 200;
const CONTENDED_BATCH_SIZE: usize = 10;
const MAX_TITLE_LENGTH: usize = 300;
const MAX_URL_LENGTH: usize = 2100;

/// What an import did.
#[derive(Debug, Clone, Copy, Serialize, ToSchema, SimpleObject)]
pub struct ImportSummary {
    /// The file's format, detected from its content.
    pub source: Source,
    /// How many findings were new to the organisation.
    pub added: usize,
    /// How many findings the organisation already had, or the file contains twice. They are not changed.
    pub known: usize,
    /// How many entries are not findings, such as checks that passed.
    pub skipped: usize,
}

/// A finding to enter by hand.
#[derive(Debug, Clone, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "EnterFindingInput")]
pub struct NewFinding {
    /// What is wrong, in one line. A finding with the same title and location as an existing one is refused.
    pub title: String,
    /// How severe the vulnerability is.
    pub severity: Severity,
    /// A URL, or a location in code or on a network.
    #[schema(example = "https://staging.example.com/checkout")]
    pub url: Option<String>,
    /// The HTTP method of the request that shows it.
    pub method: Option<String>,
    /// The input or cookie concerned.
    pub parameter: Option<String>,
    /// Its number in the Common Weakness Enumeration, such as 79.
    pub cwe: Option<u32>,
    /// What is wrong, and how to see it.
    pub description: Option<String>,
    /// How to fix it.
    pub remediation: Option<String>,
    /// How certain the finding is. Defaults to `confirmed`.
    pub confidence: Option<Confidence>,
}

/// A file that is refused changes nothing. Once it is accepted, it is imported even if the caller disconnects.
pub async fn import(platform: &Platform, actor: &Actor, file: String) -> Result<ImportSummary> {
    actor.require(Action::Triage)?;
    let share = platform.resources.imports.acquire(actor.org).await?;
    let platform = platform.clone();
    let actor = actor.clone();
    let importing = tokio::spawn(as_request(async move {
        let _share = share;
        let file = off_thread(move || import::read(file)).await?.map_err(|error| match error {
            ImportError::TooLarge => Error::FileTooLarge { field: "file" },
            error => Error::invalid("file", error),
        })?;
        check_acceptances(&platform, &actor, &file.accepted).await?;
        store_in_batches(&platform, &actor, file).await
    }));
    importing.await.map_err(Error::internal)?
}

/// Fails if the file would accept a risk that the actor may not.
async fn check_acceptances(platform: &Platform, actor: &Actor, accepted: &[Vec<String>]) -> Result<()> {
    let db = platform.db.read();
    let Err(refusal) = actor.require(Action::SetTriagePolicy) else { return Ok(()) };
    if !TriagePolicy::of(db, actor.org).await?.only_admins_accept {
        return Ok(());
    }
    for batch in accepted.chunks(BATCH_SIZE) {
        let known = by_fingerprint(db, actor.org, batch.concat()).await?;
        if !batch.iter().all(|fingerprints| fingerprints.iter().any(|it| known.contains_key(it))) {
            return Err(refusal);
        }
    }
    Ok(())
}

/// Each batch has its own transaction, so that other writes get in between. If the server stops midway, importing the
/// file again adds the rest.
async fn store_in_batches(platform: &Platform, actor: &Actor, file: Import) -> Result<ImportSummary> {
    let source = file.source;
    let mut summary = ImportSummary { source, added: 0, known: 0, skipped: file.skipped };
    let (sender, mut findings) = mpsc::channel(BATCH_SIZE);
    let making =
        tokio::task::spawn_blocking(move || file.findings().all(|found| sender.blocking_send(found).is_ok()));
    let id = Uuid::now_v7();
    let mut batch = Vec::new();
    let batch_size = || if platform.db.write().is_contended() { CONTENDED_BATCH_SIZE } else { BATCH_SIZE };
    while findings.recv_many(&mut batch, batch_size()).await > 0 {
        let txn = platform.db.begin().await?;
        let mut writer = Writer::lock(platform, &txn, actor.org).await?;
        writer.run_id = Some(id);
        let fingerprints = batch.iter().flat_map(Imported::fingerprints).cloned().collect();
        let mut seen: HashSet<_> = by_fingerprint(&txn, actor.org, fingerprints).await?.into_keys().collect();
        for imported in batch.drain(..) {
            if !imported.fingerprints().any(|it| seen.contains(it)) {
                seen.insert(imported.finding.fingerprint.clone());
                add(&mut writer, actor, source, imported)?;
                summary.added += 1;
            } else {
                summary.known += 1;
            }
        }
        writer.finish(None).await?;
        txn.commit().await?;
    }
    making.await.map_err(Error::internal)?;
    let txn = platform.db.begin().await?;
    events::release(platform, &txn, actor.org, id).await?;
    let detail = format!("{source}: {} added, {} known", summary.added, summary.known);
    audit::record(platform, &txn, actor, "findings.imported", actor.org, detail).await?;
    txn.commit().await?;
    Ok(summary)
}

pub async fn enter(platform: &Platform, actor: &Actor, new: NewFinding) -> Result<Finding> {
    actor.require(Action::Triage)?;
    let imported = new.claim()?.into_finding(Source::Manual);
    let txn = platform.db.begin().await?;
    let mut writer = Writer::lock(platform, &txn, actor.org).await?;
    let known = by_fingerprint(&txn, actor.org, vec![imported.finding.fingerprint.clone()]).await?;
    if let Some(known) = known.into_values().next() {
        return Err(Error::FindingExists(known.id));
    }
    let finding = view(add(&mut writer, actor, Source::Manual, imported)?, &writer.policy);
    writer.finish(None).await?;
    audit::record(platform, &txn, actor, "finding.entered", finding.id, &finding.details.title).await?;
    txn.commit().await?;
    Ok(finding)
}

fn add(writer: &mut Writer<'_>, actor: &Actor, source: Source, imported: Imported) -> Result<finding::Model> {
    let Imported {
        finding: found,
        identifiers,
        status,
        reason,
        decided_by,
        found_at,
        decided_at,
        accepted_until,
        ..
    } = imported;
    let now = writer.now;
    let clamp_time = |time: DateTime<Utc>, earliest| time.trunc_subsecs(3).clamp(earliest, now);
    let found_at = found_at.map_or(now, |time| clamp_time(time, DateTime::UNIX_EPOCH));
    let note = [reason.as_deref(), decided_at.is_none().then_some(UNDATED)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    let decided_at = decided_at.map_or(now, |time| clamp_time(time, found_at));

    let mut row = new_row(actor.org, source, found, found_at)?;
    // A long description is shortened, and may have lost some of them.
    row.cves = cves_in([&identifiers.join(" "), &row.cves]);
    let by = Some(actor.name());
    let value = Some(source.to_string());
    writer.add_history(
        &row,
        HistoryEntry { actor: by, value, ..HistoryEntry::new(HistoryKind::Found, found_at) },
    );
    if status != FindingStatus::Open {
        set_status(&mut row, status, decided_at);
        row.status_reason.clone_from(&reason);
        row.accepted_until = accepted_until.filter(|_| status == FindingStatus::Accepted);
        // Parapet cannot verify who the file says made the decision, so the name is marked as imported.
        let by =
            format!("{} (imported by {})", decided_by.unwrap_or_else(|| source.to_string()), actor.name());
        let entry = HistoryEntry::new(HistoryKind::StatusChanged, decided_at);
        writer.add_history(
            &row,
            HistoryEntry {
                actor: Some(by),
                value: Some(status.to_string()),
                note: input::non_blank(Some(note)),
                ..entry
            },
        );
    } else if source != Source::Defectdojo {
        // Findings migrated from DefectDojo are an existing backlog, so they raise no `finding.new` event.
        writer.announce(&row, EventKind::FindingNew);
    }
    writer.add(row.clone(), decided_at)?;
    Ok(row)
}

impl NewFinding {
    fn claim(self) -> Result<RawFinding> {
        let line =
            |field, typed: Option<String>, max_length: usize| match input::trim(&typed.unwrap_or_default()) {
                typed if typed.len() > max_length => {
                    Err(Error::invalid(field, format!("must be at most {max_length} bytes.")))
                }
                typed => Ok(typed.to_owned()),
            };
        let prose = |field, typed| line(field, typed, 10_000);
        let title = line("title", Some(self.title), MAX_TITLE_LENGTH)?;
        if title.is_empty() {
            return Err(Error::invalid("title", "must not be empty."));
        }
        if self.cwe.is_some_and(|cwe| cwe >= 100_000) {
            return Err(Error::invalid("cwe", "expected the number of a CWE, such as 79."));
        }
        Ok(RawFinding {
            variant: title.to_lowercase(),
            title,
            severity: Some(self.severity),
            confidence: Some(self.confidence.unwrap_or(Confidence::Confirmed)),
            cwe: self.cwe.unwrap_or_default(),
            method: line("method", self.method, 20)?,
            url: line("url", self.url, MAX_URL_LENGTH)?,
            parameter: Some(line("parameter", self.parameter, 200)?),
            description: prose("description", self.description)?,
            remediation: prose("remediation", self.remediation)?,
            ..RawFinding::default()
        })
    }
}
