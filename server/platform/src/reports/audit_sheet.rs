//! For an auditor: a period's scans, findings, fixes and decisions as one CSV, streamed a batch at a time.

use std::{collections::HashMap, ops::Range};

use async_stream::try_stream;
use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, TimeDelta, Utc};
use futures::stream::BoxStream;
use parapet_entity::{Within, finding, finding_event, scan};
use parapet_reports::sheet;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    auth, detach,
    findings::{FindingStatus, HistoryKind, UNDATED, is_not_preview},
    input, scan_records,
    scans::{self, ScanFilter},
    store,
};

/// Rows are read in batches, so that memory use does not grow with the period.
const BATCH: u64 = 500;
const DEFAULT_DAYS: i64 = 90;
const COLUMNS: [&str; 14] = [
    "record",
    "at",
    "id",
    "target",
    "title",
    "severity",
    "status",
    "source",
    "findings",
    "fixed_at",
    "days_to_fix",
    "decided_by",
    "reason",
    "accepted_until",
];

type Period = Range<DateTime<Utc>>;

pub struct AuditSheet {
    pub name: String,
    pub media_type: &'static str,
    /// The chunks of the CSV file. The stream ends with an error if the caller loses permission during the download.
    pub pieces: BoxStream<'static, Result<Vec<u8>>>,
}

#[derive(Clone, Default)]
struct Line {
    record: String,
    at: Option<DateTime<Utc>>,
    id: Uuid,
    target: String,
    title: String,
    severity: String,
    status: String,
    source: String,
    findings: String,
    fixed_at: Option<DateTime<Utc>>,
    time_to_fix: Option<TimeDelta>,
    decided_by: Option<String>,
    reason: Option<String>,
    accepted_until: Option<DateTime<Utc>>,
}

/// Streams the sheet. `from` and `to` are inclusive UTC dates or RFC 3339 times. The default period is the last 90
/// days.
pub fn audit_sheet(
    platform: &Platform,
    actor: &Actor,
    from: Option<&str>,
    to: Option<&str>,
) -> Result<AuditSheet> {
    actor.require(Action::ReadReports)?;
    let today = platform.now().date_naive().to_string();
    let end = input::end("to", to.unwrap_or(&today))?;
    let start = match from {
        Some(typed) => match input::trim(typed).parse::<NaiveDate>() {
            Ok(day) => day.and_time(NaiveTime::MIN).and_utc(),
            Err(_) => input::end("from", typed)?,
        },
        None => end - TimeDelta::days(DEFAULT_DAYS),
    };
    if start >= end {
        return Err(Error::invalid("from", "must not be after the end of the period."));
    }
    let last_day = (end - TimeDelta::milliseconds(1)).date_naive();
    let name = format!("parapet-audit-{}-to-{last_day}.csv", start.date_naive());
    let platform = platform.clone();
    let actor = actor.clone();
    let period = start..end;
    let pieces = detach(try_stream! {
        yield sheet::header(&COLUMNS).map_err(Error::internal)?;
        let mut after = Uuid::nil();
        while let Some((last, lines)) = scan_lines(&platform, &actor, &period, after).await? {
            after = last;
            yield render_batch(&platform, &actor, lines).await?;
        }
        let mut after = String::new();
        while let Some((last, lines)) = finding_lines(&platform, &actor, &period, &after).await? {
            after = last;
            yield render_batch(&platform, &actor, lines).await?;
        }
    });
    Ok(AuditSheet { name, media_type: sheet::MEDIA_TYPE, pieces })
}

/// Checks that the caller still has permission, and renders the lines as CSV.
async fn render_batch(platform: &Platform, actor: &Actor, lines: Vec<Line>) -> Result<Vec<u8>> {
    let current = auth::confirm(platform, actor).await?;
    current.require(Action::ReadReports)?;
    // The lines were read for the applications that the caller had when the download began.
    if current.scope != actor.scope {
        return Err(Error::AllApplicationsNeeded);
    }
    let time = |time: Option<DateTime<Utc>>| {
        time.map(|it| it.to_rfc3339_opts(SecondsFormat::Secs, true)).unwrap_or_default()
    };
    let cells = |line: Line| -> [String; COLUMNS.len()] {
        [
            line.record,
            time(line.at),
            line.id.to_string(),
            line.target,
            line.title,
            line.severity,
            line.status,
            line.source,
            line.findings,
            time(line.fixed_at),
            line.time_to_fix.map(|it| format!("{:.1}", it.as_seconds_f64() / 86_400.0)).unwrap_or_default(),
            line.decided_by.unwrap_or_default(),
            line.reason.unwrap_or_default(),
            time(line.accepted_until),
        ]
    };
    sheet::rows(lines.into_iter().map(cells)).map_err(Error::internal)
}

