//! Records events, and a delivery for each action that they call for, in the transaction that causes them.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{AllTenants, Tenant, Within, delivery, organisation, scan, trigger, trigger_event};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QueryFilter,
    QuerySelect, QueryTrait,
};
use uuid::Uuid;

use super::{
    ActionFields, AssetObject, CertificateObject, ChangeObject, DeliveryPayload, DeliveryStatus, Event,
    EventKind, FindingObject, Objects, ScanObject,
    condition::Condition,
    grouping::{Grouping, applies_to, grouping},
    objects::{ApplicationObject, Targets},
};
use crate::{
    Platform, Result,
    application_map::{ApplicationMap, Applications},
    judgement::Verdict,
    plans::Feature,
    store,
};

/// How long a delivery waits to collect further findings from a running scan.
const MAX_HOLD: TimeDelta = TimeDelta::minutes(15);

/// What happened to a finding.
pub(crate) struct FindingEvent {
    pub kind: EventKind,
    pub target: String,
    pub application: Option<Uuid>,
    pub finding: FindingObject,
}

pub(crate) async fn raise_findings(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
    scan: Option<&scan::Model>,
    run_id: Option<Uuid>,
    news: Vec<FindingEvent>,
) -> Result<()> {
    if news.is_empty() {
        return Ok(());
    }
    let object = scan.map(|scan| ScanObject::of(platform, scan, None)).transpose()?.unwrap_or_default();
    let mut events = finding_events(txn, org, platform.now(), news).await?;
    events.iter_mut().for_each(|event| event.data.scan = object.clone());
    let running = scan.filter(|scan| scan.finished_at.is_none()).map(|scan| scan.id).or(run_id);
    raise(platform, txn, org, running, events).await
}

/// The events, without a scan.
pub(crate) async fn finding_events(
    db: &impl ConnectionTrait,
    org: Tenant,
    timestamp: DateTime<Utc>,
    news: Vec<FindingEvent>,
) -> Result<Vec<Event>> {
    let targets = Targets::of(db, org).await?;
    let applications = Applications::of(db, org).await?;
    let event = |FindingEvent { kind, target, application, finding }| {
        let application = ApplicationObject::of(&applications, application);
        Event {
            kind,
            timestamp,
            data: Objects {
                finding: Some(finding),
                target: targets.describe(target),
                application,
                ..Objects::default()
            },
        }
    };
    Ok(news.into_iter().map(event).collect())
}

/// Raises the event for a scan that has just ended, and releases the deliveries that were held for that scan.
pub(crate) async fn raise_scan_finished(
    platform: &Platform,
    txn: &DatabaseTransaction,
    scan: &scan::Model,
    verdict: Option<Verdict>,
) -> Result<()> {
    let timestamp = platform.now();
    release(platform, txn, scan.org_id, scan.id).await?;
    if scan.retest_of.is_some() {
        return Ok(());
    }
    let target = Targets::of(txn, scan.org_id)
        .await?
        .describe(scan.as_target.as_ref().unwrap_or(&scan.target).clone());
    let application = ApplicationObject::of(&Applications::of(txn, scan.org_id).await?, scan.application_id);
    let data =
        Objects { scan: ScanObject::of(platform, scan, verdict)?, target, application, ..Objects::default() };
    raise(platform, txn, scan.org_id, None, vec![Event { kind: EventKind::ScanFinished, timestamp, data }])
        .await
}

pub(crate) enum AssetEvent {
    Changed(ChangeObject),
    Expiring(CertificateObject),
}

/// Raises events about assets. Deliveries that group them are held until the run calls [`release`].
pub(crate) async fn raise_assets(
    platform: &Platform,
    txn: &DatabaseTransaction,
    (org, run_id): (Tenant, Uuid),
    news: Vec<(AssetObject, AssetEvent)>,
) -> Result<()> {
    if news.is_empty() {
        return Ok(());
    }
    let targets = Targets::of(txn, org).await?;
    let timestamp = platform.now();
    let map = ApplicationMap::of(txn, org).await?;
    let event = |(asset, news): (AssetObject, AssetEvent)| {
        let (kind, change, certificate) = match news {
            AssetEvent::Changed(change) => (EventKind::AssetChanged, Some(change), None),
            AssetEvent::Expiring(certificate) => (EventKind::CertificateExpiring, None, Some(certificate)),
        };
        let target = targets.describe(asset.url.clone());
        let application = ApplicationObject::of(&map.applications, map.of_host(&asset.domain).flatten());
        Ok(Event {
            kind,
            timestamp,
            data: Objects {
                asset: Some(asset),
                change,
                certificate,
                target,
                application,
                ..Objects::default()
            },
        })
    };
    raise(platform, txn, org, Some(run_id), news.into_iter().map(event).collect::<Result<_>>()?).await
}

