//! Acts on the issues that people close or reopen in a tracker.
//!
//! Parapet asks the tracker, so it need not be reachable from there. Each step can be repeated.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    delivery_lane, finding,
    finding_issue::{Column, Entity, Model},
    scan,
};
use parapet_reports::FindingStatus;
use parapet_scanner::{mask_tokens, text};
use sea_orm::{
    ColumnTrait, Condition, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::Expr,
};
use uuid::Uuid;

use super::{
    Connection, DeliveryError, github, gitlab,
    issue::{CLOCK_SKEW_MARGIN, store_state},
    jira,
    tracker::{IssueState, Reply, Tracker, id_of},
};
use crate::{
    Actor, Error, ErrorKind, IfMatch,
    events::ActionType,
    findings,
    findings::{FindingChange, NewComment},
    plans::Feature,
    scans::{self, RetestOutcome, RetestRequest},
};

pub(in crate::triggers) const SYNC_INTERVAL: TimeDelta = TimeDelta::minutes(1);
/// How many issues one round acts on.
const BATCH_SIZE: u64 = 20;

/// One round for a tracker's action. Returns whether work is left for the next one.
pub(in crate::triggers) async fn synchronise(
    connection: &Connection<'_>,
    synced_at: Option<DateTime<Utc>>,
) -> Reply<bool> {
    let actor = connection.actor().await?;
    connection.platform.plans.require(&actor, Feature::Triggers)?;
    match connection.action.kind {
        ActionType::Github => {
            Round { connection, actor, tracker: github::Repository(connection) }.run(synced_at).await
        }
        ActionType::Gitlab => {
            Round { connection, actor, tracker: gitlab::Project(connection) }.run(synced_at).await
        }
        ActionType::Jira => {
            Round { connection, actor, tracker: jira::Project(connection) }.run(synced_at).await
        }
        _ => Ok(false),
    }
}

struct Round<'a, T> {
    connection: &'a Connection<'a>,
    actor: Actor,
    tracker: T,
}

