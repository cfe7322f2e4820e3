//! Tests a rule against past events, without sending anything.

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::{
    ApplicationScope,
    trigger_event::{Column, Entity},
};
use parapet_values::optional_id;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::row;
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    detach::off_thread,
    events,
    events::{
        DeliveryPayload, Event, EventKind,
        condition::{self, Condition},
    },
    findings, store,
};

/// Bounds the time that one test spends evaluating the condition.
const MAX_TRIED: u64 = 1000;
const MAX_LISTED: usize = 20;

/// Options for testing a rule.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = TriggerTestRequest)]
pub struct TriggerTestRequest {
    /// A condition to test instead of the rule's own. The rule is not changed.
    pub condition: Option<String>,
}

/// The result of testing a rule against the last 1,000 events of its kind from the last 30 days.
#[derive(Debug, Clone, Default, Serialize, ToSchema, SimpleObject)]
#[schema(as = TriggerTest)]
#[graphql(name = "TriggerTest")]
pub struct TriggerTest {
    /// How many events were tested. For `finding.overdue`, these are the findings that are overdue now.
    pub tried: usize,
    /// How many of the tested events match the condition.
    pub matched: usize,
    /// The newest twenty matches.
    pub matches: Vec<TriggerMatch>,
    /// How many events the condition could not be evaluated for.
    pub failed: usize,
    /// The evaluation error for the newest of those events.
    pub error: Option<String>,
}

/// An event that matches the condition.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
#[schema(as = TriggerMatch)]
#[graphql(name = "TriggerMatch")]
pub struct TriggerMatch {
    /// When the event happened.
    pub at: DateTime<Utc>,
    /// A one-line description of the event.
    pub subject: String,
    /// The scan that the event belongs to, if any.
    #[graphql(skip, owned, derived(name = "scan_id", into = "Option<ID>", with = "optional_id"))]
    pub scan_id: Option<String>,
    /// The finding that the event is about, if any.
    #[graphql(skip, owned, derived(name = "finding_id", into = "Option<ID>", with = "optional_id"))]
    pub finding_id: Option<String>,
}

pub async fn test(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    request: TriggerTestRequest,
) -> Result<TriggerTest> {
    let rule = row(platform, actor, Action::ManageTriggers, id).await?;
    let kind = rule.event;
    let source = request.condition.map_or(Ok(rule.condition), |typed| condition::checked(&typed, kind))?;
    let events = past(platform, ApplicationScope::of(rule.org_id, rule.application_id), kind).await?;
    off_thread(move || {
        let condition = source
            .as_deref()
            .map(Condition::parse)
            .transpose()
            .map_err(|why| Error::invalid("condition", why))?;
        let mut trial = TriggerTest { tried: events.len(), ..TriggerTest::default() };
        for event in events {
            match condition.as_ref().map_or(Ok(true), |condition| condition.holds(&event.data)) {
                Ok(false) => {}
                Ok(true) => {
                    trial.matched += 1;
                    trial.matches.extend((trial.matched <= MAX_LISTED).then(|| described(event)));
                }
                Err(why) => {
                    trial.failed += 1;
                    trial.error.get_or_insert(why);
                }
            }
        }
        Ok(trial)
    })
    .await?
}

fn described(event: Event) -> TriggerMatch {
    TriggerMatch {
        at: event.timestamp,
        scan_id: Some(event.data.scan.id.clone()).filter(|id| !id.is_empty()),
        finding_id: event.data.finding.as_ref().map(|finding| finding.id.clone()),
        subject: DeliveryPayload::from(event).subject(),
    }
}

async fn past(platform: &Platform, scope: ApplicationScope, kind: EventKind) -> Result<Vec<Event>> {
    // Overdue events are raised only while a rule exists for them, so a new rule would have no past events to test.
    // Build events from the findings that are overdue now.
    if kind == EventKind::FindingOverdue {
        let overdue = findings::overdue_now(platform, &scope, MAX_TRIED).await?;
        let due: Vec<_> = overdue.iter().map(|finding| finding.due_at).collect();
        let news = overdue.into_iter().map(|finding| findings::as_event(platform, kind, finding)).collect();
        let events = events::finding_events(platform.db.read(), scope.org, platform.now(), news).await?;
        return Ok(events
            .into_iter()
            .zip(due)
            .map(|(event, due)| Event { timestamp: due.unwrap_or(event.timestamp), ..event })
            .collect());
    }
    let application = scope
        .applications
        .iter()
        .flatten()
        .next()
        .map(|id| store::like("%", &format!(r#""application":{{"id":"{id}""#), "%"));
    let own = Entity::find(scope.org)
        .filter(Column::Kind.eq(kind))
        .apply_if(application, |query, object| query.filter(Column::Data.like(object)));
    let rows = own.order_by_desc(Column::Id).limit(MAX_TRIED).all(platform.db.read()).await?;
    rows.into_iter()
        .map(|row| Ok(Event { kind, timestamp: row.at, data: store::from_json(&row.data)? }))
        .collect()
}
