//! A request with several invalid fields is told of all of them at once.

use parapet_platform::Role;
use serde_json::{Value, json};

use crate::support::{App, Reply, strings};

#[track_caller]
fn assert_invalid_fields(reply: &Reply, fields: &[&str]) {
    let first = reply.refusal(422, "invalid_field").split(':').next().unwrap();
    assert_eq!(first, fields[0], "{}", reply.text);
    assert_eq!(strings(&reply.body["other_fields"], "field"), fields[1..], "{}", reply.text);
}

#[apply(on_both_stores)]
async fn every_invalid_field_of_a_request_is_named(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let check = |name: &str| json!({"name": name, "path": "https://other.test/", "status": [200]});
    let cases: [(&str, Value, &[&str]); 17] = [
        (
            "/security/scans",
            json!({"target": "ftp://x", "depth": "quick", "auth": {"token": "a"}, "other_users": [{"token": "b"}]}),
            &["target", "other_users"],
        ),
        (
            "/security/targets",
            json!({"url": "ftp://x", "expect": {"signed_in_page": "ftp://x", "min_tested_percent": 0}, "extra_headers": {"Host": "x"}, "client_certificate": "junk", "client_key": "junk", "auth": {"login_url": "ftp://x", "password": "p", "totp_secret": "!!!"}}),
            &[
                "url",
                "expect.signed_in_page",
                "expect.signed_in_text",
                "expect.min_tested_percent",
                "extra_headers",
                "client_certificate",
                "auth.login_url",
                "auth.username",
                "auth.totp_secret",
            ],
        ),
        (
            "/api-scanner/scans",
            json!({"spec_url": "ftp://x", "target": "ftp://x", "values": ["v"], "auth": {"header_name": "Host"}, "other_users": [{"token": ""}]}),
            &[
                "spec_url",
                "target",
                "auth.header_name",
                "auth.header_value",
                "other_users[0].token",
                "values",
            ],
        ),
        ("/api-scanner/scans", json!({"spec": "{\"openapi\": ", "values": ["v"]}), &["values", "spec"]),
        (
            "/security/playbooks",
            json!({"name": "A", "custom_checks": [{"name": "", "path": "/", "body": "x", "status": [200]}]}),
            &["custom_checks[0].name", "custom_checks[0].body"],
        ),
        (
            "/triggers",
            json!({"name": "A", "event": "finding.new", "actions": [{"type": "jira", "url": "ftp://x", "project": "a b"}, {"type": "github", "repository": "nope", "url": "ftp://x"}]}),
            &[
                "actions[0].url",
                "actions[0].project",
                "actions[0].token",
                "actions[1].repository",
                "actions[1].url",
                "actions[1].token",
            ],
        ),
        (
            "/security/triage-rules",
            json!({"check": "nope", "status": "accepted", "reason": "", "ends_at": "2100-01-01"}),
            &["check", "reason"],
        ),
        (
            "/security/targets",
            json!({"url": "ftp://x", "origins": ["https://a.test/b"], "include": ["^/shop"], "values": ["v"], "tags": ["a\"b"]}),
            &["url", "origins", "include", "values", "tags"],
        ),
        (
            "/security/scans",
            json!({"target": "shop.test", "auth": {"token": ""}, "values": ["v"]}),
            &["auth.token", "values"],
        ),
        (
            "/security/playbooks",
            json!({"name": " ", "target": "shop.test", "max_rps": 0, "custom_checks": [check("A"), check("B")], "auth": {"token": ""}}),
            &["name", "max_rps", "custom_checks[0].path", "custom_checks[1].path", "auth.token"],
        ),
        (
            "/security/schedules",
            json!({"playbook_id": "production", "target": "ftp://x", "cron": "daily", "time_zone": "Mars"}),
            &["target", "cron", "time_zone"],
        ),
        (
            "/triggers",
            json!({"name": "", "event": "finding.new", "condition": "(", "actions": [{"type": "assign"}, {"type": "tag"}]}),
            &["name", "condition", "actions[0].assignee", "actions[1].tags"],
        ),
        (
            "/security/applications",
            json!({"name": "none", "owner": "nobody@example.com", "targets": ["ftp://x"], "domains": ["unwatched.test"]}),
            &["name", "owner", "targets", "domains"],
        ),
        (
            "/security/findings",
            json!({"title": " ", "severity": "low", "cwe": 100_000, "method": "B A D"}),
            &["title", "cwe", "method"],
        ),
        (
            "/security/triage-rules",
            json!({"cwe": 0, "status": "accepted", "reason": " ", "ends_at": "soon"}),
            &["cwe", "reason", "ends_at"],
        ),
        (
            "/reports/schedules",
            json!({"recipients": ["nobody"], "time_zone": "Mars"}),
            &["recipients", "time_zone"],
        ),
        (
            "/orgs/1/api-keys",
            json!({"name": "", "scopes": [], "expires_at": "soon"}),
            &["name", "scopes", "expires_at"],
        ),
    ];
    for (path, body, fields) in cases {
        assert_invalid_fields(&admin.post(path, body).await, fields);
    }
    assert_eq!(admin.all("/security/targets").await, json!([]));
    assert_eq!(admin.all("/security/applications").await, json!([]));
}

