//! A GraphQL endpoint that describes its whole schema.

use crate::model::Body;
use url::Url;

use super::{Check, ControlResponse, Family, Findings, Method};
use crate::{
    client::{Draft, SendError, Session, Untested},
    model::{
        Depth,
        ExchangeRole::{Control, Probe, Repeat},
        Request, Response, Severity, marker,
    },
};

const ID: &str = "graphql-introspection";

pub(super) const CHECK: Check = Check {
    id: ID,
    name: "GraphQL introspection",
    family: Family::Exposure,
    severity: Severity::Low,
    cwe: 200,
    description: "The endpoint lists all of its types, fields and mutations, those that no page uses included. \
                  That is right for a public API, and a map for an attacker otherwise.",
    impact: "An attacker gets a list of every query and mutation to try.",
    remediation: "Switch introspection off in production unless the API is meant for outside developers. \
                  Either way, check access in every resolver.",
    example: &["new ApolloServer({ schema, introspection: false });"],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Root(|session, root| Box::pin(examine(session, root))),
};

/// Whether GraphQL itself ran or rejected the query. A 401 or 403 may only mean that the scan's user lost a permission.
fn is_handled(response: &Response) -> bool {
    let json_body = response.json();
    matches!(response.status.as_u16(), 200 | 400 | 422)
        && (json_body["errors"].is_array() || json_body["data"].is_object())
}

async fn examine(session: &Session, root: &Url) -> Findings {
    for path in ["graphql", "api/graphql"] {
        let url = root.join(path).map_err(|_| SendError::OutOfScope)?;
        // The response repeats the alias only if the query was run.
        let query_field = async |field: &str| {
            let alias = marker();
            let body =
                serde_json::json!({ "query": format!("{{ {alias}: {field} {{ queryType {{ name }} }} }}") });
            let response = session
                .fetch(&Request::probe(url.clone()).posting(&Body::Document(body.to_string()), root))
                .await?;
            Untested::unless_available(&response)?;
            let json_body: serde_json::Value = serde_json::from_str(&response.text).unwrap_or_default();
            Ok::<_, Untested>((
                response,
                json_body["data"][&alias]["queryType"]["name"].is_string().then_some(alias),
            ))
        };
        let (probe, alias) = query_field("__schema").await?;
        let doubt = (!is_handled(&probe)).then_some("Its URL no longer responds to a query as GraphQL does.");
        ControlResponse { method: "POST", page: url.as_str(), response: &probe, doubt }.note(session, ID);
        let Some(alias) = alias else { continue };
        session.recorder.note_graphql(&url);
        let ((control, None), (repeat, Some(again))) =
            (query_field(&marker()).await?, query_field("__schema").await?)
        else {
            continue;
        };
        let summary = "The endpoint twice named its root type, and refused a made-up field. No more of the schema was read.";
        let draft = Draft::new(Severity::Low, "GraphQL describes its schema", summary)
            .step(Probe, &probe)
            .highlight(alias);
        return Ok(vec![draft.step(Control, &control).step(Repeat, &repeat).highlight(again)]);
    }
    Ok(Vec::new())
}