async fn scan_lines(
    platform: &Platform,
    actor: &Actor,
    period: &Period,
    after: Uuid,
) -> Result<Option<(Uuid, Vec<Line>)>> {
    let rows = scans::matching(platform, actor, &ScanFilter::default())
        .await?
        .filter(scan::Column::Id.gt(after))
        .filter(scan::Column::CreatedAt.gte(period.start))
        .filter(scan::Column::CreatedAt.lt(period.end))
        .order_by_asc(scan::Column::Id)
        .limit(BATCH)
        .all(platform.db.read())
        .await?;
    let Some(last) = rows.last().map(|row| row.id) else { return Ok(None) };
    let line = |row| {
        let scan = scan_records::view(row)?;
        Ok(Line {
            record: "scan".into(),
            at: Some(scan.created_at),
            id: scan.id,
            target: scan.target,
            title: format!("{} scan{}", scan.depth, if scan.authenticated { ", signed in" } else { "" }),
            status: scan.status.to_string(),
            source: if scan.as_target.is_some() { "preview" } else { "scan" }.into(),
            findings: scan.summary.total_findings.to_string(),
            reason: scan.reason,
            ..Line::default()
        })
    };
    Ok(Some((last, rows.into_iter().map(line).collect::<Result<_>>()?)))
}

/// Returns the next batch of findings that were unfixed at some time in the period. Each finding is followed by its
/// status changes in the period.
async fn finding_lines(
    platform: &Platform,
    actor: &Actor,
    period: &Period,
    after: &str,
) -> Result<Option<(String, Vec<Line>)>> {
    let rows = finding::Entity::find_in(&actor.scope)
        .filter(finding::Column::Fingerprint.gt(after))
        .filter(is_not_preview())
        .filter(finding::Column::FirstSeen.lt(period.end))
        .order_by_asc(finding::Column::Fingerprint)
        .limit(BATCH)
        .all(platform.db.read())
        .await?;
    let Some(last) = rows.last().map(|row| row.fingerprint.clone()) else { return Ok(None) };
    let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
    let events =
        finding_event::Entity::find(Within(actor.org)).filter(finding_event::Column::FindingId.is_in(ids));
    let mut histories = HashMap::<_, Vec<_>>::new();
    for event in events.order_by_asc(finding_event::Column::Id).all(platform.db.read()).await? {
        histories.entry(event.finding_id).or_default().push(event);
    }
    let mut lines = Vec::new();
    for row in rows.into_iter().filter(|row| row.fixed_at.is_none_or(|fixed| fixed >= period.start)) {
        let history = histories.remove(&row.id).unwrap_or_default();
        lines.extend(lines_of_finding(row, history, period)?);
    }
    Ok(Some((last, lines)))
}

/// Returns one line for the finding's current state, followed by one for each status change in the period.
fn lines_of_finding(
    row: finding::Model,
    history: Vec<finding_event::Model>,
    period: &Period,
) -> Result<Vec<Line>> {
    let about = Line {
        id: row.id,
        target: row.url,
        title: row.title,
        severity: row.severity.0.to_string(),
        source: row.source.to_string(),
        ..Line::default()
    };
    let mut lines = Vec::new();
    let mut open_since = row.first_seen;
    let mut is_fixed = false;
    let mut decided_by = None;
    let mut is_dated = true;
    for event in history {
        let status = match event.kind {
            HistoryKind::Fixed => FindingStatus::Fixed,
            HistoryKind::Reopened | HistoryKind::AcceptanceExpired => {
                open_since = event.at;
                FindingStatus::Open
            }
            HistoryKind::StatusChanged => store::parse(event.value.as_deref().unwrap_or_default())?,
            _ => continue,
        };
        if std::mem::replace(&mut is_fixed, status == FindingStatus::Fixed) && !is_fixed {
            open_since = event.at;
        }
        decided_by.clone_from(&event.actor);
        // An imported decision without a date carries the time of its import, which gives no true time to fix.
        is_dated =
            !(about.source != "scan" && event.note.as_ref().is_some_and(|note| note.ends_with(UNDATED)));
        if period.contains(&event.at) {
            lines.push(Line {
                record: if status == FindingStatus::Open { "reopened".into() } else { status.to_string() },
                at: Some(event.at),
                status: status.to_string(),
                fixed_at: is_fixed.then_some(event.at),
                time_to_fix: (is_fixed && is_dated).then(|| event.at - open_since),
                decided_by: event.actor,
                reason: event.note,
                ..about.clone()
            });
        }
    }
    // An expiry is stored only for the current acceptance.
    if let Some(last) =
        lines.last_mut().filter(|last| last.status == row.status.as_str() && last.reason == row.status_reason)
    {
        last.accepted_until = row.accepted_until;
    }
    let today = Line {
        record: "finding".into(),
        at: Some(row.first_seen),
        status: row.status.to_string(),
        fixed_at: row.fixed_at,
        time_to_fix: row.fixed_at.filter(|_| is_dated).map(|fixed| fixed - open_since),
        decided_by,
        reason: row.status_reason,
        accepted_until: row.accepted_until,
        ..about
    };
    lines.insert(0, today);
    Ok(lines)
}
