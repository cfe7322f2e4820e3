//! An API that returns its users' passwords or password hashes.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{Check, Family, Method, PassiveInput};
use crate::{
    client::Draft,
    discovery::api::is_description,
    model::{Confidence, Depth, MASK, Purpose, Severity, is_password_name, objects_in, shape, words},
};

pub(super) const CHECK: Check = Check {
    id: "exposed-passwords",
    name: "Passwords in a response",
    family: Family::Exposure,
    severity: Severity::Critical,
    cwe: 200,
    description: "A response contains whole user records, including their passwords or password hashes.",
    impact: "An attacker can sign in as these users, here and wherever they use the same password.",
    remediation: "Return a type that has only the members which clients need, never the stored record. \
        Remove debugging operations from production, and have these passwords changed.",
    example: &["return [UserOut(id=user.id, name=user.name) for user in users]"],
    depth: Depth::Quick,
    budget: 0,
    method: Method::Passive(examine),
};

/// The name and value of the password member, if the object is a user record that has one.
fn password_in(record: &serde_json::Map<String, Json>) -> Option<(&String, &str)> {
    let is_about_user = |name: &String| {
        words(name).iter().any(|it| ["user", "username", "email", "login", "id"].contains(&it.as_str()))
    };
    let is_value = |name: &str| {
        is_password_name(name)
            && words(name)
                .last()
                .is_some_and(|it| is_password_name(it) || ["hash", "digest"].contains(&it.as_str()))
    };
    // Exclude labels, as in a file of translations, and masked values.
    let is_real = |text: &&str| {
        text.len() >= 4 && !text.contains([' ', '*']) && text.bytes().any(|b| b.is_ascii_digit())
    };
    let found = record
        .iter()
        .filter(|(name, _)| is_value(name))
        .find_map(|(name, it)| Some((name, it.as_str().filter(is_real)?)));
    found.filter(|_| record.keys().any(is_about_user))
}

fn examine(seen: &PassiveInput<'_>) -> Option<Vec<Draft>> {
    let response = seen.response;
    (response.status.is_success()
        && response.request.purpose == Purpose::Read
        && response.media_type().ends_with("json"))
    .then_some(())?;
    if !["passw", "Passw", "pwd"].iter().any(|part| response.text.contains(part)) || is_description(response)
    {
        return Some(Vec::new());
    }
    let body = response.json();
    let found: Vec<_> = objects_in(&body).into_iter().filter_map(password_in).collect();
    let draft = found.first().map(|(name, _)| {
        let shown = format!("\"{name}\": \"{MASK}\"");
        let summary = format!(
            "{} user records in this response have a value in `{name}`. None is kept here, and none was \
             tried.",
            found.len()
        );
        let severity = if found.len() > 1 { Severity::Critical } else { Severity::High };
        let path = shape::of_path(response.url());
        let draft = Draft::new(severity, format!("Passwords are exposed at {path}"), summary)
            .confidence(Confidence::Firm)
            .variant(&path);
        draft.observed(&Arc::new(response.showing(format!("…{shown}…")))).highlight(shown)
    });
    Some(draft.into_iter().collect())
}
