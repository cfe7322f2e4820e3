//! Takes back an import. What people have done to its findings since then is kept.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};
use parapet_entity::{
    AllTenants, Within, finding, finding_event,
    import::{Column, Entity, Model},
    import_change,
};
use parapet_reports::FindingStatus;
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, ExprTrait, QueryFilter, QueryOrder, QuerySelect,
    QueryTrait, Select, sea_query::Expr,
};
use uuid::Uuid;

use super::{
    Import,
    apply::batch_size,
    snapshot::{Report, Snapshot, reports_of, store_reports},
    view,
};
use crate::{
    Actor, Error, Platform, Result,
    actor::Action,
    application_map,
    application_map::Applications,
    as_request, audit, events,
    events::EventKind,
    findings::{HistoryKind, Writer, by_id, is_editable, triage_rules},
    input, store,
};

/// How long an import can be undone, and so how long its changes are kept.
const RETENTION: TimeDelta = TimeDelta::days(30);

/// If the server stops midway, undoing it again does the rest.
pub async fn undo(platform: &Platform, actor: &Actor, id: &str) -> Result<Import> {
    actor.require(Action::Triage)?;
    let db = platform.db.read();
    let own = Entity::find_in(&actor.scope).filter(Column::Id.eq(input::id("import", id)?));
    // The organisation's running import ends first.
    let share = platform.resources.imports.acquire(actor.org).await?;
    let mut record = own.one(db).await?.ok_or(Error::NotFound("import"))?;
    check_can_undo(db, &record, platform.now()).await?;

    let txn = platform.db.begin().await?;
    store::lock_organisation(&txn, actor.org).await?;
    record.undone_at = Some(platform.now());
    Entity::update_many(Within(actor.org))
        .col_expr(Column::UndoneAt, record.undone_at.into())
        .filter(Column::Id.eq(record.id))
        .exec(&txn)
        .await?;
    audit::record(platform, &txn, actor, "import.undone", record.id, record.tools.join(", ")).await?;
    txn.commit().await?;

    let undone = view(record.clone(), &Applications::of(db, actor.org).await?);
    let platform = platform.clone();
    let undoing = tokio::spawn(as_request(async move {
        let _share = share;
        while undo_batch(&platform, &record).await? {}
        let txn = platform.db.begin().await?;
        events::release(&platform, &txn, record.org_id, record.id).await?;
        txn.commit().await?;
        Ok(undone)
    }));
    undoing.await.map_err(Error::internal)?
}

fn changes_of(record: &Model) -> Select<import_change::Entity> {
    import_change::Entity::find(Within(record.org_id)).filter(import_change::Column::ImportId.eq(record.id))
}

async fn check_can_undo(db: &impl ConnectionTrait, record: &Model, now: DateTime<Utc>) -> Result<()> {
    if record.undone_at.is_some() && changes_of(record).one(db).await?.is_none() {
        return Err(Error::NotUndoable("it has been undone already"));
    }
    if record.created_at < now - RETENTION {
        return Err(Error::NotUndoable("it is more than 30 days old"));
    }
    let later = Entity::find(record.org_id)
        .filter(Column::Id.gt(record.id))
        .filter(Column::Source.eq(record.source))
        .filter(Column::UndoneAt.is_null());
    let builds_on_it = |it: &Model| {
        let is_elsewhere =
            it.application_id.zip(record.application_id).is_some_and(|(one, other)| one != other)
                || it
                    .repository
                    .as_ref()
                    .zip(record.repository.as_ref())
                    .is_some_and(|(one, other)| !application_map::is_same_repository(one, other));
        !is_elsewhere && it.tools.iter().any(|tool| record.tools.contains(tool))
    };
    match later.all(db).await?.iter().any(builds_on_it) {
        true => Err(Error::NotUndoable("a later import of the same tool builds on it. Undo that one first")),
        false => Ok(()),
    }
}

