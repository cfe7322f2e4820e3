//! Storing playbooks, and importing and exporting their files.

use parapet_platform::plans::Plan;
use serde_json::json;

use crate::support::{App, DownTarget, strings};

const ALL: &str = "/security/playbooks";
const IMPORT: &str = "/security/playbooks/import";

#[apply(on_both_stores)]
async fn the_built_in_playbooks_come_first_and_cannot_be_changed(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin_on(Plan::Pro).await;
    let free = app.admin_on(Plan::Free).await;
    for name in ["A", "B", "C", "D", "E"] {
        admin.post(ALL, json!({"name": name})).await.expect(201);
    }
    assert_eq!(
        strings(&admin.all(ALL).await, "name"),
        ["Pull request", "Production", "API", "Deep scan", "A", "B", "C", "D", "E"]
    );
    assert_eq!(admin.get("/security/playbooks/Deep%20scan").await.str("id"), "deep");
    assert_eq!(admin.get("/security/playbooks/a").await.str("name"), "A");
    admin.put("/security/playbooks/api", json!({"name": "Mine"})).await.refusal(409, "playbook_built_in");
    admin.delete("/security/playbooks/api").await.refusal(409, "playbook_built_in");
    for taken in [" a ", "production"] {
        admin.post(ALL, json!({"name": taken})).await.refusal(409, "playbook_exists");
    }
    free.get(ALL).await.refusal(403, "plan_required");
}

#[apply(on_both_stores)]
async fn a_file_gives_back_the_same_playbook_without_its_credentials_however_it_was_saved(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    let settings = json!({
        "name": "Nightly: caf\u{e9}", "description": "Two\nlines", "target": down.url(), "spec_url": down.url(), "depth": "full",
        "fail_on": "medium", "checks": ["server-side-request"], "include": ["/api"], "exclude": ["*.pdf"], "max_rps": 5,
        "time_budget_minutes": 9, "allow_destructive": true,
        "custom_checks": [{"name": "no", "path": "/admin", "status": [401], "headers": {"X-A": "1"}, "must_not_contain": ["true"]}],
    });
    let mut new = settings.clone();
    new["auth"] = json!({"token": "secret-one"});
    new["other_users"] = json!([{"token": "secret-two"}]);
    let created = admin.post(ALL, new).await;
    assert_eq!(
        (&created.expect(201)["has_credentials"], &created.body["other_user_count"]),
        (&json!(true), &json!(1))
    );
    let file = admin.get(&format!("{ALL}/{}/export", created.str("id"))).await.text;
    let export = admin.get("/orgs/1/export").await;
    assert_eq!(export.body["playbooks"][0]["id"], created.body["id"]);
    assert!([&created.text, &file, &export.text].iter().all(|text| !text.contains("secret-")));

    let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
    for bytes in
        [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes(), file.into_bytes()]
    {
        let imported = app.admin().await.post_bytes(IMPORT, bytes).await;
        assert_eq!(imported.expect(201)["has_credentials"], false);
        for (field, value) in settings.as_object().unwrap() {
            assert_eq!(&imported.body[field], value, "{field}");
        }
    }
}

#[apply(on_both_stores)]
async fn a_mistake_in_a_file_is_named_with_its_line(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for (rest, word, line) in [
        ("dept: quick", "dept", 3),
        ("depth: deep", "quick, standard, full", 3),
        ("name: Twice", "name", 3),
        ("max_rps: 0", "max_rps", 3),
        ("checks: []", "checks", 3),
        ("exclude: ['^/a$']", "regular expression", 3),
        ("checks:\n- custom\n- sqli", "sqli", 5),
        (
            "custom_checks:\n  - name: A\n    path: /a\n    status:\n      - 200\n  - name: B\n    path: //b\n    status: [200]",
            "custom_checks[1].path",
            9,
        ),
    ] {
        let reply = admin.post_bytes(IMPORT, format!("# Ours\nname: Nightly\n{rest}\n")).await;
        let detail = reply.refusal(422, "invalid_field");
        assert!(detail.contains(word) && detail.contains(&format!("line {line}")), "{detail}");
    }
    admin.post_bytes(IMPORT, "").await.refusal(422, "invalid_field");
}

#[apply(on_both_stores)]
async fn credentials_stay_until_they_are_removed_or_the_origin_changes(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let own = DownTarget::new();
    let other = DownTarget::new();
    let admin = app.admin().await;
    let aimless = admin.post(ALL, json!({"name": "A", "auth": {"token": "one"}})).await;
    assert!(aimless.refusal(422, "invalid_field").starts_with("target: "));
    admin.post(ALL, json!({"name": "A"})).await.expect(201);
    for (mut change, signs_in, others) in [
        (json!({"target": own.url(), "auth": {"token": "one"}, "other_users": [{"token": "two"}]}), true, 1),
        (json!({"target": format!("{}deeper", own.url())}), true, 1),
        (json!({"target": own.url(), "auth": {"token": "three"}}), true, 1),
        (json!({"target": own.url(), "other_users": []}), true, 0),
        (json!({"target": other.url()}), false, 0),
        (json!({"target": own.url(), "auth": {"token": "one"}, "other_users": [{"token": "two"}]}), true, 1),
        (json!({"target": own.url(), "auth": {}}), false, 0),
    ] {
        change["name"] = "A".into();
        let reply = admin.put("/security/playbooks/A", change.clone()).await;
        assert_eq!(
            (&reply.expect(200)["has_credentials"], &reply.body["other_user_count"]),
            (&json!(signs_in), &json!(others)),
            "{change}"
        );
    }
}

#[apply(on_both_stores)]
async fn a_playbook_that_the_gate_or_a_trigger_uses_cannot_be_deleted(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    let playbook = "/security/playbooks/ours";
    admin
        .post("/security/playbooks", json!({"name": "Ours", "target": "https://shop.test/"}))
        .await
        .expect(201);
    admin
        .put("/triggers/ci-gate", json!({"targets": [{"target": "https://shop.test/", "playbook": "ours"}]}))
        .await
        .expect(200);
    assert!(admin.delete(playbook).await.refusal(409, "playbook_in_use").contains("gate"));
    admin.put(playbook, json!({"name": "Ours"})).await.refusal(409, "playbook_in_use");
    admin.put("/triggers/ci-gate", json!({})).await.expect(200);
    let rule = admin.rule("scan.finished", "", json!({"type": "run_playbook", "playbook": "ours"})).await;
    assert!(admin.delete(playbook).await.refusal(409, "playbook_in_use").contains("trigger"));
    admin.delete(&rule).await.expect(204);
    admin.delete(playbook).await.expect(204);
}
