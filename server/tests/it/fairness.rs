//! One organisation cannot take all of a shared resource.

use futures::future::join_all;
use serde_json::json;
use tokio::net::TcpListener;

use crate::support::{App, Client, Relay, eventually, receiver::Receiver, results::nuclei, shop};

async fn count_scans(admin: &Client, status: &str) -> usize {
    admin.all(&format!("/security/scans?status={status}")).await.as_array().unwrap().len()
}

#[apply(on_both_stores)]
async fn a_worker_keeps_a_place_for_an_organisation_with_no_scan_running(stores: Stores) {
    let app = App::with(&stores, &[("PARAPET_CONCURRENT_SCANS", "4")]).await;
    let (busy, other) = (app.admin().await, app.admin().await);
    let shop = shop().await;
    let held = join_all((0..6).map(|_| Relay::holding(shop.address(), 0))).await;
    for target in &held {
        busy.start_scan(&target.url()).await;
    }
    eventually("the busy organisation's scans", async || count_scans(&busy, "running").await == 3).await;

    other.scan(&shop.url()).await;
    assert_eq!(count_scans(&other, "completed").await, 1);
    assert_eq!(count_scans(&busy, "queued").await, 3);
}

#[apply(on_both_stores)]
async fn an_organisation_has_a_limit_on_unfinished_retests(stores: Stores) {
    let app = App::start(&stores).await;
    let admin = app.admin().await;
    let shop = shop().await;
    admin.scan(&shop.url()).await;
    let findings = admin.all("/security/findings").await;
    let idle = App::without_worker(&stores).await;
    let admin = idle.as_user(&admin);
    app.server.stop().await;

    // No worker runs them, so only a refused retest ends.
    let retests = findings.as_array().unwrap()[..9].iter().map(|finding| {
        let (admin, id) = (&admin, finding["id"].as_str().unwrap());
        Box::pin(async move { admin.post(&format!("/security/findings/{id}/retest"), json!({})).await })
    });
    let (refused, _, _waiting) = futures::future::select_all(retests).await;
    assert!(refused.refusal(429, "too_many_requests").contains("retests"));
    assert!(refused.headers.contains_key("retry-after"));
    assert_eq!(stores.number("SELECT count(*) FROM scans WHERE status = 'queued'"), 8);
}

#[apply(on_both_stores)]
async fn hanging_receivers_hold_only_their_own_organisations_deliveries(stores: Stores) {
    let app = App::start(&stores).await;
    let (busy, other) = (app.admin().await, app.admin().await);
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let hook = |number| json!({"type": "webhook", "url": format!("http://{}/{number}", silent.local_addr().unwrap())});
    for _ in 0..30 {
        let rule =
            json!({"name": "Rule", "event": "finding.new", "actions": Vec::from_iter((0..5).map(hook))});
        busy.post("/triggers", rule).await.expect(201);
    }
    let receiver = Receiver::accepting().await;
    other.rule("finding.new", "", json!({"type": "webhook", "url": receiver.url})).await;

    let taken =
        || stores.number("SELECT count(*) FROM delivery_lanes WHERE taken_until > '2099-03-17T17:46:41'");
    busy.enter("Theirs", "low").await;
    eventually("their deliveries to begin", async || taken() >= 16).await;
    other.enter("Ours", "low").await;
    eventually("our delivery", async || !receiver.received().is_empty()).await;
    assert!(taken() <= 17, "{}", taken());
}

#[apply(on_both_stores)]
async fn a_large_import_lets_other_writes_in_between_its_batches(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let (busy, other) = (app.admin().await, app.admin().await);
    let stored = || stores.number("SELECT count(*) FROM findings WHERE org_id = 1");
    let meanwhile = async {
        eventually("the first batch", async || stored() > 0).await;
        other.enter("Ours", "low").await;
        busy.enter("Theirs", "low").await;
        stored()
    };
    let (summary, by_then) = tokio::join!(busy.import(nuclei(3000)), meanwhile);
    assert!(by_then < 3000, "{by_then}");
    assert_eq!(stored(), 3001, "{summary}");
}