/// Returns whether there was anything left to undo.
async fn undo_batch(platform: &Platform, record: &Model) -> Result<bool> {
    let org = record.org_id;
    let size = batch_size(platform) as u64;
    let txn = platform.db.begin().await?;
    let mut writer = Writer::lock(platform, &txn, org).await?;
    writer.run_id = Some(record.id);
    let mut changes =
        changes_of(record).order_by_desc(import_change::Column::Id).limit(size).all(&txn).await?;
    // A finding that the import changed twice waits for the next batch.
    let mut ids = HashSet::new();
    changes.truncate(changes.iter().take_while(|change| ids.insert(change.finding_id)).count());
    let ids: Vec<_> = ids.into_iter().collect();
    let mut rows = by_id(&txn, org, ids.clone()).await?;
    let mut reports = reports_of(&txn, org, &ids).await?;
    let later = later_history(&txn, record, &ids).await?;
    writer.uncount(&rows.values().map(Into::into).collect::<Vec<_>>()).await?;

    let mut deleted = Vec::new();
    let mut restored = Vec::new();
    let mut forgotten = Vec::new();
    let mut outdated = Vec::new();
    for change in &changes {
        let Some(row) = rows.remove(&change.finding_id) else { continue };
        let since = later.get(&row.id).map_or(&[][..], Vec::as_slice);
        let reports = reports.entry(row.id).or_default();
        let is_own = |it: &Report| it.source == record.source && it.tool == change.tool;
        let Some(previous) = &change.previous else {
            if is_editable(row.source) && reports.iter().all(is_own) && !since.iter().any(is_by_person) {
                deleted.push(row.id);
            } else {
                restored.push(hand_over(&txn, record, row, reports, &change.tool).await?);
            }
            continue;
        };
        let previous: Snapshot = store::from_json(previous)?;
        restore_reports(reports, &previous.reports, record, &change.tool);
        // Another tool's import closed it only because this one had stopped reporting it.
        let is_reported = reports.iter().any(|it| is_own(it) && it.is_reported);
        let is_outdated = |it: &&finding_event::Model| {
            is_reported && it.kind == HistoryKind::Fixed && it.import_id.is_some()
        };
        let is_decided = since.iter().filter(|it| !is_outdated(it)).any(is_decision);
        let status = row.status;
        let mut row =
            if is_editable(row.source) && !row.is_edited { previous.details.given_to(row) } else { row };
        if !is_decided {
            row = previous.decision.given_to(row);
            forgotten.push(row.id);
            outdated.extend(since.iter().filter(is_outdated).map(|it| it.id));
        }
        if since.iter().all(|it| it.kind != HistoryKind::Moved)
            && previous.application_id.is_none()
            && row.application_id == record.application_id
        {
            row.application_id = None;
        }
        row.repository = previous.repository;
        row.tools
            .retain(|it| previous.tools.contains(it) || it.source != record.source || it.tool != change.tool);
        match (status, row.status) {
            (FindingStatus::Fixed, FindingStatus::Open) => writer.announce(&row, EventKind::FindingReopened),
            (FindingStatus::Open, FindingStatus::Fixed) => writer.announce(&row, EventKind::FindingFixed),
            _ => {}
        }
        restored.push(row);
    }

    finding_event::Entity::delete_many(Within(org))
        .filter(finding_event::Column::FindingId.is_in(forgotten))
        .filter(finding_event::Column::ImportId.eq(record.id))
        .exec(&txn)
        .await?;
    finding_event::Entity::delete_many(Within(org))
        .filter(finding_event::Column::Id.is_in(outdated))
        .exec(&txn)
        .await?;
    import_change::Entity::delete_many(Within(org))
        .filter(import_change::Column::Id.is_in(changes.iter().map(|it| it.id)))
        .exec(&txn)
        .await?;
    store_reports(&txn, org, reports).await?;
    finding::Entity::delete_many(Within(org)).filter(finding::Column::Id.is_in(deleted)).exec(&txn).await?;
    writer.restore(restored).await?;
    writer.finish(None).await?;
    txn.commit().await?;
    Ok(!changes.is_empty())
}

