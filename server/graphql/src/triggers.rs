//! The root fields for triggers and their deliveries.

use async_graphql::{Context, ID, Object};
use parapet_platform::{
    events,
    triggers::{self, TriggerTestRequest},
};

use super::{
    Result, caller,
    connection::{Connection, connect},
    cost::{FILE_COST, list_cost},
    types::{
        action_kinds::ActionKind,
        triggers::{CreateTriggerInput, Trigger, UpdateTriggerInput},
    },
};

#[derive(Default)]
pub struct TriggerReads;

#[Object]
impl TriggerReads {
    /// The actions that triggers can perform, and the fields that each kind of action takes.
    async fn action_kinds(&self) -> Vec<ActionKind> {
        events::ActionType::ALL.iter().copied().map(Into::into).collect()
    }

    /// One trigger.
    async fn trigger(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The trigger's id.")] id: ID,
    ) -> Result<Trigger> {
        let (platform, actor) = caller(context);
        Ok(triggers::get(platform, actor, &id).await?.into())
    }

    /// Triggers, newest first. Needs the pro plan.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn triggers(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(
            desc = "Only those of the application with this id or name. `none` selects those in no application."
        )]
        application: Option<String>,
    ) -> Result<Connection<Trigger>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            triggers::list(platform, actor, application.as_deref(), &page).await
        })
        .await
    }

    /// A trigger's deliveries, newest first.
    #[graphql(complexity = "list_cost(first, child_complexity)")]
    async fn trigger_deliveries(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "How many items to return: 50 by default, and 200 at most.")] first: Option<i32>,
        #[graphql(desc = "The `endCursor` of the previous page.")] after: Option<String>,
        #[graphql(desc = "The trigger's id.")] id: ID,
        #[graphql(desc = "Only deliveries with this status.")] status: Option<events::DeliveryStatus>,
    ) -> Result<Connection<triggers::Delivery>> {
        let (platform, actor) = caller(context);
        connect(context, first, after, |page| async move {
            triggers::deliveries(platform, actor, &id, status, &page).await
        })
        .await
    }
}

#[derive(Default)]
pub struct TriggerWrites;

#[Object]
impl TriggerWrites {
    /// Adds a trigger. Only this response includes its webhooks' new secrets. Needs the analyst role and the pro plan.
    async fn create_trigger(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The trigger's event, condition and actions.")] input: CreateTriggerInput,
    ) -> Result<Trigger> {
        let (platform, actor) = caller(context);
        Ok(triggers::create(platform, actor, input.into()).await?.into())
    }

    /// Changes a trigger, or switches it on or off.
    async fn update_trigger(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The trigger's id.")] id: ID,
        #[graphql(desc = "What to change. Omitted fields are unchanged.")] input: UpdateTriggerInput,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<Trigger> {
        let (platform, actor) = caller(context);
        Ok(triggers::update(platform, actor, &id, input.into(), &if_version.into()).await?.into())
    }

    /// Deletes a trigger and its deliveries, and returns its id.
    async fn delete_trigger(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The trigger's id.")] id: ID,
        #[graphql(desc = "The `version` that you read. Refuses the change if there is a newer one.")]
        if_version: Option<String>,
    ) -> Result<ID> {
        let (platform, actor) = caller(context);
        Ok(triggers::delete(platform, actor, &id, &if_version.into()).await?.into())
    }

    /// Evaluates a trigger against past events, with its own condition or with `condition`. Nothing is sent.
    #[graphql(complexity = "FILE_COST + child_complexity")]
    async fn test_trigger(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The trigger's id.")] id: ID,
        #[graphql(desc = "A CEL condition to try instead of the trigger's own.")] condition: Option<String>,
    ) -> Result<triggers::TriggerTest> {
        let (platform, actor) = caller(context);
        Ok(triggers::test(platform, actor, &id, TriggerTestRequest { condition }).await?)
    }

    /// Queues a delivery to be sent again immediately.
    async fn redeliver(
        &self,
        context: &Context<'_>,
        #[graphql(desc = "The trigger that the delivery belongs to.")] id: ID,
        #[graphql(desc = "The delivery to repeat. A pending delivery is sent now.")] delivery_id: ID,
    ) -> Result<triggers::Delivery> {
        let (platform, actor) = caller(context);
        Ok(triggers::redeliver(platform, actor, &id, &delivery_id).await?)
    }
}
