//! What becomes of a check's verdict: findings, a line in the ledger, and a note of what it saw.

use std::panic::AssertUnwindSafe;
use url::{Position, Url};

use futures::{FutureExt, future::BoxFuture};

use super::{Check, Method};
use crate::{
    client::{Draft, Session, Untested},
    model::{Endpoint, Input, Subject, shape},
};

/// What a check had before it. Only a sound look at the same thing shows that a vulnerability is gone.
pub(crate) struct Examined {
    pub seen: String,
    /// A weaker description that this one also satisfies.
    pub implied: Option<String>,
    pub is_sound: bool,
}

impl Examined {
    pub fn at(url: &Url) -> Self {
        Self::of(&url[..Position::AfterPath])
    }

    pub fn of(seen: &str) -> Self {
        Self { seen: seen.into(), implied: None, is_sound: true }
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
    let (endpoint, input, place) = match subject {
        Subject::Answer { url, .. } | Subject::Directory(url) => (shape::label("GET", url), None, None),
        Subject::Endpoint(endpoint) => {
            let input = endpoint.inputs.first();
            let whole = (!matches!(check.method, Method::Endpoint(_))).then(|| endpoint.place());
            (
                endpoint.label(),
                input.map(Input::label),
                input.map(|it| it.identity(endpoint.method())).or(whole),
            )
        }
    };
    let report = |draft| {
        session.recorder.report(
            check.rule(),
            place.as_deref().unwrap_or_default(),
            subject,
            &look.seen,
            draft,
        )
    };
    let result = verdict.map(|found| found.into_iter().for_each(report));
    if result.is_ok() && look.is_sound {
        look.implied
            .iter()
            .chain([&look.seen])
            .for_each(|seen| session.recorder.note_examined(check.rule(), seen, session.plan.is_full()));
    }
    session.recorder.cover(&endpoint, input.as_deref(), check.id, result.as_ref().copied());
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
