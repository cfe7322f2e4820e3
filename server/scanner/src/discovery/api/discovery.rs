//! Finds the description that an application serves of itself, and uses it.

use url::Url;

use crate::{
    client::{Session, Untested},
    discovery::description::fetch_with,
    locked,
    model::{Depth, Description, Endpoint, Phase, Request, Response, Site, is_graphql_path, shape},
};

/// Where frameworks put it.
const USUAL: &[&str] = &[
    "openapi.json",
    "swagger.json",
    "openapi.yaml",
    "api/openapi.json",
    "v3/api-docs",
    "swagger/v1/swagger.json",
];

pub(crate) fn is_description(response: &Response) -> bool {
    let has_key = |key: &str| {
        response.text.contains(&format!("\"{key}\""))
            || response.text.lines().any(|line| line.starts_with(&format!("{key}:")))
    };
    let is_data = response.status.is_success() && !response.is_html() && !response.is_script();
    is_data && (has_key("openapi") || has_key("swagger")) && has_key("paths")
}

/// Calls the operations of the first description among those that the crawl has `seen`, or at a usual address.
pub(crate) async fn discover(session: &Session, first: &Response, seen: &[Url]) -> Site {
    let mut address = seen.first().cloned();
    let root = locked(&session.client.scope).root(first.url());
    for url in USUAL.iter().filter_map(|path| root.join(path).ok()) {
        if address.is_some() || session.plan.depth == Depth::Quick {
            break;
        }
        let response = session.client.send(&Request::probe(url.clone())).await;
        address = response.is_ok_and(|response| is_description(&response)).then_some(url);
    }
    match description_of(session, address.as_ref()).await {
        Some(description) => super::run(session, &description, Phase::Crawl).await.0,
        None => Site::default(),
    }
}

/// Calls the operations of the GraphQL endpoint that the scan has met, if it has met one that gives its schema.
pub(crate) async fn discover_graphql(session: &Session, site: &mut Site, phase: Phase) {
    let Some(url) = session.recorder.read(|record| record.graphql_url.clone()) else { return };
    let is_described = |it: &Endpoint| it.operation.is_some() && it.url.path() == url.path();
    if site.endpoints.iter().any(is_described) || !locked(&session.client.scope).allows("POST", &url) {
        return;
    }
    match fetch_with(session, &url, true).await {
        Ok(description) => {
            let description = Description { is_found: true, ..description };
            let mut described = super::run(session, &description, phase).await.0;
            described.described_at = site.described_at.take().or(described.described_at);
            site.take_in(described);
            session.recorder.count_site(site);
        }
        Err(error) => {
            let why = Untested::skipped(format!(
                "{error} Give its schema as a description to have its operations tested."
            ));
            session.recorder.cover(&shape::label("POST", &url), None, Phase::Api.as_str(), Err(&why));
        }
    }
}

/// The plan's description, or else the one at this address. The ledger says why that cannot be used.
pub(crate) async fn description_of(
    session: &Session,
    address: Option<&Url>,
) -> Option<std::sync::Arc<Description>> {
    if let Some(given) = &session.plan.description {
        return Some(given.clone());
    }
    let is_graphql =
        session.recorder.read(|record| record.graphql_url.as_ref() == address) || is_graphql_path(address?);
    match fetch_with(session, address?, is_graphql).await {
        Ok(description) => Some(Description { is_found: true, ..description }.into()),
        Err(error) => {
            let reason = Untested::skipped(error.to_string());
            session.recorder.cover(&shape::label("GET", address?), None, Phase::Api.as_str(), Err(&reason));
            None
        }
    }
}
