//! Postman collections.

use parapet_scanner::{Description, Treatment};
use serde_json::{Value, json};

use super::described;
use crate::{
    app::{App, html, status},
    checks::single_check::only,
    report::scan,
};

fn collection(version: &str) -> Value {
    let note = json!({
        "method": "POST",
        "url": "{{base}}/notes",
        "header": [{"key": "Authorization", "value": "Bearer {{token}}"}],
        "body": {"mode": "raw", "raw": "{\"text\": \"{{greeting}}\", \"rank\": {{rank}}}"},
    });
    let shelf = json!({"url": {
        "raw": "{{base}}/shelves/:shelf?q=tea",
        "query": [{"key": "q", "value": "tea"}, {"key": "key", "value": "{{api_key}}"}],
        "variable": [{"key": "shelf", "value": "{{shelf}}"}],
    }});
    json!({
        "info": {"name": "Pantry", "schema": format!("https://schema.getpostman.com/json/collection/{version}/collection.json")},
        "variable": [
            {"key": "base", "value": "https://{{host}}/v1"},
            {"key": "host", "value": "pantry.test"},
            {"key": "shelf", "value": "top"},
            {"key": "greeting", "value": "hello"},
            {"key": "token", "value": "s3cret-1"},
            {"key": "api_key", "value": "s3cret-2"},
        ],
        "item": [{"name": "Folder", "item": [{"name": "Add a note", "request": note}, {"name": "A shelf", "request": shelf}]}],
    })
}

#[tokio::test]
async fn a_collection_is_scanned_with_its_variables_and_without_its_secrets() {
    for version in ["v2.0.0", "v2.1.0"] {
        let app = App::start(|visit| match visit.path.as_str() {
            "/v1/shelves/top" => html(format!("<p>No {}", visit.get("q"))),
            "/v1/notes" if visit.json()["rank"].is_number() => {
                html(visit.json()["text"].as_str().unwrap_or_default())
            }
            _ => status(404, ""),
        })
        .await;
        let report =
            scan(described(only("reflected-xss", &app.url("/")), &collection(version).to_string())).await;
        let mut found: Vec<_> =
            report.found("reflected-xss").iter().filter_map(|it| it.parameter.clone()).collect();
        found.sort();
        assert_eq!(found, ["/text", "q"]);
        assert!(!format!("{:?}", app.visits()).contains("s3cret"));
    }
}

#[test]
fn an_environment_wins_over_the_collection() {
    let folder = tempfile::tempdir().unwrap();
    let [collection_file, environment_file] =
        ["collection.json", "environment.json"].map(|it| folder.path().join(it));
    let values =
        json!([{"key": "shelf", "value": "low"}, {"key": "greeting", "value": "unused", "enabled": false}]);
    std::fs::write(&collection_file, collection("v2.1.0").to_string()).unwrap();
    std::fs::write(
        &environment_file,
        json!({"values": values, "_postman_variable_scope": "environment"}).to_string(),
    )
    .unwrap();

    let preview = Description::read_file(&collection_file, Some(&environment_file)).unwrap().preview(None);
    let requests: String = preview.operations.iter().map(|it| it.request.as_str()).collect();
    assert!(requests.contains("/v1/shelves/low?") && requests.contains("hello"), "{requests}");
    let swapped = Description::read_file(&environment_file, None).unwrap_err();
    assert!(swapped.to_string().contains("It is a Postman environment"));
}

#[test]
fn json_with_comments_is_read_and_broken_json_is_not_taken_for_a_query() {
    let preview = |raw: &str| {
        let request = json!({"method": "POST", "url": "http://a.test/customers/7", "body": {"mode": "raw", "raw": raw}});
        let collection = json!({"info": {}, "item": [{"name": "Update a customer", "request": request}]});
        Description::read(collection.to_string()).unwrap().preview(None).operations.remove(0)
    };
    let commented = preview("{\"site\": \"http://b.test/,]\", // its own\n /* \"age\": 3 */}");
    assert!(commented.request.ends_with(r#"{"site":"http://b.test/,]"}"#), "{}", commented.request);
    assert_eq!([commented.treatment, preview("{name: X").treatment], [Treatment::OwnObjects; 2]);
}
