//! Decides from its description whether an operation may be called.

use url::Url;

use super::call::Call;
use crate::{
    Depth, Description, Plan,
    crawl::{DESTRUCTIVE, LEFT_OUT, is_destructive_call, is_destructive_name, is_logout, words},
    description::{Operation, is_password_name},
    http::Scope,
    probe::Endpoint,
};

/// How the summary of a GET begins that does more than read.
const WRITING: &[&str] = &[
    "create",
    "delete",
    "remove",
    "reset",
    "populate",
    "initialise",
    "initialize",
    "seed",
    "wipe",
    "purge",
    "clear",
];
/// How the name of a POST or a mutation begins that changes what exists.
const CHANGING: &[&str] = &[
    "update",
    "edit",
    "set",
    "change",
    "modify",
    "rename",
    "replace",
    "upsert",
    "rotate",
    "regenerate",
    "refresh",
    "restore",
    "transfer",
];
const CREATING: &[&str] = &["create", "add", "insert", "post", "submit"];
pub(super) const ONLY_OWN: &str =
    "It changes an object, so it is called only on one that the scan has created.";
const CHANGES: &str = "It changes something that the scan did not create, so it was left alone.";

crate::word_enum! {
    /// What a scan does with an operation.
    pub enum Treatment {
        /// It is called, and its inputs are probed unless the scan is quick.
        Call = "call",
        /// It is called only on objects that the scan creates.
        OwnObjects = "own_objects",
        /// It is not called.
        LeaveAlone = "leave_alone",
        /// Its description is broken.
        Broken = "broken",
    }
}

/// The treatment, and the reason unless it is simply called. Without a plan, that of a standard scan.
pub(super) fn of(
    description: &Description,
    operation: &Operation,
    plan: Option<&Plan>,
) -> (Treatment, Option<String>) {
    let alone = |reason: &str| (Treatment::LeaveAlone, Some(reason.into()));
    if let Some(fault) = &operation.fault {
        return (Treatment::Broken, Some(fault.clone()));
    }
    let Some(endpoint) = Call::new(description, operation, plan).endpoint() else {
        return (Treatment::Broken, Some("Its server's address is not a URL.".into()));
    };
    let may_destroy = plan.is_some_and(|plan| plan.allow_destructive);
    let name = format!("{} {}", operation.route(), operation.id.rsplit('.').next().unwrap_or_default());
    match operation.method.as_str() {
        _ if let Some(reason) = plan.and_then(|plan| beyond(plan, &endpoint.url)) => alone(reason),
        "TRACE" => alone("Its answer would repeat the credentials."),
        _ if plan.is_some_and(|plan| plan.depth == Depth::Quick)
            && (operation.writes() || operation.field.is_some()) =>
        {
            alone("A quick scan sends only plain reads.")
        }
        _ if is_logout(&name) || ends_session(operation) => alone(DESTRUCTIVE),
        _ if may_destroy => (Treatment::Call, None),
        _ if is_harmful(operation, &name) => alone(DESTRUCTIVE),
        _ if operation.is_recorded
            && let Some(reason) = recorded_harm(operation, &endpoint) =>
        {
            alone(reason)
        }
        _ if !changes_existing(operation) => (Treatment::Call, None),
        _ if operation.path_parameters().is_empty() => alone(CHANGES),
        _ => (Treatment::OwnObjects, Some(ONLY_OWN.into())),
    }
}

/// A recorded request names real objects, and may say what it does to them in its values alone.
fn recorded_harm(operation: &Operation, endpoint: &Endpoint) -> Option<&'static str> {
    if operation.field.is_some() {
        let only_creates = operation.id.split(',').all(|field| begins_with(field, CREATING));
        return (operation.writes() && !only_creates).then_some(CHANGES);
    }
    // The path has been judged already.
    let segments = endpoint.url.path().split('/').count();
    is_destructive_call(&endpoint.url, segments, endpoint.request(&[]).carried().as_ref())
        .then_some(DESTRUCTIVE)
}

fn beyond(plan: &Plan, url: &Url) -> Option<&'static str> {
    let mut scope = Scope::of(plan);
    scope.follow_hop(url);
    match () {
        _ if !plan.paths.allows("GET", url) => Some(LEFT_OUT),
        _ if !scope.contains(url) => {
            Some("It lies outside the scope, which is the target's origin and path.")
        }
        _ => None,
    }
}

fn ends_session(operation: &Operation) -> bool {
    let last = words(operation.route().rsplit('/').next().unwrap_or_default());
    operation.method == "DELETE"
        && last.iter().any(|word| ["session", "sessions", "token", "me"].contains(&word.as_str()))
}

fn begins_with(text: &str, verbs: &[&str]) -> bool {
    words(text)
        .first()
        .is_some_and(|word| verbs.contains(&word.as_str()) || verbs.contains(&word.trim_end_matches('s')))
}

fn is_harmful(operation: &Operation, name: &str) -> bool {
    let names_password = words(name).iter().any(|word| is_password_name(word));
    let verb = operation.summary.split_whitespace().next().unwrap_or_default();
    match operation.method.as_str() {
        "DELETE" => false,
        // A read of `/users/deleted` is harmless, so only a last segment that is a bare command counts.
        _ if !operation.writes() => {
            let last =
                words(operation.route().trim_end_matches("/{}").rsplit('/').next().unwrap_or_default());
            let is_command =
                last.first().is_some_and(|word| is_destructive_name(word) && !word.ends_with("ed"));
            is_command || (operation.field.is_none() && begins_with(verb, WRITING))
        }
        _ => {
            let asks_for_old = operation
                .field_names()
                .into_iter()
                .filter(|it| is_password_name(it))
                .flat_map(words)
                .any(|word| ["old", "current", "new"].contains(&word.as_str()));
            is_destructive_name(name) || is_destructive_name(verb) || names_password || asks_for_old
        }
    }
}

/// A POST to an object's own address is an update too.
pub(super) fn changes_existing(operation: &Operation) -> bool {
    let last = operation.route().rsplit('/').next().unwrap_or_default().to_owned();
    let names = [operation.id.rsplit('.').next().unwrap_or_default(), &operation.summary, &last];
    operation.writes()
        && (operation.method != "POST" || last == "{}" || names.iter().any(|it| begins_with(it, CHANGING)))
}
