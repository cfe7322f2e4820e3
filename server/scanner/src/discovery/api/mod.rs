//! Calls the operations of a description with valid requests, so that probes get past its validation.

mod call;
mod deletion;
mod discovery;
mod edit;
mod known;
mod preview;
mod requests;
mod style;
mod treatment;
mod walk;

pub(crate) use discovery::{description_of, discover, is_description};
pub(crate) use edit::with_stored_values;
pub(crate) use known::Provenance;
pub use preview::{OperationPreview, Preview};
pub use treatment::Treatment;
use url::Url;
pub(crate) use walk::{Called, walk};

use crate::{
    client::{Session, Tally, Untested},
    model::{Description, Endpoint, Phase, Plan, Site},
};

/// How many reads are repeated without credentials, to see whether one needs them.
const MAX_READS: usize = 30;

/// Calls each operation, gives it a line in the ledger, and returns those that can be probed.
pub(crate) async fn run(session: &Session, description: &Description, phase: Phase) -> (Site, String) {
    let (recorder, steps) = (&session.recorder, walk(session, description, phase).await);
    let (mut site, mut tally) =
        (Site { described_at: description.source.clone(), ..Site::default() }, Tally::default());
    recorder.note_operations(description, steps.iter().map(|step| step.label.as_str()));
    let (mut called, mut accepted, mut closed) = (0, 0, 0);
    for step in steps {
        let result = step.result.as_ref().map(|_| ());
        match &step.withheld {
            Some(withheld) => recorder.leave_alone(&step.label, None, Phase::Api, withheld),
            None => recorder.cover(&step.label, None, Phase::Api.as_str(), result),
        }
        step.notes.iter().for_each(|(input, reason)| {
            recorder.cover(
                &step.label,
                input.as_deref(),
                Phase::Api.as_str(),
                Err(&Untested::Skipped(reason.clone())),
            );
        });
        tally.add(result);
        let is_refused = step.status.is_some_and(|status| matches!(status, 401 | 403));
        called += usize::from(step.status.is_some());
        closed += usize::from(is_refused);
        if let Ok(Called { endpoints, .. }) = step.result {
            accepted += 1;
            site.endpoints.extend(endpoints);
        }
    }
    // A description that was only come upon may be stale, or another deployment's.
    if session.plan.description.is_some() {
        let has_login = closed > 0
            && session.plan.auth.is_some()
            && is_signed_in(session, site.endpoints.iter().collect()).await;
        match () {
            _ if closed > 0 && session.plan.auth.is_some() && !has_login => recorder.gap(&format!(
                "The login seems to have failed: {closed} operations refused the credentials, and none opened because of them."
            )),
            _ if closed > accepted && session.plan.auth.is_none() => {
                recorder.gap(&format!("{closed} of {called} operations need credentials, and the scan has none."));
            }
            _ if called == 0 && tally.failed == 0 => recorder.gap("The description has no operation that this scan may call."),
            _ if accepted * 2 < called => recorder.gap(&format!(
                "Only {accepted} of {called} operations accepted a request. Check the target's address and the description."
            )),
            _ => tally.judge(recorder, "operations could not be called"),
        }
    }
    recorder.count_site(&site);
    let total = description.operations.len();
    (site, format!("{accepted} of {total} operations accepted a request"))
}

/// Whether one of these requests, which all worked, did so because of the credentials.
pub(crate) async fn is_signed_in(session: &Session, accepted: Vec<&Endpoint>) -> bool {
    let is_guarded_write =
        |it: &&Endpoint| it.is_posted() && it.operation.as_ref().is_some_and(|it| it.guard.needs_credentials);
    let reads: Vec<_> =
        accepted.iter().filter(|it| it.method() == "GET").map(|it| it.url.clone()).take(MAX_READS).collect();
    session.protected_page().await.is_some()
        || accepted.iter().any(is_guarded_write)
        || session.needs_credentials(&reads).await
}

/// The addresses of operations that need credentials and nothing else, any of which can show a login to work.
pub(crate) fn protected_reads(plan: &Plan) -> Vec<Url> {
    let Some(description) = &plan.description else { return Vec::new() };
    let reads = description.operations.iter().filter(|it| it.method == "GET" && it.guard.needs_credentials);
    let plain = reads.filter(|it| {
        it.path_parameters().is_empty() && treatment::of(description, it, Some(plan)).reason.is_none()
    });
    plain.filter_map(|it| call::Call::new(description, it, Some(plan)).endpoint().map(|it| it.url)).collect()
}