/// Releases the deliveries that were held until the end of a scan or a discovery run.
pub(crate) async fn release(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
    ended: Uuid,
) -> Result<()> {
    delivery::Entity::update_many(Within(org))
        .col_expr(delivery::Column::HeldFor, None::<Uuid>.into())
        .col_expr(delivery::Column::NextAttemptAt, platform.now().into())
        .filter(delivery::Column::HeldFor.eq(ended))
        .exec(txn)
        .await?;
    Ok(())
}

/// The organisations that have an enabled trigger for this kind of event.
pub(crate) async fn organisations_with_trigger(platform: &Platform, kind: EventKind) -> Result<Vec<Tenant>> {
    let rules = trigger::Entity::find(AllTenants)
        .filter(trigger::Column::Enabled.eq(true))
        .filter(trigger::Column::Event.eq(kind));
    Ok(rules
        .select_only()
        .column(trigger::Column::OrgId)
        .distinct()
        .into_tuple()
        .all(platform.db.read())
        .await?)
}

async fn raise(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
    running: Option<Uuid>,
    events: Vec<Event>,
) -> Result<()> {
    let row = |event: &Event| {
        let kind = event.kind;
        let data = store::to_json(&event.data)?;
        Ok(trigger_event::Model { id: Uuid::now_v7(), org_id: org, kind, at: event.timestamp, data }
            .into_active_model())
    };
    store::insert_all(txn, events.iter().map(row).collect::<Result<_>>()?).await?;

    let rules = enabled_triggers(platform, txn, org).await?;
    let tickets = tickets_to_update(txn, &rules, &events).await?;
    for rule in rules {
        let application = rule.application_id.map(|id| id.to_string());
        let is_own = |event: &&Event| {
            event.kind == rule.event && application.as_ref().is_none_or(|id| *id == event.data.application.id)
        };
        let own: Vec<_> = events.iter().filter(is_own).collect();
        let (met, errors) = if own.is_empty() {
            Default::default()
        } else {
            evaluate_condition(rule.condition.as_deref(), own)
        };
        for action in rule.actions.0.clone() {
            let writer = DeliveryWriter { txn, rule: &rule, action: &action, now: platform.now() };
            let updates = tickets
                .iter()
                .filter(|(id, event)| *id == action.key() && !met.iter().any(|it| std::ptr::eq(*it, *event)));
            writer
                .send(
                    &met.iter().copied().chain(updates.map(|(_, event)| *event)).collect::<Vec<_>>(),
                    running,
                )
                .await?;
            writer.record_failures(&errors).await?;
        }
    }
    Ok(())
}

/// A ticket follows its finding, whatever event its rule waits for. Returns each such event with the ticket's action.
async fn tickets_to_update<'a>(
    txn: &DatabaseTransaction,
    rules: &[trigger::Model],
    events: &'a [Event],
) -> Result<Vec<(Uuid, &'a Event)>> {
    use parapet_entity::finding_issue::{Column, Entity};
    let Some(rule) = rules.iter().find(|rule| rule.actions.iter().any(|action| action.kind.is_tracker()))
    else {
        return Ok(Vec::new());
    };
    let changes = events
        .iter()
        .filter(|event| matches!(event.kind, EventKind::FindingFixed | EventKind::FindingReopened));
    let changes: HashMap<Uuid, _> =
        changes.filter_map(|event| Some((event.data.finding.as_ref()?.id.parse().ok()?, event))).collect();
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let issues = Entity::find(Within(rule.org_id))
        .filter(Column::FindingId.is_in(changes.keys().copied()))
        .filter(Column::Url.is_not_null())
        .all(txn)
        .await?;
    Ok(issues
        .into_iter()
        .filter_map(|issue| Some((issue.action_id?, *changes.get(&issue.finding_id)?)))
        .collect())
}

async fn enabled_triggers(
    platform: &Platform,
    txn: &DatabaseTransaction,
    org: Tenant,
) -> Result<Vec<trigger::Model>> {
    let own = trigger::Entity::find(org).filter(trigger::Column::Enabled.eq(true));
    // A shared lock, so that no trigger is changed or deleted between here and the commit.
    let rules = own.lock_shared().all(txn).await?;
    if rules.is_empty() {
        return Ok(rules);
    }
    let plan = organisation::Entity::find_by_id(org).one(txn).await?.map(|org| org.plan);
    Ok(if plan.is_some_and(|plan| platform.plans.includes(plan, Feature::Triggers)) {
        rules
    } else {
        Vec::new()
    })
}

