//! Adding, changing and deleting applications. Each change moves the findings and scans that it affects.

use async_graphql::{InputObject, MaybeUndefined};
use parapet_entity::{
    ApplicationScope, Json,
    application::{Column, Entity, Model},
    finding, import, trigger,
};
use parapet_scanner::text;
use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Application, view};
use crate::{
    Actor, Error, IfMatch, Platform, Result,
    actor::Action,
    application_map::{self, ApplicationMap, is_same_repository},
    audit,
    error::{collect_valid, try_all},
    findings, input,
    store::{self, Transaction},
    tallies,
    targets::{self, Importance, NewTarget},
};

const MAX_APPLICATIONS: usize = 500;
/// Of each kind: targets, domains and repositories.
const MAX_PARTS: usize = 200;
const BATCH_SIZE: usize = 500;

/// An application to add.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "CreateApplicationInput")]
pub struct NewApplication {
    /// Its name, which must be unique in the organisation, ignoring case.
    #[schema(example = "Web shop")]
    pub name: String,
    /// The e-mail address of the member whom its new findings are assigned to.
    pub owner: Option<String>,
    /// How much it matters to the business. The default is `medium`.
    pub importance: Option<Importance>,
    /// Up to 200 targets, each an id or a URL. A URL that is not a target yet becomes one.
    pub targets: Option<Vec<String>>,
    /// Up to 200 watched domains, each an id or a name.
    pub domains: Option<Vec<String>>,
    /// Up to 200 repositories, each a URL or a name such as `acme/shop`.
    pub repositories: Option<Vec<String>>,
}

/// Changes to an application. Omitted fields are unchanged.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "UpdateApplicationInput")]
pub struct ApplicationChanges {
    /// Its name, which must be unique in the organisation, ignoring case.
    pub name: Option<String>,
    /// The e-mail address of the member whom its new findings are assigned to. Null or an empty string removes the owner.
    #[serde(default, deserialize_with = "input::maybe_undefined")]
    #[schema(value_type = Option<String>)]
    pub owner: MaybeUndefined<String>,
    /// How much it matters to the business.
    pub importance: Option<Importance>,
    /// Replaces its targets: up to 200, each an id or a URL. A URL that is not a target yet becomes one.
    pub targets: Option<Vec<String>>,
    /// Replaces its watched domains: up to 200, each an id or a name.
    pub domains: Option<Vec<String>>,
    /// Replaces its repositories: up to 200, each a URL or a name such as `acme/shop`.
    pub repositories: Option<Vec<String>>,
}

pub async fn create(platform: &Platform, actor: &Actor, new: NewApplication) -> Result<Application> {
    let edit = Edit::begin(platform, actor).await?;
    if edit.before.applications.iter().count() >= MAX_APPLICATIONS {
        return Err(Error::invalid(
            "name",
            format!("an organisation can have {MAX_APPLICATIONS} applications. Delete one first."),
        ));
    }
    let blank = Model {
        id: Uuid::now_v7(),
        org_id: actor.org,
        name: String::new(),
        name_key: String::new(),
        owner: None,
        importance: Importance::default(),
        repositories: Json::default(),
        created_at: platform.now(),
    };
    Entity::insert(blank.clone().into_active_model()).exec_without_returning(&edit.txn).await?;
    let NewApplication { name, owner, importance, targets, domains, repositories } = new;
    let changes = ApplicationChanges {
        name: Some(name),
        owner: Some(owner).into(),
        importance,
        targets,
        domains,
        repositories,
    };
    edit.save(blank, changes, "application.created").await
}

pub async fn update(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    changes: ApplicationChanges,
    if_match: &IfMatch,
) -> Result<Application> {
    let (edit, row) = Edit::of(platform, actor, id, if_match).await?;
    edit.save(row, changes, "application.updated").await
}

