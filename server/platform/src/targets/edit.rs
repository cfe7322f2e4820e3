//! Adding, changing and deleting targets.

use parapet_entity::{
    Json, Within,
    target::{Column, Entity, Model},
    target_proof,
};
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectionTrait, DatabaseTransaction, DbErr, EntityTrait, IntoActiveModel,
    QueryFilter, QuerySelect, SqlErr, sea_query::OnConflict,
};
use uuid::Uuid;

use super::{
    Importance, NewTarget, Target, TargetChanges, own, probed_origins, proof, read::view,
    scanned::last_completed, version_of,
};
use crate::{
    Actor, Error, IfMatch, Platform, Result,
    actor::Action,
    application_map::{self, ApplicationMap},
    audit,
    error::{all_valid, error_of},
    input, store,
};

/// Nothing is sent to the target until it is verified or scanned.
pub async fn create(platform: &Platform, actor: &Actor, mut new: NewTarget) -> Result<Target> {
    let application = input::non_blank(new.application.take());
    actor.require(Action::ManageTargets)?;
    let unused = check_url_is_unused(platform.db.read(), actor, None, &new.url).await;
    let row = draft(platform, actor, new);
    let row = all_valid([unused, error_of(&row)]).and(row)?;
    let txn = platform.db.begin().await?;
    let row = insert_in_application(platform, &txn, actor, row, application).await?;
    txn.commit().await?;
    view(platform, row).await
}

/// Validates a new target, and returns its row without storing it.
pub(crate) fn draft(platform: &Platform, actor: &Actor, new: NewTarget) -> Result<Model> {
    actor.require(Action::ManageTargets)?;
    let blank = Model {
        id: Uuid::now_v7(),
        org_id: actor.org,
        url: String::new(),
        application_id: None,
        tags: Json::default(),
        importance: Importance::default(),
        origins: Json::default(),
        load_only_origins: Json::default(),
        sealed_auth: None,
        sealed_urls: None,
        sealed_headers: None,
        header_names: Json::default(),
        sealed_certificate: None,
        created_at: platform.now(),
        last_scanned_at: None,
        writes: None,
        expectations: Json::default(),
        include_patterns: Json::default(),
        exclude_patterns: Json::default(),
        parameter_values: Json::default(),
        certificate_fingerprints: Json::default(),
    };
    TargetChanges::from(new).apply(platform, blank)
}

/// Stores a new target in the application that is named, or else in the one that its URL is in already.
pub(crate) async fn insert_in_application(
    platform: &Platform,
    txn: &DatabaseTransaction,
    actor: &Actor,
    mut row: Model,
    application: Option<String>,
) -> Result<Model> {
    let map = locked_map(txn, actor).await?;
    row.application_id = match application {
        Some(typed) => Some(application_map::named(txn, actor, &typed).await?.id),
        None => map.of_url(&row.url),
    };
    check_reach(&map, actor, None, &row)?;
    let row = insert(platform, txn, actor, row).await?;
    if row.application_id != map.of_url(&row.url) || !row.origins.is_empty() {
        application_map::reassign(txn, actor.org, &map).await?;
    }
    Ok(row)
}

/// Locks the organisation before any target, in the same order as a scan that ends.
async fn locked_map(txn: &DatabaseTransaction, actor: &Actor) -> Result<ApplicationMap> {
    store::lock_organisation(txn, actor.org).await?;
    ApplicationMap::of(txn, actor.org).await
}

/// Someone who is limited to some applications must not use a target to reach beyond them.
fn check_reach(map: &ApplicationMap, actor: &Actor, before: Option<&Model>, row: &Model) -> Result<()> {
    if before.is_none_or(|before| before.url != row.url) {
        map.require(actor, &row.url)?;
    }
    let mut added =
        row.origins.iter().filter(|origin| before.is_none_or(|before| !before.origins.contains(origin)));
    if !actor.scope.includes(row.application_id)
        || added
            .any(|origin| !map.has_origin(&actor.scope, origin) || !actor.scope.includes(map.of_url(origin)))
    {
        return Err(Error::AllApplicationsNeeded);
    }
    Ok(())
}

pub(crate) async fn insert(
    platform: &Platform,
    txn: &DatabaseTransaction,
    actor: &Actor,
    mut row: Model,
) -> Result<Model> {
    row.last_scanned_at = last_completed(txn, &row).await?;
    Entity::insert(row.clone().into_active_model())
        .exec_without_returning(txn)
        .await
        .map_err(duplicate_url_error(&row))?;
    align_proofs(txn, &row).await?;
    audit::record(platform, txn, actor, "target.created", row.id, &row.url).await?;
    Ok(row)
}

