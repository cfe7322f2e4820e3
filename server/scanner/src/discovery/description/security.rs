//! Reads from an OpenAPI description who may call an operation, and where a token is sent.

use super::files::Files;
use crate::model::{AccessRequirement, Node, TokenLocation, is_about_admins, words};

const MAX_CARRIERS: usize = 3;
const OWNER_PHRASES: &[&str] =
    &["only the owner", "owner only", "only its owner", "only by the owner", "only by its owner"];
const ADMIN_PHRASES: &[&str] =
    &["admin only", "admins only", "only admin", "administrators only", "only by admin"];

fn requirements<'a>(root: &'a Node, operation: &'a Node) -> &'a [Node] {
    operation.get("security").unwrap_or(&root["security"]).as_array().unwrap_or_default()
}

pub(super) fn guard(root: &Node, path: &str, operation: &Node) -> AccessRequirement {
    let choices = || requirements(root, operation).iter().filter_map(Node::as_object);
    let prose =
        ["summary", "description"].map(|key| words(operation[key].as_str().unwrap_or_default())).concat();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| prose.join(" ").contains(phrase));
    let names_admins =
        |names: &Node| names.as_array().into_iter().flatten().filter_map(Node::as_str).any(is_about_admins);
    let has_choices = choices().next().is_some();
    AccessRequirement {
        // An empty security requirement means that credentials are optional.
        needs_credentials: has_choices && choices().all(|schemes| !schemes.is_empty()),
        is_inherited: operation.get("security").is_none(),
        is_for_admins: is_about_admins(path)
            || names_admins(&operation["tags"])
            || (has_choices && choices().all(|schemes| schemes.values().any(names_admins)))
            || mentions(ADMIN_PHRASES),
        is_for_owner: mentions(OWNER_PHRASES),
    }
}

/// Where the security schemes expect a token. Empty if the standard `Authorization` header is enough.
pub(super) fn carriers(files: &Files) -> Vec<TokenLocation> {
    let root = files.root();
    let schemes =
        root["components"]["securitySchemes"].as_object().or(root["securityDefinitions"].as_object());
    let mut carriers = Vec::new();
    for scheme in schemes.into_iter().flat_map(|all| all.values()).filter_map(|it| files.resolve(it).ok()) {
        let [kind, place, name, http] =
            ["type", "in", "name", "scheme"].map(|key| scheme[key].as_str().unwrap_or_default());
        let carrier = match (kind, place) {
            ("apiKey", "header") if name.eq_ignore_ascii_case("authorization") => TokenLocation::Bearer,
            ("apiKey", "header") => TokenLocation::Header(name.into()),
            ("apiKey", "cookie") => TokenLocation::Cookie(name.into()),
            ("apiKey", "query") => TokenLocation::Query(name.into()),
            ("oauth2" | "openIdConnect", _) => TokenLocation::Bearer,
            _ if http.eq_ignore_ascii_case("bearer") => TokenLocation::Bearer,
            _ => continue,
        };
        if !carriers.contains(&carrier) {
            carriers.push(carrier);
        }
    }
    // Prefer a bearer scheme. A token in a URL ends up in logs, so a query parameter is the last resort.
    if carriers.contains(&TokenLocation::Bearer) {
        return Vec::new();
    }
    if carriers.iter().any(|carrier| !matches!(carrier, TokenLocation::Query(_))) {
        carriers.retain(|carrier| !matches!(carrier, TokenLocation::Query(_)));
    }
    carriers.truncate(MAX_CARRIERS);
    carriers
}
