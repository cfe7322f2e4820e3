//! Adding, changing and deleting schedules.

use async_graphql::{ID, InputObject};
use parapet_entity::schedule::{Entity, Model};
use sea_orm::{ActiveModelTrait, DatabaseTransaction, EntityTrait, IntoActiveModel, QuerySelect};
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Schedule, get, hidden_urls, own, read::view, timing::Timing, version_of};
use crate::{
    Actor, Error, IfMatch, Platform, Result,
    actor::Action,
    audit,
    error::try_all,
    hidden_urls::HiddenUrls,
    input,
    playbooks::{self, FoundPlaybook, Playbook},
    targets,
};

/// A schedule to add.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "CreateScheduleInput")]
pub struct NewSchedule {
    /// The id or name of the playbook to run.
    #[schema(example = "production")]
    #[schema(value_type = String)]
    pub playbook_id: ID,
    /// The URL to scan instead of the playbook's target.
    #[schema(example = "https://staging.example.com/")]
    pub target: Option<String>,
    /// When to run, as five cron fields. Runs must be at least 15 minutes apart.
    #[schema(example = "0 3 * * 1-5")]
    pub cron: String,
    /// The IANA time zone in which `cron` is read. The default is `UTC`.
    #[schema(example = "Europe/Berlin")]
    pub time_zone: Option<String>,
    /// `true` creates the schedule paused, so that nothing runs until it is resumed.
    pub paused: Option<bool>,
}

/// Changes to a schedule. Omitted fields are unchanged.
#[derive(Debug, Deserialize, ToSchema, InputObject)]
#[serde(deny_unknown_fields)]
#[graphql(name = "UpdateScheduleInput")]
pub struct ScheduleChanges {
    /// The URL to scan instead of the playbook's target. An empty string restores the playbook's target.
    pub target: Option<String>,
    /// When it runs, as five cron fields. Runs must be at least 15 minutes apart.
    #[schema(example = "0 3 * * 1-5")]
    pub cron: Option<String>,
    /// The IANA time zone in which `cron` is read.
    #[schema(example = "Europe/Berlin")]
    pub time_zone: Option<String>,
    /// `true` pauses the schedule and `false` resumes it. Runs that fall within a pause are skipped.
    pub paused: Option<bool>,
}

/// Creates a schedule. The egress guard checks the target at each firing, not here.
pub async fn create(platform: &Platform, actor: &Actor, new: NewSchedule) -> Result<Schedule> {
    playbooks::require(platform, actor, Action::ManagePlaybooks)?;
    let FoundPlaybook { playbook, row } = playbooks::find(platform, actor, &new.playbook_id).await?;
    let own = playbook.definition.target.as_deref();
    targets::check_masked(platform, actor.org, new.target.as_deref(), own).await?;
    let blank = Model {
        id: Uuid::now_v7(),
        org_id: actor.org,
        playbook_id: row.map(|row| row.id),
        built_in: playbook.built_in.then(|| playbook.id.clone()),
        target: None,
        cron: String::new(),
        time_zone: "UTC".into(),
        next_run_at: None,
        claimed_until: None,
        last_firing_id: None,
        sealed_urls: None,
        created_at: platform.now(),
    };
    let changes = ScheduleChanges {
        target: Some(new.target.unwrap_or_default()),
        cron: Some(new.cron),
        time_zone: new.time_zone,
        paused: Some(new.paused.unwrap_or_default()),
    };
    let row = changes.apply(platform, &playbook, blank)?;
    playbooks::require_place(platform, actor, row.target.as_deref().or(playbook.definition.place())).await?;
    let txn = platform.db.begin().await?;
    Entity::insert(row.clone().into_active_model()).exec_without_returning(&txn).await?;
    audit::record(platform, &txn, actor, "schedule.created", row.id, detail(&playbook, &row)).await?;
    txn.commit().await?;
    view(platform, row).await
}

