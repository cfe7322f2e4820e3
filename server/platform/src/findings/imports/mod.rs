//! Imports other tools' files, and follows each tool's findings from one file to the next.
//!
//! `plan` decides what a whole file changes, `apply` stores that in batches, and `undo` takes it back.

mod apply;
mod destination;
mod matcher;
mod pairing;
mod plan;
mod snapshot;
mod stored;
mod undo;

use async_graphql::{Enum, ID, SimpleObject};
use chrono::{DateTime, Utc};
pub use parapet_entity::import::ImportCounts;
use parapet_entity::import::{Column, Entity, Model};
use parapet_reports::import::{ImportError, Source, read};
use parapet_scanner::Severity;
use parapet_values::{optional_id, word_enum};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use self::plan::Plan;
pub use self::undo::undo;
pub(crate) use self::{apply::UNDATED, undo::forget_expired};
use super::TriagePolicy;
use crate::{
    Actor, ApplicationRef, Error, Page, PageRequest, Platform, Result, actor::Action, application_map,
    application_map::Applications, as_request, detach::off_thread,
};

/// Where a file belongs, and what to do with it.
#[derive(Debug, Clone, Default)]
pub struct ImportOptions {
    pub application: Option<String>,
    pub repository: Option<String>,
    pub close_missing: bool,
    pub preview: bool,
}

/// What an import did, or would do.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct ImportSummary {
    /// The import's id, by which it can be undone. Null for a preview.
    #[graphql(skip, owned, derived(name = "id", into = "Option<ID>", with = "optional_id"))]
    pub id: Option<Uuid>,
    /// The file's format, detected from its content.
    pub source: Source,
    /// The application that the request named, or that has the file's repository.
    pub application: Option<ApplicationRef>,
    #[serde(flatten)]
    #[graphql(flatten)]
    pub counts: ImportCounts,
    /// The most severe changes, up to 50 of each kind.
    pub changes: Vec<ImportChange>,
}

/// A change that an import makes to one finding.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct ImportChange {
    /// What happens to the finding.
    pub kind: ImportChangeKind,
    /// The finding's title.
    pub title: String,
    /// The finding's severity.
    pub severity: Severity,
    /// The finding's URL, or its location in code.
    pub url: String,
}

word_enum! {
    /// What an import does to a finding.
    #[derive(Enum)]
    pub enum ImportChangeKind {
        /// It is new.
        Added = "added",
        /// It is another tool's finding, and gains this tool as a source.
        Merged = "merged",
        /// It was fixed, and is reported again.
        Reopened = "reopened",
        /// It is no longer reported.
        Fixed = "fixed",
    }
}

/// A file that was imported.
#[derive(Debug, Clone, Serialize, ToSchema, SimpleObject)]
pub struct Import {
    /// Its opaque id, which never changes.
    #[graphql(skip, owned, derived(name = "id", into = "ID"))]
    pub id: Uuid,
    /// The file's format.
    pub source: Source,
    /// The tools whose results it held.
    pub tools: Vec<String>,
    /// The application that the request named, or that has the file's repository.
    pub application: Option<ApplicationRef>,
    /// The repository that the request or the file named.
    pub repository: Option<String>,
    #[serde(flatten)]
    #[graphql(flatten)]
    pub counts: ImportCounts,
    /// The member or the API key that imported it.
    pub imported_by: String,
    /// When it was imported.
    pub created_at: DateTime<Utc>,
    /// When it was undone, if it was.
    pub undone_at: Option<DateTime<Utc>>,
}

/// A file that is refused changes nothing. Once it is accepted, it is imported even if the caller disconnects.
pub async fn import(
    platform: &Platform,
    actor: &Actor,
    file: String,
    options: ImportOptions,
) -> Result<ImportSummary> {
    actor.require(Action::Triage)?;
    let share = platform.resources.imports.acquire(actor.org).await?;
    let platform = platform.clone();
    let actor = actor.clone();
    let importing = tokio::spawn(as_request(async move {
        let _share = share;
        let db = platform.db.read();
        let mut file = off_thread(move || read(file)).await?.map_err(|error| match error {
            ImportError::TooLarge => Error::FileTooLarge { field: "file" },
            error => Error::invalid("file", error),
        })?;
        let mut plan = Plan::make(db, &actor, &mut file, &options).await?;
        if plan.accepts_risks && TriagePolicy::of(db, actor.org).await?.only_admins_accept {
            actor.require(Action::SetTriagePolicy)?;
        }
        let mut summary = ImportSummary {
            id: None,
            source: file.source,
            application: Applications::of(db, actor.org).await?.reference(plan.application()),
            counts: plan.counts,
            changes: std::mem::take(&mut plan.changes),
        };
        if !options.preview {
            let stored = apply::apply(&platform, &actor, file, plan).await?;
            summary.id = Some(stored.id);
            summary.counts = stored.counts.0;
        }
        Ok(summary)
    }));
    importing.await.map_err(Error::internal)?
}

/// Newest first.
pub async fn list(
    platform: &Platform,
    actor: &Actor,
    application: Option<&str>,
    page: &PageRequest,
) -> Result<Page<Import>> {
    actor.require(Action::ReadScans)?;
    let db = platform.db.read();
    let window = page.window::<Uuid>()?;
    let scope = application_map::narrow(platform, actor, application).await?;
    let applications = Applications::of(db, actor.org).await?;
    let rows = window.newest_first(db, Entity::find_in(&scope), Column::Id).await?;
    window.page(rows, |row| Ok((row.id, view(row, &applications))))
}

fn view(row: Model, applications: &Applications) -> Import {
    Import {
        id: row.id,
        source: row.source,
        tools: row.tools.0,
        application: applications.reference(row.application_id),
        repository: row.repository,
        counts: row.counts.0,
        imported_by: row.actor,
        created_at: row.created_at,
        undone_at: row.undone_at,
    }
}
