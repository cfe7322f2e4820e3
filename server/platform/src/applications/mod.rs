//! Applications: what a team answers for, with its targets, domains and repositories.

mod edit;

use async_graphql::{ID, SimpleObject};
use chrono::{DateTime, Utc};
use parapet_entity::{
    ApplicationScope, Tenant,
    application::{Column, Entity, Model},
    domain, target,
};
use parapet_scanner::SeverityCounts;
use sea_orm::{ColumnTrait, ConnectionTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    Actor, Error, Page, PageRequest, Platform, Result, actor::Action, application_map, dashboard,
    targets::Importance, version,
};

pub use self::edit::{ApplicationChanges, NewApplication, create, delete, update};

/// A product or a service that one team answers for.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Application {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// Its name, which is unique in the organisation, ignoring case. It can be used in place of the id.
    pub name: String,
    /// The e-mail address of the member whom its new findings are assigned to.
    pub owner: Option<String>,
    /// How much it matters to the business. This affects the priority of its findings.
    pub importance: Importance,
    /// Its saved targets.
    pub targets: Vec<ApplicationPart>,
    /// Its watched domains.
    pub domains: Vec<ApplicationPart>,
    /// Its code repositories, such as `github.com/acme/shop`.
    pub repositories: Vec<String>,
    /// The score of its open findings, from 0 to 100.
    pub risk_score: u8,
    /// Its open findings, by severity.
    pub open: SeverityCounts,
    /// When it was created.
    pub created_at: DateTime<Utc>,
    /// Changes with each edit. Send it with a change, so that the change is refused if someone else made one first.
    pub version: String,
}

version::by_field!(Application);

/// A target or a domain of an application.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct ApplicationPart {
    /// The id of the target or the domain.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The target's URL, or the domain's name.
    pub name: String,
}

/// Returns an application by its id or name.
pub async fn get(platform: &Platform, actor: &Actor, id: &str) -> Result<Application> {
    actor.require(Action::ReadPosture)?;
    view(platform.db.read(), application_map::named(platform.db.read(), actor, id).await?).await
}

/// Lists applications, ordered by name.
pub async fn list(platform: &Platform, actor: &Actor, page: &PageRequest) -> Result<Page<Application>> {
    actor.require(Action::ReadPosture)?;
    let db = platform.db.read();
    let window = page.window::<String>()?;
    let visible = Entity::find(actor.org).filter(actor.scope.condition(Column::Id));
    window.count(db, &visible).await?;
    let after = window.after.as_deref().map(|name| name.replace('\0', ""));
    let rest = visible.apply_if(after, |query, name| query.filter(Column::NameKey.gt(name)));
    let rows = rest.order_by_asc(Column::NameKey).limit(window.rows()).all(db).await?;
    window.page(views(db, actor.org, rows).await?, |it| Ok((it.name.to_lowercase(), it)))
}

async fn view(db: &impl ConnectionTrait, row: Model) -> Result<Application> {
    views(db, row.org_id, vec![row]).await?.pop().ok_or(Error::NotFound("application"))
}

async fn views(db: &impl ConnectionTrait, org: Tenant, rows: Vec<Model>) -> Result<Vec<Application>> {
    let scope = ApplicationScope { org, applications: Some(rows.iter().map(|row| row.id).collect()) };
    let targets = target::Entity::find_in(&scope)
        .select_only()
        .columns([target::Column::ApplicationId, target::Column::Id, target::Column::Url])
        .order_by_asc(target::Column::Url);
    let domains = domain::Entity::find_in(&scope)
        .select_only()
        .columns([domain::Column::ApplicationId, domain::Column::Id, domain::Column::Name])
        .order_by_asc(domain::Column::Name);
    let targets: Vec<(Uuid, Uuid, String)> = targets.into_tuple().all(db).await?;
    let domains: Vec<(Uuid, Uuid, String)> = domains.into_tuple().all(db).await?;
    let mut risks = dashboard::risk_by_application(db, &scope).await?;
    let view = |row: Model| {
        let parts = |all: &[(Uuid, Uuid, String)]| -> Vec<_> {
            all.iter()
                .filter(|(owner, ..)| *owner == row.id)
                .map(|(_, id, name)| ApplicationPart { id: *id, name: name.clone() })
                .collect()
        };
        let targets = parts(&targets);
        let domains = parts(&domains);
        let (open, risk_score) = risks.remove(&row.id).unwrap_or_default();
        Application {
            version: version::of(&(
                &row.name,
                &row.owner,
                row.importance,
                &*row.repositories,
                &targets,
                &domains,
            )),
            id: row.id,
            name: row.name,
            owner: row.owner,
            importance: row.importance,
            targets,
            domains,
            repositories: row.repositories.0,
            risk_score,
            open,
            created_at: row.created_at,
        }
    };
    Ok(rows.into_iter().map(view).collect())
}
