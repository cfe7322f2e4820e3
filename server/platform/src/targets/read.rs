//! Reading and listing targets.

use parapet_entity::{
    target::{Column, Entity, Model},
    target_proof,
};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait};
use uuid::Uuid;

use super::{Target, challenge, own, probed_origins, proof};
use crate::{Actor, Error, OrgId, Page, PageRequest, Platform, Result, actor::Action, input, store};

pub async fn get(platform: &Platform, actor: &Actor, id: &str) -> Result<Target> {
    actor.require(Action::ReadTargets)?;
    view(platform, own(actor, id)?.one(platform.db.read()).await?.ok_or(Error::NotFound("target"))?).await
}

/// Newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    tag: Option<&str>,
    page: &PageRequest,
) -> Result<Page<Target>> {
    actor.require(Action::ReadTargets)?;
    let window = page.window::<Uuid>()?;
    let tag = tag.map(|typed| input::tag("tag", typed)).transpose()?;
    let query = Entity::find()
        .filter(Column::OrgId.eq(actor.org.0))
        .apply_if(tag, |query, tag| query.filter(Column::Tags.like(store::listing(&tag))));
    let rows = window.newest_first(query, Column::Id).all(platform.db.read()).await?;
    let proofs = proofs_of(platform, rows.iter().map(|row| row.id).collect()).await?;
    let token = challenge::token(platform, actor.org).await?;
    window.page(rows, |row| Ok((row.id, assemble(row, &proofs, &token)?)))
}

pub(super) async fn view(platform: &Platform, row: Model) -> Result<Target> {
    let token = challenge::token(platform, OrgId(row.org_id)).await?;
    let proofs = proofs_of(platform, vec![row.id]).await?;
    assemble(row, &proofs, &token)
}

pub(super) async fn proofs_of(platform: &Platform, targets: Vec<Uuid>) -> Result<Vec<target_proof::Model>> {
    let theirs = target_proof::Entity::find().filter(target_proof::Column::TargetId.is_in(targets));
    Ok(theirs.all(platform.db.read()).await?)
}

fn assemble(row: Model, stored: &[target_proof::Model], token: &str) -> Result<Target> {
    let proofs = probed_origins(&row)?.into_iter().map(|origin| {
        let found = stored.iter().find(|proof| proof.target_id == row.id && proof.origin == origin);
        proof::view(found.cloned().unwrap_or_else(|| proof::unchecked(&row, origin)), token)
    });
    let proofs = proofs.collect::<Result<Vec<_>>>()?;
    Ok(Target {
        id: row.id,
        url: row.url,
        tags: store::from_json(&row.tags)?,
        importance: store::parse(&row.importance)?,
        origins: store::from_json(&row.origins)?,
        load_only_origins: store::from_json(&row.load_only_origins)?,
        writes: row.writes.as_deref().map(store::parse).transpose()?,
        include: store::from_json(&row.include_patterns)?,
        exclude: store::from_json(&row.exclude_patterns)?,
        values: store::from_json(&row.parameter_values)?,
        expect: store::from_json(&row.expectations)?,
        certificate_fingerprints: store::from_json(&row.certificate_fingerprints)?,
        has_credentials: row.sealed_auth.is_some(),
        extra_header_names: store::from_json(&row.header_names)?,
        has_client_certificate: row.sealed_certificate.is_some(),
        created_at: row.created_at,
        verified: proofs.iter().all(|proof| proof.method.is_some()),
        token: token.to_owned(),
        proofs,
    })
}
