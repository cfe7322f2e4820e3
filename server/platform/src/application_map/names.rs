//! Finds the applications that a request names, each by its id or its name.

use std::collections::BTreeMap;

use async_graphql::{ID, SimpleObject};
use parapet_entity::{
    ApplicationScope, Json, Tenant,
    application::{Column, Entity, Model},
};
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{Actor, Error, Platform, Result, input};

/// As a filter, selects what belongs to no application.
pub(crate) const NONE: &str = "none";
const MAX_LIMITS: usize = 500;

/// Names an application.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema, SimpleObject)]
pub struct ApplicationRef {
    /// The application's id.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// Its name, which can be used in place of the id.
    pub name: String,
}

/// All of an organisation's applications.
#[derive(Clone, Default)]
pub(crate) struct Applications(BTreeMap<Uuid, Model>);

impl Applications {
    pub async fn of(db: &impl ConnectionTrait, org: Tenant) -> Result<Self> {
        Ok(Self(Entity::find(org).all(db).await?.into_iter().map(|row| (row.id, row)).collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Model> {
        self.0.values()
    }

    pub fn get(&self, id: Option<Uuid>) -> Option<&Model> {
        self.0.get(&id?)
    }

    pub fn reference(&self, id: Option<Uuid>) -> Option<ApplicationRef> {
        self.get(id).map(|row| ApplicationRef { id: row.id, name: row.name.clone() })
    }
}

/// One of the actor's applications.
pub(crate) async fn named(db: &impl ConnectionTrait, actor: &Actor, typed: &str) -> Result<Model> {
    const UNKNOWN: Error = Error::NotFound("application");
    let name = input::name("application", typed).map_err(|_| UNKNOWN)?;
    let which = match name.parse::<Uuid>() {
        Ok(id) => Column::Id.eq(id),
        Err(_) => Column::NameKey.eq(name.to_lowercase()),
    };
    Entity::find(actor.org)
        .filter(actor.scope.condition(Column::Id))
        .filter(which)
        .one(db)
        .await?
        .ok_or(UNKNOWN)
}

/// The actor's scope, narrowed by a request's `application` filter.
pub(crate) async fn narrow(
    platform: &Platform,
    actor: &Actor,
    typed: Option<&str>,
) -> Result<ApplicationScope> {
    let id = match typed.map(input::trim) {
        None | Some("") => return Ok(actor.scope.clone()),
        Some(typed) if typed.eq_ignore_ascii_case(NONE) && !actor.scope.is_limited() => Uuid::nil(),
        Some(typed) => named(platform.db.read(), actor, typed).await?.id,
    };
    Ok(ApplicationScope::of(actor.org, Some(id)))
}

/// The application that a new record is to belong to. An actor who is limited cannot choose none, and need not name
/// their only one.
pub(crate) async fn chosen(
    db: &impl ConnectionTrait,
    actor: &Actor,
    typed: Option<String>,
) -> Result<Option<Uuid>> {
    match (input::non_blank(typed), actor.scope.applications.as_deref()) {
        (Some(typed), _) => Ok(Some(named(db, actor, &typed).await?.id)),
        (None, None) => Ok(None),
        (None, Some([only])) => Ok(Some(named(db, actor, &only.to_string()).await?.id)),
        (None, Some(_)) => {
            Err(Error::invalid("application", "is required, since you are limited to some applications."))
        }
    }
}

/// The applications that a member or a key is to be limited to, and a phrase for the audit log.
pub(crate) async fn limit(
    db: &impl ConnectionTrait,
    actor: &Actor,
    typed: Option<Vec<String>>,
) -> Result<(Option<Json<Vec<Uuid>>>, String)> {
    let Some(typed) = typed else { return Ok((None, String::new())) };
    if typed.len() > MAX_LIMITS {
        return Err(Error::invalid("applications", format!("give at most {MAX_LIMITS}.")));
    }
    let mut names = BTreeMap::new();
    for typed in typed {
        let row = named(db, actor, &typed).await?;
        names.insert(row.id, row.name);
    }
    let listed = if names.is_empty() {
        "no application".to_owned()
    } else {
        names.values().cloned().collect::<Vec<_>>().join(", ")
    };
    Ok((Some(Json(names.into_keys().collect())), format!(", limited to {listed}")))
}
