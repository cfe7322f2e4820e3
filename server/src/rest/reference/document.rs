//! Builds the OpenAPI document: the route declarations, plus what all routes have in common.

use std::collections::HashMap;

use parapet_platform::{Error, Role, scans::ScanEvent};
use serde_json::json;
use utoipa::{
    OpenApi as _,
    openapi::{
        Content, Header, Object, OpenApi, Ref, RefOr, Response, Type,
        path::{Operation, ParameterIn},
        security::{ApiKey, ApiKeyValue, HttpAuthScheme, HttpBuilder, SecurityScheme},
    },
};

use super::examples::Examples;
use crate::{
    credentials::{ACCESS_COOKIE, KEY_HEADER, REFRESH_COOKIE, SSO_COOKIE},
    failure::Problem,
    rest::{self, version::IF_MATCH},
};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Parapet",
        description = "Scans your own web applications and APIs, proves what it finds, and reports what it did \
            not test. Every error is a `Problem`. GraphQL offers the same operations at `/api/v1/graphql`.",
        license(name = "Apache-2.0", identifier = "Apache-2.0"),
    ),
    tags(
        (name = "auth", description = "Signing in and out."),
        (name = "applications", description = "What each team answers for."),
        (name = "targets", description = "What the organisation scans, and its proof of ownership."),
        (name = "scans", description = "Running and reading scans."),
        (name = "playbooks", description = "Named, reusable scans, and their schedules."),
        (name = "findings", description = "What scans found, with proof."),
        (name = "checks", description = "What scans look for."),
        (name = "dashboard", description = "The organisation's security posture."),
        (name = "reports", description = "Results for people and for other tools."),
        (name = "asm", description = "The attack surface: domains, the hosts under them, and changes to them."),
        (name = "intelligence", description = "Analysis across all results: priorities, compliance and attack chains."),
        (name = "triggers", description = "Rules that act on events."),
        (name = "gate", description = "A verdict for CI."),
        (name = "orgs", description = "The organisation, its members, API keys and records."),
        (name = "health", description = "Liveness and readiness probes."),
    ),
    components(schemas(Problem, ScanEvent)),
)]
struct BaseDocument;

pub fn openapi() -> OpenApi {
    let mut document = BaseDocument::openapi().merge_from(rest::declarations().into_openapi());
    let bearer = HttpBuilder::new().scheme(HttpAuthScheme::Bearer).bearer_format("JWT").build();
    let cookie = |name| SecurityScheme::ApiKey(ApiKey::Cookie(ApiKeyValue::new(name)));
    document.components.get_or_insert_default().add_security_schemes_from_iter([
        ("bearer", SecurityScheme::Http(bearer)),
        ("cookie", cookie(ACCESS_COOKIE)),
        ("refresh_cookie", cookie(REFRESH_COOKIE)),
        ("sso_cookie", cookie(SSO_COOKIE)),
        ("api_key", SecurityScheme::ApiKey(ApiKey::Header(ApiKeyValue::new(KEY_HEADER)))),
    ]);
    let mut examples = Examples::recorded();
    for (path, item) in &mut document.paths.paths {
        let is_versioned = [&item.put, &item.patch].into_iter().flatten().any(takes_a_version);
        [&mut item.get, &mut item.put, &mut item.patch]
            .into_iter()
            .flatten()
            .filter(|_| is_versioned)
            .for_each(describe_etag);
        let operations = [&mut item.get, &mut item.post, &mut item.put, &mut item.patch, &mut item.delete];
        for operation in operations.into_iter().flatten() {
            examples.add_to(operation);
            if path != "/health" {
                describe_errors(operation);
            }
        }
    }
    document
}

fn takes_a_version(operation: &Operation) -> bool {
    operation.parameters.iter().flatten().any(|it| matches!(it, RefOr::T(it) if it.name == IF_MATCH))
}

fn describe_etag(operation: &mut Operation) {
    if let Some(RefOr::T(response)) = operation.responses.responses.get_mut("200") {
        let mut version = Header::new(Object::with_type(Type::String));
        version.description = Some("The record's version, for `If-Match`.".to_owned());
        response.headers.insert("ETag".to_owned(), version.into());
    }
}

/// Adds the errors that an operation's parameters, body and security imply, and gives every error the `Problem` body.
fn describe_errors(operation: &mut Operation) {
    let parameters = || {
        operation
            .parameters
            .iter()
            .flatten()
            .filter_map(|it| if let RefOr::T(it) = it { Some(it) } else { None })
    };
    let has = |location: ParameterIn| parameters().any(|it| it.parameter_in == location);
    // A body may name an application, or a URL outside the caller's applications.
    let takes_an_id = has(ParameterIn::Path)
        || parameters().any(|it| it.name.ends_with("_id") || ["replace", "application"].contains(&&*it.name))
        || operation.request_body.is_some() && operation.security.is_some();
    let body = operation.request_body.is_some();
    let is_conditional = takes_a_version(operation);
    let secured = operation.security.is_some();
    let implied = [
        ("400", body, "malformed_json", "The body is not valid JSON."),
        ("401", secured, "not_authenticated", "No credential was sent, or it is not valid."),
        (
            "403",
            secured,
            "forbidden",
            "The role or scope does not allow it, or a cookie was used from another origin.",
        ),
        ("404", takes_an_id, "not_found", "The organisation has nothing with this id."),
        ("408", body, "body_too_slow", "The body arrived too slowly."),
        (
            "412",
            is_conditional,
            "version_conflict",
            "The record has changed since the version in `If-Match`.",
        ),
        ("413", body, "body_too_large", "The body is too large."),
        (
            "422",
            body || has(ParameterIn::Query),
            "invalid_field",
            "A field is missing, unknown or invalid; `detail` names it.",
        ),
        (
            "429",
            secured,
            "too_many_requests",
            "The organisation has too many requests of this kind under way.",
        ),
        (
            "503",
            true,
            "store_unavailable",
            "The database or Redis is unavailable or full, or the server is busy or shutting down.",
        ),
    ];
    let responses = &mut operation.responses.responses;
    let mut examples = HashMap::new();
    for (status, _, code, description) in implied.into_iter().filter(|(_, applies, ..)| *applies) {
        responses.entry(status.to_owned()).or_insert_with(|| {
            examples.insert(
                status,
                json!(Problem { detail: detail_for(code, description), code, other_fields: Vec::new() }),
            );
            Response::new(description).into()
        });
    }
    for (status, response) in responses.iter_mut().filter(|(status, _)| status.as_str() >= "400") {
        let RefOr::T(response) = response else { continue };
        let mut problem = Content::new(Some(Ref::from_schema_name("Problem")));
        problem.example = examples.remove(status.as_str());
        response.content.insert("application/json".to_owned(), problem.into());
        if matches!(status.as_str(), "429" | "503") {
            let mut seconds = Header::new(Object::with_type(Type::Integer));
            seconds.description = Some("Seconds to wait before trying again.".to_owned());
            response.headers.insert("Retry-After".to_owned(), seconds.into());
        }
    }
}

fn detail_for(code: &str, description: &str) -> String {
    match code {
        "not_authenticated" => Error::NotAuthenticated.to_string(),
        "forbidden" => Error::RoleNeeded(Role::Admin).to_string(),
        "invalid_field" => Error::invalid("name", "must not be empty.").to_string(),
        "store_unavailable" => Error::StoreUnavailable.to_string(),
        _ => description.to_owned(),
    }
}
