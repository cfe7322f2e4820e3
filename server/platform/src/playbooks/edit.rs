//! Adding, replacing and deleting playbooks.

use parapet_entity::{
    Json,
    playbook::{Entity, Model},
};
use parapet_scanner::AuthFields;
use sea_orm::{
    ActiveModelTrait, DatabaseTransaction, DbErr, EntityTrait, IntoActiveModel, QuerySelect, SqlErr,
};
use uuid::Uuid;

use super::{
    Credentials, Definition, Playbook, PlaybookFields, built_in, credentials_owner, dependants, file,
    hidden_urls, read::select_playbook, require, view,
};
use crate::{
    Actor, Error, IfMatch, Platform, Result,
    actor::Action,
    audit,
    error::{all_valid, error_of},
    hidden_urls::HiddenUrls,
    input, store, targets,
};

pub async fn create(platform: &Platform, actor: &Actor, fields: PlaybookFields) -> Result<Playbook> {
    require(platform, actor, Action::ManagePlaybooks)?;
    let checked = check(platform, actor, fields, None).await?;
    let blank = Model {
        id: Uuid::now_v7(),
        org_id: actor.org,
        name_key: String::new(),
        definition: String::new(),
        sealed_credentials: None,
        sealed_urls: None,
        credential_origins: Json::default(),
        other_user_count: 0,
        created_at: platform.now(),
        updated_at: platform.now(),
    };
    let row = apply(platform, checked, blank)?;
    let playbook = view(&row)?;
    let txn = platform.db.begin().await?;
    Entity::insert(row.into_active_model())
        .exec_without_returning(&txn)
        .await
        .map_err(name_conflict(&playbook))?;
    audit::record(platform, &txn, actor, "playbook.created", &playbook.id, &playbook.definition.name).await?;
    txn.commit().await?;
    Ok(playbook)
}

/// Replaces a playbook's settings. Omitted credentials are kept, unless the target's origin changes.
pub async fn update(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    fields: PlaybookFields,
    if_match: &IfMatch,
) -> Result<Playbook> {
    require(platform, actor, Action::ManagePlaybooks)?;
    let saved = super::find(platform, actor, id).await?.playbook;
    super::require_place(platform, actor, saved.definition.place()).await?;
    let checked = check(platform, actor, fields, Some(&saved)).await?;
    let txn = platform.db.begin().await?;
    let before = locked(&txn, actor, id, if_match).await?;
    if checked.definition.place().is_none() && view(&before)?.definition.place().is_some() {
        dependants::check_loss_of_target(&txn, &before).await?;
    }
    let row = apply(platform, checked, before)?;
    let playbook = view(&row)?;
    row.into_active_model().reset_all().update(&txn).await.map_err(name_conflict(&playbook))?;
    audit::record(platform, &txn, actor, "playbook.updated", &playbook.id, &playbook.definition.name).await?;
    txn.commit().await?;
    Ok(playbook)
}

/// Adds a playbook from a file, or replaces the settings of the playbook `replace`.
pub async fn import(
    platform: &Platform,
    actor: &Actor,
    yaml: &str,
    replace: Option<&str>,
    if_match: &IfMatch,
) -> Result<Playbook> {
    require(platform, actor, Action::ManagePlaybooks)?;
    let fields = file::read_file(yaml)?;
    let saved = match replace {
        Some(id) => update(platform, actor, id, fields, if_match).await,
        None => create(platform, actor, fields).await,
    };
    saved.map_err(|error| file::with_line_number(yaml, error))
}

