//! Reads a GraphQL schema. Each field of the query and mutation types is an operation, with a variable for each argument.

use std::collections::HashMap;

use serde_json::{Map, Value as Json, json};

use super::{DescriptionError, operations::Operations};
use crate::model::{
    AccessRequirement, Description, Node, Operation, OperationBody, Response, is_about_admins,
    is_graphql_path, is_password_name, plausible,
};

/// The most arguments of one operation, and the most fields of one object, that go into a query.
const MAX_FIELDS: usize = 20;
/// Enough to get through a connection's edges to its nodes.
const MAX_DEPTH: usize = 3;
/// Bounds the fields of one query, and the values of one argument.
const MAX_PARTS: usize = 80;

pub(super) fn introspection() -> String {
    let query = "{ __schema { queryType { name } mutationType { name } types { name kind enumValues { name } \
        fields { name args { name type { ...T } } type { ...T } } inputFields { name type { ...T } } } } } \
        fragment T on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } }";
    json!({ "query": query }).to_string()
}

/// Whether a response to a GET looks like that of a GraphQL endpoint that expected a query.
pub(super) fn looks_like_endpoint(response: &Response) -> bool {
    // A complaint about a missing query is short. A long response may contain the word by chance.
    let complains = response.text.len() < 2000 && response.text.to_ascii_lowercase().contains("query");
    is_graphql_path(response.url())
        || response.status == 405
        || (complains && response.json().get("errors").is_some())
}

pub(super) fn read(schema: &Node) -> Result<Description, DescriptionError> {
    let types = Types(list(schema, "types").map(|kind| (name(kind), kind)).collect());
    let roots = [("query", "queryType"), ("mutation", "mutationType")];
    let mut operations = Operations::default();
    for (verb, key) in roots {
        for field in types.0.get(name(&schema[key])).into_iter().flat_map(|root| list(root, "fields")) {
            operations.push(types.operation(verb, field))?;
        }
    }
    Ok(Description { format: "GraphQL".into(), operations: operations.all, ..Description::default() })
}

fn list<'a>(node: &'a Node, key: &str) -> impl Iterator<Item = &'a Node> + use<'a> {
    node[key].as_array().into_iter().flatten()
}

/// The node's name. Names are written into queries, so a name that is not an identifier is treated as missing.
fn name(node: &Node) -> &str {
    let is_identifier =
        |name: &&str| name.len() <= 100 && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    node["name"].as_str().filter(is_identifier).unwrap_or_default()
}

fn is_required(input: &Node) -> bool {
    input["type"]["kind"] == "NON_NULL"
}

fn written(kind: &Node) -> String {
    match kind["kind"].as_str() {
        Some("NON_NULL") => format!("{}!", written(&kind["ofType"])),
        Some("LIST") => format!("[{}]", written(&kind["ofType"])),
        _ => name(kind).into(),
    }
}

struct Types<'a>(HashMap<&'a str, &'a Node>);

impl Types<'_> {
    /// The named type inside any list and non-null wrappers.
    fn named(&self, kind: &Node) -> &Node {
        match kind.get("ofType").filter(|inner| !inner.is_null()) {
            Some(inner) => self.named(inner),
            None => self.0.get(name(kind)).copied().unwrap_or(&Node::Null),
        }
    }

    fn operation(&self, verb: &str, field: &Node) -> Operation {
        let selection =
            self.selection(&field["type"], 0, &mut { MAX_PARTS }).unwrap_or_else(|| " { __typename }".into());
        let mut variants = Vec::from([true, false].map(|is_whole| {
            let arguments: Vec<_> = list(field, "args").filter(|it| is_whole || is_required(it)).take(MAX_FIELDS).collect();
            let bracketed = |each: &dyn Fn(&Node) -> String| match arguments.is_empty() {
                true => String::new(),
                false => format!("({})", arguments.iter().map(|it| each(it)).collect::<Vec<_>>().join(", ")),
            };
            let declared = bracketed(&|it| format!("${}: {}", name(it), written(&it["type"])));
            let passed = bracketed(&|it| format!("{0}: ${0}", name(it)));
            let value = |it: &Node| self.value(&it["type"], name(it), is_whole, &mut { MAX_PARTS });
            let variables: Map<_, _> = arguments.iter().map(|it| (name(it).into(), value(it))).collect();
            json!({ "query": format!("{verb}{declared} {{ {}{passed}{selection} }}", name(field)), "variables": variables })
        }));
        variants.dedup();
        Operation {
            method: "POST".into(),
            field: Some(format!("{verb}.{}", name(field))),
            resource: Some(name(self.named(&field["type"])).trim_end_matches("Connection").into()),
            id: name(field).into(),
            body: Some(OperationBody {
                media_type: "application/json".into(),
                variants,
                ..OperationBody::default()
            }),
            guard: AccessRequirement {
                is_for_admins: is_about_admins(name(field)),
                ..AccessRequirement::default()
            },
            ..Operation::default()
        }
    }

    /// The selection set for a type: empty for a scalar, and `None` for an object with no field that can be selected.
    fn selection(&self, kind: &Node, depth: usize, left: &mut usize) -> Option<String> {
        let named = self.named(kind);
        if !matches!(named["kind"].as_str(), Some("OBJECT" | "INTERFACE" | "UNION")) {
            return Some(String::new());
        }
        // Nested objects are selected only where they wrap the results.
        let wraps =
            |field: &Node| ["edges", "node", "nodes", "items", "results", "data"].contains(&name(field));
        let mut fields = Vec::new();
        for field in list(named, "fields").take(200).filter(|field| !list(field, "args").any(is_required)) {
            let is_scalar = matches!(self.named(&field["type"])["kind"].as_str(), Some("SCALAR" | "ENUM"));
            if *left > 0
                && fields.len() < MAX_FIELDS
                && !is_password_name(name(field))
                && (is_scalar || (wraps(field) && depth < MAX_DEPTH))
            {
                *left -= 1;
                fields.extend(
                    self.selection(&field["type"], depth + 1, left)
                        .map(|inner| format!("{}{inner}", name(field))),
                );
            }
        }
        (!fields.is_empty()).then(|| format!(" {{ {} }}", fields.join(" ")))
    }

    fn value(&self, kind: &Node, called: &str, is_whole: bool, left: &mut usize) -> Json {
        let named = self.named(kind);
        *left = left.saturating_sub(1);
        match (kind["kind"].as_str(), named["kind"].as_str(), name(named)) {
            _ if *left == 0 => Json::Null,
            (Some("NON_NULL"), ..) => self.value(&kind["ofType"], called, is_whole, left),
            (Some("LIST"), ..) => json!([self.value(&kind["ofType"], called, is_whole, left)]),
            (_, Some("ENUM"), _) => name(&named["enumValues"][0]).into(),
            (_, Some("INPUT_OBJECT"), _) => {
                let is_plain = |it: &Node| self.named(&it["type"])["kind"] != "INPUT_OBJECT";
                let wanted =
                    list(named, "inputFields").filter(|it| is_required(it) || (is_whole && is_plain(it)));
                wanted
                    .take(MAX_FIELDS)
                    .map(|it| (name(it), self.value(&it["type"], name(it), is_whole, left)))
                    .collect()
            }
            (.., "Int" | "Float") => 1.into(),
            (.., "Boolean") => false.into(),
            (.., "ID") => "1".into(),
            (.., "Date") => "2020-01-02".into(),
            (.., "DateTime") => "2020-01-02T12:00:00Z".into(),
            _ => plausible("", called).into(),
        }
    }
}
