//! The form section for how the scanner signs in to the target, and for additional users.

mod login_test;
mod others;
mod user;

use leptos::prelude::*;

pub use self::{
    login_test::LoginTestTarget,
    others::{OtherUsers, read_others},
};
use crate::{
    api::{ApiError, credentials::TargetAuthInput},
    ui::{Choice, FormValues, Submission},
};

const FIRST: &str = "auth";
const METHOD: &str = "auth-method";
const KEEP: &str = "keep";
const NONE: &str = "none";

/// Where saved credentials may exist. The form's first choice keeps using them.
#[derive(Clone, Copy, PartialEq)]
pub enum SavedCredentials {
    AnyTarget,
    ThisTarget,
    ThisPlaybook,
    /// For a single run of a playbook, which cannot change the saved credentials.
    ThePlaybook,
}

#[component]
pub fn Credentials(
    submission: Submission,
    /// True when what is repeated or copied had credentials. No method is preselected, so the user must choose.
    #[prop(optional)]
    expected: bool,
    saved: Option<SavedCredentials>,
    /// The explanation of the "None" choice.
    #[prop(default = "As a visitor")]
    without: &'static str,
    /// Returns where to test the login.
    aim: Callback<(), Result<LoginTestTarget, ApiError>>,
) -> AnyView {
    let keep = saved.map(|saved| match saved {
        SavedCredentials::AnyTarget => (KEEP, "Saved", "The target's, if it has any"),
        SavedCredentials::ThisTarget => (KEEP, "Keep", "Unless the origin changes"),
        SavedCredentials::ThisPlaybook => (KEEP, "Keep", "Unless the target's origin changes"),
        SavedCredentials::ThePlaybook => (KEEP, "Saved", "The playbook's, for its own target"),
    });
    let usual = if keep.is_some() { KEEP } else { NONE };
    let methods = keep.into_iter().chain([(NONE, "None", without)]).chain(user::METHODS);
    let choices = methods.map(|(value, label, explanation)| {
        view! { <Choice name=METHOD value label explanation checked={value == usual && !expected} /> }
    });
    let credentials = move || {
        let entries = FormValues::around(METHOD);
        // Given no credentials, the server would test the target's saved ones, which may be another user's.
        if matches!(saved, Some(SavedCredentials::ThisPlaybook | SavedCredentials::ThePlaybook))
            && !are_given(&entries)
        {
            return Err(ApiError::at(
                METHOD,
                "A playbook's saved credentials cannot be tested. Enter them again.",
            ));
        }
        let credentials = read(&entries);
        entries.check().map(|()| credentials)
    };
    view! {
        <fieldset id=METHOD class="form-section credentials user" tabindex="-1">
            <legend>"Signing in to the target"</legend>
            <div class="choices">{choices.collect_view()}</div>
            <p class="field-error" role="alert">{move || submission.error_at(Some(METHOD))}</p>
            {user::panels(FIRST, submission)}
            <p class="hint">
                "Credentials are stored encrypted, sent only to the target, and never shown again."
            </p>
            {login_test::trial(FIRST, submission, aim, credentials)}
        </fieldset>
    }
    .into_any()
}

pub fn are_given(entries: &FormValues) -> bool {
    entries.get(METHOD).is_some_and(|method| method != KEEP && method != NONE)
}

/// `None` means that the saved credentials are used.
pub fn read(entries: &FormValues) -> Option<TargetAuthInput> {
    match entries.get(METHOD).as_deref() {
        Some(KEEP) => None,
        Some(_) => Some(user::read(entries, FIRST)),
        None => entries.refuse(METHOD, "The original signed in. Choose a sign-in method, or None."),
    }
}

/// Whether the user has left the saved credentials in place.
pub fn are_kept(entries: &FormValues) -> bool {
    entries.get(METHOD).as_deref() == Some(KEEP)
}

/// Asks before the choice of "None" deletes saved credentials.
pub async fn confirm_removal(entries: &FormValues, has_saved: bool) -> Result<(), ApiError> {
    if !has_saved || entries.get(METHOD).as_deref() != Some(NONE) {
        return Ok(());
    }
    let consequence = "It cannot be read back, so it would have to be entered again.";
    entries.confirm("Delete the saved login?", consequence, "Save without the login").await
}
