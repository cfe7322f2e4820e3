//! Adding, changing and deleting domains.

use std::collections::BTreeSet;

use async_graphql::SimpleObject;
use chrono::TimeDelta;
use parapet_entity::{
    Within, asset, asset_change,
    domain::{Column, Entity, Model},
};
use parapet_scanner::parent_domains;
use parapet_surface::read_domain;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, DatabaseTransaction, EntityTrait, ExprTrait, IntoActiveModel, QueryFilter,
    QuerySelect,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{AssetSource, Domain, domain_list, domains, leads, require};
use crate::{
    Actor, Error, IfMatch, Platform, Result, actor::Action, audit, input, orgs::members::lock_organisation,
    store,
};

const MAX_DOMAINS: usize = 500;
const DEFAULT_HOURS: u16 = 24;
/// One week.
const MAX_HOURS: u16 = 168;

/// A domain to watch.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDomain {
    /// The DNS name to watch. A public suffix such as `co.uk` is refused.
    #[schema(example = "example.com")]
    pub name: String,
    /// The hours between runs. Defaults to 24. With 0, it runs only on request.
    #[schema(maximum = 168)]
    pub every_hours: Option<u16>,
}

/// Changes to a domain. What is left out stays as it is.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DomainChanges {
    /// The hours between runs. With 0, it runs only on request.
    #[schema(maximum = 168)]
    pub every_hours: Option<u16>,
}

/// The result of importing a list of names.
#[derive(Debug, Clone, Default, Serialize, ToSchema, SimpleObject)]
pub struct DomainImport {
    /// The new domains.
    pub added: Vec<String>,
    /// How many of the names were already watched domains.
    pub known: usize,
    /// How many of the names are under another domain. That domain's next run inspects them as hosts.
    pub hosts: usize,
}

/// Adds a domain. Its first run is due at once, unless it has no schedule.
pub async fn add_domain(platform: &Platform, actor: &Actor, new: NewDomain) -> Result<Domain> {
    require(platform, actor, Action::ManageTargets)?;
    let name = read_domain(input::trim(&new.name)).map_err(|error| Error::invalid("name", error))?;
    let every_hours = hours(new.every_hours.unwrap_or(DEFAULT_HOURS))?;
    let txn = platform.db.begin().await?;
    let mut known = locked_names(&txn, actor).await?;
    if !known.insert(name.clone()) {
        return Err(Error::DomainExists(name));
    }
    check_domain_limit("name", &known)?;
    let row = insert(platform, &txn, actor, name, every_hours).await?;
    move_assets_from_parents(&txn, &row).await?;
    txn.commit().await?;
    domains::view(platform, actor, row).await
}

/// Adds all of a pasted or uploaded list, or nothing.
pub async fn import_domains(platform: &Platform, actor: &Actor, list: &str) -> Result<DomainImport> {
    require(platform, actor, Action::ManageTargets)?;
    let names = domain_list::read(list).map_err(|problem| Error::invalid("list", problem))?;
    let txn = platform.db.begin().await?;
    let mut known = locked_names(&txn, actor).await?;
    let mut import = DomainImport::default();
    let mut hosts = Vec::new();
    for name in &names {
        if known.contains(name) {
            import.known += 1;
        } else if parent_domains(name).any(|parent| known.contains(parent) || names.contains(parent)) {
            hosts.push(name.clone());
        } else {
            import.added.push(name.clone());
        }
    }
    known.extend(import.added.iter().cloned());
    check_domain_limit("list", &known)?;
    for name in &import.added {
        insert(platform, &txn, actor, name.clone(), DEFAULT_HOURS.into()).await?;
    }
    import.hosts = hosts.len();
    leads::store(&txn, actor.org, AssetSource::Listed, hosts).await?;
    txn.commit().await?;
    Ok(import)
}

pub async fn update_domain(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    changes: DomainChanges,
    if_match: &IfMatch,
) -> Result<Domain> {
    require(platform, actor, Action::ManageTargets)?;
    let txn = platform.db.begin().await?;
    let mut row =
        domains::own(actor, id)?.lock_exclusive().one(&txn).await?.ok_or(Error::NotFound("domain"))?;
    if_match.check("domain", &domains::version_of(&row))?;
    if let Some(every_hours) = changes.every_hours.map(hours).transpose()?.filter(|it| *it != row.every_hours)
    {
        let last = row.next_run_at.map(|next| next - TimeDelta::hours(row.every_hours.into()));
        let next = last.map_or(platform.now(), |last| last + TimeDelta::hours(every_hours.into()));
        row.every_hours = every_hours;
        row.next_run_at = (every_hours > 0).then_some(next);
        row.clone().into_active_model().reset_all().update(&txn).await?;
        let detail = format!("{}: every {every_hours} hours", row.name);
        audit::record(platform, &txn, actor, "domain.updated", row.id, detail).await?;
    }
    txn.commit().await?;
    domains::view(platform, actor, row).await
}

