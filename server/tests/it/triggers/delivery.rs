//! Deliveries: once each, retried, kept across a restart, and sent again.

use chrono::TimeDelta;
use serde_json::json;

use super::webhook;
use crate::support::{
    App, Relay,
    receiver::{Receiver, answer},
    results::nuclei,
};

#[apply(on_both_stores)]
async fn a_delivery_to_a_receiver_that_is_down_arrives_after_it_is_back_across_a_restart(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let receiver = Receiver::accepting().await;
    let down = crate::support::DownTarget::new();
    let link =
        Relay::to(down.url().trim_start_matches("http://").trim_end_matches('/').parse().unwrap()).await;
    let admin = app.admin().await;
    let rule = admin.rule("finding.new", "", webhook(&link.url())).await;
    admin.enter("Open redirect", "low").await;
    app.deliver().await;
    let waiting = admin.deliveries(&rule).await.remove(0);
    assert!(
        waiting["status"] == "pending"
            && waiting["outcome"].as_str().unwrap().contains("could not be reached"),
        "{waiting}"
    );
    app.server.stop().await;

    link.switch_to(receiver.url.trim_start_matches("http://").parse().unwrap());
    let app = App::start(&stores).await;
    let admin = app.as_user(&admin);
    app.advance(TimeDelta::seconds(5));
    crate::support::eventually("the delivery", async || {
        admin.deliveries(&rule).await[0]["status"] == "delivered"
    })
    .await;
    let [request] = &receiver.received()[..] else { panic!("{:?}", receiver.received()) };
    assert_eq!(request.headers["webhook-id"], waiting["id"].as_str().unwrap());
    assert_eq!(
        [&request.body["type"], &request.body["data"]["finding"]["title"]],
        ["finding.new", "Open redirect"]
    );
}

#[apply(on_both_stores)]
async fn retries_back_off_obey_the_receiver_keep_their_id_and_can_be_requested(stores: Stores) {
    let receiver = Receiver::start(|_, earlier| match earlier.len() {
        0 | 1 => answer(500, &[], "an inner secret"),
        2 => answer(429, &[("retry-after", "600")], ""),
        3 => answer(410, &[], ""),
        _ => answer(204, &[], ""),
    })
    .await;
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let rule = admin.rule("finding.new", "", webhook(&receiver.url)).await;
    admin.enter("Open redirect", "low").await;
    for (seconds, attempts) in [(0, 1), (4, 1), (1, 2), (9, 2), (1, 3), (599, 3), (1, 4), (3600, 4)] {
        app.advance(TimeDelta::seconds(seconds));
        app.deliver().await;
        assert_eq!(receiver.received().len(), attempts, "after {seconds} s more");
        assert!(!admin.deliveries(&rule).await[0].to_string().contains("inner secret"));
    }
    assert_eq!(admin.all("/triggers").await[0]["failing"], true);
    let failed = admin.all(&format!("{rule}/deliveries?status=failed")).await[0].clone();
    let id = failed["id"].as_str().unwrap();
    admin.post_bytes(&format!("{rule}/deliveries/{id}/redeliver"), "").await.expect(202);
    app.deliver().await;
    assert_eq!(admin.get(&rule).await.body["failing"], false);
    let done = admin.deliveries(&rule).await.remove(0);
    assert_eq!([&done["status"], &done["attempts"]], [&json!("delivered"), &json!(5)]);
    assert!(receiver.received().iter().all(|request| request.headers["webhook-id"] == id));
}

#[apply(on_both_stores)]
async fn several_workers_make_each_delivery_once_and_in_order(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let receiver = Receiver::accepting().await;
    let admin = app.admin().await;
    admin.rule("finding.new", "", webhook(&receiver.url)).await;
    admin.import(nuclei(30)).await;
    tokio::join!(app.deliver(), app.deliver(), app.deliver());
    let titles: Vec<_> =
        receiver.received().iter().map(|request| request.body["data"]["finding"]["title"].clone()).collect();
    assert_eq!(titles, (1..=30).map(|number| json!(format!("Panel {number}"))).collect::<Vec<_>>());
}

#[apply(on_both_stores)]
async fn a_change_that_is_refused_or_a_rule_that_is_off_delivers_nothing(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let receiver = Receiver::accepting().await;
    let admin = app.admin().await;
    let rule = admin.rule("finding.fixed", "", webhook(&receiver.url)).await;
    let finding = admin.enter("Open redirect", "low").await;
    let ids = [finding.rsplit('/').next().unwrap().to_owned(), uuid::Uuid::nil().to_string()];
    admin
        .post("/security/findings/bulk", json!({"ids": ids, "change": {"status": "fixed"}}))
        .await
        .expect(404);
    admin.patch(&rule, json!({"enabled": false})).await.expect(200);
    admin.triage(&finding, json!({"status": "fixed"})).await.expect(200);
    assert!(admin.deliveries(&rule).await.is_empty());

    admin
        .patch(&rule, json!({"enabled": true, "event": "finding.new", "condition": "finding.tags[0] == 'a'"}))
        .await
        .expect(200);
    admin.enter("Another", "low").await;
    app.deliver().await;
    let undecided = admin.deliveries(&rule).await.remove(0);
    assert!(
        undecided["status"] == "failed"
            && undecided["outcome"].as_str().unwrap().contains("condition")
            && receiver.received().is_empty()
    );
}

#[apply(on_both_stores)]
async fn a_rule_that_is_switched_off_sends_no_retry_and_can_redeliver_once_it_is_on(stores: Stores) {
    let receiver =
        Receiver::start(|_, earlier| answer(if earlier.is_empty() { 500 } else { 204 }, &[], "")).await;
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let rule = admin.rule("finding.new", "", webhook(&receiver.url)).await;
    admin.enter("Open redirect", "low").await;
    app.deliver().await;
    admin.patch(&rule, json!({"enabled": false})).await.expect(200);
    app.advance(TimeDelta::minutes(1));
    app.deliver().await;
    let stopped = admin.deliveries(&rule).await.remove(0);
    assert_eq!([&stopped["status"], &stopped["outcome"]], ["failed", "The rule was switched off."]);
    assert_eq!(receiver.received().len(), 1);

    admin.patch(&rule, json!({"enabled": true})).await.expect(200);
    admin
        .post_bytes(&format!("{rule}/deliveries/{}/redeliver", stopped["id"].as_str().unwrap()), "")
        .await
        .expect(202);
    app.deliver().await;
    assert_eq!(admin.deliveries(&rule).await[0]["status"], "delivered");
}
