//! A GraphQL endpoint that describes its whole schema.

use crate::model::Body;
use url::Url;

use super::{Check, Family, Findings, Method};
use crate::{
    client::{Draft, SendError, Session, Untested},
    model::{
        Depth,
        ExchangeRole::{Control, Probe, Repeat},
        Request, Severity, marker,
    },
};

pub(super) const CHECK: Check = Check {
    id: "graphql-introspection",
    name: "GraphQL introspection",
    family: Family::Exposure,
    cwe: 200,
    owasp: &["A02:2025"],
    description: "The endpoint lists all of its types, fields and mutations, those that no page uses included. \
                  That is right for a public API, and a map for an attacker otherwise.",
    remediation: "Switch introspection off in production unless the API is meant for outside developers. \
                  Either way, check access in every resolver.",
    example: &["new ApolloServer({ schema, introspection: false });"],
    depth: Depth::Standard,
    budget: 2,
    method: Method::Root(|session, root| Box::pin(examine(session, root))),
};

async fn examine(session: &Session, root: &Url) -> Findings {
    for path in ["graphql", "api/graphql"] {
        let url = root.join(path).map_err(|_| SendError::OutOfScope)?;
        // The response repeats the alias only if the query was run.
        let ask = async |field: &str| {
            let alias = marker();
            let body =
                serde_json::json!({ "query": format!("{{ {alias}: {field} {{ queryType {{ name }} }} }}") });
            let response = session
                .fetch(&Request::probe(url.clone()).posting(&Body::Document(body.to_string()), root))
                .await?;
            Untested::unless_available(&response)?;
            let answer: serde_json::Value = serde_json::from_str(&response.text).unwrap_or_default();
            Ok::<_, Untested>((
                response,
                answer["data"][&alias]["queryType"]["name"].is_string().then_some(alias),
            ))
        };
        let (probe, Some(alias)) = ask("__schema").await? else { continue };
        let ((control, None), (repeat, Some(again))) = (ask(&marker()).await?, ask("__schema").await?) else {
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