impl<T: Tracker> Round<'_, T> {
    async fn run(&self, synced_at: Option<DateTime<Utc>>) -> Reply<bool> {
        let db = self.connection.platform.db.write();
        self.adopt().await?;
        self.mark_changed(synced_at).await?;
        let waiting = Entity::find(self.actor.org)
            .filter(self.own())
            .filter(Column::NeedsCheck.eq(true).or(Column::RetestId.is_not_null()));
        // Retests that are running come first, since others may be waiting for their places.
        for issue in waiting.clone().order_by_asc(Column::NeedsCheck).limit(BATCH_SIZE).all(db).await? {
            let Some(finding) = finding::Entity::find_by_id(issue.org_id, issue.finding_id).one(db).await?
            else {
                continue;
            };
            let outcome = match issue.retest_id {
                Some(scan) => self.report_retest(&issue, &finding, scan).await,
                None => self.check(&issue, &finding).await,
            };
            // One issue that was deleted or cannot be moved must not hold up the rest.
            if let Err(DeliveryError::Final(why)) = outcome {
                store_state(self.connection.platform, &issue, issue.is_closed, None).await?;
                self.note(&issue, &format!("could not be followed. {why}")).await?;
            } else {
                outcome?;
            }
        }
        Ok(waiting.one(db).await?.is_some())
    }

    fn own(&self) -> Condition {
        Condition::all()
            .add(Column::Tracker.eq(self.tracker.key()))
            .add(Column::ActionId.eq(self.connection.action.key()))
            .add(Column::Url.is_not_null())
    }

    fn changes(&self) -> sea_orm::UpdateMany<Entity> {
        Entity::update_many(self.actor.org)
    }

    /// Takes over the tracker's issues that no action follows.
    async fn adopt(&self) -> Reply<()> {
        let lanes =
            delivery_lane::Entity::find().select_only().column(delivery_lane::Column::ActionId).into_query();
        let visible = finding::Entity::find_in(&self.actor.scope)
            .filter(Expr::col((finding::Entity, finding::Column::Id)).equals((Entity, Column::FindingId)))
            .into_query();
        let orphans = Condition::all()
            .add(Column::Tracker.eq(self.tracker.key()))
            .add(Column::ActionId.is_null().or(Column::ActionId.not_in_subquery(lanes)))
            .add(Expr::exists(visible));
        let db = &self.connection.platform.db;
        if Entity::find(self.actor.org).filter(orphans.clone()).one(db.read()).await?.is_some() {
            self.changes()
                .col_expr(Column::ActionId, self.connection.action.key().into())
                .col_expr(Column::NeedsCheck, true.into())
                .filter(orphans)
                .exec(db.write())
                .await?;
        }
        Ok(())
    }

    async fn mark_changed(&self, synced_at: Option<DateTime<Utc>>) -> Reply<()> {
        let db = &self.connection.platform.db;
        let own = Entity::find(self.actor.org).filter(self.own());
        let Some(oldest) = own.clone().order_by_asc(Column::SentAt).one(db.read()).await? else {
            return Ok(());
        };
        let since = synced_at.unwrap_or(oldest.sent_at) - T::SEARCH_LAG - CLOCK_SKEW_MARGIN;
        let states = self.tracker.changed_since(since).await?;
        if states.as_ref().is_some_and(HashMap::is_empty) {
            return Ok(());
        }
        let differs = |issue: &Model| {
            states.as_ref().is_none_or(|states| {
                states
                    .get(&issue_id(issue))
                    .is_some_and(|state| (*state != IssueState::Open) != issue.is_closed)
            })
        };
        let changed: Vec<_> =
            own.all(db.read()).await?.into_iter().filter(differs).map(|issue| issue.finding_id).collect();
        for ids in changed.chunks(1000) {
            self.changes()
                .col_expr(Column::NeedsCheck, true.into())
                .filter(self.own())
                .filter(Column::FindingId.is_in(ids.iter().copied()))
                .exec(db.write())
                .await?;
        }
        Ok(())
    }

    /// A list may lag, so the issue itself is read before anything is done.
    async fn check(&self, issue: &Model, finding: &finding::Model) -> Reply<()> {
        let platform = self.connection.platform;
        let state = self.tracker.state(&issue_id(issue)).await?;
        let is_closed = state != IssueState::Open;
        let is_unfixed = matches!(finding.status, FindingStatus::Open | FindingStatus::Accepted);
        let is_imported = findings::is_editable(finding.source);
        let mut retest = None;
        match state {
            _ if is_closed == issue.is_closed => {}
            IssueState::Dropped => self.note(issue, "was closed without a fix.").await?,
            IssueState::Done if is_unfixed && is_imported => {
                self.set_status(issue, FindingStatus::Fixed, "was closed.").await?
            }
            IssueState::Done if is_unfixed => {
                match Box::pin(scans::start_retest(platform, &self.actor, finding, RetestRequest::default()))
                    .await
                {
                    Ok(scan) => retest = Some(scan.id),
                    // It is tried again in the next round.
                    Err(Error::TooMany(_) | Error::RetestUnderWay) => return Ok(()),
                    Err(error) if error.kind() == ErrorKind::Unavailable => return Err(error.into()),
                    Err(error) => self.report_untested(issue, &error.to_string()).await?,
                }
            }
            IssueState::Open if is_imported && finding.status == FindingStatus::Fixed => {
                self.set_status(issue, FindingStatus::Open, "was reopened.").await?
            }
            _ => {}
        }
        store_state(platform, issue, is_closed, retest).await
    }

    async fn report_retest(&self, issue: &Model, finding: &finding::Model, scan: Uuid) -> Reply<()> {
        let platform = self.connection.platform;
        let (outcome, reason) =
            match scan::Entity::find_by_id(issue.org_id, scan).one(platform.db.read()).await? {
                Some(scan) if scan.finished_at.is_none() => return Ok(()),
                Some(scan) => scans::retest_outcome(platform.db.read(), &scan, finding).await?,
                None => (RetestOutcome::Inconclusive, Some("The retest was deleted.".to_owned())),
            };
        let id = issue_id(issue);
        match outcome {
            RetestOutcome::Fixed => self.tracker.comment(&id, "Parapet's retest confirms the fix.").await?,
            RetestOutcome::StillPresent => {
                if self.tracker.state(&id).await? != IssueState::Open {
                    self.tracker.set_closed(&id, false).await?;
                }
                self.tracker.comment(&id, "Parapet's retest still finds this vulnerability. Close the issue again once the fix is deployed.").await?;
                self.note(
                    issue,
                    "was closed, and has been reopened because the retest still finds the vulnerability.",
                )
                .await?;
            }
            RetestOutcome::Inconclusive => self.report_untested(issue, &reason.unwrap_or_default()).await?,
        }
        store_state(platform, issue, issue.is_closed && outcome != RetestOutcome::StillPresent, None).await
    }

    async fn report_untested(&self, issue: &Model, why: &str) -> Reply<()> {
        self.tracker
            .comment(
                &issue_id(issue),
                &format!("Parapet could not confirm the fix, so the finding stays open. {why}"),
            )
            .await?;
        self.note(issue, &format!("was closed, but the fix could not be confirmed. {why}")).await
    }

    async fn set_status(&self, issue: &Model, status: FindingStatus, happened: &str) -> Reply<()> {
        let change = FindingChange {
            status: Some(status),
            reason: Some(sentence(issue, happened)),
            ..FindingChange::default()
        };
        findings::change(
            self.connection.platform,
            &self.actor,
            &issue.finding_id.to_string(),
            change,
            &IfMatch::default(),
        )
        .await?;
        Ok(())
    }

    async fn note(&self, issue: &Model, happened: &str) -> Reply<()> {
        let comment = NewComment { text: sentence(issue, happened) };
        match findings::comment(self.connection.platform, &self.actor, &issue.finding_id.to_string(), comment)
            .await
        {
            // It may have moved to another application.
            Ok(_) | Err(Error::NotFound(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}

fn issue_id(issue: &Model) -> String {
    id_of(issue.url.as_deref().unwrap_or_default())
}

fn sentence(issue: &Model, happened: &str) -> String {
    text::line(
        &mask_tokens(&format!("Its ticket {} {happened}", issue.url.as_deref().unwrap_or_default())),
        1000,
    )
}
