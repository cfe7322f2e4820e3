//! A finding's issues in trackers. `triggers` opens them, and keeps them in step.

use async_graphql::SimpleObject;
use parapet_entity::{
    Within, delivery_lane,
    finding_issue::{Column, Entity},
};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use serde::Serialize;
use utoipa::ToSchema;

use super::row;
use crate::{Actor, Platform, Result, actor::Action};

/// An issue that a trigger opened for a finding.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Ticket {
    /// The issue's page in GitHub, GitLab or Jira.
    pub url: String,
    /// Whether it was closed when Parapet last read or changed it.
    pub is_closed: bool,
    /// Why Parapet cannot follow it at the moment, if it cannot.
    pub problem: Option<String>,
}

pub async fn tickets(platform: &Platform, actor: &Actor, id: &str) -> Result<Vec<Ticket>> {
    actor.require(Action::ReadScans)?;
    let db = platform.db.read();
    let finding = row(db, actor, id).await?;
    let mut tickets = Vec::new();
    for issue in Entity::find(Within(actor.org))
        .filter(Column::FindingId.eq(finding.id))
        .order_by_asc(Column::Tracker)
        .all(db)
        .await?
    {
        let Some(url) = issue.url else { continue };
        let problem =
            match delivery_lane::Entity::find_by_id(issue.action_id.unwrap_or_default()).one(db).await? {
                Some(lane) => lane.sync_problem,
                None => Some("No trigger has an action for its tracker.".to_owned()),
            };
        tickets.push(Ticket { url, is_closed: issue.is_closed, problem });
    }
    Ok(tickets)
}
