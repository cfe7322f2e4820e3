//! Checks that each body in the OpenAPI document has an example, and records the examples.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::{
    matrix::{
        expectations::{Access, EXPECTATIONS},
        operations::name_of,
        world::{BROWSER, World},
    },
    support::{Reply, Setup, Stores},
};

/// Requests that make better examples than the minimal ones in the authorisation matrix.
const FULLER: &[&str] = &[
    r#"POST /webhook/scan {"target": "$shop_url", "fail_on": "high", "commit": "9fceb02", "branch": "main"}"#,
    r#"POST /security/scans {"target": "$shop_url", "depth": "quick"}"#,
    r#"POST /security/targets {"url": "$shop_url", "tags": ["staging"], "importance": "high", "writes": "create", "exclude": ["POST /checkout"]}"#,
    r#"POST /security/applications {"name": "Web shop", "importance": "high", "targets": ["$new_url"], "repositories": ["github.com/acme/shop"]}"#,
    r#"PATCH /security/applications/$application {"name": "Checkout"}"#,
    r#"PATCH /security/targets/$target {"tags": ["payments"]}"#,
    r#"PATCH /security/findings/$finding {"status": "accepted", "reason": "Only on staging", "accepted_until": "2099-06-30"}"#,
    r#"POST /security/findings {"title": "Vouchers can be used twice", "severity": "medium", "url": "$shop_url", "cwe": 841}"#,
    r#"POST /security/login-tests {"target": "$shop_url", "auth": {"login_url": "/login", "username": "robin", "password": "Glaze-and-fire-42"}}"#,
    r#"POST /security/playbooks {"name": "Nightly", "depth": "full", "exclude": ["/logout"]}"#,
    r#"PUT /security/playbooks/$playbook {"name": "Weekly", "depth": "standard"}"#,
    "POST /security/playbooks/import name: Checkout\ndepth: quick\ninclude: [/cart]",
    r#"POST /security/findings/import [{"template-id": "panel", "info": {"name": "Open panel", "severity": "low"}, "matched-at": "$shop_url"}]"#,
    r#"PUT /orgs/$org/triage-policy {"critical_days": 7, "high_days": 30, "medium_days": 90, "low_days": 180, "only_admins_accept": false}"#,
    r#"PUT /triggers/ci-gate {"fail_on": "medium", "new_only": true}"#,
    r#"POST /triggers {"name": "Mark the serious ones", "event": "finding.new", "condition": "finding.severity_rank >= 3", "actions": [{"type": "tag", "tags": ["urgent"]}]}"#,
    r#"PATCH /triggers/$trigger {"name": "Mark what is fixed"}"#,
    r#"PATCH /asm/domains/$domain {"every_hours": 12}"#,
];

fn operations() -> BTreeMap<String, Value> {
    let document = serde_json::to_value(parapet::rest::openapi()).unwrap();
    let mut operations = BTreeMap::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        let path = path.strip_prefix("/api/v1").map_or_else(|| format!("/{path}"), String::from);
        for (method, operation) in item.as_object().unwrap() {
            operations.insert(name_of(&format!("{} {path}", method.to_uppercase())), operation.clone());
        }
    }
    operations
}

#[test]
fn each_request_body_and_json_response_has_an_example() {
    let lacks = |(_, operation): &(String, Value)| {
        let body = &operation["requestBody"];
        let requests: Vec<_> = body["content"].as_object().into_iter().flat_map(Map::values).collect();
        let response_bodies =
            operation["responses"].as_object().unwrap().iter().filter(|(status, _)| status.starts_with('2'));
        let response_bodies: Vec<_> =
            response_bodies.filter_map(|(_, it)| it["content"].get("application/json")).collect();
        [requests, response_bodies]
            .iter()
            .any(|all| !all.is_empty() && all.iter().all(|it| it.get("example").is_none()))
    };
    let lacking: Vec<_> = operations().into_iter().filter(lacks).map(|(name, _)| name).collect();
    assert!(lacking.is_empty(), "`cargo test --test it -- --ignored record_the_examples` adds {lacking:#?}");
}

