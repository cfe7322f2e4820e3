//! Validates a mutation without making it. The dashboard asks when it has found an error in a form itself.

use async_graphql::{Request, Response};
use axum::http::StatusCode;
use parapet_platform::Actor;

use super::limits;
use crate::{failure::Failure, state::AppState};

/// The mutations that [`parapet_platform::dry_run`] stops before they have any effect. One that spawns a task or
/// contacts another server before it stores anything does not belong here.
const MUTATIONS: &[&str] = &[
    "changeFindings",
    "changePassword",
    "createApiKey",
    "createApplication",
    "createInvitation",
    "createPlaybook",
    "createSchedule",
    "createTarget",
    "createTriageRule",
    "createTrigger",
    "enterFinding",
    "previewApi",
    "runPlaybook",
    "setGatePolicy",
    "setSso",
    "setTriagePolicy",
    "startApiScan",
    "startScan",
    "updateApplication",
    "updateDomain",
    "updatePlaybook",
    "updateSchedule",
    "updateTarget",
    "updateTrigger",
];

/// The response has the mutation's errors, if it has any.
pub(super) async fn execute(state: &AppState, actor: Actor, mut request: Request) -> Response {
    let allowed =
        limits::check(&mut request).and_then(|()| match limits::is_one_of(&mut request, MUTATIONS) {
            true => Ok(()),
            false => {
                Err(Failure::new(StatusCode::BAD_REQUEST, "invalid_query", "This operation has no dry run."))
            }
        });
    match allowed {
        Ok(()) => parapet_platform::dry_run(state.schema.execute(request, super::call(state, actor)))
            .await
            .unwrap_or_default(),
        Err(refusal) => refusal.into(),
    }
}
