//! Finds the description that an application serves of itself, and uses it.

use url::Url;

use crate::{
    client::{Session, Untested},
    discovery::description::fetch_with,
    locked,
    model::{Depth, Description, Phase, Request, Response, Site, shape},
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

/// The plan's description, or else the one at this address. The ledger says why that cannot be used.
pub(crate) async fn description_of(
    session: &Session,
    address: Option<&Url>,
) -> Option<std::sync::Arc<Description>> {
    if let Some(given) = &session.plan.description {
        return Some(given.clone());
    }
    match fetch_with(session, address?, false).await {
        Ok(description) => Some(description.into()),
        Err(error) => {
            let reason = Untested::skipped(error.to_string());
            session.recorder.cover(&shape::label("GET", address?), None, Phase::Api.as_str(), Err(&reason));
            None
        }
    }
}