#[tokio::test]
#[ignore = "rewrites examples.json"]
async fn record_the_examples() {
    let stores = Stores::new(Setup::Embedded).await;
    let mut world = World::new(&stores).await;
    let operations = operations();
    let key = world.owner.key(&["scan:run"]).await.0;
    // A provider must exist before a user can connect to it.
    world.fill("$org_with_sso").await;
    let fuller = FULLER.iter().map(|request| {
        let alike = EXPECTATIONS.iter().find(|(_, other)| name_of(other) == name_of(request));
        (alike.unwrap().0, *request)
    });
    let mut requests: Vec<_> = fuller.chain(EXPECTATIONS.iter().copied()).collect();
    // Reads come last, when the lists have something in them.
    requests.sort_by_key(|(_, request)| request.starts_with("GET "));

    let mut examples = Map::new();
    for (access, request) in requests {
        let Some(operation) = operations.get(&name_of(request)) else { continue };
        let filled = world.fill(request).await.text;
        let (method, rest) = filled.split_once(' ').unwrap();
        let (path, body) = rest.split_once(' ').unwrap_or((rest, ""));
        let client = match access {
            Access::Keys(_) => key.clone(),
            _ if path.starts_with("/auth/") => {
                world.app.colleague_of(&world.owner, parapet_platform::Role::Admin).await
            }
            _ => world.owner.clone(),
        };
        let sent =
            client.request(method.parse().unwrap(), path).header("cookie", BROWSER).body(body.to_owned());
        let reply = Reply::to(sent.header("accept", "application/json")).await;
        assert!(reply.status < 400 || reply.status == 409, "{request}: {}", reply.text);

        let own = client.address.to_string();
        let is_json = operation["requestBody"]["content"].get("application/json").is_some();
        let request = if is_json { serde_json::from_str(body).unwrap_or(json!({})) } else { json!(body) };
        let request = operation.get("requestBody").map(|_| tidied(request, &own, usize::MAX));
        let id = operation["operationId"].as_str().unwrap();
        let example = examples.entry(id).or_insert(json!({"request": request, "responses": {}}));
        if reply.status < 300 && !reply.body.is_null() {
            let responses = example["responses"].as_object_mut().unwrap();
            responses.entry(reply.status.to_string()).or_insert(tidied(reply.body, &own, 400));
        }
    }
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/src/rest/reference/examples.json");
    std::fs::write(file, serde_json::to_string_pretty(&examples).unwrap() + "\n").unwrap();
}

/// Tidies an example: keeps the fullest object of each list, shortens texts, and removes this run's URLs and secrets.
fn tidied(value: Value, server: &str, longest: usize) -> Value {
    let tidy = |value| tidied(value, server, longest);
    match value {
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            items.into_iter().max_by_key(|item| item.to_string().len()).into_iter().map(tidy).collect()
        }
        Value::Array(items) => items.into_iter().take(5).map(tidy).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, tidy(field))).collect(),
        Value::String(text) => parapet_scanner::text::shortened(&neutral(&text, server), longest).into(),
        other => other,
    }
}

fn neutral(text: &str, server: &str) -> String {
    let escaped = server.replace(':', "%3A");
    let text = text.replace(server, "parapet.example.com").replace(&escaped, "parapet.example.com");
    let mut parts = text.split("127.0.0.1:");
    let mut text = parts.next().unwrap().to_owned();
    for part in parts {
        text.extend(["staging.example.com", part.trim_start_matches(|it: char| it.is_ascii_digit())]);
    }
    let is_break = |it: char| !it.is_ascii_alphanumeric() && it != '_' && it != '-';
    let word = |piece: &str| {
        let word = piece.trim_end_matches(is_break);
        let end = &piece[word.len()..];
        match Uuid::try_parse(word) {
            Ok(id) if word.len() == 32 && id.get_version_num() == 4 => format!("sample{end}"),
            Err(_) if word.len() >= 32 && word.contains(|it: char| it.is_ascii_digit()) => {
                format!("{}xxxxxxxx{end}", &word[..8])
            }
            _ => piece.to_owned(),
        }
    };
    text.split_inclusive(is_break).map(word).collect()
}
