//! `/triggers`: rules and their deliveries.

use axum::{Json, extract::State, http::StatusCode};
use parapet_platform::{
    events::DeliveryStatus,
    triggers::{self, Delivery, NewTrigger, Trigger, TriggerChanges, TriggerTest, TriggerTestRequest},
};

use super::{
    Result,
    input::{Body, OptionalBody, Path, Query},
    list::{List, list, list_query},
    version::{Precondition, Tagged},
};
use crate::{credentials::User, state::AppState};

list_query! {
    struct TriggersQuery {
        /// Only those of the application with this id or name. `none` selects those in no application.
        application: Option<String>,
    }
}

list_query! {
    struct DeliveriesQuery {
        /// Only deliveries with this status.
        status: Option<DeliveryStatus>,
    }
}

/// Add a rule
///
/// Needs the `analyst` role and the `pro` plan. An invalid condition is refused, with the line and column of the error.
#[utoipa::path(post, path = "/triggers", tag = "triggers", request_body = NewTrigger,
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 201, description = "The rule, with its webhooks' new secrets.", body = Trigger)),
)]
pub async fn create_trigger(
    State(state): State<AppState>,
    User(actor): User,
    Body(new): Body<NewTrigger>,
) -> Result<(StatusCode, Tagged<Trigger>)> {
    Ok((StatusCode::CREATED, Tagged(triggers::create(&state.platform, &actor, new).await?)))
}

/// List rules, newest first
#[utoipa::path(get, path = "/triggers", tag = "triggers",
    params(TriggersQuery),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "A page of rules.", body = List<Trigger>)),
)]
pub async fn list_triggers(
    State(state): State<AppState>,
    User(actor): User,
    Query(query): Query<TriggersQuery>,
) -> Result<Json<List<Trigger>>> {
    Ok(list(triggers::list(&state.platform, &actor, query.application.as_deref(), &query.page()).await?))
}

/// Read a rule
#[utoipa::path(get, path = "/triggers/{id}", tag = "triggers",
    params(("id" = String, Path, description = "The rule.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The rule.", body = Trigger)),
)]
pub async fn get_trigger(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
) -> Result<Tagged<Trigger>> {
    Ok(Tagged(triggers::get(&state.platform, &actor, &id).await?))
}

/// Change a rule, or switch it on or off
#[utoipa::path(patch, path = "/triggers/{id}", tag = "triggers", request_body = TriggerChanges,
    params(("id" = String, Path, description = "The rule."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The rule.", body = Trigger)),
)]
pub async fn update_trigger(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
    Body(changes): Body<TriggerChanges>,
) -> Result<Tagged<Trigger>> {
    Ok(Tagged(triggers::update(&state.platform, &actor, &id, changes, &if_match).await?))
}

/// Delete a rule and its deliveries
#[utoipa::path(delete, path = "/triggers/{id}", tag = "triggers",
    params(("id" = String, Path, description = "The rule."), Precondition),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 204, description = "The rule is deleted.")),
)]
pub async fn delete_trigger(
    State(state): State<AppState>,
    User(actor): User,
    Precondition(if_match): Precondition,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    triggers::delete(&state.platform, &actor, &id, &if_match).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Test a rule against past events
///
/// No deliveries are sent.
#[utoipa::path(post, path = "/triggers/{id}/test", tag = "triggers", request_body = Option<TriggerTestRequest>,
    params(("id" = String, Path, description = "The rule.")),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "The events that match the rule.", body = TriggerTest)),
)]
pub async fn test_trigger(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
    OptionalBody(request): OptionalBody<TriggerTestRequest>,
) -> Result<Json<TriggerTest>> {
    Ok(Json(triggers::test(&state.platform, &actor, &id, request.unwrap_or_default()).await?))
}

/// List a rule's deliveries, newest first
///
/// A delivery is kept for 30 days after its last attempt.
#[utoipa::path(get, path = "/triggers/{id}/deliveries", tag = "triggers",
    params(("id" = String, Path, description = "The rule."), DeliveriesQuery),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 200, description = "A page of deliveries.", body = List<Delivery>)),
)]
pub async fn list_deliveries(
    State(state): State<AppState>,
    User(actor): User,
    Path(id): Path<String>,
    Query(query): Query<DeliveriesQuery>,
) -> Result<Json<List<Delivery>>> {
    Ok(list(triggers::deliveries(&state.platform, &actor, &id, query.status, &query.page()).await?))
}

/// Send a delivery again
#[utoipa::path(post, path = "/triggers/{id}/deliveries/{delivery_id}/redeliver", tag = "triggers",
    params(
        ("id" = String, Path, description = "The rule."),
        ("delivery_id" = String, Path, description = "The delivery."),
    ),
    security(("bearer" = []), ("cookie" = [])),
    responses((status = 202, description = "The delivery, which is queued to be sent now.", body = Delivery)),
)]
pub async fn redeliver(
    State(state): State<AppState>,
    User(actor): User,
    Path((id, delivery_id)): Path<(String, String)>,
) -> Result<(StatusCode, Json<Delivery>)> {
    Ok((StatusCode::ACCEPTED, Json(triggers::redeliver(&state.platform, &actor, &id, &delivery_id).await?)))
}
