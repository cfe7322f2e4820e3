//! What becomes of a check's verdict: findings, a line in the ledger, and a note of what it saw.

use std::{panic::AssertUnwindSafe, sync::Arc};

use url::{Position, Url};

use futures::{FutureExt, future::BoxFuture};

use super::{Check, Method};
use crate::{
    client::{Draft, Session, Sighting, Untested},
    model::{Endpoint, Input, Look, Response, Subject},
};

const BROKEN_BY_PROBE: &str =
    "A probe still draws a server error, which may be the same flaw with its message hidden.";

/// What a check had before it. Only a sound look at the same thing shows that a vulnerability is gone.
pub(crate) struct Examined {
    pub seen: String,
    /// A weaker description that this one also satisfies.
    pub implied: Option<String>,
    pub is_sound: bool,
    /// The response to the ordinary request.
    pub page: Option<Arc<Response>>,
    /// That depends on the input, other than by repeating it.
    pub reacts: bool,
    pub echoes: bool,
}

impl Examined {
    pub fn at(url: &Url) -> Self {
        Self::of(&url[..Position::AfterPath])
    }

    pub fn of(seen: &str) -> Self {
        Self { seen: seen.into(), implied: None, is_sound: true, page: None, reacts: false, echoes: false }
    }
}

/// A check that panics costs its own verdict and the scan's completeness, but not the other checks' results.
pub(crate) async fn catching_panics<T>(
    session: &Session,
    check: &Check,
    run: BoxFuture<'_, Result<T, Untested>>,
) -> Result<T, Untested> {
    AssertUnwindSafe(run).catch_unwind().await.unwrap_or_else(|_| {
        session.recorder.gap(&check.crash_notice());
        Err(Untested::Failed(check.crash_notice()))
    })
}

pub(crate) fn only(endpoint: &Endpoint, input: Option<&Input>) -> Subject {
    Subject::Endpoint(Box::new(Endpoint { inputs: input.into_iter().cloned().collect(), ..endpoint.clone() }))
}

/// Reports what a check found, and enters it in the ledger.
pub(crate) fn record_verdict(
    session: &Session,
    check: &Check,
    subject: &Subject,
    look: &Examined,
    verdict: Result<impl IntoIterator<Item = Draft>, Untested>,
) -> Result<(), Untested> {
    let place = match subject {
        Subject::Endpoint(endpoint) if let Some(input) = subject.input() => input.identity(endpoint.method()),
        Subject::Endpoint(endpoint) if !matches!(check.method, Method::Endpoint(_)) => endpoint.place(),
        _ => String::new(),
    };
    let report = |draft: Draft| {
        // A check that varies a whole request begins with that request.
        let first = draft.steps.first().map(|step| step.response.clone());
        let page = look.page.clone().or(first.filter(|_| matches!(check.method, Method::Endpoint(_))));
        let sighting = Sighting {
            plan: &session.plan,
            subject,
            seen: &look.seen,
            page: page.as_deref(),
            reacts: look.reacts,
        };
        session.recorder.report(check.rule(), &place, &sighting, draft);
    };
    let result = verdict.map(|found| found.into_iter().for_each(report));
    for key in [subject.place(check.id), subject.route(check.id)] {
        session.recorder.note_look(key, || Look {
            page: look.page.as_deref().map(Response::outline).cloned(),
            reacts: look.reacts,
            echoes: look.echoes,
            doubt: match &result {
                Err(Untested::Skipped(reason) | Untested::Failed(reason)) => Some(reason.clone()),
                Ok(()) => (!look.is_sound).then(|| BROKEN_BY_PROBE.into()),
            },
        });
    }
    if result.is_ok() && look.is_sound {
        look.implied
            .iter()
            .chain([&look.seen])
            .for_each(|seen| session.recorder.note_examined(check.rule(), seen, session.plan.is_full()));
    }
    let input = subject.input().map(Input::label);
    session.recorder.cover(&subject.endpoint(), input.as_deref(), check.id, result.as_ref().copied());
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{checks::CHECKS, discovery::silent_session, egress::Egress, model::Plan};

    #[tokio::test]
    async fn a_check_that_panics_fails_its_entry_and_leaves_the_scan_incomplete() {
        let plan = Plan::new("localhost".parse().unwrap(), chrono::DateTime::UNIX_EPOCH);
        let session = silent_session(Egress::new(Default::default()).unwrap(), plan);
        let check = &CHECKS[0];

        let verdict: crate::checks::Verdict =
            catching_panics(&session, check, Box::pin(async { panic!("a bug in the check") })).await;

        assert_eq!(verdict.err(), Some(Untested::Failed(check.crash_notice())));
        assert_eq!(session.recorder.settle().gaps, [check.crash_notice()]);
    }
}
