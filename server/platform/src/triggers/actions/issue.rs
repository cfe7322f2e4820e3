//! Opens one issue per finding in a tracker, however often deliveries are retried and however many rules match.
//!
//! A row is written before the tracker is called. A delivery that finds a row without a URL cannot know whether the
//! earlier call arrived, so it searches for the issue's marker before it opens a new issue.

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    Within, finding,
    finding_issue::{Column, Entity, Model},
};
use parapet_reports::{FindingStatus, markdown};
use parapet_scanner::text;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter, sea_query::OnConflict};
use uuid::Uuid;

use super::{
    DeliveryError, Draft, Job, Outcome,
    tracker::{IssueState, Reply, Tracker, id_of},
};
use crate::{
    Platform, Result,
    events::{EventKind, FindingObject},
    input, store,
};

/// How long another delivery's attempt may still be running. It exceeds the dispatcher's timeout for an attempt.
const MAX_ATTEMPT_DURATION: TimeDelta = TimeDelta::minutes(1);
/// Widens a search by time, in case the tracker's clock differs from ours.
pub(super) const CLOCK_SKEW_MARGIN: TimeDelta = TimeDelta::minutes(10);

pub(super) fn supports_event(event: EventKind) -> bool {
    event.has_finding() && event != EventKind::FindingFixed
}

pub(super) fn check_labels(draft: &mut Draft<'_>) -> Result<Option<Vec<String>>> {
    let typed = draft.fields.labels.take().unwrap_or_default();
    let labels = input::distinct("labels", 10, &typed, |typed| input::name("labels", typed))?;
    Ok(Some(labels).filter(|labels| !labels.is_empty()))
}

/// The issue's title, within the 255 characters that every tracker allows and with mentions disabled.
pub(super) fn title(finding: &FindingObject) -> String {
    let path = url::Url::parse(&finding.url).ok().filter(|url| url.has_host());
    let place = path
        .map(|url| format!(" at {}{}", url.host_str().unwrap_or_default(), url.path()))
        .unwrap_or_default();
    let title = format!("[{}] {}{place}", finding.severity, text::line(&finding.title, 150));
    text::line(&title.replace('@', "@\u{200b}"), 240)
}

pub(super) async fn file<T: Tracker>(job: &Job<'_>, tracker: &T) -> Outcome {
    let finding = job.finding()?;
    let finding_id: Uuid = store::parse(&finding.id)?;
    let key = tracker.key();
    let marker = format!("parapet{}", finding_id.simple());
    let db = job.platform.db.write();
    let org = job.rule.org_id;
    let Some(current) = finding::Entity::find_by_id(org, finding_id).one(db).await? else {
        return Ok("The finding has been deleted.".into());
    };
    match Entity::find_by_id(org, (finding_id, key.clone())).one(db).await? {
        Some(issue) if issue.url.is_some() => return follow(job, tracker, &issue, &current).await,
        None if current.status == FindingStatus::Fixed => {
            return Ok("The finding is fixed, and needs no issue.".into());
        }
        _ => {}
    }
    let earlier = match reserve(job, finding_id, &key).await? {
        Reservation::Exists(url) => return Ok(format!("The finding has an issue already: {url}")),
        Reservation::Busy => {
            return Err(DeliveryError::retryable("Another rule is opening this finding's issue."));
        }
        Reservation::First => None,
        Reservation::TriedAt(tried) => match tracker.find(&marker, tried - CLOCK_SKEW_MARGIN).await? {
            None if job.platform.now() < tried + T::SEARCH_LAG => {
                return Err(DeliveryError::retryable(
                    "An earlier try may have opened an issue that the tracker's search does not show yet.",
                ));
            }
            found => found,
        },
    };
    let own = Column::FindingId.eq(finding_id).and(Column::Tracker.eq(key));
    let change = || Entity::update_many(Within(job.rule.org_id)).filter(own.clone());
    let url = match earlier {
        Some(url) => url,
        None => {
            let note_sent = |at: DateTime<Utc>| change().col_expr(Column::SentAt, at.into()).exec(db);
            note_sent(job.platform.now()).await?;
            let opened = tracker.open(finding, &marker).await;
            // A refusal opened nothing, so the next try need not wait for the search.
            if matches!(opened, Err(DeliveryError::Final(_))) {
                note_sent(job.platform.now() - T::SEARCH_LAG).await?;
            }
            opened?
        }
    };
    let url = text::line(&url, 400);
    change().col_expr(Column::Url, url.as_str().into()).exec(db).await?;
    Ok(format!("Opened {url}"))
}

