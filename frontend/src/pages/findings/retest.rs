//! The button that retests a finding, and the result.

use cynic::{Id, MutationBuilder};
use leptos::prelude::*;

use crate::{
    api::{
        IdVariables, reloader, send,
        triage::{Retest, RetestFinding, RetestOutcome},
    },
    ui::{Notice, Submission, Tone, text},
};

/// Returns the button, and the place for its result. `last` outlives the reload that follows a retest.
pub fn retest(id: Id, last: RwSignal<Option<Retest>>) -> (AnyView, AnyView) {
    let submission = Submission::new();
    let reload = reloader();
    let shown = id.clone();
    let button = submission.action("Retest", move || {
        last.set(None);
        submission.run(send(RetestFinding::build(IdVariables { id: id.clone() })), move |done| {
            last.set(Some(done.retest_finding));
            reload();
        });
    });
    let result = move || last.get().filter(|retest| retest.finding.id == shown).map(outcome);
    (button, view! { {submission.problem()} <div class="problem" role="status">{result}</div> }.into_any())
}

fn outcome(Retest { outcome, reason, requests, .. }: Retest) -> AnyView {
    let sent = text::count(requests, "request");
    let (tone, heading, explanation) = match outcome {
        RetestOutcome::Fixed => {
            let how = reason.unwrap_or_else(|| format!("The retest confirmed this in {sent}."));
            (Tone::Good, "The vulnerability is fixed", how)
        }
        RetestOutcome::StillPresent => (
            Tone::Danger,
            "The vulnerability is still present",
            format!("The retest reproduced it in {sent}."),
        ),
        RetestOutcome::Inconclusive => {
            (Tone::Warning, "The retest was inconclusive", text::visible(&reason.unwrap_or_default()))
        }
    };
    view! { <Notice tone heading>{explanation}</Notice> }.into_any()
}
