//! The root fields for schedules.

use async_graphql::{Context, ID, Object};
use parapet_platform::schedules;

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::list_cost,
};

#[derive(Default)]
pub struct ScheduleReads;

#[Object]
impl ScheduleReads {
    /// One schedule.
    async fn schedule(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The schedule's id.")] id: ID,
    ) -> Result<schedules::Schedule> {
        let (platform, actor) = caller(context);
        Ok(schedules::get(platform, actor, &id).await?)
    }

    /// Schedules, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn schedules(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "Only the schedules of this playbook.")] playbook_id: Option<ID>,
    ) -> Result<Connection<schedules::Schedule>> {
        let (platform, actor) = caller(context);
        let playbook = playbook_id.as_ref().map(|id| id.as_str());
        connect(context, first, after, |page| async move {
            schedules::list(platform, actor, playbook, &page).await
        })
        .await
    }

    /// The outcome of each time that a schedule was due, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn schedule_firings(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The schedule's id.")] id: ID,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
    ) -> Result<Connection<schedules::Firing>> {
        let (platform, actor) = caller(context);
        connect(
            context,
            first,
            after,
            |page| async move { schedules::firings(platform, actor, &id, &page).await },
        )
        .await
    }
}

#[derive(Default)]
pub struct ScheduleWrites;

#[Object]
impl ScheduleWrites {
    /// Runs a playbook at set times. Needs the analyst role and the pro plan.
    async fn create_schedule(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "Which playbook to run, and when.")] input: schedules::NewSchedule,
    ) -> Result<schedules::Schedule> {
        let (platform, actor) = caller(context);
        Ok(schedules::create(platform, actor, input).await?)
    }

    /// Changes, pauses or resumes a schedule.
    async fn update_schedule(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The schedule's id.")] id: ID,
        #[graphql(desc = "What to change. Omitted fields are unchanged.")] input: schedules::ScheduleChanges,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<schedules::Schedule> {
        let (platform, actor) = caller(context);
        Ok(schedules::update(platform, actor, &id, input, &if_version.into()).await?)
    }

    /// Deletes a schedule, and returns its id.
    async fn delete_schedule(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The schedule's id.")] id: ID,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(schedules::delete(platform, actor, &id, &if_version.into()).await?.into())
    }
}