#[apply(on_both_stores)]
async fn a_name_that_is_taken_is_a_conflict_alone_and_a_field_among_others(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for (kind, field, [taken, free], invalid) in [
        ("application", "name", ["Shop", "Blog"], ("targets", json!(["ftp://x"]))),
        ("target", "url", ["https://shop.test/", "https://blog.test/"], ("tags", json!(["a,b"]))),
        ("playbook", "name", ["Ours", "Theirs"], ("max_rps", json!(0))),
    ] {
        let all = format!("/security/{kind}s");
        let mut paths = Vec::new();
        for value in [taken, free] {
            let created = admin.post(&all, json!({field: value})).await;
            paths.push(format!("{all}/{}", created.body["id"].as_str().unwrap()));
        }
        let change = async |path: &str, body| match kind {
            "playbook" => admin.put(path, body).await,
            _ => admin.patch(path, body).await,
        };
        let alone = json!({field: taken.to_uppercase()});
        admin.post(&all, alone.clone()).await.refusal(409, &format!("{kind}_exists"));
        change(&paths[1], alone.clone()).await.refusal(409, &format!("{kind}_exists"));
        assert_eq!(change(&paths[0], alone).await.status, 200, "{kind}");

        let both = json!({field: taken, invalid.0: invalid.1});
        for reply in [admin.post(&all, both.clone()).await, change(&paths[1], both).await] {
            let first = reply.refusal(422, "invalid_field");
            assert!(first.starts_with(&format!("{field}: ")) && first.contains("already"), "{first}");
            assert_eq!(strings(&reply.body["other_fields"], "field"), [invalid.0]);
        }
    }
}

