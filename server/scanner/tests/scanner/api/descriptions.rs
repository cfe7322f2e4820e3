//! Parsing API descriptions as people really write and save them, and rejecting those that cannot be used.

use parapet_scanner::{Description, DescriptionError, MAX_DESCRIPTION_BYTES, decode_text, fetch_description};
use serde_json::{Value, json};

use super::service::DESCRIPTION;
use crate::{
    app::{App, redirect, status, with},
    report::{egress, local, plan, signed_in},
};

fn refusal(text: &str) -> String {
    Description::read(text).unwrap_err().to_string()
}

fn urls(description: &Value, target: Option<&str>) -> Vec<String> {
    let description = Description::read(description.to_string()).unwrap();
    let target = target.map(String::from).or(description.target().map(String::from));
    description
        .preview(target.as_deref().map(plan).as_ref())
        .operations
        .into_iter()
        .map(|it| it.url)
        .collect()
}

#[test]
fn every_way_of_saving_gives_the_same_description() {
    let clean = Description::read(DESCRIPTION).unwrap();
    assert_eq!((clean.operation_count(), clean.format.as_str()), (16, "OpenAPI 3.0.3"));
    let utf16: Vec<u8> = format!("\u{feff}{DESCRIPTION}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let as_json = parapet_scanner::read_yaml::<Value>(DESCRIPTION).unwrap().to_string();
    let anchored = DESCRIPTION.replacen(
        "get: { security: [] }",
        "get: &open { security: [], responses: { 200: {} } }",
        1,
    );
    for text in [
        format!("\u{feff}{}", DESCRIPTION.replace('\n', "\r\n")),
        decode_text(&utf16),
        format!("```yaml\n{}```\n", DESCRIPTION.replacen(": ", ":\u{a0}", 1).replace("\n  ", "\n\u{a0} ")),
        anchored.replace("get: { security: [] }", "get: { <<: *open }"),
        format!("\u{feff}{},}}", as_json.strip_suffix('}').unwrap()),
        as_json,
    ] {
        assert_eq!(Description::read(&text).unwrap(), clean, "{text}");
    }
}

#[test]
fn cycles_empty_content_unknown_keywords_and_huge_integers_are_read() {
    let text = "openapi: 3.1\npaths:\n  /a:\n    post:\n      requestBody: {content: {}}\n  /b:\n    post:\n      requestBody:\n        \
        content: {application/json: {schema: {$ref: '#/components/schemas/Tree'}}}\ncomponents:\n  schemas:\n    Tree:\n      \
        frobnicate: yes\n      required: [size, parent]\n      properties:\n        size: {type: integer, maximum: 99999999999999999999999}\n        \
        parent: {$ref: '#/components/schemas/Tree'}\n        kids: {items: {$ref: '#/components/schemas/Tree'}}";
    let operations = Description::read(text).unwrap().preview(None).operations;
    assert_ne!(operations[0].treatment, parapet_scanner::Treatment::Broken);
    assert!(operations[1].request.ends_with(r#"{"kids":[],"size":1}"#), "{}", operations[1].request);
}

#[test]
fn the_path_prefix_appears_only_once() {
    let with = |server: &str, path: &str| json!({"openapi": "3.0.0", "servers": [{"url": server}], "paths": {path: {"get": {}}}});
    for (description, target, url) in [
        (with("https://a.test/v1/", "/x"), None, "https://a.test/v1/x"),
        (with("/v1", "/x"), None, "/v1/x"),
        (with("https://a.test/v1", "/x"), Some("http://b.test"), "http://b.test/v1/x"),
        (with("/api/v1", "/x"), Some("http://b.test/api/v1/"), "http://b.test/api/v1/x"),
        (with("/api/v1", "/x"), Some("http://b.test/api"), "http://b.test/api/v1/x"),
        (with("/api", "/x"), Some("http://b.test/staging/api"), "http://b.test/staging/api/x"),
        (with("https://{tenant}.a.test/v1", "/x"), Some("http://b.test/v2"), "http://b.test/v2/x"),
        (with("", "/api/x"), Some("http://b.test/api"), "http://b.test/api/x"),
        (with("", "/api/x"), Some("http://b.test/staging/api"), "http://b.test/staging/api/x"),
        (
            json!({"swagger": 2.0, "basePath": "/v2/", "paths": {"/x": {"get": {}}}}),
            Some("b.test/v2"),
            "https://b.test/v2/x",
        ),
    ] {
        assert_eq!(urls(&description, target), [url], "{description} {target:?}");
    }
    let mut own = with("https://a.test/v1", "/x");
    own["paths"]["/y"] = json!({"servers": [{"url": "https://{host}/files", "variables": {"host": {"default": "c.test"}}}], "get": {}});
    assert_eq!(urls(&own, None), ["https://a.test/v1/x", "https://c.test/files/y"]);
    assert_eq!(urls(&own, Some("http://b.test")), ["http://b.test/v1/x", "http://b.test/files/y"]);
}

#[test]
fn a_refusal_names_the_cause_and_the_line() {
    let referring = |to: &str| {
        format!(
            "openapi: 3.0.0\npaths:\n  /a:\n    get:\n      responses:\n        default:\n          $ref: '{to}'"
        )
    };
    let laughs = (1..12).fold("openapi: 3.0.0\na0: &a0 [x, x]\n".to_owned(), |text, level| {
        format!("{text}a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", "))
    });
    let level = |n: usize| {
        let next = json!({"$ref": format!("#/definitions/{}", n + 1)});
        (n.to_string(), json!({"required": ["a", "b", "c"], "properties": {"a": next, "b": next, "c": next}}))
    };
    let body = json!([{"name": "b", "in": "body", "schema": {"$ref": "#/definitions/0"}}]);
    let definitions: Value = (0..30).map(level).chain([("30".into(), json!({}))]).collect();
    let fan = json!({"swagger": "2.0", "definitions": definitions, "paths": {"/a": {"post": {"parameters": body}}}});
    for (text, cause) in [
        (referring("/etc/passwd"), "at line 7 to another file"),
        (referring("https://other.test/a.yaml#/b"), "at line 7 to another file"),
        (laughs, "expands without bound"),
        (fan.to_string(), "expand without bound"),
        ("openapi: 3.0.0\npaths:\n  /a: [\n  b: }".into(), "line 3"),
        ("{\"openapi\": \"3.0.0\",\n\"paths\": {]}".into(), "line 2"),
        ("info: {}\nopenapi: 4.0.0".into(), "at line 2: its version"),
        ("<!doctype html>".into(), "HTML"),
        ("name: something else".into(), "not an OpenAPI description"),
        (" ".into(), "empty"),
    ] {
        assert!(refusal(&text).contains(cause), "{cause}: {}", refusal(&text));
    }
    assert_eq!(Description::read(" ".repeat(MAX_DESCRIPTION_BYTES + 1)), Err(DescriptionError::TooLarge));
}

const FILES: [(&str, &str); 3] = [
    ("main.yaml", "openapi: 3.1.0\npaths:\n  /a: {$ref: parts/a.yaml}\n  /b: {$ref: gone.yaml}"),
    ("parts/a.yaml", "get: {parameters: [$ref: '../the%20rest.json#/limit']}"),
    ("the rest.json", r#"{"limit": {"name": "limit", "in": "query", "required": true, "example": 7}}"#),
];

fn assert_whole(description: &Description) {
    let operations = description.preview(None).operations;
    assert!(operations[0].url.ends_with("/a?limit=7"), "{operations:?}");
    assert!(operations[1].reason.as_ref().unwrap().contains("gone.yaml cannot be read"), "{operations:?}");
}

#[test]
fn files_on_disk_refer_to_each_other() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("parts")).unwrap();
    FILES.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    assert_whole(&Description::read_file(&folder.path().join("main.yaml"), None).unwrap());
}

#[tokio::test]
async fn a_fetched_description_refers_only_to_its_own_origin_and_only_the_target_gets_credentials() {
    let other = App::start(|_| status(200, DESCRIPTION)).await;
    let foreign = other.url("/a.yaml");
    let app = App::start(move |visit| {
        let file = FILES.iter().find(|(name, _)| visit.path == format!("/docs/{name}"));
        match (visit.path.as_str(), file) {
            _ if visit.header("authorization") != "Bearer s3cret" => status(401, ""),
            (_, Some((_, text))) => with(status(200, *text), &[("content-type", "text/plain")]),
            ("/foreign", _) => status(200, format!("openapi: 3.0.0\npaths: {{$ref: '{foreign}'}}")),
            ("/local", _) => status(200, "openapi: 3.0.0\npaths: {$ref: 'file:///etc/passwd'}"),
            ("/away", _) => redirect(&foreign),
            _ => status(404, ""),
        }
    })
    .await;
    let plan = signed_in(plan(&app.url("/api/")), json!({"token": "s3cret"}));
    let fetch = async |url: String| fetch_description(egress(local()), &plan, &url.parse().unwrap()).await;

    assert_whole(&fetch(app.url("/docs/main.yaml")).await.unwrap());
    for (path, cause) in
        [("/foreign", "own origin"), ("/local", "own origin"), ("/away", "redirects"), ("/none", "404")]
    {
        assert!(fetch(app.url(path)).await.unwrap_err().to_string().contains(cause), "{path}");
    }
    assert!(other.visits().is_empty());
    fetch(other.url("/")).await.unwrap();
    assert_eq!(other.visits()[0].header("authorization"), "");

    let guarded = fetch_description(egress(Default::default()), &plan, &app.url("/").parse().unwrap()).await;
    assert!(matches!(guarded, Err(DescriptionError::Refused(_))));
}
