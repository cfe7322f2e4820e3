//! A dry run reports what is wrong with a mutation, and never makes it.

use parapet_platform::Role;
use serde_json::{Value, json};

use crate::{
    matrix::{expectations::EXPECTATIONS, operations::name_of, world::World},
    support::{App, Client, strings},
};

async fn dry_run(client: &Client, query: &str) -> Value {
    client.post("/graphql/dry-run", json!({"query": query})).await.body
}

/// How many entries of the audit log are this user's. A change writes its entry in its own transaction.
async fn changes_by(world: &World, email: &str) -> usize {
    let log = world.owner.all(&format!("/orgs/{}/audit-log", world.owner.org)).await;
    strings(&log, "actor").into_iter().filter(|actor| *actor == email).count()
}

#[apply(on_both_stores)]
async fn no_dry_run_stores_what_the_mutation_does(stores: Stores) {
    let mut world = World::new(&stores).await;
    let mut stopped = Vec::new();
    for (_, request) in EXPECTATIONS.iter().filter(|(_, request)| request.starts_with("mutation")) {
        let admin = world.app.colleague_of(&world.owner, Role::Admin).await;
        let email = admin.me("email").await;
        let query = world.fill(request).await.text;
        let before = changes_by(&world, &email).await;
        let reply = dry_run(&admin, &query).await;
        assert_eq!(changes_by(&world, &email).await, before, "{request}");
        if let Some(message) = reply["errors"][0]["message"].as_str() {
            assert_eq!(message, "This operation has no dry run.", "{request}");
        } else if reply["data"].is_null() {
            admin.graphql(&query, json!({})).await.data();
            assert!(changes_by(&world, &email).await > before, "{request}");
            stopped.push(name_of(request));
        }
    }
    assert_eq!(stopped.len(), 23, "{stopped:?}");
}

#[apply(on_both_stores)]
async fn a_dry_run_names_each_invalid_field_and_fetches_nothing(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let reply =
        dry_run(&admin, r#"mutation { changePassword(currentPassword: "", newPassword: "short") }"#).await;
    let extensions = &reply["errors"][0]["extensions"];
    assert_eq!(extensions["field"], "current_password");
    assert_eq!(strings(&extensions["otherFields"], "field"), ["new_password"]);

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    for query in [
        format!(r#"mutation {{ startApiScan(input: {{specUrl: "{url}/openapi.json"}}) {{ id }} }}"#),
        format!(
            r#"mutation {{ setSso(input: {{issuer: "{url}", clientId: "a", clientSecret: "b", allowedDomains: ["example.org"], defaultRole: VIEWER}}) {{ issuer }} }}"#
        ),
    ] {
        assert_eq!(dry_run(&admin, &query).await, json!({"data": null}), "{query}");
    }
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);

    let query = r#"mutation { createTarget(input: {url: "ftp://x"}) { id } }"#;
    assert_eq!(
        dry_run(&app.anonymous(), query).await["errors"][0]["extensions"]["code"],
        "not_authenticated"
    );
}
