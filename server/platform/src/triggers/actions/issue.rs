//! Opens one issue per finding in a tracker, however often deliveries are retried and however many rules match.
//!
//! A row is written before the tracker is called. A delivery that finds a row without a URL cannot know whether the
//! earlier call arrived, so it searches for the issue's marker before it opens a new issue.

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    Within,
    finding_issue::{Column, Entity, Model},
};
use parapet_scanner::text;
use sea_orm::{ColumnTrait, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter, sea_query::OnConflict};
use uuid::Uuid;

use super::{DeliveryError, Draft, Job, Outcome};
use crate::{
    Error, Result,
    events::{EventKind, FindingObject},
    input, store,
};

/// How long another delivery's attempt may still be running. It exceeds the dispatcher's timeout for an attempt.
const MAX_ATTEMPT_DURATION: TimeDelta = TimeDelta::minutes(1);
/// Widens the search for an earlier issue, in case the tracker's clock differs from ours.
const CLOCK_SKEW_MARGIN: TimeDelta = TimeDelta::minutes(10);

pub(super) trait Tracker {
    /// How long a new issue may be missing from [`Self::find`].
    const SEARCH_LAG: TimeDelta = TimeDelta::zero();

    /// Identifies the repository or project.
    fn key(&self) -> String;

    /// Returns the URL of the issue that contains the marker, if there is one. It was opened after `since`.
    fn find(
        &self,
        marker: &str,
        since: DateTime<Utc>,
    ) -> impl Future<Output = Result<Option<String>, DeliveryError>> + Send;

    /// Opens an issue and returns its URL.
    fn open(
        &self,
        finding: &FindingObject,
        marker: &str,
    ) -> impl Future<Output = Result<String, DeliveryError>> + Send;
}

pub(super) fn supports_event(event: EventKind) -> bool {
    event.has_finding() && event != EventKind::FindingFixed
}

pub(super) fn check_labels(draft: &mut Draft<'_>) -> Result<()> {
    let typed = draft.fields.labels.take().unwrap_or_default();
    let labels = input::distinct("labels", 10, &typed, |typed| input::name("labels", typed))?;
    draft.fields.labels = Some(labels).filter(|labels| !labels.is_empty());
    Ok(())
}

/// The issue's title, within the 255 characters that both trackers allow and with mentions disabled.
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
    let db = job.platform.db.write();
    let own = Column::FindingId.eq(finding_id).and(Column::Tracker.eq(key));
    let change = || Entity::update_many(Within(job.rule.org_id)).filter(own.clone());
    let url = match earlier {
        Some(url) => url,
        None => {
            let note_sent = |at: DateTime<Utc>| change().col_expr(Column::SentAt, at.into()).exec(db);
            note_sent(job.platform.now()).await.map_err(Error::from)?;
            let opened = tracker.open(finding, &marker).await;
            // A refusal opened nothing, so the next try need not wait for the search.
            if matches!(opened, Err(DeliveryError::Final(_))) {
                note_sent(job.platform.now() - T::SEARCH_LAG).await.map_err(Error::from)?;
            }
            opened?
        }
    };
    let url = text::line(&url, 400);
    change().col_expr(Column::Url, url.as_str().into()).exec(db).await.map_err(Error::from)?;
    Ok(format!("Opened {url}"))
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