/// Deletes a domain with its proof, assets and timeline. Its findings are kept, as are targets that were created from
/// its assets.
pub async fn delete_domain(platform: &Platform, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Uuid> {
    require(platform, actor, Action::ManageTargets)?;
    let txn = platform.db.begin().await?;
    let row = domains::own(actor, id)?.lock_exclusive().one(&txn).await?.ok_or(Error::NotFound("domain"))?;
    if_match.check("domain", &domains::version_of(&row))?;
    Entity::delete_by_id(actor.org, row.id).exec(&txn).await?;
    audit::record(platform, &txn, actor, "domain.deleted", row.id, &row.name).await?;
    txn.commit().await?;
    Ok(row.id)
}

fn hours(typed: u16) -> Result<i32> {
    let refusal = || Error::invalid("every_hours", format!("must be from 0 to {MAX_HOURS}."));
    (typed <= MAX_HOURS).then_some(typed.into()).ok_or_else(refusal)
}

fn check_domain_limit(field: &str, names: &BTreeSet<String>) -> Result<()> {
    let refusal = || {
        Error::invalid(
            field,
            format!("an organisation can have {MAX_DOMAINS} domains, and this would make {}.", names.len()),
        )
    };
    (names.len() <= MAX_DOMAINS).then_some(()).ok_or_else(refusal)
}

/// Locks the organisation and returns its domain names. No other domain can be added until the transaction ends.
async fn locked_names(txn: &DatabaseTransaction, actor: &Actor) -> Result<BTreeSet<String>> {
    actor.require_all_applications()?;
    lock_organisation(txn, actor.org).await?;
    Ok(leads::domain_names(txn, actor.org).await?.into_iter().collect())
}

async fn insert(
    platform: &Platform,
    txn: &DatabaseTransaction,
    actor: &Actor,
    name: String,
    every_hours: i32,
) -> Result<Model> {
    // A domain under another starts in that one's application, so that no finding moves.
    let above = Entity::find(actor.org).filter(Column::Name.is_in(parent_domains(&name))).all(txn).await?;
    let application_id =
        above.into_iter().max_by_key(|row| row.name.len()).and_then(|row| row.application_id);
    let row = Model {
        id: Uuid::now_v7(),
        org_id: actor.org,
        name,
        every_hours,
        next_run_at: (every_hours > 0).then(|| platform.now()),
        created_at: platform.now(),
        has_baseline: false,
        application_id,
        proven_by: None,
        confirmed_at: None,
        checked_at: None,
        problem: None,
    };
    Entity::insert(row.clone().into_active_model()).exec_without_returning(txn).await?;
    audit::record(platform, txn, actor, "domain.added", row.id, &row.name).await?;
    Ok(row)
}

/// Moves the assets and changes under a new domain from its parent domains to it, because a name belongs to the closest
/// domain above it.
async fn move_assets_from_parents(txn: &DatabaseTransaction, new: &Model) -> Result<()> {
    let above = Entity::find(new.org_id).filter(Column::Name.is_in(parent_domains(&new.name)));
    let above: Vec<Uuid> = above.select_only().column(Column::Id).into_tuple().all(txn).await?;
    let under = || store::like("%.", &new.name, "");
    asset::Entity::update_many(Within(new.org_id))
        .col_expr(asset::Column::DomainId, new.id.into())
        .filter(asset::Column::DomainId.is_in(above.clone()))
        .filter(asset::Column::Name.eq(&new.name).or(asset::Column::Name.like(under())))
        .exec(txn)
        .await?;
    asset_change::Entity::update_many(Within(new.org_id))
        .col_expr(asset_change::Column::DomainId, new.id.into())
        .filter(asset_change::Column::DomainId.is_in(above))
        .filter(asset_change::Column::Name.eq(&new.name).or(asset_change::Column::Name.like(under())))
        .exec(txn)
        .await?;
    Ok(())
}
