//! Which application and repository a file's results belong to.

use parapet_reports::import::Run;
use sea_orm::ConnectionTrait;
use uuid::Uuid;

use super::ImportOptions;
use crate::{
    Actor, Error, Result, application_map,
    application_map::{ApplicationMap, is_same_repository},
    input,
};

/// One run of a tool, and where its results belong.
#[derive(Clone)]
pub(super) struct Destination {
    pub run: Run,
    pub application: Option<Uuid>,
    pub repository: Option<String>,
    /// Whether the application is only the one that has the repository.
    pub follows_repository: bool,
}

impl Destination {
    /// One for each of the file's runs.
    pub async fn of(
        db: &impl ConnectionTrait,
        actor: &Actor,
        map: &ApplicationMap,
        runs: &[Run],
        options: &ImportOptions,
    ) -> Result<Vec<Self>> {
        let named = input::non_blank(options.application.clone());
        let is_named = named.is_some();
        let chosen = application_map::chosen(db, actor, named).await;
        let repository = input::non_blank(options.repository.clone())
            .map(|typed| application_map::repository("repository", &typed))
            .transpose()?;
        let destination = |run: &Run| {
            let repository = repository
                .clone()
                .or_else(|| application_map::repository("file", run.repository.as_ref()?).ok());
            let holder = repository
                .as_ref()
                .and_then(|name| map.of_repository(name))
                .filter(|id| !is_named && actor.scope.includes(Some(*id)));
            let application = if holder.is_some() { holder } else { chosen.clone()? };
            let destination =
                Self { run: run.clone(), application, repository, follows_repository: holder.is_some() };
            if options.close_missing {
                destination.check_can_close()?;
            }
            Ok(destination)
        };
        if runs.is_empty() {
            return chosen.map(|_| Vec::new());
        }
        runs.iter().map(destination).collect()
    }

    fn check_can_close(&self) -> Result<()> {
        let problem = if self.application.is_none() && self.repository.is_none() {
            "needs an application or a repository, so that it closes nothing elsewhere."
        } else if self.run.has_failed {
            "the file says that the tool's run did not finish, so what it lacks may not be fixed."
        } else {
            return Ok(());
        };
        Err(Error::invalid("close_missing", problem))
    }

    /// Whether both are one tool's results about one repository.
    pub fn continues(&self, other: &Self) -> bool {
        self.run.tool == other.run.tool && self.repository == other.repository
    }

    /// `None` unless both name a repository.
    pub fn has_repository(&self, other: Option<&str>) -> Option<bool> {
        Some(is_same_repository(self.repository.as_ref()?, other?))
    }
}
