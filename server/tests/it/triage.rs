//! Deciding on findings: status, severity, assignee, comments, due dates and filters.

use chrono::TimeDelta;
use parapet_platform::Role;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{App, Client, Reply, shop, strings};

async fn set_policy(client: &Client, critical_days: i64, only_admins_accept: bool) -> Reply {
    let policy = json!({
        "critical_days": critical_days, "high_days": 30, "medium_days": 90, "low_days": 120,
        "only_admins_accept": only_admins_accept,
    });
    Reply::to(client.request(Method::PUT, "/orgs/1/triage-policy").json(&policy)).await
}

async fn count(client: &Client, query: &str) -> usize {
    client.all(&format!("/security/findings?{query}")).await.as_array().unwrap().len()
}

#[apply(on_both_stores)]
async fn each_decision_shows_on_the_finding_and_once_in_its_history(stores: Stores) {
    let app = App::start(&stores).await;
    let shop = shop().await;
    let admin = app.admin().await;
    admin.scan(&shop.url()).await;
    let finding = admin.finding("redirect").await;
    let me = admin.get("/auth/me").await;
    let change = json!({
        "status": "Accepted", "reason": " Only partners\r\nuse it ", "accepted_until": "2099-04-01",
        "severity": "low", "assignee": me.str("email").to_uppercase(),
    });
    for _ in 0..2 {
        let changed = admin.triage(&finding, change.clone()).await;
        let shown =
            ["status", "status_reason", "accepted_until", "severity", "severity_override", "assignee"];
        assert_eq!(
            shown.map(|field| changed.str(field)),
            ["accepted", "Only partners\nuse it", "2099-04-02T00:00:00Z", "low", "low", me.str("email")],
        );
    }
    let again =
        admin.triage(&finding, json!({"status": "accepted", "reason": "Only partners\nuse it"})).await;
    assert_eq!(again.str("accepted_until"), "2099-04-02T00:00:00Z");
    let comment =
        admin.post(&format!("{finding}/comments"), json!({"text": "<b>Asked</b> the vendor"})).await;
    assert_eq!(
        (comment.status, comment.str("actor"), comment.str("note")),
        (201, me.str("email"), "<b>Asked</b> the vendor")
    );
    assert_eq!(
        admin.history(&finding).await,
        ["found", "status_changed", "severity_changed", "assigned", "commented"]
    );

    let undone = admin.triage(&finding, json!({"status": "open", "severity": null, "assignee": null})).await;
    assert_eq!((undone.str("status"), undone.str("severity")), ("open", "medium"));
    for field in ["status_reason", "accepted_until", "severity_override", "assignee"] {
        assert!(undone.body[field].is_null(), "{field}");
    }
}

#[apply(on_both_stores)]
async fn a_member_who_leaves_is_taken_off_their_findings_and_stays_in_the_history(stores: Stores) {
    let app = App::start(&stores).await;
    let shop = shop().await;
    let admin = app.admin().await;
    let analyst = app.colleague_of(&admin, Role::Analyst).await;
    admin.scan(&shop.url()).await;
    let finding = admin.finding("redirect").await;
    let email = analyst.me("email").await;
    analyst.triage(&finding, json!({"assignee": email})).await.expect(200);
    admin.delete(&format!("/orgs/1/members/{}", analyst.me("id").await)).await.expect(204);
    assert!(admin.get(&finding).await.expect(200)["assignee"].is_null());
    assert_eq!(admin.all(&format!("{finding}/history")).await[0]["actor"], email);
}

#[apply(on_both_stores)]
async fn a_change_that_lacks_its_justification_is_refused_by_field_and_changes_nothing(stores: Stores) {
    let app = App::start(&stores).await;
    let shop = shop().await;
    let admin = app.admin().await;
    let outsider = app.admin().await;
    admin.scan(&shop.url()).await;
    let finding = admin.finding("redirect").await;
    let stranger = outsider.get("/auth/me").await;
    for (change, field) in [
        (json!({}), "status"),
        (json!({"status": "fixed"}), "reason"),
        (json!({"status": "accepted", "reason": " "}), "reason"),
        (json!({"status": "false_positive", "reason": "a\0b"}), "reason"),
        (json!({"severity": "info"}), "reason"),
        (json!({"status": "accepted", "reason": "r", "accepted_until": "2099-03-16"}), "accepted_until"),
        (json!({"status": "accepted", "reason": "r", "accepted_until": "01/04/2099"}), "accepted_until"),
        (json!({"status": "open", "accepted_until": "2099-04-01"}), "accepted_until"),
        (json!({"status": "false_positive", "assignee": stranger.str("email")}), "assignee"),
    ] {
        let reply = admin.triage(&finding, change).await;
        assert!(reply.refusal(422, "invalid_field").starts_with(&format!("{field}: ")), "{}", reply.text);
    }
    outsider.triage(&finding, json!({"status": "false_positive"})).await.refusal(404, "not_found");
    assert_eq!(admin.history(&finding).await, ["found"]);
}

