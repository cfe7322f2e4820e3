//! Lists within a GraphQL list: each item gets its own, and their number does not decide the number of queries.

use parapet_platform::Role;
use serde_json::{Value, json};

use crate::support::{App, repaired_shop, shop, strings};

const LISTS: &str = "
    findings(first: 3) { nodes { id } pageInfo { hasNextPage } }
    high: findings(first: 9, severity: HIGH) { nodes { id } }
    ledger(first: 4, status: TESTED) { nodes { endpoint } }";

#[apply(on_both_stores)]
async fn the_lists_of_many_scans_take_as_many_queries_as_those_of_one(stores: Stores) {
    let app = App::start(&stores).await;
    let weak = shop().await;
    let patched = repaired_shop().await;
    let admin = app.admin().await;
    for url in [weak.url(), patched.url(), weak.url(), patched.url()] {
        admin.scan(&url).await;
    }
    // No worker, so that every statement belongs to the request.
    let quiet = App::without_worker(&stores).await;
    let list_scans = async |scans: u8| -> (u64, Value) {
        let query = format!(
            "{{ scans(first: {scans}) {{ nodes {{ id {LISTS} }} edges {{ node {{ {LISTS} }} }} }} }}"
        );
        let before = quiet.server.platform().statements_run();
        let response = quiet.as_user(&admin).graphql(&query, json!({})).await;
        (quiet.server.platform().statements_run() - before, response.data()["scans"]["nodes"].clone())
    };
    let (for_one, _) = list_scans(1).await;
    let (for_four, scans) = list_scans(4).await;
    assert!(for_one > 0);
    assert_eq!((for_four, scans.as_array().unwrap().len()), (for_one, 4));

    for scan in scans.as_array().unwrap() {
        let own = async |list: &str| {
            admin.get(&format!("/security/scans/{}/{list}", scan["id"].as_str().unwrap())).await.body
        };
        let first = own("findings?limit=3").await;
        assert_eq!(strings(&scan["findings"]["nodes"], "id"), strings(&first["items"], "id"));
        assert_eq!(scan["findings"]["pageInfo"]["hasNextPage"], first["next_cursor"].is_string());
        assert_eq!(
            strings(&scan["high"]["nodes"], "id"),
            strings(&own("findings?limit=9&severity=high").await["items"], "id")
        );
        assert_eq!(
            strings(&scan["ledger"]["nodes"], "endpoint"),
            strings(&own("coverage?limit=4&status=tested").await["items"], "endpoint")
        );
    }
}

#[apply(on_both_stores)]
async fn an_error_in_a_nested_list_makes_the_nearest_nullable_field_null(stores: Stores) {
    let app = App::start(&stores).await;
    let shop = shop().await;
    let admin = app.admin().await;
    admin.scan(&shop.url()).await;
    let failing = r#"findings(first: 1, after: "no cursor") { nodes { id } }"#;

    for fields in [failing.to_owned(), format!("id ... on Scan {{ mine: {failing} }}")] {
        let list =
            admin.graphql(&format!("{{ scans(first: 5) {{ nodes {{ {fields} }} }} }}"), json!({})).await;
        assert_eq!((list.error_code(), &list.body["data"]), ("invalid_field", &Value::Null));
    }
    let viewer = app.colleague_of(&admin, Role::Viewer).await;
    let partial = viewer.graphql("{ me { role } sso { issuer } }", json!({})).await;
    assert_eq!(partial.error_code(), "forbidden");
    assert_eq!(partial.body["data"], json!({"me": {"role": "VIEWER"}, "sso": null}));
}
