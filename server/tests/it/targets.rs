//! Adding, listing, changing and deleting targets, and who may.

use parapet_platform::Role;
use serde_json::{Value, json};

use crate::support::{App, Client, DownTarget, strings};

pub const TARGETS: &str = "/security/targets";

/// The new target's path, and the target.
pub async fn add(client: &Client, body: Value) -> (String, Value) {
    let reply = client.post(TARGETS, body).await;
    reply.expect(201);
    (format!("{TARGETS}/{}", reply.str("id")), reply.body)
}

#[apply(on_both_stores)]
async fn a_target_is_added_listed_changed_and_deleted(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let origins = ["API.shop.test/", "https://shop.test"];
    let body = json!({"url": " Shop.test/app ", "tags": ["PCI ", "pci", "a_b"], "origins": origins});
    let (path, shop) = add(&admin, body).await;
    assert_eq!((&shop["url"], &shop["tags"]), (&json!("https://shop.test/app"), &json!(["a_b", "pci"])));
    assert_eq!((&shop["importance"], &shop["verified"]), (&json!("medium"), &json!(false)));
    assert_eq!(strings(&shop["proofs"], "origin"), ["https://shop.test", "https://api.shop.test"]);
    assert_eq!(admin.get(&path).await.expect(200), &shop);

    let (blog, _) = add(&admin, json!({"url": "blog.test", "tags": ["axb", "pci-dss"]})).await;
    assert_eq!(strings(&admin.all(TARGETS).await, "url"), ["https://blog.test/", "https://shop.test/app"]);
    for tag in ["PCI", "a_b"] {
        assert_eq!(admin.all(&format!("{TARGETS}?tag={tag}")).await, json!([shop]));
    }
    admin.post(TARGETS, json!({"url": "BLOG.test"})).await.refusal(409, "target_exists");
    admin.patch(&blog, json!({"url": "shop.test/app"})).await.refusal(409, "target_exists");

    let changed = admin.patch(&path, json!({"importance": "HIGH", "origins": []})).await;
    assert_eq!((&changed.expect(200)["importance"], &changed.body["tags"]), (&json!("high"), &shop["tags"]));
    assert_eq!(strings(&changed.body["proofs"], "origin"), ["https://shop.test"]);
    admin.delete(&path).await.expect(204);
    admin.get(&path).await.refusal(404, "not_found");
    let dump = stores.dump();
    assert!(["target.created", "target.updated", "target.deleted"].iter().all(|it| dump.contains(it)));
}

#[apply(on_both_stores)]
async fn bad_input_is_refused_by_the_name_of_its_field(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for (field, value, named) in [
        ("url", json!("ftp://shop.test"), "url: "),
        ("tags", json!(["a\u{0}b"]), "tags: "),
        ("tags", json!(vec!["a"; 21]), "tags: "),
        ("importance", json!("vital"), "importance: "),
        ("origins", json!(["api.shop.test/v1"]), "origins: "),
        ("load_only_origins", json!(["shop.test"]), "load_only_origins: "),
        ("auth", json!({"username": "ann"}), "auth.login_url: "),
        ("verified", json!(true), "verified: "),
    ] {
        let mut body = json!({"url": "shop.test"});
        body[field] = value;
        let reply = admin.post(TARGETS, body).await;
        assert!(reply.refusal(422, "invalid_field").starts_with(named), "{}", reply.text);
    }
    assert_eq!(admin.all(TARGETS).await, json!([]));
}

#[apply(on_both_stores)]
async fn viewers_read_analysts_change_and_nobody_else_has_access(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    let (path, _) = add(&admin, json!({"url": down.url()})).await;
    let (key, _) = admin.key(&["scan:run", "scan:read", "findings:write", "reports:read"]).await;
    assert_eq!(key.graphql("{ targets { nodes { id } } }", json!({})).await.error_code(), "forbidden");
    let stranger = app.admin().await;
    assert_eq!(stranger.all(TARGETS).await, json!([]));
    for (name, client, expected) in [
        ("key", key, [403, 403, 401, 401, 401, 401]),
        ("another organisation", stranger, [200, 404, 201, 404, 404, 404]),
        ("viewer", app.colleague_of(&admin, Role::Viewer).await, [200, 200, 403, 403, 403, 403]),
        ("analyst", app.colleague_of(&admin, Role::Analyst).await, [200, 200, 201, 200, 200, 204]),
    ] {
        let replies = [
            client.get(TARGETS).await,
            client.get(&path).await,
            client.post(TARGETS, json!({"url": "shop.test"})).await,
            client.patch(&path, json!({"tags": ["a"]})).await,
            client.post_bytes(&format!("{path}/verify"), "").await,
            client.delete(&path).await,
        ];
        assert_eq!(replies.map(|reply| reply.status), expected, "{name}");
    }
}

#[apply(on_both_stores)]
async fn graphql_keeps_credentials_until_they_are_set_to_null(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let create = r#"mutation { createTarget(input: {url: "shop.test", auth: {token: "t"}}) { id } }"#;
    let id = admin.graphql(create, json!({})).await.data()["createTarget"]["id"].clone();
    let update = "mutation($id: ID!, $to: UpdateTargetInput!) { updateTarget(id: $id, input: $to) { hasCredentials } }";
    for (to, kept) in [(json!({"importance": "LOW"}), true), (json!({"auth": null}), false)] {
        let reply = admin.graphql(update, json!({"id": id, "to": to})).await;
        assert_eq!(reply.data()["updateTarget"]["hasCredentials"], kept);
    }
}
