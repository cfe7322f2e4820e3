//! Reading and listing schedules and their firings.

use std::collections::HashMap;

use parapet_entity::{
    Json, Tenant, Within, playbook, scan,
    schedule::{Column, Entity, Model},
    schedule_firing,
};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use uuid::Uuid;

use super::{Firing, Schedule, own, playbook_id, version_of};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result,
    actor::Action,
    application_map::ApplicationMap,
    playbooks::{self, Definition},
    scan_records::{PlaybookRef, ScanStatus, Summary},
    store,
};

pub async fn get(platform: &Platform, actor: &Actor, id: &str) -> Result<Schedule> {
    view(platform, row(platform, actor, id).await?).await
}

/// Newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    playbook: Option<&str>,
    page: &PageRequest,
) -> Result<Page<Schedule>> {
    actor.require(Action::ReadSchedules)?;
    let window = page.window::<Uuid>()?;
    let mut query = Entity::find(actor.org).filter(Column::Id.is_not_in(hidden_from(platform, actor).await?));
    if let Some(playbook) = playbook {
        let found = playbooks::find(platform, actor, playbook).await?;
        query = query.filter(match found.row {
            Some(row) => Column::PlaybookId.eq(row.id),
            None => Column::BuiltIn.eq(found.playbook.id),
        });
    }
    let rows = window.newest_first(platform.db.read(), query, Column::Id).await?;
    let related = Related::to(platform, actor.org, &rows).await?;
    window.page(rows, |row| Ok((row.id, related.assemble(row)?)))
}

/// Newest first.
pub async fn firings(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    page: &PageRequest,
) -> Result<Page<Firing>> {
    use schedule_firing::{Column, Entity};
    let schedule = row(platform, actor, id).await?;
    let window = page.window::<Uuid>()?;
    let query = Entity::find().filter(Column::ScheduleId.eq(schedule.id));
    let rows = window.newest_first(platform.db.read(), query, Column::Id).await?;
    window.page(with_scans(platform, actor.org, rows).await?, |firing| Ok((firing.id, firing)))
}

async fn row(platform: &Platform, actor: &Actor, id: &str) -> Result<Model> {
    actor.require(Action::ReadSchedules)?;
    let visible = own(actor, id)?.filter(Column::Id.is_not_in(hidden_from(platform, actor).await?));
    visible.one(platform.db.read()).await?.ok_or(Error::NotFound("schedule"))
}

/// The schedules that scan something outside the actor's applications.
async fn hidden_from(platform: &Platform, actor: &Actor) -> Result<Vec<Uuid>> {
    if !actor.scope.is_limited() {
        return Ok(Vec::new());
    }
    let db = platform.db.read();
    let map = ApplicationMap::of(db, actor.org).await?;
    let mut definitions = HashMap::<_, Definition>::new();
    for row in playbook::Entity::find(actor.org).all(db).await? {
        definitions.insert(Some(row.id), store::from_json(&row.definition)?);
    }
    let is_hidden = |row: &Model| {
        let own = definitions.get(&row.playbook_id).and_then(Definition::place);
        [row.target.as_deref(), own].into_iter().flatten().any(|url| map.require(actor, url).is_err())
    };
    Ok(Entity::find(actor.org).all(db).await?.into_iter().filter(is_hidden).map(|row| row.id).collect())
}

pub(super) async fn view(platform: &Platform, row: Model) -> Result<Schedule> {
    Related::to(platform, row.org_id, std::slice::from_ref(&row)).await?.assemble(row)
}

async fn with_scans(
    platform: &Platform,
    org: Tenant,
    rows: Vec<schedule_firing::Model>,
) -> Result<Vec<Firing>> {
    use scan::{Column, Entity};
    let scans: Vec<(Uuid, ScanStatus, Option<String>, Json<Summary>)> = Entity::find(Within(org))
        .filter(Column::Id.is_in(rows.iter().filter_map(|row| row.scan_id)))
        .select_only()
        .columns([Column::Id, Column::Status, Column::Reason, Column::Summary])
        .into_tuple()
        .all(platform.db.read())
        .await?;
    let firing = |row: schedule_firing::Model| {
        let scan = scans.iter().find(|(id, ..)| Some(*id) == row.scan_id);
        let summary = scan.map(|(.., summary)| summary.0.clone());
        Ok(Firing {
            id: row.id,
            due_at: row.due_at,
            scan_id: row.scan_id,
            scan_status: scan.map(|(_, status, ..)| *status),
            scan_reason: scan.and_then(|(_, _, reason, _)| reason.clone()),
            coverage: summary
                .map(|summary| summary.coverage)
                .filter(|coverage| coverage.inputs_tested.is_some()),
            code: row.code,
            reason: row.reason,
        })
    };
    rows.into_iter().map(firing).collect()
}

/// The playbooks and the last firings of some schedules.
struct Related {
    playbooks: Vec<playbook::Model>,
    firings: Vec<Firing>,
}

impl Related {
    async fn to(platform: &Platform, org: Tenant, rows: &[Model]) -> Result<Self> {
        let playbooks = playbook::Column::Id.is_in(rows.iter().filter_map(|row| row.playbook_id));
        let firings = schedule_firing::Column::Id.is_in(rows.iter().filter_map(|row| row.last_firing_id));
        let firings = schedule_firing::Entity::find().filter(firings).all(platform.db.read()).await?;
        Ok(Self {
            playbooks: playbook::Entity::find(Within(org)).filter(playbooks).all(platform.db.read()).await?,
            firings: with_scans(platform, org, firings).await?,
        })
    }

    fn assemble(&self, row: Model) -> Result<Schedule> {
        let id = playbook_id(&row);
        let definition: Definition = match self.playbooks.iter().find(|it| Some(it.id) == row.playbook_id) {
            Some(own) => store::from_json(&own.definition)?,
            None => playbooks::built_in(&id).map(|it| it.definition).unwrap_or_default(),
        };
        Ok(Schedule {
            version: version_of(&row),
            id: row.id,
            playbook: PlaybookRef { id, name: definition.name },
            target: row.target,
            cron: row.cron,
            time_zone: row.time_zone,
            paused: row.next_run_at.is_none(),
            next_run_at: row.next_run_at,
            last_firing: self.firings.iter().find(|it| Some(it.id) == row.last_firing_id).cloned(),
            created_at: row.created_at,
        })
    }
}