pub async fn update(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    changes: ScheduleChanges,
    if_match: &IfMatch,
) -> Result<Schedule> {
    // Pausing is allowed even if the organisation's plan no longer includes playbooks.
    match changes.paused {
        Some(true) => actor.require(Action::ManagePlaybooks)?,
        _ => playbooks::require(platform, actor, Action::ManagePlaybooks)?,
    }
    let saved = get(platform, actor, id).await?;
    targets::check_masked(platform, actor.org, changes.target.as_deref(), saved.target.as_deref()).await?;
    let playbook = playbooks::find(platform, actor, &saved.playbook.id).await?.playbook;
    if let Some(typed) = input::non_blank(changes.target.clone()) {
        playbooks::require_place(platform, actor, Some(&typed)).await?;
    }
    let txn = platform.db.begin().await?;
    let before = locked(&txn, actor, id, if_match).await?;
    let row = changes.apply(platform, &playbook, before.clone())?;
    if row != before {
        row.clone().into_active_model().reset_all().update(&txn).await?;
        audit::record(platform, &txn, actor, "schedule.updated", row.id, detail(&playbook, &row)).await?;
    }
    txn.commit().await?;
    view(platform, row).await
}

/// Deletes a schedule and its firings. Its scans are kept.
pub async fn delete(platform: &Platform, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Uuid> {
    actor.require(Action::ManagePlaybooks)?;
    let playbook =
        playbooks::find(platform, actor, &get(platform, actor, id).await?.playbook.id).await?.playbook;
    let txn = platform.db.begin().await?;
    let row = locked(&txn, actor, id, if_match).await?;
    Entity::delete_by_id(actor.org, row.id).exec(&txn).await?;
    audit::record(platform, &txn, actor, "schedule.deleted", row.id, detail(&playbook, &row)).await?;
    txn.commit().await?;
    Ok(row.id)
}

async fn locked(txn: &DatabaseTransaction, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Model> {
    let row = own(actor, id)?.lock_exclusive().one(txn).await?.ok_or(Error::NotFound("schedule"))?;
    if_match.check("schedule", &version_of(&row))?;
    Ok(row)
}

impl ScheduleChanges {
    fn apply(self, platform: &Platform, playbook: &Playbook, mut row: Model) -> Result<Model> {
        let target = self.target.map(|typed| target(playbook, input::non_blank(Some(typed)))).transpose();
        let zone = input::non_blank(self.time_zone);
        let timing =
            Timing::parse(self.cron.as_ref().unwrap_or(&row.cron), zone.as_ref().unwrap_or(&row.time_zone));
        let first =
            timing.as_ref().map_err(Clone::clone).and_then(|timing| timing.first_after(platform.now()));
        try_all!(target, timing, first);
        if let Some(target) = target {
            row.target = target;
            let earlier = hidden_urls(platform, &row);
            let mut hidden = HiddenUrls::default();
            row.target.iter_mut().try_for_each(|url| hidden.save(&earlier, "target", "target", url))?;
            row.sealed_urls = hidden.seal(platform, row.id.as_bytes())?;
        }
        // Keep the next run time if the timing is unchanged, so that an edit does not skip a run that is already due.
        let is_same = timing.expression == row.cron && timing.zone.name() == row.time_zone;
        let paused = self.paused.unwrap_or(row.next_run_at.is_none());
        row.next_run_at = (!paused).then(|| row.next_run_at.filter(|_| is_same).unwrap_or(first));
        row.cron = timing.expression;
        row.time_zone = timing.zone.name().to_owned();
        Ok(row)
    }
}

fn target(playbook: &Playbook, typed: Option<String>) -> Result<Option<String>> {
    let definition = &playbook.definition;
    let Some(typed) = typed else {
        let names_one = definition.target.is_some() || definition.spec_url.is_some();
        return names_one
            .then_some(None)
            .ok_or_else(|| Error::invalid("target", "is required, since the playbook names none."));
    };
    if playbook.has_credentials {
        definition.check_credentials_origin(&typed)?;
    }
    Ok(Some(input::parse_target_url("target", &typed)?.to_string()))
}

fn detail(playbook: &Playbook, row: &Model) -> String {
    let state = if row.next_run_at.is_none() { ", paused" } else { "" };
    format!("{}: {} ({}){state}", playbook.definition.name, row.cron, row.time_zone)
}