/// Returns the events that meet a condition, and the events for which evaluating it failed, each with the error.
fn evaluate_condition<'a>(
    condition: Option<&str>,
    events: Vec<&'a Event>,
) -> (Vec<&'a Event>, Vec<(&'a Event, String)>) {
    let Some(source) = condition else { return (events, Vec::new()) };
    let condition = Condition::parse(source);
    let mut met = Vec::new();
    let mut errors = Vec::new();
    for event in events {
        match condition.as_ref().map_err(String::clone).and_then(|condition| condition.holds(&event.data)) {
            Ok(true) => met.push(event),
            Ok(false) => {}
            Err(why) => errors.push((event, why)),
        }
    }
    (met, errors)
}

/// Writes the deliveries of one action.
struct DeliveryWriter<'a> {
    txn: &'a DatabaseTransaction,
    rule: &'a trigger::Model,
    action: &'a ActionFields,
    now: DateTime<Utc>,
}

impl DeliveryWriter<'_> {
    async fn send(&self, events: &[&Event], running: Option<Uuid>) -> Result<()> {
        let kind = self.action.kind;
        let events = events.iter().filter(|event| applies_to(kind, event)).map(|event| (*event).clone());
        if grouping(kind) == Grouping::Each {
            let rows = events.map(|event| Ok(self.row(&event.into())?.into_active_model()));
            return store::insert_all(self.txn, rows.collect::<Result<_>>()?).await;
        }
        let mut groups = HashMap::<_, Vec<_>>::new();
        for event in events {
            let key = (grouping(kind) == Grouping::ByTarget).then(|| event.data.target.url.clone());
            groups.entry(key).or_default().push(event);
        }
        for (target, events) in groups {
            // An asset has one event in a run, so its delivery has nothing to wait for.
            let running = running
                .filter(|_| target.is_none() || events.iter().all(|event| event.data.finding.is_some()));
            self.send_together(events, running, target).await?;
        }
        Ok(())
    }

    async fn send_together(
        &self,
        events: Vec<Event>,
        running: Option<Uuid>,
        target: Option<String>,
    ) -> Result<()> {
        use delivery::{Column, Entity};
        let held = match running {
            Some(scan) => {
                let held = Entity::find(Within(self.rule.org_id))
                    .filter(Column::HeldFor.eq(scan))
                    .filter(Column::ActionId.eq(self.action.key()))
                    .apply_if(target, |query, url| {
                        query.filter(Column::Parcel.like(store::like(
                            r#"%"target":{"url":"#,
                            &serde_json::json!(url).to_string(),
                            "%",
                        )))
                    });
                held.lock_exclusive().one(self.txn).await?
            }
            None => None,
        };
        let mut events = events.into_iter();
        let payload = match &held {
            Some(held) => Some(store::from_json(&held.parcel)?),
            None => events.next().map(DeliveryPayload::from),
        };
        let Some(mut payload) = payload else { return Ok(()) };
        events.for_each(|event| payload.add(event));
        if let Some(held) = held {
            let update = Entity::update_many(Within(self.rule.org_id))
                .col_expr(Column::Parcel, store::to_json(&payload)?.into());
            update.filter(Column::Id.eq(held.id)).exec(self.txn).await?;
            return Ok(());
        }
        let due = if running.is_some() { self.now + MAX_HOLD } else { self.now };
        let row = delivery::Model { held_for: running, next_attempt_at: Some(due), ..self.row(&payload)? };
        store::insert_all(self.txn, vec![row.into_active_model()]).await
    }

    /// Records these events as failed deliveries, so that an error in a condition is not mistaken for a condition that
    /// was not met.
    async fn record_failures(&self, errors: &[(&Event, String)]) -> Result<()> {
        let rows =
            errors.iter().filter(|(event, _)| applies_to(self.action.kind, event)).map(|(event, why)| {
                let failed = delivery::Model {
                    status: DeliveryStatus::Failed,
                    next_attempt_at: None,
                    outcome: Some(format!("The condition could not be evaluated: {why}")),
                    finished_at: Some(self.now),
                    ..self.row(&(*event).clone().into())?
                };
                Ok(failed.into_active_model())
            });
        store::insert_all(self.txn, rows.collect::<Result<_>>()?).await
    }

    fn row(&self, payload: &DeliveryPayload) -> Result<delivery::Model> {
        Ok(delivery::Model {
            id: Uuid::now_v7(),
            org_id: self.rule.org_id,
            trigger_id: self.rule.id,
            action_id: self.action.key(),
            action_type: self.action.kind,
            parcel: store::to_json(payload)?,
            held_for: None,
            status: DeliveryStatus::Pending,
            attempts: 0,
            failures: 0,
            next_attempt_at: Some(self.now),
            outcome: None,
            created_at: self.now,
            finished_at: None,
        })
    }
}
