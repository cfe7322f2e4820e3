//! The GraphQL schema. Each resolver calls one use case of the platform, and none knows about HTTP.
//!
//! This is a separate crate because its generated code is large. It compiles in parallel with the server, and is not
//! recompiled after a change to REST or the command line.
#![recursion_limit = "256"]

mod api_scans;
mod applications;
mod asm;
mod checks;
mod connection;
mod cost;
mod error;
mod gate;
mod imports;
mod intelligence;
mod members;
mod mutation;
mod nulls;
mod playbooks;
mod query;
mod reports;
mod schedules;
mod sso;
mod subscription;
mod targets;
mod triage;
mod triggers;
mod types;

use std::sync::Arc;

use async_graphql::{Context, MergedObject, Request, Response};
use futures::{FutureExt, StreamExt, future::BoxFuture, stream::BoxStream};
use parapet_platform::{Actor, Platform};

use self::error::ResolverError;
pub use self::{cost::TOO_COSTLY, error::coded_error, types::PracticeTarget};

/// Queries, scoped to the caller's organisation.
///
#[doc = include_str!("../../../docs/reference/errors.md")]
#[derive(MergedObject, Default)]
struct Query(
    query::CoreReads,
    members::MemberReads,
    targets::TargetReads,
    triage::TriageReads,
    sso::SsoReads,
    checks::CheckReads,
    playbooks::PlaybookReads,
    schedules::ScheduleReads,
    gate::GateReads,
    reports::ReportReads,
    triggers::TriggerReads,
    asm::SurfaceReads,
    intelligence::IntelligenceReads,
    applications::ApplicationReads,
    imports::ImportReads,
);

/// Mutations, scoped to the caller's organisation.
#[derive(MergedObject, Default)]
struct Mutation(
    mutation::CoreWrites,
    members::MemberWrites,
    targets::TargetWrites,
    triage::TriageWrites,
    sso::SsoWrites,
    api_scans::ApiScanWrites,
    playbooks::PlaybookWrites,
    schedules::ScheduleWrites,
    gate::GateWrites,
    reports::ReportWrites,
    imports::ImportWrites,
    applications::ApplicationWrites,
    triggers::TriggerWrites,
    asm::SurfaceWrites,
);

type Result<T> = std::result::Result<T, ResolverError>;

/// The context of one request: the caller, and the server that handles it.
pub struct CallContext {
    pub platform: Platform,
    pub actor: Actor,
    pub practice_targets: Arc<[PracticeTarget]>,
}

/// The executable schema. Its methods return boxed values, so that the resolvers are compiled here and not in the
/// caller's crate.
pub struct Schema(async_graphql::Schema<Query, Mutation, subscription::Subscription>);

impl Default for Schema {
    fn default() -> Self {
        let schema =
            async_graphql::Schema::build(Query::default(), Mutation::default(), subscription::Subscription)
                .limit_depth(cost::MAX_DEPTH)
                .limit_complexity(cost::MAX_COMPLEXITY)
                .limit_directives(cost::MAX_DIRECTIVES);
        Self(schema.finish())
    }
}

impl Schema {
    pub fn sdl(&self) -> String {
        self.0.sdl()
    }

    /// Runs a query or a mutation.
    pub fn execute(&self, request: Request, call: CallContext) -> BoxFuture<'_, Response> {
        let finish = finisher(&request);
        self.0.execute(request.data(call)).map(finish).boxed()
    }

    /// Runs any operation, a subscription included.
    pub fn execute_stream(&self, request: Request, call: CallContext) -> BoxStream<'static, Response> {
        let finish = finisher(&request);
        self.0.execute_stream(request.data(call)).map(finish).boxed()
    }
}

/// The two arguments that every use case takes.
fn caller<'a>(context: &Context<'a>) -> (&'a Platform, &'a Actor) {
    let call = context.data_unchecked::<CallContext>();
    (&call.platform, &call.actor)
}

/// Returns the function that corrects each response to this request.
fn finisher(request: &Request) -> impl Fn(Response) -> Response + use<> {
    let query = request.query.clone();
    let operation = request.operation_name.clone();
    move |mut response| {
        nulls::propagate(&mut response, &query, operation.as_deref());
        with_codes(response)
    }
}

/// Adds a code to the errors that async-graphql raises itself. They come without one, and are all about the query.
fn with_codes(mut response: Response) -> Response {
    for error in response.errors.iter_mut().filter(|error| error.extensions.is_none()) {
        let too_costly =
            matches!(error.message.as_str(), "Query is too complex." | "Query is nested too deep.");
        if error.message == "Query is too complex." {
            error.message = format!(
                "The query's complexity is over {}. Select fewer fields, or give its lists a lower `first`.",
                cost::MAX_COMPLEXITY
            );
        }
        let code = if too_costly { TOO_COSTLY } else { "invalid_query" };
        error.extensions.get_or_insert_default().set("code", code);
    }
    response
}
