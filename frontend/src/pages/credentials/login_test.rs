//! The button that tests a login, and the step-by-step result.

use cynic::MutationBuilder;
use leptos::prelude::*;

use crate::{
    api::{
        ApiError,
        credentials::{LoginTest, TargetAuthInput, TestLogin, TestLoginInput, TestLoginVariables},
        send,
    },
    pages::scans::launch,
    ui::{FormValues, Notice, Submission, Tone, prose},
};

/// Where a login is tested.
pub struct LoginTestTarget {
    /// The input that holds the target.
    pub field: &'static str,
    pub target: String,
    pub spec_url: Option<String>,
}

impl LoginTestTarget {
    /// Returns a callback that reads the target from the input `field` when the button is pressed.
    pub fn at(field: &'static str) -> Callback<(), Result<Self, ApiError>> {
        Callback::new(move |()| {
            let entries = FormValues::around(field);
            let target = entries.require(field, "Enter the URL to sign in to.");
            entries.check()?;
            Ok(Self { field, target, spec_url: entries.get("spec_url") })
        })
    }
}

/// The credentials to try, or `None` for those that are saved with the target.
type TestedCredentials = Result<Option<TargetAuthInput>, ApiError>;

/// `user` is the prefix of the names of the inputs that `credentials` reads.
pub fn trial(
    user: &str,
    form: Submission,
    aim: Callback<(), Result<LoginTestTarget, ApiError>>,
    credentials: impl Fn() -> TestedCredentials + Send + 'static,
) -> AnyView {
    let submission = form.sibling();
    let result = RwSignal::new(None);
    let user = user.to_owned();
    let test = move || {
        result.set(None);
        let edits = form.edits().get_untracked();
        submission.run(test(user.clone(), aim.run(()), credentials()), move |tested| {
            result.set(Some((edits, tested)))
        });
    };
    // A result holds only for the values that were tested.
    let edits = form.edits();
    let current = move || {
        result.get().filter(|(tested_at, _)| *tested_at == edits.get()).map(|(_, tested)| outcome(tested))
    };
    let note = move || {
        if submission.is_pending() { "Signing in…" } else { "It uses no quota, and probes nothing." }
    };
    view! {
        <div class="trial">
            <div class="suggestions">{submission.action("Test login", test)}<span class="hint">{note}</span></div>
            {submission.problem()}
            <div role="status" aria-label="Login test">{current}</div>
        </div>
    }
    .into_any()
}

async fn test(
    user: String,
    aim: Result<LoginTestTarget, ApiError>,
    auth: TestedCredentials,
) -> Result<LoginTest, ApiError> {
    let LoginTestTarget { field: target_field, target, spec_url } = aim?;
    let input = TestLoginInput { target, auth: auth?, spec_url };
    let response = send(TestLogin::build(TestLoginVariables { input })).await.map_err(launch::at_target);
    // The server's errors call every user `auth` and every URL `target`, so map them to this form's inputs.
    response.map(|done| done.test_login).map_err(|error| {
        let Some(field) = error.field.as_deref() else { return error };
        let own = match field.strip_prefix("auth.") {
            Some(part) => format!("{user}.{part}"),
            None if field == "auth" => format!("{user}-method"),
            None if field == "target" => target_field.to_owned(),
            None => return error,
        };
        error.moved_to(own)
    })
}

fn outcome(LoginTest { succeeded, confirmed, summary, steps }: LoginTest) -> AnyView {
    let (tone, heading) = match (succeeded, confirmed) {
        (true, true) => (Tone::Good, "Signed in"),
        (true, false) => (Tone::Warning, "Not confirmed"),
        (false, _) => (Tone::Danger, "Not signed in"),
    };
    let steps = (!steps.is_empty()).then(|| {
        let steps = steps.iter().map(|step| view! { <li>{prose(step)}</li> }).collect_view();
        view! { <ol class="steps" aria-label="Steps">{steps}</ol> }
    });
    view! { <Notice tone heading>{prose(&summary)}</Notice> {steps} }.into_any()
}