/// Leaves a finding that the import added to the other tools that report it, as if the first of them had added it.
async fn hand_over(
    txn: &DatabaseTransaction,
    record: &Model,
    mut row: finding::Model,
    reports: &mut Vec<Report>,
    tool: &str,
) -> Result<finding::Model> {
    use parapet_entity::import_change::{Column, Entity};
    let is_own = |it: &Report| it.source == record.source && it.tool == tool;
    let Some(heir) = reports.iter().find(|it| !is_own(it)).filter(|_| is_editable(row.source)) else {
        return Ok(row);
    };
    row.source = heir.source;
    row.tools.retain(|it| it.source != record.source || it.tool != tool);
    reports.retain(|it| !is_own(it));
    let later = Entity::find(Within(record.org_id))
        .filter(Column::FindingId.eq(row.id))
        .filter(Column::ImportId.ne(record.id));
    if let Some(first) = later.order_by_asc(Column::Id).one(txn).await? {
        Entity::update_many(Within(record.org_id))
            .col_expr(Column::Previous, None::<String>.into())
            .filter(Column::Id.eq(first.id))
            .exec(txn)
            .await?;
    }
    Ok(row)
}

/// What else has happened to each of these findings since the import.
async fn later_history(
    txn: &DatabaseTransaction,
    record: &Model,
    ids: &[Uuid],
) -> Result<HashMap<Uuid, Vec<finding_event::Model>>> {
    use parapet_entity::finding_event::{Column, Entity};
    let all = Entity::find(Within(record.org_id))
        .filter(Column::FindingId.is_in(ids.iter().copied()))
        .order_by_asc(Column::Id);
    let mut later = HashMap::<_, Vec<_>>::new();
    for event in all.all(txn).await? {
        let since = later.entry(event.finding_id).or_default();
        if event.import_id == Some(record.id) {
            since.clear();
        } else if event.at >= record.created_at {
            since.push(event);
        }
    }
    Ok(later)
}

/// Replaces the tool's report with the earlier ones of the import's source, apart from those that have newer versions.
fn restore_reports(reports: &mut Vec<Report>, previous: &[Report], record: &Model, tool: &str) {
    reports.retain(|it| it.source != record.source || it.tool != tool);
    let is_missing = |old: &&Report| {
        old.source == record.source
            && reports.iter().all(|it| (it.source, &it.tool) != (old.source, &old.tool))
    };
    let missing: Vec<_> = previous.iter().filter(is_missing).cloned().collect();
    reports.extend(missing);
}

fn is_decision(event: &finding_event::Model) -> bool {
    use HistoryKind::{AcceptanceExpired, Fixed, Reopened, StatusChanged};
    matches!(event.kind, StatusChanged | Fixed | Reopened | AcceptanceExpired)
}

fn is_by_person(event: &finding_event::Model) -> bool {
    let is_automatic =
        |actor: &String| actor.starts_with("Trigger ") || actor.starts_with(triage_rules::ACTOR);
    event.import_id.is_none() && event.actor.as_ref().is_some_and(|actor| !is_automatic(actor))
}

pub(crate) async fn forget_expired(platform: &Platform) -> Result<()> {
    let has_changes = import_change::Entity::find(AllTenants)
        .filter(Expr::col(import_change::Column::ImportId).equals((Entity, Column::Id)))
        .into_query();
    let old = Entity::find(AllTenants)
        .filter(Column::CreatedAt.lt(platform.now() - RETENTION))
        .filter(Expr::exists(has_changes));
    for record in old.all(platform.db.read()).await? {
        import_change::Entity::delete_many(Within(record.org_id))
            .filter(import_change::Column::ImportId.eq(record.id))
            .exec(platform.db.write())
            .await?;
    }
    Ok(())
}
