//! The additional users whose access a scan compares with the first user's.

use leptos::prelude::*;

use super::{KEEP, LoginTestTarget, METHOD, NONE, login_test, user};
use crate::{
    api::{ApiError, credentials::TargetAuthInput},
    ui::{Checkbox, FormValues, Menu, Section, Submission, query_value, repeated, text},
};

const LIST: &str = "other_users";
const REMOVE: &str = "remove-other-users";
/// A hidden input, present when other users are expected. Its value is the sign-in method that keeps them.
const KEPT_BY: &str = "other-users-kept-by";
const NEVER_KEPT: &str = "nothing";

#[component]
pub fn OtherUsers(
    submission: Submission,
    aim: Callback<(), Result<LoginTestTarget, ApiError>>,
    /// The number of other users saved in the playbook being edited.
    #[prop(optional)]
    saved: i32,
    /// The number of other users in the playbook being run. They are used only with its saved credentials.
    #[prop(optional)]
    of_playbook: i32,
) -> AnyView {
    // A repeated scan may have had other users. Their credentials cannot be read back, only their number.
    let earlier =
        query_value("other-users").get_untracked().and_then(|count| count.parse().ok()).unwrap_or(0);
    let expected = of_playbook.max(earlier);
    let without = (expected > 0).then(|| {
        let users = text::count(expected, "other user");
        let (kept, explanation) = match of_playbook {
            0 => (NEVER_KEPT, format!("The last scan compared {users}. Add them again, or tick this.")),
            _ => (KEEP, format!("The playbook has {users}, used only with its saved credentials.")),
        };
        view! {
            <input type="hidden" name=KEPT_BY value=kept />
            <Checkbox name=REMOVE label="Scan without the other users" explanation />
        }
    });
    let remove = (saved > 0).then(|| {
        let explanation =
            format!("This playbook has {}. Any that you add replace them.", text::count(saved, "other user"));
        view! { <Checkbox name=REMOVE label="Remove the saved users" explanation /> }
    });
    let row = move |name: &str, _| {
        let options = user::METHODS.map(|(value, label, _)| (value, label)).to_vec();
        // Default to the first user's method. Rows are added only in the browser, so the DOM is available.
        let chosen = FormValues::around(LIST).get(METHOD);
        let method = format!("{name}-method");
        let own = name.to_owned();
        let credentials = move || {
            let entries = FormValues::around(LIST);
            let credentials = user::read(&entries, &own);
            entries.check().map(|()| Some(credentials))
        };
        let panels = user::panels(name, submission);
        let trial = login_test::trial(name, submission, aim, credentials);
        view! { <div class="user"><Menu name=method label="Signs in with" options chosen />{panels}{trial}</div> }
            .into_any()
    };
    view! {
        <Section name=LIST legend="Other users" submission>
            <p class="hint">
                "Add up to four to test access control: each user's requests are repeated as the others and anonymously."
            </p>
            {remove}
            {without}
            {repeated(LIST, "Other user", "Add a user", 0, submission, row)}
        </Section>
    }
    .into_any()
}

/// `None` means that the saved users are kept.
pub fn read_others(entries: &FormValues) -> Option<Vec<TargetAuthInput>> {
    let rows = entries.all(LIST);
    if rows.is_empty() {
        let method = entries.get(METHOD);
        let are_dropped = entries.get(KEPT_BY).is_some_and(|kept_by| Some(&kept_by) != method.as_ref());
        if are_dropped && entries.get(REMOVE).is_none() && method.as_deref() != Some(NONE) {
            return entries.refuse(LIST, "Add the other users, or choose to scan without them.");
        }
        return entries.get(REMOVE).map(|_| Vec::new());
    }
    // The section is hidden when the scan does not sign in, so its rows are ignored.
    if entries.get(METHOD).as_deref() == Some(NONE) {
        return None;
    }
    Some(rows.iter().map(|row| user::read(entries, row)).collect())
}