/// Its targets, domains, findings and scans are kept, and belong to no application. Its triggers, standing rules and
/// mailed reports are deleted, because they must not start to apply to the whole organisation.
pub async fn delete(platform: &Platform, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Uuid> {
    let (edit, row) = Edit::of(platform, actor, id, if_match).await?;
    let txn = &edit.txn;
    let own = ApplicationScope::of(actor.org, Some(row.id));
    edit.set_targets(row.id, &[]).await?;
    edit.set_domains(row.id, &[]).await?;
    let findings = finding::Entity::find_in(&own).select_only().column(finding::Column::Id);
    for batch in findings.into_tuple::<Uuid>().all(txn).await?.chunks(BATCH_SIZE) {
        tallies::move_findings(txn, actor.org, batch, None).await?;
    }
    application_map::reassign_scans(txn, actor.org, None, Some(row.id), None).await?;
    import::Entity::update_many(actor.org)
        .col_expr(import::Column::ApplicationId, None::<Uuid>.into())
        .filter(import::Column::ApplicationId.eq(row.id))
        .exec(txn)
        .await?;
    trigger::Entity::delete_many(actor.org)
        .filter(trigger::Column::ApplicationId.eq(row.id))
        .exec(txn)
        .await?;
    findings::end_triage_rules(txn, &own, platform.now()).await?;
    Entity::delete_many(actor.org).filter(Column::Id.eq(row.id)).exec(txn).await?;
    audit::record(platform, txn, actor, "application.deleted", row.id, row.name).await?;
    edit.txn.commit().await?;
    Ok(row.id)
}

/// A transaction that holds the organisation's lock.
struct Edit<'a> {
    platform: &'a Platform,
    actor: &'a Actor,
    txn: Transaction,
    before: ApplicationMap,
}

impl<'a> Edit<'a> {
    async fn begin(platform: &'a Platform, actor: &'a Actor) -> Result<Self> {
        actor.require(Action::ManageApplications)?;
        actor.require_all_applications()?;
        let txn = platform.db.begin().await?;
        store::lock_organisation(&txn, actor.org).await?;
        let before = ApplicationMap::of(&txn, actor.org).await?;
        Ok(Self { platform, actor, txn, before })
    }

    async fn of(
        platform: &'a Platform,
        actor: &'a Actor,
        id: &str,
        if_match: &IfMatch,
    ) -> Result<(Self, Model)> {
        actor.require(Action::ManageApplications)?;
        // Another team's application is not found, rather than forbidden.
        application_map::named(platform.db.read(), actor, id).await?;
        let edit = Self::begin(platform, actor).await?;
        let row = application_map::named(&edit.txn, actor, id).await?;
        if_match.check("application", &view(&edit.txn, row.clone()).await?.version)?;
        Ok((edit, row))
    }

    async fn save(
        self,
        mut row: Model,
        changes: ApplicationChanges,
        audited: &'static str,
    ) -> Result<Application> {
        let name = changes.name.map(|typed| self.checked_name(row.id, &typed)).transpose();
        let owner = match changes.owner.is_undefined() {
            true => Ok(row.owner.clone()),
            false => self.checked_owner(row.id, changes.owner.take()).await,
        };
        let repositories =
            changes.repositories.as_ref().map(|typed| self.checked_repositories(row.id, typed)).transpose();
        let mut parts = Vec::new();
        if let Some(typed) = &changes.targets {
            parts.push(self.set_targets(row.id, typed).await);
        }
        if let Some(typed) = &changes.domains {
            parts.push(self.set_domains(row.id, typed).await);
        }
        let parts = collect_valid(parts);
        try_all!(name, owner, repositories, parts);
        let moves = !parts.is_empty() || repositories.is_some();
        row.name = name.unwrap_or(row.name);
        row.name_key = row.name.to_lowercase();
        row.owner = owner;
        row.repositories = repositories.map_or(row.repositories, Json);
        row.importance = changes.importance.unwrap_or(row.importance);
        row.clone().into_active_model().reset_all().update(&self.txn).await?;
        if moves {
            application_map::reassign(&self.txn, row.org_id, &self.before).await?;
        }
        let saved = view(&self.txn, row).await?;
        let parts = saved.targets.iter().chain(&saved.domains).map(|part| &*part.name);
        let parts: Vec<_> = parts.chain(saved.repositories.iter().map(String::as_str)).collect();
        audit::record(
            self.platform,
            &self.txn,
            self.actor,
            audited,
            saved.id,
            format!("{}: {}", saved.name, parts.join(", ")),
        )
        .await?;
        self.txn.commit().await?;
        Ok(saved)
    }

    async fn checked_owner(&self, id: Uuid, typed: Option<String>) -> Result<Option<String>> {
        let Some(typed) = input::non_blank(typed) else { return Ok(None) };
        let owner = findings::member(&self.txn, self.actor, "owner", &typed).await?;
        match findings::can_see(&self.txn, self.actor.org, &owner, Some(id)).await? {
            true => Ok(Some(owner)),
            false => {
                Err(Error::invalid("owner", "is limited to other applications. Give them this one first."))
            }
        }
    }

