//! What raises an event, which events are summarised, and why rules cannot loop.

use chrono::TimeDelta;
use parapet_platform::findings::announce_overdue;
use serde_json::json;

use super::webhook;
use crate::support::{
    App, Deployment, DownTarget, eventually,
    receiver::Receiver,
    results::{HOSTILE, nuclei},
    strings,
};

#[apply(on_both_stores)]
async fn a_scans_findings_make_one_chat_message_for_each_kind_of_event(stores: Stores) {
    let app = App::start(&stores).await;
    let site = Deployment::weak().await;
    let chat = Receiver::accepting().await;
    let hooks = Receiver::accepting().await;
    let admin = app.admin().await;
    for event in ["finding.new", "finding.fixed", "finding.reopened"] {
        admin.rule(event, "finding.severity_rank >= 2", json!({"type": "slack", "url": chat.url})).await;
    }
    admin.rule("scan.finished", "scan.risk_score > 70", webhook(&hooks.url)).await;
    let (key, _) = admin.key(&["scan:run"]).await;
    let mut serious = 0;
    for (round, happened) in ["new", "fixed", "reopened"].into_iter().enumerate() {
        if happened == "fixed" {
            site.repair()
        } else {
            site.regress()
        }
        let counts = key.post("/webhook/scan", json!({"target": site.url(), "branch": "main"})).await.body["severity_counts"].clone();
        serious =
            serious.max(["critical", "high", "medium"].iter().map(|it| counts[it].as_u64().unwrap()).sum());
        eventually("the message", async || chat.received().len() > round).await;
        let text = chat.received()[round].body["text"].as_str().unwrap().to_owned();
        assert!(text.contains(&format!(" {happened} findings on ")) && text.contains("|critical>"), "{text}");
        assert!(round > 0 || text.starts_with(&format!("*{serious} new")), "{serious}: {text}");
    }
    eventually("both risky scans", async || hooks.received().len() == 2).await;
    let scan = &hooks.received()[0].body["data"]["scan"];
    assert_eq!(
        ([&scan["status"], &scan["verdict"], &scan["branch"]], chat.received().len()),
        ([&json!("completed"), &json!("fail"), &json!("main")], 3)
    );
}

#[apply(on_both_stores)]
async fn five_hundred_findings_make_one_message_that_mentions_nobody(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let chat = Receiver::accepting().await;
    let admin = app.admin().await;
    let rule = admin.rule("finding.new", "", json!({"type": "slack", "url": chat.url})).await;
    let title = json!(HOSTILE).to_string();
    admin
        .import(
            nuclei(500)
                .replace("\"Panel 500\"", &title)
                .replace("/500", &format!("/{}", "<@U1>".repeat(400))),
        )
        .await;
    app.deliver().await;
    let [message] = &chat.received()[..] else { panic!("{} messages", chat.received().len()) };
    let text = message.body["text"].as_str().unwrap();
    assert!(
        text.starts_with("*500 new findings")
            && text.lines().nth(1).unwrap().contains("跨站脚本")
            && text.contains("And 490 more."),
        "{text}"
    );
    assert!(
        text.chars().count() < 4000
            && ["<!", "<@", "@here", "<script", "](", "http://evil", "`", "\0"]
                .iter()
                .all(|live| !text.contains(live)),
        "{text}"
    );
    assert_eq!(admin.deliveries(&rule).await[0]["event_count"], 500);
}

#[apply(on_both_stores)]
async fn a_finding_is_announced_overdue_once_and_a_rule_can_assign_and_tag_it(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let email = admin.me("email").await;
    let (key, _) = admin.key(&["scan:read"]).await;
    let late = admin.enter("Late", "critical").await;
    let _ = admin.enter("In time", "low").await;
    let actions =
        json!([{"type": "assign", "assignee": email.to_uppercase()}, {"type": "tag", "tags": ["Late"]}]);
    admin
        .post("/triggers", json!({"name": "Chase", "event": "finding.overdue", "actions": actions}))
        .await
        .expect(201);
    for days in [6, 2, 1] {
        app.advance(TimeDelta::days(days));
        announce_overdue(app.server.platform()).await.unwrap();
        app.deliver().await;
        assert_eq!(
            key.all("/security/findings?tag=late").await.as_array().unwrap().len(),
            usize::from(days < 6)
        );
    }
    assert_eq!(key.get(&late).await.str("assignee"), email);
    assert_eq!(strings(&key.all(&format!("{late}/history")).await, "actor")[..2], ["Trigger Chase"; 2]);
    let admin = app.anonymous().signed_in(&app.login(&email).await);
    let rule = format!("/triggers/{}", admin.all("/triggers").await[0]["id"].as_str().unwrap());
    assert_eq!(
        (
            admin.deliveries(&rule).await.len(),
            admin.post_bytes(&format!("{rule}/test"), "").await.body["matched"].clone()
        ),
        (2, json!(1))
    );
}

#[apply(on_both_stores)]
async fn a_scan_that_a_rule_started_starts_no_other(stores: Stores) {
    let app = App::start(&stores).await;
    let down = DownTarget::new();
    let hooks = Receiver::accepting().await;
    let admin = app.admin().await;
    let rule =
        admin.rule("scan.finished", "", json!({"type": "run_playbook", "playbook": "production"})).await;
    admin.rule("scan.finished", "scan.started_by_trigger", webhook(&hooks.url)).await;
    admin.scan(&down.url()).await;
    // All of the second scan's deliveries have been recorded by the time that this webhook arrives.
    eventually("the second scan's end", async || hooks.received().len() == 1).await;
    assert_eq!((admin.deliveries(&rule).await.len(), admin.scans_today().await), (1, 2));
    let started = &admin.all("/security/scans").await[0];
    assert!(started["target"] == down.url() && rule.ends_with(started["trigger_id"].as_str().unwrap()));
}

#[apply(on_both_stores)]
async fn a_tools_generic_file_raises_events_and_a_backlog_from_defectdojo_does_not(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;
    let rule = admin.rule("finding.new", "", json!({"type": "tag", "tags": ["new"]})).await;
    let backlog = json!({"results": [{"id": 1, "title": "Tracked", "severity": "High", "active": true}]});
    admin.import(backlog.to_string()).await;
    admin
        .import(
            json!({"findings": [{"title": "Fresh", "severity": "High", "description": "New"}]}).to_string(),
        )
        .await;
    app.deliver().await;
    let deliveries = admin.deliveries(&rule).await;
    assert!(deliveries.len() == 1 && deliveries[0].to_string().contains("Fresh"), "{deliveries:?}");
}
