//! The gate's policy, its history, repeated requests, and deployments that are still starting.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use parapet_platform::plans::Plan;
use serde_json::json;

use crate::support::{
    App, DownTarget, eventually,
    receiver::{Receiver, answer},
    strings,
};

#[apply(on_both_stores)]
async fn a_field_comes_from_the_request_then_its_playbook_then_the_target_then_the_organisation(
    stores: Stores,
) {
    let app = App::without_worker(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    let (key, _) = admin.key(&["scan:run"]).await;
    assert_eq!(admin.get("/triggers/ci-gate").await.body["fail_on"], "high");
    let shop = format!("{}shop", down.url());
    let root = down.url();
    let policy = json!({"fail_on": "Medium", "depth": "quick", "targets": [{"target": shop, "fail_on": "never", "new_only": true}]});
    admin.put("/triggers/ci-gate", policy).await.expect(200);
    admin
        .post("/security/playbooks", json!({"name": "Strict", "depth": "full", "fail_on": "critical"}))
        .await
        .expect(201);

    for (mut request, expected) in [
        (json!({"target": root}), ("medium", "quick", false)),
        (json!({"target": format!("{shop}ping")}), ("medium", "quick", false)),
        (json!({"target": format!("{shop}/cart")}), ("never", "quick", true)),
        (json!({"target": root, "as_target": shop}), ("never", "quick", true)),
        (json!({"target": shop, "playbook": "strict"}), ("critical", "full", true)),
        (
            json!({"target": shop, "playbook": "strict", "fail_on": "high", "depth": "standard", "new_only": false}),
            ("high", "standard", false),
        ),
    ] {
        request["wait"] = false.into();
        let run = key.post("/webhook/scan", request.clone()).await;
        let scan = admin.get(&format!("/security/scans/{}", run.str("scan_id"))).await;
        assert_eq!(
            (run.str("fail_on"), scan.str("depth"), run.body["new_only"] == true),
            expected,
            "{request}"
        );
    }
}

#[apply(on_both_stores)]
async fn a_policy_that_could_not_work_is_refused_by_field(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    for (policy, field) in [
        (json!({"ready_timeout": 901}), "ready_timeout"),
        (json!({"playbook": "none"}), "playbook"),
        (json!({"failon": "high"}), "failon"),
        (json!({"targets": [{"target": "a.test"}, {"target": "https://a.test/"}]}), "targets[1].target"),
        (json!({"targets": [{"target": "a.test", "spec_url": "ftp://a"}]}), "targets[0].spec_url"),
    ] {
        let reply = admin.put("/triggers/ci-gate", policy).await;
        assert!(reply.refusal(422, "invalid_field").starts_with(field), "{}", reply.text);
    }
    let free = app.admin_on(Plan::Free).await;
    free.put("/triggers/ci-gate", json!({"playbook": "deep"})).await.refusal(403, "plan_required");
    free.put("/triggers/ci-gate", json!({"new_only": true})).await.expect(200);
}

#[apply(on_both_stores)]
async fn the_audit_log_names_the_playbooks_of_a_policy(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let playbook = admin.post("/security/playbooks", json!({"name": "Strict"})).await;
    let id = playbook.str("id");
    let policy = json!({"playbook": id, "targets": [{"target": "shop.test", "playbook": id}]});
    assert_eq!(admin.put("/triggers/ci-gate", policy).await.str("playbook"), id);
    let log = admin.all(&format!("/orgs/{}/audit-log", admin.org)).await;
    assert_eq!(strings(&log, "detail")[0].matches(r#""playbook":"Strict""#).count(), 2);
}

#[apply(on_both_stores)]
async fn requests_with_one_key_share_one_scan_and_the_verdict_outlives_it(stores: Stores) {
    let app = App::start(&stores).await;
    let down = DownTarget::new();
    let admin = app.admin().await;
    let key = admin.key(&["scan:run"]).await.0.with("idempotency-key", "build-7");
    let request = json!({"target": down.url(), "commit": "0a1b2c3d", "branch": " fix/跨站 "});
    let replies = futures::future::join_all((0..6).map(|_| key.post("/webhook/scan", request.clone()))).await;
    let first = replies[0].expect(200);
    assert!(replies.iter().all(|reply| reply.expect(200) == first) && first["verdict"] == "fail");
    assert_eq!(admin.scans_today().await, 1);
    key.post("/webhook/scan", json!({"target": down.url(), "commit": "ffff"}))
        .await
        .refusal(409, "idempotency_key_reused");
    let stranger = app.admin().await.key(&["scan:run"]).await.0.with("idempotency-key", "build-7");
    assert_ne!(stranger.post("/webhook/scan", request.clone()).await.body["scan_id"], first["scan_id"]);

    key.with("idempotency-key", "")
        .post("/webhook/scan", json!({"target": down.url(), "fail_on": "never"}))
        .await
        .expect(200);
    assert_eq!(admin.delete(&format!("/security/scans/{}", replies[0].str("scan_id"))).await.status, 204);
    assert_eq!(key.post("/webhook/scan", request).await.expect(200), first);
    assert_eq!(strings(&admin.all("/triggers/ci-gate/verdicts").await, "verdict"), ["pass", "fail"]);
    for filter in ["verdict=fail", "commit=0a1b", "branch=fix/跨站"] {
        assert_eq!(
            admin.all(&format!("/triggers/ci-gate/verdicts?{filter}")).await,
            json!([first]),
            "{filter}"
        );
    }
}

#[apply(on_both_stores)]
async fn the_scan_and_its_description_wait_for_a_deployment_that_is_still_starting(stores: Stores) {
    let is_up = Arc::new(AtomicBool::new(false));
    let flag = is_up.clone();
    let site = Receiver::start(move |request, _| match request.uri.as_str() {
        _ if !flag.load(SeqCst) => answer(503, &[], "Starting"),
        "/openapi.json" => answer(200, &[], json!({"openapi": "3.1.0", "paths": {"/pets": {"get": {}}}})),
        "/" | "/pets" => answer(200, &[("content-type", "application/json")], "[]"),
        _ => answer(404, &[], "No"),
    })
    .await;
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let (key, _) = admin.key(&["scan:run"]).await;
    let request = json!({"target": site.url, "depth": "quick", "spec_url": "/openapi.json", "ready_timeout": 100, "wait": false});
    let [waiting, cancelled] =
        [key.post("/webhook/scan", request.clone()).await, key.post("/webhook/scan", request).await];
    eventually("a few tries", async || site.received().len() >= 4).await;
    assert!(site.received().iter().all(|request| request.uri == "/"));
    assert_eq!(
        key.post_bytes(&format!("/security/scans/{}/cancel", cancelled.str("scan_id")), "")
            .await
            .str("status"),
        "cancelled"
    );
    assert_eq!(key.get(&format!("/webhook/scan/{}", cancelled.str("scan_id"))).await.str("verdict"), "fail");

    is_up.store(true, SeqCst);
    admin.events(waiting.str("scan_id")).await.rest().await;
    let result = key.get(&format!("/webhook/scan/{}", waiting.str("scan_id"))).await;
    assert_eq!(result.str("verdict"), "pass", "{}", result.text);
    assert!(site.received().iter().any(|request| request.uri == "/pets"));

    let down = DownTarget::new();
    let never = key
        .post("/webhook/scan", json!({"target": down.url(), "spec_url": "/openapi.json", "ready_timeout": 1}))
        .await;
    assert!(
        never.str("verdict") == "fail" && never.str("reason").contains("could not start"),
        "{}",
        never.text
    );
}
