//! The further users whose access a scan compares with that of the first.

use leptos::prelude::*;

use super::{Aim, METHOD, NONE, trial, user};
use crate::api::ApiError;
use crate::api::credentials::TargetAuthInput;
use crate::ui::{Entries, Menu, Section, Submission, Tick, repeated, text};

const LIST: &str = "other_users";
const REMOVE: &str = "remove-other-users";

#[component]
pub fn OtherUsers(
    submission: Submission,
    aim: Callback<(), Result<Aim, ApiError>>,
    /// How many a playbook has saved.
    #[prop(optional)]
    saved: i32,
) -> AnyView {
    let remove = (saved > 0).then(|| {
        let explanation =
            format!("This playbook has {}. Any that you add replace them.", text::count(saved, "other user"));
        view! { <Tick name=REMOVE label="Remove the saved users" explanation /> }
    });
    let row = move |name: &str, _| {
        let options = user::METHODS.map(|(value, label, _)| (value, label)).to_vec();
        // Users of one application mostly sign in alike. A row is only ever added in the browser.
        let chosen = Entries::around(LIST).get(METHOD);
        let (method, own) = (format!("{name}-method"), name.to_owned());
        let credentials = move || user::read(&Entries::around(LIST), &own).map(Some);
        let (panels, trial) =
            (user::panels(name, submission), trial::trial(name, submission, aim, credentials));
        view! { <div class="user"><Menu name=method label="Signs in with" options chosen />{panels}{trial}</div> }
            .into_any()
    };
    view! {
        <Section name=LIST legend="Other users" submission>
            <p class="hint">
                "Add up to four to test access control: each user's requests are repeated as the others, and as nobody."
            </p>
            {remove}
            {repeated(LIST, "Other user", "Add a user", 0, submission, row)}
        </Section>
    }
    .into_any()
}

/// `None` leaves the saved ones in force.
pub fn read_others(entries: &Entries) -> Result<Option<Vec<TargetAuthInput>>, ApiError> {
    let rows = entries.all(LIST);
    if rows.is_empty() {
        return Ok(entries.get(REMOVE).map(|_| Vec::new()));
    }
    // The section is out of sight then.
    if entries.get(METHOD).as_deref() == Some(NONE) {
        return Ok(None);
    }
    rows.iter().map(|row| user::read(entries, row)).collect::<Result<_, _>>().map(Some)
}
