//! The root fields for playbooks.

use async_graphql::{Context, ID, Object};
use parapet_platform::playbooks;

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::list_cost,
    types::{
        Scan,
        playbooks::{Playbook, PlaybookInput},
    },
};

#[derive(Default)]
pub struct PlaybookReads;

#[Object]
impl PlaybookReads {
    /// One playbook, by its id or its name. Needs the pro plan.
    async fn playbook(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The playbook's id or name.")] id: ID,
    ) -> Result<Playbook> {
        let (platform, actor) = caller(context);
        Ok(playbooks::get(platform, actor, &id).await?.into())
    }

    /// The built-in playbooks, then the organisation's own, oldest first. Needs the pro plan.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn playbooks(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<Playbook>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move { playbooks::list(platform, actor, &page).await })
            .await
    }
}

#[derive(Default)]
pub struct PlaybookWrites;

#[Object]
impl PlaybookWrites {
    /// Adds a playbook. Needs the analyst role and the pro plan.
    async fn create_playbook(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The new playbook's name and settings.")] input: PlaybookInput,
    ) -> Result<Playbook> {
        let (platform, actor) = caller(context);
        Ok(playbooks::create(platform, actor, input.into()).await?.into())
    }

    /// Replaces a playbook's settings. Omitted credentials are kept, unless the target's origin changes.
    async fn update_playbook(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The playbook's id or name.")] id: ID,
        #[graphql(desc = "The complete settings, which replace the current ones.")] input: PlaybookInput,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<Playbook> {
        let (platform, actor) = caller(context);
        Ok(playbooks::update(platform, actor, &id, input.into(), &if_version.into()).await?.into())
    }

    /// Adds a playbook from YAML, or replaces the settings of the playbook `replace`.
    async fn import_playbook(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The text of a playbook's file.", secret)] yaml: String,
        #[graphql(desc = "The playbook to overwrite. Omit it to add a playbook.")] replace: Option<ID>,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<Playbook> {
        let (platform, actor) = caller(context);
        Ok(playbooks::import(
            platform,
            actor,
            &yaml,
            replace.as_ref().map(|id| id.as_str()),
            &if_version.into(),
        )
        .await?
        .into())
    }

    /// Deletes a playbook with its credentials, and returns its id. It is refused while something uses the playbook.
    async fn delete_playbook(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The playbook's id or name.")] id: ID,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(playbooks::delete(platform, actor, &id, &if_version.into()).await?.into())
    }

    /// Queues a scan with a playbook's settings.
    async fn run_playbook(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The playbook's id or name.")] id: ID,
        #[graphql(desc = "Overrides for this run.")] input: Option<playbooks::RunRequest>,
    ) -> Result<Scan> {
        let (platform, actor) = caller(context);
        Ok(playbooks::run(platform, actor, &id, input.unwrap_or_default()).await?.into())
    }
}