    fn checked_name(&self, id: Uuid, typed: &str) -> Result<String> {
        let name = input::name("name", typed)?;
        if name.parse::<Uuid>().is_ok() || name.eq_ignore_ascii_case(application_map::NONE) {
            return Err(Error::invalid("name", "must not look like an id, or be the word none."));
        }
        let is_taken =
            self.before.applications.iter().any(|it| it.id != id && it.name_key == name.to_lowercase());
        if is_taken { Err(Error::ApplicationExists(name)) } else { Ok(name) }
    }

    fn checked_repositories(&self, id: Uuid, typed: &[String]) -> Result<Vec<String>> {
        input::distinct("repositories", MAX_PARTS, typed, |typed| {
            let name = application_map::repository("repositories", typed)?;
            let mut others = self.before.applications.iter().filter(|it| it.id != id);
            let holder = others.find(|it| it.repositories.iter().any(|own| is_same_repository(own, &name)));
            self.refuse_taken("repositories", &name, holder.map(|it| it.id), id)?;
            Ok(name)
        })
    }

    /// Taking something from another application would change who can see it, so it must be given up first.
    fn refuse_taken(&self, field: &str, name: &str, holder: Option<Uuid>, id: Uuid) -> Result<()> {
        match self.before.applications.get(holder.filter(|holder| *holder != id)) {
            Some(holder) => Err(Error::invalid(
                field,
                format!("{name} belongs to {}. Remove it there first.", holder.name),
            )),
            None => Ok(()),
        }
    }

    async fn set_targets(&self, id: Uuid, typed: &[String]) -> Result<()> {
        use parapet_entity::target::{Column, Entity};
        let org = self.actor.org;
        input::check_count("targets", MAX_PARTS, typed)?;
        let mut chosen = Vec::new();
        for typed in typed {
            chosen.push(self.find_or_add_target(id, input::trim(typed)).await);
        }
        let chosen = input::entries("targets", chosen)?;
        let set = |application: Option<Uuid>| {
            Entity::update_many(org).col_expr(Column::ApplicationId, application.into())
        };
        set(None).filter(Column::ApplicationId.eq(id)).exec(&self.txn).await?;
        set(Some(id)).filter(Column::Id.is_in(chosen)).exec(&self.txn).await?;
        Ok(())
    }

    async fn find_or_add_target(&self, id: Uuid, typed: &str) -> Result<Uuid> {
        use parapet_entity::target::{Column, Entity};
        let target_id = typed.parse::<Uuid>().ok();
        let which = match target_id {
            Some(target_id) => Column::Id.eq(target_id),
            None => Column::Url.eq(input::parse_target_url("targets", typed)?.masked().as_str()),
        };
        let row = match Entity::find(self.actor.org).filter(which).one(&self.txn).await? {
            Some(row) => row,
            None if target_id.is_some() => return Err(Error::NotFound("target")),
            None => {
                let new = NewTarget { url: typed.to_owned(), ..NewTarget::default() };
                let new = targets::draft(self.platform, self.actor, new)?;
                targets::insert(self.platform, &self.txn, self.actor, new).await?
            }
        };
        self.refuse_taken("targets", &row.url, row.application_id, id)?;
        Ok(row.id)
    }

    async fn set_domains(&self, id: Uuid, typed: &[String]) -> Result<()> {
        use parapet_entity::domain::{Column, Entity};
        let org = self.actor.org;
        let watched = Entity::find(org).all(&self.txn).await?;
        let chosen = input::distinct("domains", MAX_PARTS, typed, |typed| {
            let typed = input::trim(typed);
            let name = parapet_surface::read_domain(typed).unwrap_or_default();
            let row = watched.iter().find(|row| row.name == name || typed.parse() == Ok(row.id));
            let unknown = || {
                Error::invalid(
                    "domains",
                    format!(
                        "\"{}\" is not a watched domain. Add it to the attack surface first.",
                        text::line(typed, 100)
                    ),
                )
            };
            let row = row.ok_or_else(unknown)?;
            self.refuse_taken("domains", &row.name, row.application_id, id)?;
            Ok(row.name.clone())
        })?;
        let set = |application: Option<Uuid>| {
            Entity::update_many(org).col_expr(Column::ApplicationId, application.into())
        };
        set(None).filter(Column::ApplicationId.eq(id)).exec(&self.txn).await?;
        set(Some(id)).filter(Column::Name.is_in(chosen)).exec(&self.txn).await?;
        Ok(())
    }
}
