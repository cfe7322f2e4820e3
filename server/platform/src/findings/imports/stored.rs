//! What earlier imports stored: each tool's report of each finding.

use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::{DateTime, Utc};
use parapet_entity::{
    ApplicationScope, SeverityRank, Tenant, Within, finding,
    finding_source::{Column, Entity},
};
use parapet_reports::{FindingStatus, import::Source};
use sea_orm::{ColumnTrait, ConnectionTrait, FromQueryResult, QueryFilter, QuerySelect, QueryTrait, Select};
use uuid::Uuid;

use super::destination::Destination;
use crate::Result;

/// Under either database's limit on parameters.
const CHUNK_SIZE: usize = 1000;

/// A row of `finding_sources`, with what a plan needs of its finding.
#[derive(Clone, FromQueryResult)]
pub(super) struct Stored {
    pub finding_id: Uuid,
    pub tool: String,
    pub identity_key: String,
    pub snippet: Option<String>,
    pub line: Option<i64>,
    pub repository: Option<String>,
    pub is_reported: bool,
    pub finding_source: Source,
    pub application_id: Option<Uuid>,
    pub fingerprint: String,
    pub status: FindingStatus,
    pub fixed_at: Option<DateTime<Utc>>,
    pub title: String,
    pub severity: SeverityRank,
    pub url: String,
    pub origin: String,
}

fn select(sources: Select<Entity>) -> sea_orm::Selector<sea_orm::SelectModel<Stored>> {
    use parapet_entity::finding::Column as Finding;
    sources
        .inner_join(finding::Entity)
        .column_as(Finding::Source, "finding_source")
        .columns([
            Finding::ApplicationId,
            Finding::Fingerprint,
            Finding::Status,
            Finding::FixedAt,
            Finding::Title,
            Finding::Severity,
            Finding::Url,
            Finding::Origin,
        ])
        .into_model()
}

/// The reports with these identities, by identity.
pub(super) async fn with_keys(
    db: &impl ConnectionTrait,
    org: Tenant,
    keys: BTreeSet<&String>,
) -> Result<HashMap<String, Vec<Stored>>> {
    let mut found = HashMap::<_, Vec<Stored>>::new();
    for keys in Vec::from_iter(keys).chunks(CHUNK_SIZE) {
        for row in
            select(Entity::find(org).filter(Column::IdentityKey.is_in(keys.iter().copied()))).all(db).await?
        {
            found.entry(row.identity_key.clone()).or_default().push(row);
        }
    }
    found.values_mut().for_each(|rows| rows.sort_by_key(|row| row.finding_id));
    Ok(found)
}

/// What the tool has reported so far in the place that the run covers.
pub(super) async fn reported_at(
    db: &impl ConnectionTrait,
    org: Tenant,
    source: Source,
    destination: &Destination,
) -> Result<Vec<Stored>> {
    let own = Entity::find(org)
        .filter(Column::Source.eq(source))
        .filter(Column::Tool.eq(&destination.run.tool))
        .filter(Column::IsReported.eq(true))
        // Someone may have moved one of the repository's findings to another application.
        .apply_if(destination.application.filter(|_| !destination.follows_repository), |query, id| {
            query.filter(finding::Column::ApplicationId.eq(id))
        });
    let origins = &destination.run.origins;
    let is_covered = |row: &Stored| {
        let is_here = destination
            .has_repository(row.repository.as_deref())
            .unwrap_or(destination.repository == row.repository);
        is_here && (origins.is_empty() || origins.contains(&row.origin))
    };
    Ok(select(own).all(db).await?.into_iter().filter(is_covered).collect())
}

/// For each of these findings, how many tools still report it.
pub(super) async fn reporters(
    db: &impl ConnectionTrait,
    org: Tenant,
    ids: &[Uuid],
) -> Result<HashMap<Uuid, usize>> {
    let mut counts = HashMap::new();
    for ids in ids.chunks(CHUNK_SIZE) {
        let rows = Entity::find(Within(org))
            .filter(Column::FindingId.is_in(ids.iter().copied()))
            .filter(Column::IsReported.eq(true));
        for id in rows.select_only().column(Column::FindingId).into_tuple::<Uuid>().all(db).await? {
            *counts.entry(id).or_default() += 1;
        }
    }
    Ok(counts)
}

/// Those of these fingerprints that findings in the scope have.
pub(super) async fn fingerprints_in(
    db: &impl ConnectionTrait,
    scope: &ApplicationScope,
    fingerprints: BTreeSet<&String>,
) -> Result<HashSet<String>> {
    let mut found = HashSet::new();
    for some in Vec::from_iter(fingerprints).chunks(CHUNK_SIZE) {
        let rows = finding::Entity::find(scope.org)
            .filter(finding::Column::Fingerprint.is_in(some.iter().copied()))
            .select_only()
            .columns([finding::Column::Fingerprint, finding::Column::ApplicationId]);
        let rows = rows.into_tuple::<(String, Option<Uuid>)>().all(db).await?;
        found.extend(
            rows.into_iter()
                .filter(|(_, application)| scope.includes(*application))
                .map(|(fingerprint, _)| fingerprint),
        );
    }
    Ok(found)
}