#[apply(on_both_stores)]
async fn a_bulk_change_is_all_or_nothing_and_the_gate_respects_triage(stores: Stores) {
    let app = App::start(&stores).await;
    let shop = shop().await;
    let admin = app.admin().await;
    let (key, _) = admin.key(&["scan:run", "findings:write"]).await;
    let verdict = async || {
        key.post("/webhook/scan", json!({"target": shop.url(), "fail_on": "critical"})).await.body["verdict"]
            .take()
    };
    assert_eq!(verdict().await, "fail");
    let critical = strings(&admin.all("/security/findings?severity=critical").await, "id");
    let bulk = async |ids: &[String], change: Value| {
        key.post("/security/findings/bulk", json!({"ids": ids, "change": change})).await
    };

    let with_unknown = [critical.clone(), vec![uuid::Uuid::now_v7().to_string()]].concat();
    bulk(&with_unknown, json!({"status": "false_positive"})).await.refusal(404, "not_found");
    assert_eq!(count(&admin, "status=false_positive").await, 0);
    bulk(&critical[..1], json!({"severity": "high", "reason": "Test data only"})).await.expect(200);
    bulk(
        &critical[1..],
        json!({"status": "accepted", "reason": "Until April", "accepted_until": "2099-04-01"}),
    )
    .await
    .expect(200);
    assert_eq!(verdict().await, "pass");
    app.advance(TimeDelta::days(16));
    assert_eq!(verdict().await, "fail");
}

#[apply(on_both_stores)]
async fn due_dates_follow_the_policy_and_accepting_can_be_restricted_to_admins(stores: Stores) {
    let app = App::start(&stores).await;
    let shop = shop().await;
    let admin = app.admin().await;
    let analyst = app.colleague_of(&admin, Role::Analyst).await;
    let (reader, _) = admin.key(&["scan:read"]).await;
    admin.scan(&shop.url()).await;
    for (words, due) in [
        ("environment", "2099-03-24"),
        ("traversal", "2099-04-16"),
        ("redirect", "2099-06-15"),
        ("sniffing", "2099-07-15"),
    ] {
        assert_eq!(admin.get(&admin.finding(words).await).await.str("due_at"), format!("{due}T17:46:40Z"));
    }
    assert!(admin.get(&admin.finding("plain-http").await).await.body["due_at"].is_null());

    let finding = admin.finding("environment").await;
    let accept = json!({"status": "accepted", "reason": "Known"});
    set_policy(&analyst, 1, true).await.refusal(403, "forbidden");
    set_policy(&admin, 0, true).await.refusal(422, "invalid_field");
    set_policy(&admin, 1, true).await.expect(200);
    assert_eq!(analyst.get(&finding).await.str("due_at"), "2099-03-18T17:46:40Z");
    analyst.triage(&finding, accept.clone()).await.refusal(403, "forbidden");
    assert!(admin.triage(&finding, accept).await.expect(200)["due_at"].is_null());

    app.advance(TimeDelta::days(1));
    assert_eq!(count(&reader, "overdue=true").await, 0);
    app.advance(TimeDelta::seconds(1));
    assert_eq!(strings(&reader.all("/security/findings?overdue=true").await, "check"), ["sql-injection"; 2]);
}

#[apply(on_both_stores)]
async fn filters_narrow_the_list_and_search_text_is_only_text(stores: Stores) {
    let app = App::start(&stores).await;
    let other = shop().await;
    let shop = shop().await;
    let admin = app.admin().await;
    let scan = admin.scan(&shop.url()).await;
    let me = admin.get("/auth/me").await;
    admin
        .triage(&admin.finding("SQL+Category").await, json!({"assignee": me.str("email")}))
        .await
        .expect(200);
    admin.scan(&other.url()).await;
    let total = count(&admin, "status=open").await;
    for (query, expected) in [
        ("check=SQL-injection".to_owned(), 4),
        (format!("check=sql-injection&origin={}", other.address()), 2),
        (format!("q=injection&scan_id={scan}&assignee=none"), 1),
        ("assignee=ME".to_owned(), 1),
        (format!("assignee={}", me.str("email")), 1),
        ("assignee=none".to_owned(), total - 1),
        ("q=sql%25category".to_owned(), 0),
        ("q=s_l".to_owned(), 0),
        ("q='--".to_owned(), 0),
    ] {
        assert_eq!(count(&admin, &query).await, expected, "{query}");
    }
    admin.get("/security/findings?q=a%00").await.refusal(422, "invalid_field");
}

#[apply(on_both_stores)]
async fn tags_and_the_end_of_an_acceptance_can_be_removed(stores: Stores) {
    let app = App::without_worker(&stores).await;
    let admin = app.admin().await;

    let finding = admin.enter("Open redirect", "low").await;
    let accepted =
        json!({"status": "accepted", "reason": "Known", "accepted_until": "2099-06-30", "tags": ["a", "b"]});
    assert!(admin.triage(&finding, accepted).await.expect(200)["accepted_until"].is_string());
    let endless = json!({"status": "accepted", "reason": "Known", "accepted_until": "", "remove_tags": ["A"], "add_tags": ["c"]});
    let changed = admin.triage(&finding, endless).await.body;
    assert_eq!((&changed["accepted_until"], &changed["tags"]), (&json!(null), &json!(["b", "c"])));
}
