//! Following a tool from file to file: closing, reopening, previewing and undoing.

use serde_json::{Value, json};

use super::{code_scan, zap_alert};
use crate::support::{App, Client, strings};

const FOLLOW: &str = "application=Shop&close_missing=true";
const BOTH: &[(&str, u32, &str)] = &[("a.py", 1, "run(a)"), ("b.py", 1, "run(b)")];

async fn undo(client: &Client, summary: &Value) -> crate::support::Reply {
    client.post_bytes(&format!("/security/imports/{}/undo", summary["id"].as_str().unwrap()), "").await
}

#[apply(on_both_stores)]
async fn what_a_tool_no_longer_reports_is_fixed_there_and_nowhere_else(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for name in ["Shop", "Blog"] {
        admin.application(json!({"name": name})).await;
    }
    for options in [FOLLOW, "application=Blog"] {
        admin.import_with(options, code_scan("Lint", BOTH)).await;
    }
    admin.import_with(FOLLOW, code_scan("Other", &[("c.py", 1, "run(c)")])).await;
    assert_eq!(admin.import_with("application=Shop", code_scan("Lint", &BOTH[..1])).await["fixed"], 0);

    assert_eq!(admin.import_with(FOLLOW, code_scan("Lint", &BOTH[..1])).await["fixed"], 1);
    assert_eq!(admin.listed("url", "status=fixed").await, ["b.py:1"]);
    assert_eq!(admin.listed("url", "status=open&application=Shop").await, ["a.py:1", "c.py:1"]);

    let back = admin.import_with(FOLLOW, code_scan("Lint", BOTH)).await;
    assert_eq!([&back["added"], &back["reopened"]], [0, 1]);
    assert_eq!(
        admin.history(&admin.finding("b.py&application=Shop").await).await,
        ["found", "fixed", "reopened"]
    );
}

#[apply(on_both_stores)]
async fn nothing_is_closed_without_a_place_by_a_failed_run_or_on_a_site_that_was_not_scanned(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.application(json!({"name": "Shop"})).await;
    admin.import_with(FOLLOW, code_scan("Lint", BOTH)).await;
    admin.import_with(FOLLOW, zap_alert("https://shop.test", 79, &[("https://shop.test/", "q")])).await;
    let mut failed = code_scan("Lint", &[]);
    failed["runs"][0]["invocations"] = json!([{"executionSuccessful": false}]);
    for (options, file, says) in [
        ("close_missing=true", code_scan("Lint", &[]), "needs an application"),
        (FOLLOW, failed, "did not finish"),
    ] {
        let reply = admin.post_bytes(&format!("/security/findings/import?{options}"), file.to_string()).await;
        assert!(reply.refusal(422, "invalid_field").contains(says), "{}", reply.text);
    }
    admin.import_with(FOLLOW, zap_alert("https://api.shop.test", 79, &[])).await;
    assert_eq!(admin.listed("url", "status=fixed").await, [""; 0]);
}

#[apply(on_both_stores)]
async fn a_preview_says_what_the_import_then_does_and_changes_nothing(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.application(json!({"name": "Shop"})).await;
    admin.import_with(FOLLOW, code_scan("Lint", BOTH)).await;
    let before = admin.all("/security/findings").await;
    let next = code_scan("Lint", &[BOTH[0], ("c.py", 1, "run(c)")]);
    let preview = admin.import_with(&format!("{FOLLOW}&preview=true"), &next).await;
    assert_eq!(
        [strings(&preview["changes"], "kind"), strings(&preview["changes"], "url")],
        [["added", "fixed"], ["c.py:1", "b.py:1"]]
    );
    assert_eq!(admin.all("/security/findings").await, before);

    let mut done = admin.import_with(FOLLOW, &next).await;
    assert!(done["id"].take().is_string());
    assert_eq!(done, preview);
    assert_eq!(admin.all("/security/imports").await.as_array().unwrap().len(), 2);
}