/// Closes or reopens an issue to match its finding's status now, which may be newer than the event.
async fn follow(job: &Job<'_>, tracker: &impl Tracker, issue: &Model, finding: &finding::Model) -> Outcome {
    let url = issue.url.as_deref().unwrap_or_default();
    let is_fixed = finding.status == FindingStatus::Fixed;
    let is_back =
        finding.status == FindingStatus::Open && job.payload.first.kind == EventKind::FindingReopened;
    if !(is_fixed || is_back) || (is_fixed && issue.is_closed) {
        return Ok(format!("The finding has an issue already: {url}"));
    }
    let id = id_of(url);
    let changes = (tracker.state(&id).await? != IssueState::Open) != is_fixed;
    if changes {
        tracker.set_closed(&id, is_fixed).await?;
    }
    store_state(job.platform, issue, is_fixed, issue.retest_id).await?;
    if changes {
        let words = match is_fixed {
            true => format!(
                "Parapet has marked this finding as fixed. {}",
                finding.status_reason.as_deref().unwrap_or_default()
            ),
            false => "This finding is open again in Parapet.".to_owned(),
        };
        tracker.comment(&id, words.trim_end()).await?;
    }
    Ok(match (changes, is_fixed) {
        (false, _) => format!("The finding has an issue already: {url}"),
        (true, true) => format!("Closed {url}"),
        (true, false) => format!("Reopened {url}"),
    })
}

/// Records the state that the issue is known to have, and the retest that it waits for.
pub(super) async fn store_state(
    platform: &Platform,
    issue: &Model,
    is_closed: bool,
    retest: Option<Uuid>,
) -> Reply<()> {
    Entity::update_many(Within(issue.org_id))
        .col_expr(Column::IsClosed, is_closed.into())
        .col_expr(Column::NeedsCheck, false.into())
        .col_expr(Column::RetestId, retest.into())
        .filter(Column::FindingId.eq(issue.finding_id))
        .filter(Column::Tracker.eq(&issue.tracker))
        .exec(platform.db.write())
        .await?;
    Ok(())
}

/// The issue's text for GitHub and GitLab.
pub(super) fn markdown_body(finding: &FindingObject, marker: &str) -> String {
    let labelled = |lead, value: &str, render: fn(&str) -> String| {
        if value.is_empty() { String::new() } else { format!("{lead} {}", render(value)) }
    };
    let parts = [
        format!("**{}**, {}", finding.severity, finding.confidence_and_cwe()),
        markdown::block(&finding.method_and_url()),
        labelled("Input:", &finding.parameter, markdown::code),
        markdown::text(&finding.summary),
        labelled("**Fix:**", &finding.remediation, markdown::text),
        format!("[The proof, in Parapet]({})", finding.link),
        format!("<!-- {marker} -->"),
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// Whether it can be one segment of a repository's path.
pub(super) fn is_name(part: &str) -> bool {
    !part.trim_matches('.').is_empty()
        && part.len() <= 100
        && part.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it))
}

enum Reservation {
    First,
    TriedAt(DateTime<Utc>),
    Busy,
    Exists(String),
}

async fn reserve(job: &Job<'_>, finding_id: Uuid, tracker: &str) -> Result<Reservation> {
    let db = job.platform.db.write();
    let now = job.platform.now();
    let row = Model {
        finding_id,
        tracker: tracker.to_owned(),
        org_id: job.rule.org_id,
        delivery_id: job.delivery_id,
        sent_at: now,
        last_tried_at: now,
        url: None,
        action_id: Some(job.action.key()),
        is_closed: false,
        needs_check: false,
        retest_id: None,
    };
    let once = OnConflict::columns([Column::FindingId, Column::Tracker]).do_nothing().to_owned();
    if Entity::insert(row.into_active_model()).on_conflict(once).exec_without_returning(db).await? > 0 {
        return Ok(Reservation::First);
    }
    let taking = Entity::update_many(Within(job.rule.org_id))
        .col_expr(Column::DeliveryId, job.delivery_id.into())
        .col_expr(Column::LastTriedAt, now.into())
        .filter(Column::FindingId.eq(finding_id))
        .filter(Column::Tracker.eq(tracker))
        .filter(
            Column::Url
                .is_not_null()
                .or(Column::DeliveryId.eq(job.delivery_id))
                .or(Column::LastTriedAt.lte(now - MAX_ATTEMPT_DURATION)),
        );
    Ok(match taking.exec_with_returning(db).await?.pop() {
        Some(Model { url: Some(url), .. }) => Reservation::Exists(url),
        Some(row) => Reservation::TriedAt(row.sent_at),
        None => Reservation::Busy,
    })
}
