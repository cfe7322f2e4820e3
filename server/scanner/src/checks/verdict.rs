//! What becomes of a check's verdict: findings, a line in the ledger, and a note of what it saw.

use std::{panic::AssertUnwindSafe, sync::Arc};

use url::{Position, Url};

use futures::{FutureExt, future::BoxFuture};

use super::{Check, Method};
use crate::{
    client::{Draft, Session, Sighting, Untested},
    model::{Endpoint, ExchangeRole, Input, Look, Response, Subject, Truncation},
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
        Err(Untested::failed(check.crash_notice()))
    })
}

pub(crate) fn only(endpoint: &Endpoint, input: Option<&Input>) -> Subject {
    Subject::Endpoint(Box::new(Endpoint { inputs: input.into_iter().cloned().collect(), ..endpoint.clone() }))
}

pub(crate) fn report(session: &Session, check: &Check, subject: &Subject, look: &Examined, draft: Draft) {
    let place = match subject {
        Subject::Endpoint(endpoint) if let Some(input) = subject.input() => input.identity(endpoint.method()),
        Subject::Endpoint(endpoint) if !matches!(check.method, Method::Endpoint(..)) => endpoint.place(),
        _ => String::new(),
    };
    let page = look.page.clone().or_else(|| ordinary_response(check, &draft));
    let sighting = Sighting {
        plan: &session.plan,
        grouping: &session.grouping,
        subject,
        seen: &look.seen,
        page: page.as_deref(),
        reacts: look.reacts,
    };
    session.recorder.report(check.rule(), &place, &sighting, draft);
}

/// Reports what a check found, and enters it in the ledger.
pub(crate) fn record_verdict(
    session: &Session,
    check: &Check,
    subject: &Subject,
    look: &Examined,
    verdict: Result<impl IntoIterator<Item = Draft>, Untested>,
) -> Result<(), Untested> {
    let reported = verdict
        .map(|found| found.into_iter().map(|draft| report(session, check, subject, look, draft)).count());
    let has_finding = matches!(reported, Ok(1..));
    let result = reported.map(drop);
    if session.recorder.is_watching() {
        note_looks(session, check, subject, look, &result);
    }
    if result.is_ok() && look.is_sound {
        look.implied
            .iter()
            .chain([&look.seen])
            .for_each(|seen| session.recorder.note_examined(check.rule(), seen, session.plan.is_full()));
    }
    let input = subject.input().map(Input::label);
    // A made-up address is no part of the site, unless it has a finding.
    let is_made_up = matches!(subject, Subject::Endpoint(endpoint) if endpoint.is_made_up);
    if !is_made_up || has_finding {
        session.recorder.cover(&subject.endpoint(), input.as_deref(), check.id, result.as_ref().copied());
    }
    result
}

/// The step of a proof that shows how the page behaves ordinarily, for a check that was handed no such response.
fn ordinary_response(check: &Check, draft: &Draft) -> Option<Arc<Response>> {
    let with_role = |role| draft.steps.iter().find(|step| step.role == role);
    let step = match check.method {
        // Only its headers differ from the ordinary request.
        Method::Endpoint(..) => draft.steps.first(),
        Method::Write(..) => with_role(ExchangeRole::Baseline),
        Method::Browser(_) => with_role(ExchangeRole::Control),
        _ => None,
    };
    step.map(|step| step.response.clone())
}

fn note_looks(
    session: &Session,
    check: &Check,
    subject: &Subject,
    look: &Examined,
    result: &Result<(), Untested>,
) {
    let cut = look.page.as_ref().and_then(|page| page.cut);
    let doubt = match result {
        Err(untested) => Some(untested.reason.as_str()),
        Ok(()) if !look.is_sound => Some(BROKEN_BY_PROBE),
        Ok(()) => cut.map(Truncation::reason),
    };
    let handles_input = result.is_ok() && (look.reacts || look.echoes);
    let page = handles_input.then(|| subject.page());
    for key in [subject.place(check.id), subject.route(check.id)].into_iter().chain(page) {
        session.recorder.note_look(key, || Look {
            page: look.page.as_deref().map(Response::outline).cloned(),
            reacts: look.reacts,
            echoes: look.echoes,
            doubt: doubt.map(String::from),
        });
    }
}

/// What a check's own control request was answered. An open finding at that page is fixed only if that is as it was.
pub(crate) struct ControlResponse<'a> {
    pub method: &'a str,
    pub page: &'a str,
    pub response: &'a Response,
    /// Why a clean result proves nothing, if the check can tell.
    pub doubt: Option<&'static str>,
}

impl<'a> ControlResponse<'a> {
    pub fn of(endpoint: &'a Endpoint, response: &'a Response) -> Self {
        Self { method: endpoint.method(), page: endpoint.page_seen(), response, doubt: None }
    }

    pub fn note(self, session: &Session, check: &str) {
        if !session.recorder.is_watching() {
            return;
        }
        let doubt = self.doubt.or(self.response.cut.map(Truncation::reason));
        session.recorder.note_look(Look::control_key(check, self.method, self.page), || Look {
            page: Some(self.response.outline().clone()),
            doubt: doubt.map(String::from),
            ..Look::default()
        });
    }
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

        assert_eq!(verdict.err(), Some(Untested::failed(check.crash_notice())));
        assert_eq!(session.recorder.flush().gaps, [check.crash_notice()]);
    }
}