/// Deletes a playbook with its credentials, unless something uses it. Its scans are kept. This works on every plan.
pub async fn delete(platform: &Platform, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Uuid> {
    actor.require(Action::ManagePlaybooks)?;
    super::require_place(
        platform,
        actor,
        super::find(platform, actor, id).await?.playbook.definition.place(),
    )
    .await?;
    let txn = platform.db.begin().await?;
    let row = locked(&txn, actor, id, if_match).await?;
    dependants::check_deletion(&txn, &row).await?;
    Entity::delete_by_id(actor.org, row.id).exec(&txn).await?;
    audit::record(platform, &txn, actor, "playbook.deleted", row.id, view(&row)?.definition.name).await?;
    txn.commit().await?;
    Ok(row.id)
}

/// Fields that have been validated, apart from their credentials.
struct Checked {
    definition: Definition,
    auth: Option<AuthFields>,
    other_users: Option<Vec<AuthFields>>,
    /// Who gets the credentials, if they are all given anew.
    recipients: Vec<String>,
}

async fn check(
    platform: &Platform,
    actor: &Actor,
    fields: PlaybookFields,
    saved: Option<&Playbook>,
) -> Result<Checked> {
    let name = check_name(platform, actor, &fields.name, saved).await;
    let definition = fields.definition();
    let saved_target = saved.and_then(|saved| saved.definition.target.as_deref());
    let token = match &definition {
        Ok(definition) => {
            super::require_place(platform, actor, definition.place()).await?;
            targets::check_masked(platform, actor.org, definition.target.as_deref(), saved_target).await
        }
        Err(_) => Ok(()),
    };
    // Saving checks the credentials too, but only once the rest is valid.
    if let Err(error) = all_valid([name, error_of(&definition), token]) {
        let users = input::check_users(
            fields.target.as_deref(),
            fields.auth.as_ref(),
            fields.other_users.as_deref().unwrap_or_default(),
        );
        all_valid([Err(error), users])?;
    }
    let definition = definition?;
    let recipients = match definition.target.as_ref().filter(|_| fields.auth.is_some()) {
        Some(target) => targets::saved_recipients(platform, actor.org, &store::parse(target)?).await?,
        None => Vec::new(),
    };
    Ok(Checked { definition, auth: fields.auth, other_users: fields.other_users, recipients })
}

/// A playbook is looked up by id or name, so a name must not be mistaken for an id or for another playbook's.
async fn check_name(platform: &Platform, actor: &Actor, typed: &str, saved: Option<&Playbook>) -> Result<()> {
    let name = input::name("name", typed)?;
    if name.parse::<Uuid>().is_ok() {
        return Err(Error::invalid("name", "must not look like an id."));
    }
    let holder = match built_in(&name) {
        Some(playbook) => Some(playbook.id),
        None => select_playbook(actor, &name)?.one(platform.db.read()).await?.map(|row| row.id.to_string()),
    };
    let is_taken = holder.is_some_and(|id| saved.is_none_or(|saved| saved.id != id));
    if is_taken { Err(Error::PlaybookExists(name)) } else { Ok(()) }
}

/// Returns the row `before` with the fields applied.
fn apply(platform: &Platform, checked: Checked, before: Model) -> Result<Model> {
    let Checked { mut definition, auth, other_users, recipients } = checked;
    let keeps =
        before.sealed_credentials.is_some() && view(&before)?.definition.origin()? == definition.origin()?;
    let earlier = hidden_urls(platform, &before)?;
    let mut hidden = HiddenUrls::default();
    for url in definition.urls_mut() {
        hidden.save(&earlier, &url.key, &url.field, url.text)?;
    }
    let mut row = Model {
        name_key: definition.name.to_lowercase(),
        definition: store::to_json(&definition)?,
        sealed_credentials: before.sealed_credentials.clone().filter(|_| keeps),
        other_user_count: if keeps { before.other_user_count } else { 0 },
        updated_at: platform.now(),
        ..before
    };
    row.sealed_urls = hidden.seal(platform, &credentials_owner(&row)?)?;
    let saved = || Credentials::of(platform, &row).map(Option::unwrap_or_default);
    let credentials = match (auth, other_users) {
        (None, None) => return Ok(row),
        (None, Some(other_users)) => Credentials { other_users, ..saved()? },
        (Some(auth), None) if auth != AuthFields::default() && row.other_user_count > 0 => {
            Credentials { auth, ..saved()? }
        }
        (Some(auth), other_users) => {
            row.credential_origins = Json(recipients);
            Credentials { auth, other_users: other_users.unwrap_or_default() }
        }
    };
    credentials.encrypt_into(platform, &mut row)?;
    Ok(row)
}

async fn locked(txn: &DatabaseTransaction, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Model> {
    if built_in(id).is_some() {
        return Err(Error::PlaybookBuiltIn);
    }
    let row =
        select_playbook(actor, id)?.lock_exclusive().one(txn).await?.ok_or(Error::NotFound("playbook"))?;
    if_match.check("playbook", &view(&row)?.version)?;
    Ok(row)
}

fn name_conflict(playbook: &Playbook) -> impl FnOnce(DbErr) -> Error {
    |error| match error.sql_err() {
        Some(SqlErr::UniqueConstraintViolation(_)) => Error::PlaybookExists(playbook.definition.name.clone()),
        _ => error.into(),
    }
}
