//! A change that was made from an outdated copy of a record is refused.

use futures::future::join_all;
use parapet_platform::Role;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{App, Client, Reply, idp::Idp};

async fn send(client: &Client, method: &Method, path: &str, body: &Value) -> Reply {
    Reply::to(client.request(method.clone(), path).json(body)).await
}

async fn create(admin: &Client, list: &str, new: Value) -> String {
    format!("{list}/{}", admin.post(list, new).await.expect(201)["id"].as_str().unwrap())
}

/// Each editable record's path, the method that changes it, and two different changes.
async fn records(app: &App, admin: &Client, idp: &Idp) -> Vec<(String, Method, [Value; 2])> {
    let both = |field: &str, first: Value, second: Value| [json!({field: first}), json!({field: second})];
    let names = || both("name", "First".into(), "Second".into());
    let tags = || both("tags", json!(["first"]), json!(["second"]));
    let playbook = create(admin, "/security/playbooks", json!({"name": "Ours"})).await;
    let schedule = json!({"playbook_id": "deep", "cron": "@daily", "target": "http://127.0.0.1:9/"});
    let rule =
        admin.rule("finding.fixed", "", json!({"type": "webhook", "url": "http://127.0.0.1:9/"})).await;
    admin.put("/orgs/1/sso", idp.settings(json!({}))).await.expect(200);
    let providers = ["analyst", "admin"].map(|role| idp.settings(json!({"default_role": role})));
    let domain = create(admin, "/asm/domains", json!({"name": "example.test", "every_hours": 0})).await;
    let member = app.colleague_of(admin, Role::Viewer).await.me("id").await;
    let policy = admin.get("/orgs/1/triage-policy").await.body;
    let policies = [1, 2].map(|days| {
        let mut policy = policy.clone();
        policy["critical_days"] = days.into();
        policy
    });
    vec![
        (
            create(admin, "/security/targets", json!({"url": "https://shop.test"})).await,
            Method::PATCH,
            tags(),
        ),
        (playbook, Method::PUT, names()),
        (
            create(admin, "/security/schedules", schedule).await,
            Method::PATCH,
            both("cron", "@weekly".into(), "@monthly".into()),
        ),
        (rule, Method::PATCH, names()),
        (domain, Method::PATCH, both("every_hours", 48.into(), 72.into())),
        (admin.enter("Open redirect", "low").await, Method::PATCH, tags()),
        ("/orgs/1/sso".into(), Method::PUT, providers),
        ("/triggers/ci-gate".into(), Method::PUT, both("fail_on", "critical".into(), "medium".into())),
        ("/orgs/1/triage-policy".into(), Method::PUT, policies),
        (format!("/orgs/1/members/{member}"), Method::PATCH, both("role", "analyst".into(), "admin".into())),
    ]
}

#[apply(on_both_stores)]
async fn every_editable_record_refuses_a_stale_change_and_takes_one_without_a_version(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let idp = Idp::start().await;
    for (path, method, [first, second]) in records(&app, &admin, &idp).await {
        let saved = send(&admin, &method, &path, &second).await;
        saved.expect(200);
        let read = admin.with("if-match", saved.header("etag"));
        let colleagues = send(&read, &method, &path, &first).await;
        colleagues.expect(200);
        assert_ne!(colleagues.header("etag"), saved.header("etag"), "{path}");

        send(&read, &method, &path, &second).await.refusal(412, "version_conflict");
        let deletion = read.delete(&path).await.status;
        assert!([412, 405].contains(&deletion), "{path}: {deletion}");
        let now = admin.get(&path).await;
        assert!(now.status == 405 || now.header("etag") == colleagues.header("etag"), "{path}");

        // A proxy that compresses makes the tag weak.
        let current = admin.with("if-match", &format!("\"old\", W/{}", colleagues.header("etag")));
        send(&current, &method, &path, &second).await.expect(200);
    }
}

#[apply(on_both_stores)]
async fn of_simultaneous_changes_to_one_version_exactly_one_is_made(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let idp = Idp::start().await;
    for (path, method, [first, second]) in records(&app, &admin, &idp).await {
        let read = admin.with("if-match", send(&admin, &method, &path, &second).await.header("etag"));
        let replies = join_all((0..6).map(|_| send(&read, &method, &path, &first))).await;
        let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 412, 412, 412, 412, 412], "{path}");
    }
}

#[apply(on_both_stores)]
async fn graphql_has_the_same_version_and_a_scan_does_not_change_it(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let shop = crate::support::shop().await;
    let target = admin.post("/security/targets", json!({"url": shop.url()})).await;
    admin.scan(&shop.url()).await;

    let mutation = r#"mutation($id: ID!, $version: String) {
        updateTarget(id: $id, input: {tags: ["new"]}, ifVersion: $version) { version } }"#;
    let variables = json!({"id": target.str("id"), "version": target.str("version")});
    let changed = admin.graphql(mutation, variables.clone()).await;
    let read = admin.get(&format!("/security/targets/{}", target.str("id"))).await;
    assert_eq!(changed.data()["updateTarget"]["version"].to_string(), read.header("etag"));
    assert_eq!(admin.graphql(mutation, variables).await.error_code(), "version_conflict");
}
