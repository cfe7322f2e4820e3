//! Reading and listing playbooks.

use parapet_entity::playbook::{Column, Entity, Model};
use sea_orm::{ColumnTrait, PaginatorTrait, QueryFilter, QueryOrder, QuerySelect, Select};
use uuid::Uuid;

use super::{Playbook, built_in, require, view};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result, actor::Action, application_map::ApplicationMap, input,
};

/// A playbook, with its row unless it is built in.
pub(crate) struct FoundPlaybook {
    pub playbook: Playbook,
    pub row: Option<Model>,
}

/// Returns a playbook by its id or name.
pub async fn get(platform: &Platform, actor: &Actor, id: &str) -> Result<Playbook> {
    require(platform, actor, Action::ReadPlaybooks)?;
    Ok(find(platform, actor, id).await?.playbook)
}

/// Lists the built-in playbooks, then the organisation's own, oldest first.
pub async fn list(platform: &Platform, actor: &Actor, page: &PageRequest) -> Result<Page<Playbook>> {
    require(platform, actor, Action::ReadPlaybooks)?;
    let window = page.window::<Uuid>()?;
    let after = window.after.unwrap_or_default();
    // The built-in playbooks get small numbers as cursor keys, which sort before every real id.
    let built_in = (1..).map(Uuid::from_u128).zip(built_in::all());
    let mut all: Vec<_> = built_in.filter(|(key, _)| *key > after).collect();
    let own = Entity::find(actor.org).filter(Column::Id.is_not_in(hidden_from(platform, actor).await?));
    if page.with_total {
        window.set_total(built_in::all().count() + own.clone().count(platform.db.read()).await? as usize);
    }
    let rest = own.filter(Column::Id.gt(after)).order_by_asc(Column::Id).limit(window.rows());
    for row in rest.all(platform.db.read()).await? {
        all.push((row.id, view(&row)?));
    }
    window.page(all, Ok)
}

pub(crate) async fn find(platform: &Platform, actor: &Actor, id: &str) -> Result<FoundPlaybook> {
    if let Some(playbook) = built_in(id) {
        return Ok(FoundPlaybook { playbook, row: None });
    }
    let row =
        select_playbook(actor, id)?.one(platform.db.read()).await?.ok_or(Error::NotFound("playbook"))?;
    if hidden_from(platform, actor).await?.contains(&row.id) {
        return Err(Error::NotFound("playbook"));
    }
    Ok(FoundPlaybook { playbook: view(&row)?, row: Some(row) })
}

/// The playbooks that scan something outside the actor's applications.
async fn hidden_from(platform: &Platform, actor: &Actor) -> Result<Vec<Uuid>> {
    if !actor.scope.is_limited() {
        return Ok(Vec::new());
    }
    let map = ApplicationMap::of(platform.db.read(), actor.org).await?;
    let mut hidden = Vec::new();
    for row in Entity::find(actor.org).all(platform.db.read()).await? {
        let is_hidden = view(&row)?.definition.place().is_some_and(|url| map.require(actor, url).is_err());
        hidden.extend(is_hidden.then_some(row.id));
    }
    Ok(hidden)
}

/// Someone who is limited to some applications can save or delete only what scans one of them.
pub(crate) async fn require_place(platform: &Platform, actor: &Actor, place: Option<&str>) -> Result<()> {
    match place.filter(|_| actor.scope.is_limited()) {
        Some(url) => {
            let url = input::parse_target_url("target", url)?.masked();
            ApplicationMap::of(platform.db.read(), actor.org).await?.require(actor, url.as_str())
        }
        None => actor.require_all_applications(),
    }
}

/// The query for a playbook of the actor's organisation.
pub(super) fn select_playbook(actor: &Actor, id: &str) -> Result<Select<Entity>> {
    let name = input::name("playbook", id).map_err(|_| Error::NotFound("playbook"))?;
    let which = match name.parse::<Uuid>() {
        Ok(id) => Column::Id.eq(id),
        Err(_) => Column::NameKey.eq(name.to_lowercase()),
    };
    Ok(Entity::find(actor.org).filter(which))
}
