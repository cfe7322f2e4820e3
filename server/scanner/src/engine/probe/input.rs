//! Runs the checks on one input, and enters each verdict in the ledger.

use futures::future::BoxFuture;

use super::{Run, TESTED_INPUT, spared::picks_record};
use crate::{
    checks::{
        self, Check, Examined, Method, Trait, Verdict, catching_panics, experiment::Experiment, only,
        record_verdict,
    },
    client::{Session, Untested},
    locked,
    model::{Depth, Endpoint, Input},
};

type InputCheck = for<'a> fn(&'a Experiment<'a>) -> BoxFuture<'a, Verdict>;

pub(super) fn checks_for(
    session: &Session,
    endpoint: &Endpoint,
    input: &Input,
) -> Vec<(&'static Check, InputCheck)> {
    let fitting = checks::selected(&session.plan).into_iter().filter_map(|check| match check.method {
        _ if check.depth == Depth::Full && !session.plan.is_full() => None,
        _ if endpoint.is_made_up && !check.has(Trait::FollowsEcho) => None,
        _ if picks_record(endpoint, input) && !check.has(Trait::KeepsRecord) => None,
        Method::Input(_, applies, test) if applies(endpoint, input) => Some((check, test)),
        _ => None,
    });
    fitting.collect()
}

impl Run<'_> {
    /// `is_screened` says that the combined probe had no effect on the input.
    pub(super) async fn input(
        &self,
        endpoint: &Endpoint,
        input: &Input,
        experiment: Result<Experiment<'_>, Untested>,
        is_screened: bool,
    ) {
        let session = self.session;
        let subject = only(endpoint, Some(input));
        let enter = |check: &Check, examined: &Examined, verdict: Verdict| {
            let verdict = verdict.map(|found| found.map(|draft| draft.parameter(&input.parameter())));
            record_verdict(session, check, &subject, examined, verdict)
        };
        let mut without_finding = Vec::new();
        let mut has_finding = false;
        for (check, test) in checks_for(session, endpoint, input) {
            let verdict = match &experiment {
                Ok(_) if is_screened && check.has(Trait::Screened) => Ok(None),
                Ok(experiment) => catching_panics(session, check, test(experiment)).await,
                Err(untested) => Err(untested.clone()),
            };
            let examined =
                experiment.as_ref().map_or_else(|_| Examined::at(&endpoint.url), |it| it.examined(check));
            if let (Ok(Some(_)), Ok(experiment)) = (&verdict, &experiment) {
                experiment.note_finding(check);
                has_finding |= enter(check, &examined, verdict).is_ok();
            } else {
                without_finding.push((check, examined, verdict));
            }
        }
        let reached = match &experiment {
            // A finding shows that an endpoint reads its input, whatever status it answers with.
            Ok(experiment) => experiment.confirm_reached().await.or_else(|untested| match untested {
                Untested::Skipped(_) if has_finding => Ok(()),
                untested => Err(untested),
            }),
            Err(untested) => Err(untested.clone()),
        };
        let mut worst = reached.clone();
        for (check, examined, verdict) in without_finding {
            let result = enter(check, &examined, verdict.and_then(|none| reached.clone().map(|()| none)));
            if worst.is_ok() && matches!(result, Err(Untested::Failed(_))) {
                worst = result;
            }
        }
        self.advance();
        // A made-up address is no part of the application, and a page that does not open was weighed in the crawl.
        // Nor does the place of an open finding count, which may be gone. Its finding says what became of it.
        if endpoint.is_made_up
            || endpoint.is_remembered
            || (endpoint.status.is_some() && matches!(worst, Err(Untested::Skipped(_))))
        {
            return;
        }
        if worst.is_ok() {
            session.recorder.sample(TESTED_INPUT);
        }
        locked(&self.inputs).add(worst.as_ref().copied());
    }
}
