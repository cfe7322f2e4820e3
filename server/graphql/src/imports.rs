//! The root fields for imported and entered findings.

use async_graphql::{Context, ID, Object};
use parapet_platform::findings::{
    self,
    imports::{self, ImportOptions},
};

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::{FILE_COST, list_cost},
};

#[derive(Default)]
pub struct ImportReads;

#[Object]
impl ImportReads {
    /// The files that were imported, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn imports(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<imports::Import>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            imports::list(platform, actor, application.as_deref(), &page).await
        })
        .await
    }
}

#[derive(Default)]
pub struct ImportWrites;

#[Object]
impl ImportWrites {
    /// Imports the text of a SARIF, ZAP, Burp, Nuclei, GitLab or DefectDojo file. A refused file changes nothing.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn import_findings(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The file's text, up to 20 MiB. Pass it as a variable.")] file: String,
        #[graphql(desc = "The id or name of the application that the file is about.")] application: Option<
            String,
        >,
        #[graphql(desc = "The repository that the file is about, if the file does not say.")]
        repository: Option<String>,
        #[graphql(desc = "Marks as fixed what the same tool no longer reports there.", default)]
        close_missing: bool,
        #[graphql(desc = "Says what the import would do, and changes nothing.", default)] preview: bool,
    ) -> Result<imports::ImportSummary> {
        let (platform, actor) = caller(context);
        Ok(imports::import(
            platform,
            actor,
            file,
            ImportOptions { application, repository, close_missing, preview },
        )
        .await?)
    }

    /// Takes back an import of the last 30 days. Findings that people have worked on since are kept.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn undo_import(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The import's id.")] id: ID,
    ) -> Result<imports::Import> {
        let (platform, actor) = caller(context);
        Ok(imports::undo(platform, actor, &id).await?)
    }

    /// Adds a finding by hand.
    async fn enter_finding(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "What is wrong, where, and how bad it is.")] input: findings::NewFinding,
    ) -> Result<findings::Finding> {
        let (platform, actor) = caller(context);
        Ok(findings::enter(platform, actor, input).await?)
    }

    /// Deletes an imported or entered finding with its history, and returns its id.
    async fn delete_finding(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The finding's id.")] id: ID,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(findings::delete(platform, actor, &id, &if_version.into()).await?.into())
    }
}