#[apply(on_both_stores)]
async fn every_invalid_entry_of_a_list_is_named(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.application(json!({"name": "Shop", "targets": ["https://shop.test/"]})).await;
    let target = |field: &str, list| ("/security/targets", json!({"url": "https://a.test/", field: list}));
    let application = json!({"name": "Blog", "targets": ["https://shop.test/", "blog.test", "ftp://x"]});
    for ((path, body), parts) in [
        (target("tags", json!(["a,b", "fine", "c,d"])), ["Entry 1: a tag", "Entry 3: a tag"]),
        (target("origins", json!(["ftp://x", "https://b.test/c"])), ["Entry 1: ", "Entry 2: an origin"]),
        (target("exclude", json!(["^/a", "/b", "/c$"])), ["\"^/a\" looks like", "\"/c$\" looks like"]),
        (target("values", json!(["a", "b=1", "c="])), ["Value 1 is not", "Value 3 has no value"]),
        (target("extra_headers", json!({"Host": "x", "X-A": ""})), ["host header", "x-a is empty"]),
        (
            ("/security/applications", application),
            ["Entry 1: https://shop.test/ belongs to Shop", "Entry 3: "],
        ),
    ] {
        let reply = admin.post(path, body).await;
        let message = reply.refusal(422, "invalid_field");
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
    assert_eq!(strings(&admin.all("/security/targets").await, "url"), ["https://shop.test/"]);
}

#[apply(on_both_stores)]
async fn what_a_saved_target_refuses_is_named_with_the_other_fields(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.post("/security/targets", json!({"url": "https://shop.test/app", "auth": {"token": "t"}})).await;
    admin.post("/security/targets", json!({"url": "https://shop.test/api", "writes": "none"})).await;
    let spec = r#"{"openapi": "3.1.0", "paths": {"/pets": {"get": {}}}}"#;
    let cases: [(&str, Value, &[&str]); 4] = [
        (
            "/security/scans",
            json!({"target": "https://shop.test/api", "writes": "edit", "depth": "quick", "auth": {"token": "a"}, "other_users": [{"token": "b"}]}),
            &["other_users", "writes"],
        ),
        (
            "/api-scanner/scans",
            json!({"spec": spec, "target": "https://shop.test/", "values": ["v"]}),
            &["values", "auth"],
        ),
        (
            "/api-scanner/scans",
            json!({"spec_url": "ftp://x", "target": "https://shop.test/"}),
            &["spec_url", "auth"],
        ),
        (
            "/security/scans",
            json!({"target": "https://shop.test/api", "writes": "edit", "values": ["v"]}),
            &["values", "writes"],
        ),
    ];
    for (path, body, fields) in cases {
        assert_invalid_fields(&admin.post(path, body).await, fields);
    }
}

#[apply(on_both_stores)]
async fn graphql_lists_the_other_invalid_fields_with_their_paths(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let mutation = "mutation($input: GatePolicyInput!) { setGatePolicy(input: $input) { failOn } }";
    let input = json!({"readyTimeout": 901, "targets": [{"target": "ftp://x", "playbook": "unknown"}]});
    let reply = app.admin().await.graphql(mutation, json!({"input": input})).await;
    let extensions = &reply.body["errors"][0]["extensions"];
    assert_eq!(extensions["field"], "ready_timeout");
    assert_eq!(strings(&extensions["otherFields"], "field"), ["targets[0].target", "targets[0].playbook"]);
    assert_eq!(extensions["otherFields"][1]["problem"], "is not the id or name of a playbook.");
}

#[apply(on_both_stores)]
async fn unused_credentials_are_located_only_within_the_scanned_application(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for name in ["Shop", "Payroll"] {
        admin.application(json!({"name": name})).await;
    }
    let shop = json!({"url": "https://shop.test/", "origins": ["https://app.test"], "application": "Shop"});
    admin.post("/security/targets", shop).await.expect(201);
    let payroll =
        json!({"url": "https://app.test/salaries", "auth": {"token": "t"}, "application": "Payroll"});
    admin.post("/security/targets", payroll).await.expect(201);
    let analyst = app.colleague_of(&admin, Role::Analyst).await;
    admin.limit(&analyst, &["Shop"]).await;

    let spec = r#"{"openapi": "3.1.0", "paths": {"/pets": {"get": {}}}}"#;
    let reply =
        analyst.post("/api-scanner/scans", json!({"spec": spec, "target": "https://app.test/api"})).await;
    assert!(reply.refusal(422, "invalid_field").starts_with("auth: credentials are saved for another path"));
    assert!(!reply.text.contains("salaries"), "{}", reply.text);
}

#[apply(on_both_stores)]
async fn a_write_limit_names_its_target_only_within_the_scanned_application(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for name in ["Shop", "Payroll"] {
        admin.application(json!({"name": name})).await;
    }
    for target in [
        json!({"url": "https://app.test/index.php?view=salaries", "writes": "none", "application": "Payroll"}),
        json!({"url": "https://app.test/shop/", "application": "Shop"}),
        json!({"url": "https://shop.test/", "writes": "create", "application": "Shop"}),
    ] {
        admin.post("/security/targets", target).await.expect(201);
    }
    let analyst = app.colleague_of(&admin, Role::Analyst).await;
    admin.limit(&analyst, &["Shop"]).await;

    for (target, expected) in [
        ("https://app.test/shop/", "more than an enclosing target allows, which is only reading."),
        ("https://shop.test/cart", "the target https://shop.test/ allows, which is only creating records."),
    ] {
        let reply = analyst.post("/security/scans", json!({"target": target, "writes": "edit"})).await;
        assert!(reply.refusal(422, "invalid_field").contains(expected), "{}", reply.text);
        assert!(!reply.text.contains("salaries"), "{}", reply.text);
    }
}