pub async fn update(
    platform: &Platform,
    actor: &Actor,
    id: &str,
    mut changes: TargetChanges,
    if_match: &IfMatch,
) -> Result<Target> {
    actor.require(Action::ManageTargets)?;
    let txn = platform.db.begin().await?;
    let map = locked_map(&txn, actor).await?;
    let before = locked(&txn, actor, id, if_match).await?;
    let application = changes.application.take();
    let url = changes.url.as_deref().unwrap_or(&before.url);
    let unused = check_url_is_unused(&txn, actor, Some(before.id), url).await;
    let row = changes.apply(platform, before.clone());
    let mut row = all_valid([unused, error_of(&row)]).and(row)?;
    if let Some(typed) = application {
        row.application_id = match input::non_blank(Some(typed)) {
            Some(typed) => Some(application_map::named(&txn, actor, &typed).await?.id),
            None => None,
        };
    }
    check_reach(&map, actor, Some(&before), &row)?;
    if row.url != before.url {
        row.last_scanned_at = last_completed(&txn, &row).await?;
    }
    if row != before {
        row.clone().into_active_model().reset_all().update(&txn).await.map_err(duplicate_url_error(&row))?;
        align_proofs(&txn, &row).await?;
        if (row.application_id, &row.url, &row.origins)
            != (before.application_id, &before.url, &before.origins)
        {
            application_map::reassign(&txn, actor.org, &map).await?;
        }
        audit::record(platform, &txn, actor, "target.updated", row.id, difference(&before, &row)).await?;
    }
    txn.commit().await?;
    view(platform, row).await
}

/// Deletes a target with its proofs and credentials. Its scans and findings are kept, and stay in its application.
pub async fn delete(platform: &Platform, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Uuid> {
    actor.require(Action::ManageTargets)?;
    let txn = platform.db.begin().await?;
    let row = locked(&txn, actor, id, if_match).await?;
    Entity::delete_by_id(actor.org, row.id).exec(&txn).await?;
    audit::record(platform, &txn, actor, "target.deleted", row.id, &row.url).await?;
    txn.commit().await?;
    Ok(row.id)
}

async fn locked(txn: &DatabaseTransaction, actor: &Actor, id: &str, if_match: &IfMatch) -> Result<Model> {
    let row = own(actor, id)?.lock_exclusive().one(txn).await?.ok_or(Error::NotFound("target"))?;
    if_match.check("target", &version_of(&row))?;
    Ok(row)
}

/// Lets a duplicate be reported with the other fields. The unique index catches one in an application that the actor
/// cannot see, or one that is added meanwhile.
async fn check_url_is_unused(
    db: &impl ConnectionTrait,
    actor: &Actor,
    own_id: Option<Uuid>,
    typed: &str,
) -> Result<()> {
    let url = input::parse_target_url("url", typed)?.masked();
    match Entity::find_in(&actor.scope).filter(Column::Url.eq(url.as_str())).one(db).await? {
        Some(other) if Some(other.id) != own_id => Err(Error::TargetExists(other.url)),
        _ => Ok(()),
    }
}

fn duplicate_url_error(row: &Model) -> impl FnOnce(DbErr) -> Error {
    |error| match error.sql_err() {
        Some(SqlErr::UniqueConstraintViolation(_)) => Error::TargetExists(row.url.clone()),
        _ => error.into(),
    }
}

/// Makes the proof rows match the target's origins. An existing origin keeps its proof, and a new one starts unproven.
async fn align_proofs(txn: &DatabaseTransaction, row: &Model) -> Result<()> {
    use target_proof::{Column, Entity};
    let origins = probed_origins(row)?;
    Entity::delete_many(Within(row.org_id))
        .filter(Column::TargetId.eq(row.id))
        .filter(Column::Origin.is_not_in(origins.clone()))
        .exec(txn)
        .await?;
    for origin in origins {
        Entity::insert(proof::unchecked(row, origin).into_active_model())
            .on_conflict(OnConflict::columns([Column::TargetId, Column::Origin]).do_nothing().to_owned())
            .exec_without_returning(txn)
            .await?;
    }
    Ok(())
}

fn difference(before: &Model, after: &Model) -> String {
    let changes = [
        ("url", before.url != after.url || before.sealed_urls != after.sealed_urls),
        ("application", before.application_id != after.application_id),
        ("tags", before.tags != after.tags),
        ("importance", before.importance != after.importance),
        ("origins", before.origins != after.origins),
        ("load-only origins", before.load_only_origins != after.load_only_origins),
        ("writes", before.writes != after.writes),
        ("include", before.include_patterns != after.include_patterns),
        ("exclude", before.exclude_patterns != after.exclude_patterns),
        ("values", before.parameter_values != after.parameter_values),
        ("certificate fingerprints", before.certificate_fingerprints != after.certificate_fingerprints),
        ("expectations", before.expectations != after.expectations),
        ("credentials", before.sealed_auth != after.sealed_auth),
        ("extra headers", before.sealed_headers != after.sealed_headers),
        ("client certificate", before.sealed_certificate != after.sealed_certificate),
    ];
    let changed: Vec<_> = changes.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect();
    format!("{}: {}", after.url, changed.join(", "))
}
