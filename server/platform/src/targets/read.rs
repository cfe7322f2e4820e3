//! Reading and listing targets.

use parapet_entity::{
    Tenant, Within,
    target::{Column, Entity, Model},
    target_proof,
};
use sea_orm::{ColumnTrait, QueryFilter, QueryTrait};
use uuid::Uuid;

use super::{Target, challenge, own, probed_origins, proof, version_of};
use crate::{
    Actor, Error, Page, PageRequest, Platform, Result, actor::Action, application_map, input, store,
};

pub async fn get(platform: &Platform, actor: &Actor, id: &str) -> Result<Target> {
    actor.require(Action::ReadTargets)?;
    view(platform, own(actor, id)?.one(platform.db.read()).await?.ok_or(Error::NotFound("target"))?).await
}

/// Newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    search: Option<&str>,
    tag: Option<&str>,
    application: Option<&str>,
    page: &PageRequest,
) -> Result<Page<Target>> {
    actor.require(Action::ReadTargets)?;
    let window = page.window::<Uuid>()?;
    let tag = tag.map(|typed| input::tag("tag", typed)).transpose()?;
    let query = Entity::find_in(&application_map::narrow(platform, actor, application).await?)
        .filter(store::has_words(&[Column::Url, Column::Tags], search)?)
        .apply_if(tag, |query, tag| query.filter(Column::Tags.like(store::listing(&tag))));
    let rows = window.newest_first(platform.db.read(), query, Column::Id).await?;
    let proofs = proofs_of(platform, actor.org, rows.iter().map(|row| row.id).collect()).await?;
    let token = challenge::token(platform, actor.org).await?;
    window.page(rows, |row| Ok((row.id, assemble(row, &proofs, &token)?)))
}

pub(super) async fn view(platform: &Platform, row: Model) -> Result<Target> {
    let token = challenge::token(platform, row.org_id).await?;
    let proofs = proofs_of(platform, row.org_id, vec![row.id]).await?;
    assemble(row, &proofs, &token)
}

pub(super) async fn proofs_of(
    platform: &Platform,
    org: Tenant,
    targets: Vec<Uuid>,
) -> Result<Vec<target_proof::Model>> {
    let theirs =
        target_proof::Entity::find(Within(org)).filter(target_proof::Column::TargetId.is_in(targets));
    Ok(theirs.all(platform.db.read()).await?)
}

fn assemble(row: Model, stored: &[target_proof::Model], token: &str) -> Result<Target> {
    let proofs = probed_origins(&row)?.into_iter().map(|origin| {
        let found = stored.iter().find(|proof| proof.target_id == row.id && proof.origin == origin);
        proof::view(found.cloned().unwrap_or_else(|| proof::unchecked(&row, origin)), token)
    });
    let proofs = proofs.collect::<Result<Vec<_>>>()?;
    Ok(Target {
        version: version_of(&row),
        id: row.id,
        url: row.url,
        application_id: row.application_id,
        tags: row.tags.0,
        importance: row.importance,
        origins: row.origins.0,
        load_only_origins: row.load_only_origins.0,
        writes: row.writes,
        include: row.include_patterns.0,
        exclude: row.exclude_patterns.0,
        values: row.parameter_values.0,
        expect: row.expectations.0,
        certificate_fingerprints: row.certificate_fingerprints.0,
        has_credentials: row.sealed_auth.is_some(),
        extra_header_names: row.header_names.0,
        has_client_certificate: row.sealed_certificate.is_some(),
        created_at: row.created_at,
        verified: proofs.iter().all(|proof| proof.method.is_some()),
        token: token.to_owned(),
        proofs,
    })
}