#[apply(on_both_stores)]
async fn undoing_restores_the_findings_and_the_figures_and_keeps_peoples_work(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    admin.application(json!({"name": "Shop"})).await;
    let first = admin.import_with(FOLLOW, code_scan("Lint", BOTH)).await;
    let state = async || (admin.all("/security/findings").await, admin.get("/dashboard").await.body);
    let before = state().await;
    let second =
        admin.import_with(FOLLOW, code_scan("Lint", &[("a.py", 5, "run(a)"), ("c.py", 1, "run(c)")])).await;
    assert!(undo(&admin, &first).await.refusal(409, "not_undoable").contains("later import"));

    assert!(undo(&admin, &second).await.expect(200)["undone_at"].is_string());
    assert_eq!(state().await, before);
    assert_eq!(admin.history(&admin.finding("b.py").await).await, ["found"]);
    undo(&admin, &second).await.refusal(409, "not_undoable");
    assert_eq!(
        admin.import_with(&format!("{FOLLOW}&preview=true"), code_scan("Lint", &[])).await["fixed"],
        2
    );

    admin
        .post(&format!("{}/comments", admin.finding("b.py").await), json!({"text": "Looking"}))
        .await
        .expect(201);
    undo(&admin, &first).await.expect(200);
    assert_eq!(admin.listed("url", "").await, ["b.py:1"]);
    assert_eq!(admin.get("/dashboard").await.body["new"]["high"], 1);
}

#[apply(on_both_stores)]
async fn an_old_export_does_not_reopen_what_someone_closed(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let export = json!({"results": [{"id": 1, "title": "Weak", "severity": "High", "active": true, "date": "2098-01-05"}]});
    admin.import(export.to_string()).await;
    admin.triage(&admin.finding("Weak").await, json!({"status": "fixed"})).await.expect(200);
    assert_eq!(admin.import(export.to_string()).await["reopened"], 0);
}

#[apply(on_both_stores)]
async fn two_servers_that_import_one_file_at_once_add_it_once(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let other = App::without_worker(&stores).await;
    let there = other.as_user(&admin);
    let file = crate::support::results::nuclei(450);
    let (one, two) = tokio::join!(admin.import(file.clone()), there.import(file));
    assert_eq!(one["added"].as_u64().unwrap() + two["added"].as_u64().unwrap(), 450);
    assert_eq!(stores.number("SELECT count(*) FROM findings"), 450);
}

#[apply(on_both_stores)]
async fn undoing_one_of_two_tools_leaves_the_finding_as_the_other_has_it(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    let import = async |tool, results| {
        admin.import_with("repository=acme/shop&close_missing=true", code_scan(tool, results)).await
    };
    let added = [import("A", &BOTH[..1]).await, import("B", &BOTH[..1]).await];
    let emptied = [import("A", &[]).await, import("B", &[]).await];
    assert_eq!(admin.listed("status", "").await, ["fixed"]);
    for summary in emptied.iter().chain([&added[0]]) {
        undo(&admin, summary).await.expect(200);
        assert_eq!(admin.listed("status", "").await, ["open"]);
        assert_eq!(admin.get("/dashboard").await.body["open"]["high"], 1);
    }
    assert_eq!(
        admin.all("/security/findings").await[0]["sources"],
        json!([{"source": "sarif", "tool": "b"}])
    );
    undo(&admin, &added[1]).await.expect(200);
    assert_eq!(admin.all("/security/findings").await, json!([]));
}

#[apply(on_both_stores)]
async fn a_generic_file_closes_only_its_own_tools_findings_and_a_repository_those_that_were_moved(
    stores: Stores,
) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    admin.application(json!({"name": "Shop", "repositories": ["acme/shop"]})).await;
    admin.application(json!({"name": "Pay"})).await;
    for tool in ["One", "Two"] {
        let file =
            json!({"type": tool, "findings": [{"title": tool, "severity": "High", "description": "It"}]});
        assert_eq!(admin.import_with(FOLLOW, file).await["fixed"], 0);
    }
    let follow = "repository=acme/shop&close_missing=true";
    admin.import_with(follow, code_scan("Lint", &BOTH[..1])).await;
    admin.triage(&admin.finding("a.py").await, json!({"application": "Pay"})).await.expect(200);
    assert_eq!(admin.import_with(follow, code_scan("Lint", &[])).await["fixed"], 1);
}
